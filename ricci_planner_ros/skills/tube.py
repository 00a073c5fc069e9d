"""The space within `max_deviation` of a demonstrated position, and the proof of staying in it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from .obstacles import Spheres
from .points import angles_between, norms
from .settings import SkillSettings

WALL = 2.0  # log λ at the tube's edge; it grows as the fourth power of the deviation


class Tube:
    def __init__(self, demonstrations: list[np.ndarray], settings: SkillSettings) -> None:
        self.poses, self.radius = np.vstack(demonstrations), settings.max_deviation
        self._tree, self._max_rotation = cKDTree(self.poses[:, :3]), settings.max_rotation

    def offsets(self, positions: np.ndarray) -> np.ndarray:
        """From the nearest demonstrated position to each."""
        return positions - self._tree.data[self._tree.query(positions)[1]]

    def deviations(self, path: np.ndarray) -> np.ndarray:
        """For each step of (..., n, 3) paths, a bound that holds all along it."""
        offsets = self.offsets(path)
        return deviation_along(offsets[..., :-1, :], offsets[..., 1:, :], np.diff(path, axis=-2))

    def rotations(self, positions: np.ndarray, quaternions: np.ndarray) -> np.ndarray:
        """Angles to orientations shown nearby: the least, wherever it may be over the limit."""
        nearest = self.poses[self._tree.query(positions)[1], 3:]
        angles = angles_between(quaternions, nearest)
        for row in np.flatnonzero(angles > self._max_rotation):
            near = self.poses[self._tree.query_ball_point(positions[row], self.radius), 3:]
            angles[row] = angles_between(quaternions[row], near).min(initial=angles[row])
        return angles


def deviation_along(first: np.ndarray, last: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """From the offsets of a straight move's ends. The distance to one point is convex along it."""
    start, end = norms(first), norms(last)
    by_one = np.minimum(
        np.maximum(start, norms(first + moves)), np.maximum(end, norms(last - moves))
    )
    return np.minimum(by_one, (start + end + norms(moves)) / 2)


@dataclass(frozen=True)
class AmbientMetric:
    """For the flow: conformal, with the obstacles' bumps and a wall at the tube's edge."""

    tube: Tube
    spheres: Spheres

    def geodesic_curvature(
        self, points: np.ndarray, tangents: np.ndarray, level: int
    ) -> tuple[np.ndarray, np.ndarray]:
        radius, slope = self.tube.radius, np.zeros_like(points)
        offsets = self.tube.offsets(points[:, :3]) / radius
        slope[:, :3] = 4 * WALL / radius * norms(offsets)[:, None] ** 2 * offsets
        slope[:, :3] += self.spheres.slope(points[:, :3])
        slope -= tangents * (slope * tangents).sum(axis=1, keepdims=True)
        return slope, np.full(len(points), radius / 8)
