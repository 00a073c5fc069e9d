"""Exact distances to the boundary of known ground, and to obstacles."""

import numpy as np

from ..geometry import to_xy, tree_of, unit
from ..margins import Margins


class DistanceQuery:
    """Measures up to the horizon, near the places that its points were gathered for."""

    def __init__(
        self, boundary: np.ndarray, spacing: float, obstacles: np.ndarray, margins: Margins
    ) -> None:
        self._boundary, self._obstacles = tree_of(boundary), tree_of(obstacles)
        self._spacing, self._margins = spacing, margins

    def measure(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Clearance, the direction in which it grows, and the distance to an obstacle.

        The clearance holds only for points that are known to be on free ground.
        """
        horizon, padding = self._margins.horizon, self._margins.padding
        distance, which = self._boundary.query(to_xy(points), distance_upper_bound=horizon)
        nearest, found = points.copy(), np.isfinite(distance)
        nearest[found] = self._boundary.data.view(complex)[which[found], 0]
        # The true arc may pass between two boundary points, by at most this much nearer.
        distance = np.minimum(distance, horizon)
        clearance = np.sqrt(np.maximum(distance**2 - self._spacing**2 / 4, 0))
        to_obstacle = np.full(len(points), np.inf)
        if self._obstacles.n:
            limit = horizon + padding
            to_obstacle, which = self._obstacles.query(to_xy(points), distance_upper_bound=limit)
            nearer = to_obstacle - padding < clearance
            nearest[nearer] = self._obstacles.data.view(complex)[which[nearer], 0]
            clearance[nearer] = np.maximum(to_obstacle[nearer] - padding, 0)
        return clearance, unit(points - nearest), to_obstacle
