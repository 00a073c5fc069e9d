"""Lays one sketch on another, and measures how much wall agrees and how much contradicts."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ..geometry import Rigid, dot
from .sketch import PITCH
from .surface import Surface

SAME_WALL = 1.0  # robot radii between two sightings of one wall
BESIDE = 1.5  # robot radii from a wall, at which its floor is looked for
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
    spread: float  # m between matched walls, as a root mean square

    @property
    def share(self) -> float:
        return self.matched / max(self.matched + self.conflict, 1e-9)

    @property
    def score(self) -> float:
        return self.matched - CONFLICT_WEIGHT * self.conflict


def overlay(known: Surface, new: Surface, motion: Rigid, slack: float = 0.0) -> Overlay:
    reach = SAME_WALL * known.radius + slack
    conflict = on_floor(new, known, motion, reach) + on_floor(known, new, motion.inverse, reach)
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
    gaps = dot(known.walls[partner] - points, normals)
    spread = math.sqrt(np.average(gaps**2, weights=lengths))
    return Overlay(motion, float(lengths.sum()), conflict, float(pinned), spread)


def on_floor(one: Surface, other: Surface, motion: Rigid, reach: float) -> float:
    """Metres of one's walls that stand on the other's floor, beyond `reach` of its walls."""
    points = motion.of_points(one.walls)
    standing = np.flatnonzero(other.nearest_floor(points, PITCH * one.radius)[0])
    return float(one.lengths[standing[~other.nearest_wall(points[standing], reach)[0]]].sum())


def refined(known: Surface, new: Surface, motion: Rigid, slack: float = 0.0) -> Rigid:
    """The nearby motion that lays wall on wall best, by point-to-line ICP."""
    stride = len(new.walls) // ICP_POINTS + 1
    walls, normals, lengths = new.walls[::stride], new.normals[::stride], new.lengths[::stride]
    reaches = [radii * known.radius for radii in ICP_REACHES]
    for reach in [reaches[0] + slack] * (slack > 0) + reaches:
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


def _share_floor(known: Surface, new: Surface, motion: Rigid, walls: np.ndarray) -> np.ndarray:
    """Which of the new walls have floor of both on one side. Rooms back to back have not."""
    sides = new.walls[walls] + np.outer([1, -1], BESIDE * new.radius * new.normals[walls])
    shared = new.nearest_floor(sides.ravel(), new.radius)[0]
    shared[shared] = known.nearest_floor(motion.of_points(sides.ravel()[shared]), new.radius)[0]
    return np.logical_or(*shared.reshape(sides.shape))


def _arms(points: np.ndarray) -> tuple[np.ndarray, complex, float]:
    """The points from their middle in units of their size; that middle; and that size."""
    middle, size = complex(points.mean()), max(float(points.std()), 1e-9)
    return (points - middle) / size, middle, size


def _levers(arms: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(n, 3): how far a unit of x, of y and of turning moves each point along its normal."""
    return np.column_stack([normals.real, normals.imag, dot(1j * arms, normals)])
