"""What one point cloud strikes, and what it sees through."""

import numpy as np
from scipy.spatial import cKDTree

from ..scan import CLOUD_BIN, Cloud
from ..settings import Settings

NEAREST_RAYS = 4


class CloudRays:
    """It proves no floor: too much can hide between its rays, or below its field of view."""

    def __init__(self, scan: Cloud, settings: Settings) -> None:
        self.scan, self.settings = scan, settings
        self.margin = settings.scan_margin + settings.robot_radius / 8  # m
        struck = scan.returned & (scan.ranges <= settings.scan_reach + settings.robot_radius)
        ends = scan.ends()
        self.hits, self.hit_heights = ends[struck], scan.end_heights[struck]
        seen = np.isfinite(scan.ranges)
        directions, self._lengths = self._rays(ends[seen], scan.end_heights[seen])
        self._tree, self._solid = cKDTree(directions), scan.solid[seen]

    def sees_through(self, points: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Which points have rays above and below them, that pass beyond or meet the floor."""
        if self._tree.n < NEAREST_RAYS or not len(points):
            return np.zeros(len(points), bool)
        directions, lengths = self._rays(points, heights)
        apart, ray = self._tree.query(directions, NEAREST_RAYS)
        rise = self._tree.data[ray, 2] - directions[:, 2:]
        surrounded = (
            (apart[:, -1] <= 2 * CLOUD_BIN) & (rise.min(axis=1) <= 0) & (rise.max(axis=1) >= 0)
        )
        beyond = self._lengths[ray] > lengths[:, None] + self.margin
        clear = beyond.any(axis=1) & (beyond | ~self._solid[ray]).all(axis=1)
        return surrounded & clear & (lengths < self.settings.scan_reach)

    def beam_gap(self, points: np.ndarray) -> np.ndarray:
        return np.maximum(np.abs(points - self.scan.origin) * CLOUD_BIN, 1e-9)

    def _rays(self, points: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        flat = points - self.scan.origin
        rays = np.column_stack([flat.real, flat.imag, heights - self.scan.height])
        lengths = np.maximum(np.linalg.norm(rays, axis=1), 1e-9)
        return rays / lengths[:, None], lengths
