"""A pose graph's nodes, and the poses of the robot that move with them."""

import numpy as np

from ...core.geometry import NO_POINTS, arc_lengths
from .track import TimedPose

NEW = -1  # in place of a node's index in the previous graph
STRETCH = 2.0  # m of trajectory whose rotation is taken for that of a node in it
LEAST_SPREAD = 0.1  # m, root mean square; nodes that lie closer together show no rotation
MOST_RESIDUAL = 0.03  # share of the spread by which a stretch may change shape
MOST_SCALING = 0.25  # share by which it may change length
SLIGHT_MOVE = 0.05  # m; a node that moves less is taken not to turn, if nothing shows that it did


class Nodes:
    """The nodes of one graph, oldest first. `yaws` is None if the graph gives no headings.

    A node may carry one pose of the robot, with its time. When the node is moved, that pose moves
    rigidly with it, so the node need not be at the robot's centre.
    """

    def __init__(self, places: np.ndarray = NO_POINTS, yaws: np.ndarray | None = None) -> None:
        self.places, self.yaws = places, yaws
        self.carried = np.full((len(places), 4), np.nan)  # rows of time, x, y and yaw

    def __len__(self) -> int:
        return len(self.places)

    @property
    def keys(self) -> np.ndarray:
        """Positions, with the headings mixed in to tell apart the nodes of a turn on the spot."""
        return self.places if self.yaws is None else self.places + np.exp(1j * self.yaws)

    @property
    def is_timed(self) -> np.ndarray:
        return np.isfinite(self.carried[:, 0])

    def attach(self, index: int, pose: TimedPose) -> None:
        self.carried[index] = pose

    def inherit(self, previous: "Nodes", before: np.ndarray) -> np.ndarray:
        """Take over the poses of the previous graph, in which these nodes had the indices `before`.

        Returns how far each node has turned, which is NaN if it is new or that cannot be told.
        A pose whose node turned by an unknown angle is dropped.
        """
        kept = np.flatnonzero(before != NEW)
        old, new = previous.places[before[kept]], self.places[kept]
        turns = np.full(len(self), np.nan)
        if self.yaws is None or previous.yaws is None:
            turns[kept] = local_turns(old, new)
        else:
            turns[kept] = wrapped(self.yaws[kept] - previous.yaws[before[kept]])
        times, x, y, yaws = previous.carried[before[kept]].T
        places = new + (x + 1j * y - old) * np.exp(1j * turns[kept])
        self.carried[kept] = np.column_stack([times, places.real, places.imag, yaws + turns[kept]])
        self.carried[np.isnan(turns)] = np.nan
        return turns


def wrapped(angles: np.ndarray) -> np.ndarray:
    return np.angle(np.exp(1j * angles))


def local_turns(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The angle by which a line of points was turned at each point, or NaN if it is unclear.

    A loop closure can tear the line, so of the stretches behind, around and ahead of a point,
    the one that best keeps its shape decides.
    """
    turns, moved = np.zeros(len(old)), new != old  # A frozen part says nothing about the rest.
    if moved.any():
        turns[moved] = _turns_of(old[moved] - old[moved].mean(), (new - old)[moved])
    return turns


def _turns_of(places: np.ndarray, moves: np.ndarray) -> np.ndarray:
    along, index = arc_lengths(places), np.arange(len(places))
    is_near_next = np.r_[np.diff(along) <= STRETCH, False]
    terms = places, moves, np.abs(places) ** 2, np.abs(moves) ** 2, places.conj() * moves
    sums = np.cumsum(np.pad(np.array(terms), [(0, 0), (1, 0)]), axis=1)
    turns = np.where(np.abs(moves) <= SLIGHT_MOVE, 0.0, np.nan)
    best = np.full(len(places), MOST_RESIDUAL)
    for behind, ahead in ((STRETCH / 2, STRETCH / 2), (STRETCH, 0.0), (0.0, STRETCH)):
        first = last = index
        if behind:  # One point further, so that a sparse line still has three in a stretch.
            first = along.searchsorted(along - behind)
            first -= is_near_next[first - 1]
        if ahead:
            last = along.searchsorted(along + ahead, "right") - 1
            last += is_near_next[last]
        turn, residual = _fit(sums[:, last + 1] - sums[:, first], last + 1 - first)
        turns, best = np.where(residual < best, turn, turns), np.minimum(residual, best)
    return turns


def _fit(sums: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit move = a · place + b to each stretch. Returns its rotation and its relative residual."""
    place, move, place_squared, move_squared, product = sums / counts
    variance = place_squared.real - np.abs(place) ** 2
    usable = (counts >= 3) & (variance >= LEAST_SPREAD**2)  # Any two points fit exactly.
    variance = np.where(usable, variance, 1.0)
    slope = (product - place.conj() * move) / variance
    unexplained = (move_squared.real - np.abs(move) ** 2) / variance - np.abs(slope) ** 2
    usable &= np.abs(np.abs(1 + slope) - 1) <= MOST_SCALING
    return np.angle(1 + slope), np.where(usable, np.sqrt(unexplained.clip(0)), np.inf)
