"""Lays one sketch on another, and measures how much wall agrees and how much contradicts."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ..arrays import percentile
from ..geometry import Rigid, dot
from .sketch import PITCH, Sketch
from .surface import Surface

SAME_WALL = 1.0  # robot radii between two sightings of one wall
BESIDE = 1.5  # robot radii from a wall, at which its floor is looked for
THROUGH = 0.75  # robot radii that floor must reach past a wall to contradict it
CONFLICT_WEIGHT = 4.0  # walls often meet by chance, but seldom stand on floor when rightly laid
ICP_REACHES = (3.0, 1.5, 0.75)  # robot radii within which points are paired, stage by stage
ICP_STEPS = 6  # at most, in each stage
ICP_POINTS = 500  # more add time and no accuracy
SETTLED = 0.02  # robot radii; a smaller step ends a stage


class Overlay(NamedTuple):
    motion: Rigid  # takes the new sketch into the known one's frame
    matched: float  # m of wall that both have, seen from the same side
    conflict: float  # m of either's walls that stand on the other's floor
    pinned: float  # m of matched wall that resist the motion which is resisted least
    smear: float  # m by which pose error has widened the walls of both

    @property
    def share(self) -> float:
        return self.matched / max(self.matched + self.conflict, 1e-9)

    @property
    def score(self) -> float:
        return self.matched - CONFLICT_WEIGHT * self.conflict


def overlapping(
    known: Sketch, new: Sketch, radius: float, motion: Rigid, slack: float = 0.0
) -> tuple[Surface, Surface]:
    """The parts of each that can meet, at this motion or at any that ICP reaches from it."""
    margin = 2 * (ICP_REACHES[0] * radius + slack)
    known = known.cropped(motion.of_points(new.box), margin)
    new = new.cropped(motion.inverse.of_points(known.box), margin)
    return Surface(known, radius), Surface(new, radius)


def overlay(known: Surface, new: Surface, motion: Rigid, slack: float = 0.0) -> Overlay:
    reach = SAME_WALL * known.radius + slack
    conflict = float(conflicts(known, new, motion, reach)[1].sum())
    found, partner = known.nearest_wall(motion.of_points(new.walls), reach)
    own = np.flatnonzero(found)
    same_side = _share_floor(known, new, motion, own)
    own, partner = own[same_side], partner[same_side]
    if not len(own):
        return Overlay(motion, 0.0, conflict, 0.0, 0.0)
    points, lengths = motion.of_points(new.walls[own]), new.lengths[own]
    normals, own_normals = known.normals[partner], motion.turn * new.normals[own]
    agreement = dot(normals, own_normals)
    # With one normal from each sketch, their noise cancels and does not pass for structure.
    arms = _arms(points)[0]
    stiffness = (_levers(arms, normals).T * lengths * agreement) @ _levers(arms, own_normals)
    pinned = np.linalg.eigvalsh(stiffness + stiffness.T)[0] / 2
    # Corners and thin partitions look wide too, but pose error widens nearly every wall.
    smear = percentile(np.minimum(known.widths[partner], new.widths[own]), 25)
    return Overlay(motion, float(lengths.sum()), conflict, float(pinned), smear)


def conflicts(
    known: Surface, new: Surface, motion: Rigid, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where either's walls cut the other's floor, in the known frame; and the metres at each."""
    gone, come = _cutting(known, new, motion.inverse, reach), _cutting(new, known, motion, reach)
    return (
        np.concatenate([known.walls[gone], motion.of_points(new.walls[come])]),
        np.concatenate([known.lengths[gone], new.lengths[come]]),
    )


def refined(known: Surface, new: Surface, motion: Rigid, slack: float = 0.0) -> Rigid:
    """The nearby motion that lays wall on wall best, by point-to-line ICP."""
    stride = len(new.walls) // ICP_POINTS + 1
    walls, normals, lengths = new.walls[::stride], new.normals[::stride], new.lengths[::stride]
    reaches = [radii * known.radius for radii in ICP_REACHES]
    for reach in [reaches[0] + slack, *reaches] if slack else reaches:
        for _ in range(ICP_STEPS):
            points = motion.of_points(walls)
            found, partner = known.nearest_wall(points, reach)
            if not found.any():
                return motion
            points, across = points[found], known.normals[partner]
            gaps = dot(known.walls[partner] - points, across)
            weights = lengths[found] * dot(across, motion.turn * normals[found]) ** 2
            weights *= stride * (1 - (gaps / reach) ** 2) ** 2
            arms, middle, size = _arms(points)
            levers = _levers(arms, across)
            # The damping keeps it from sliding along a corridor.
            stiffness = (levers.T * weights) @ levers + PITCH * known.radius * np.eye(3)
            x, y, swing = np.linalg.solve(stiffness, levers.T @ (weights * gaps))
            turn = cmath.exp(1j * swing / size)
            motion = Rigid(
                turn * motion.turn, turn * (motion.shift - middle) + middle + complex(x, y)
            )
            if math.hypot(x, y, swing) < SETTLED * known.radius:
                break
    return motion


def distance(one: Rigid, other: Rigid, points: np.ndarray) -> float:
    """Between the places where two motions put these points, as a root mean square."""
    return math.sqrt(np.mean(np.abs(one.of_points(points) - other.of_points(points)) ** 2))


def _cutting(one: Surface, other: Surface, motion: Rigid, reach: float) -> np.ndarray:
    """The indices of one's walls that cut the other's floor, beyond `reach` of its walls."""
    unmatched = np.flatnonzero(~other.nearest_wall(motion.of_points(one.walls), reach)[0])
    # Floor on one side is not enough, since a beam can graze a wall that it never strikes.
    across = np.vstack([one.walls[unmatched], one.beside(unmatched, THROUGH * one.radius)])
    return unmatched[other.has_floor(motion.of_points(across), PITCH * one.radius).all(axis=0)]


def _share_floor(known: Surface, new: Surface, motion: Rigid, walls: np.ndarray) -> np.ndarray:
    """Which of the new walls have floor of both on one side. Rooms back to back have not."""
    sides = new.beside(walls, BESIDE * new.radius)
    floors = new.has_floor(sides, new.radius), known.has_floor(motion.of_points(sides), new.radius)
    # A depth camera teaches walls but no floor, and so says nothing of their sides.
    ours, theirs = (
        floor | (one.lacks_floor & ~floor.any(axis=0))
        for floor, one in zip(floors, (new, known), strict=True)
    )
    return np.logical_or(*(ours & theirs))


def _arms(points: np.ndarray) -> tuple[np.ndarray, complex, float]:
    """The points from their middle in units of their size; that middle; and that size."""
    middle, size = complex(points.mean()), max(float(points.std()), 1e-9)
    return (points - middle) / size, middle, size


def _levers(arms: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(n, 3): how far a unit of x, of y and of turning moves each point along its normal."""
    return np.column_stack([normals.real, normals.imag, dot(1j * arms, normals)])
