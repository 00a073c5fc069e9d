"""The short drives that join the states of a lattice, and what driving costs."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..grid.tiles import as_points, square
from ..poses import Poses
from .spare import DIRECTIONS, HEADINGS, nearest_heading

REVERSING = 1.25  # times as costly as driving forwards
CUSP = 3.0  # robot radii of driving that a change of gear is worth
TURNING = 0.5  # of the distance to the furthest corner, that a radian is worth
TURNS = (0, 1, -1, 2, -2)  # directions that one motion may turn through
WIDEST_SLIP = 0.5  # rad between a drive's chord and its mean heading
YAWS = HEADINGS[::2]


class Motions(NamedTuple):
    """Forward drives, as (directions, TURNS, ...) arrays in steps of the lattice."""

    ends: np.ndarray  # the direction at the end
    places: np.ndarray  # x + iy of some states along the way; the last is the end
    headings: np.ndarray  # theirs, of HEADINGS
    lengths: np.ndarray
    turns: np.ndarray  # rad


def two_arcs(starts: Poses, ends: Poses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The signed length, the turning in all, and the tighter radius of two arcs that join poses."""
    ahead, left, turn = starts.step_to(ends)
    slip = np.arctan2(left * np.where(ahead < 0, -1, 1), np.abs(ahead))
    first, second = np.abs(turn / 2 + 2 * slip), np.abs(turn / 2 - 2 * slip)
    chord = np.hypot(ahead, left) / 2 / np.cos(turn / 4)
    length = chord * (1 / np.sinc(first / math.tau) + 1 / np.sinc(second / math.tau))
    radius = chord / np.maximum(np.maximum(first, second), 1e-9) * (np.abs(slip) <= WIDEST_SLIP)
    return np.copysign(length, ahead), first + second, radius


def along_two_arcs(starts: Poses, ends: Poses, count: int) -> Poses:
    """(n, 2 count) poses, of which the last is the end."""
    joints, shares = starts.joint(ends), np.arange(1, count + 1) / count
    halves = (
        starts[:, None].towards(joints[:, None], shares),
        joints[:, None].towards(ends[:, None], shares),
    )
    return Poses(np.hstack([h.places for h in halves]), np.hstack([h.yaws for h in halves]))


@cache
def motions_for(radius: float) -> Motions:
    """The shortest that bend no tighter than `radius` steps of the lattice, and never weave."""
    reach = math.ceil(1.3 * radius) + 3
    offsets = as_points(square(-reach, reach + 1))
    first = np.arange(len(YAWS)).repeat(len(TURNS))
    last = (first + np.tile(TURNS, len(YAWS))) % len(YAWS)
    starts = Poses(np.zeros(len(first), complex), YAWS[first])
    length, turning, tightest = two_arcs(starts[:, None], Poses(offsets, YAWS[last, None]))
    turn = np.abs(starts.step_to(Poses(starts.places, YAWS[last]))[2])
    fits = (length > 0) & (tightest >= radius)
    best = offsets[
        np.where(fits, length + radius * (turning - turn[:, None]), np.inf).argmin(axis=1)
    ]
    ends = Poses(np.where(first == last, DIRECTIONS[first], best), YAWS[last])
    length, turning, _ = two_arcs(starts, ends)
    way = along_two_arcs(starts, ends, math.ceil(length.max() / 4))
    columns = last, way.places.round(), nearest_heading(way.yaws), length, turning
    return Motions(*(c.reshape(len(YAWS), len(TURNS), *c.shape[1:]) for c in columns))
