"""A sketch that is thinned and indexed, with the length and direction of each piece of wall."""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..geometry import to_xy, tree_of, unit
from .sketch import PITCH, Sketch, thinned

NEIGHBOURHOOD = 1.25  # robot radii over which a wall's direction and thickness are measured
FLOOR_WITHIN = 2.5  # robot radii of a wall, up to which a laser proves floor


class Surface:
    def __init__(self, sketch: Sketch, radius: float) -> None:
        self.sketch, self.radius = sketch, radius
        self.walls = thinned(sketch.walls, PITCH * radius)
        self._wall_tree = tree_of(self.walls)
        reach = NEIGHBOURHOOD * radius
        pairs = self._wall_tree.query_pairs(reach, output_type="ndarray")
        here, there = pairs.ravel(), pairs[:, ::-1].ravel()
        offsets, size = self.walls[there] - self.walls[here], len(self.walls)
        counts = 1 + np.bincount(here, minlength=size)
        mean, square = (_sums(here, values, size) / counts for values in (offsets, offsets**2))
        stretch = square - mean**2
        self.normals = 1j * unit(np.sqrt(stretch))  # of either sign; 0 for a lone point
        variance = np.bincount(here, np.abs(offsets) ** 2, size) / counts - np.abs(mean) ** 2
        self.widths = np.sqrt(2 * np.abs(variance - np.abs(stretch)))  # m, two deviations across
        # The m of wall that each point stands for. A smeared wall counts no more than a sharp one.
        self.lengths = np.minimum(2 * reach / counts, PITCH * radius)

    def beside(self, walls: np.ndarray, away: float) -> np.ndarray:
        """(2, n) points, on either side of the walls with these indices."""
        return self.walls[walls] + np.outer([away, -away], self.normals[walls])

    def nearest_wall(self, points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """Which points have a wall within `reach`, and its index for each of those."""
        return _nearest(self._wall_tree, points, reach)

    def has_floor(self, points: np.ndarray, reach: float) -> np.ndarray:
        return _nearest(self._floor_tree, points.ravel(), reach)[0].reshape(points.shape)

    @cached_property
    def lacks_floor(self) -> bool:
        """Whether most of its walls have no floor near them."""
        return bool(
            2 * self.has_floor(self.walls, FLOOR_WITHIN * self.radius).sum() < len(self.walls)
        )

    @cached_property
    def _floor_tree(self) -> cKDTree:
        return tree_of(thinned(self.sketch.floor, PITCH * self.radius))


def _sums(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Of the complex values in each group."""
    return np.bincount(groups, values.real, size) + 1j * np.bincount(groups, values.imag, size)


def _nearest(tree: cKDTree, points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    distances, index = tree.query(to_xy(points), distance_upper_bound=reach)
    found = np.isfinite(distances)
    return found, index[found]
