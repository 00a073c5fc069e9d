"""The proof that a polyline keeps clear of everything that is not known to be free."""

import numpy as np

from .geometry import segment_clearance
from .ground import Gauge, Ground
from .tiles import CORNERS


class Certificate:
    """Lower bounds on true clearance, for as long as the ground does not change."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._enough = ground.required + 0.4 * ground.radius  # m; above it, a loose bound will do
        self._gauge: Gauge | None = None
        self._gauged: set[int] = set()

    def at(self, points: np.ndarray) -> np.ndarray:
        """The clearance proved at each point."""
        ground = self._ground
        patch = index, across, up = ground.tiles.patch(points)
        clearance = ground.lower_bound(patch)
        tight = np.flatnonzero(clearance < self._enough)
        if not len(tight):
            return clearance
        across, up, near = across[tight], up[tight], points[tight]
        corner = index[2 * (across > 0.5) + (up > 0.5), tight]
        to_corner = np.hypot(np.minimum(across, 1 - across), np.minimum(up, 1 - up))
        exact = self._gauge_for(near, corner // CORNERS).measure(near)[0]
        # No edge lies between the point and a free lattice point, so the point is free too.
        free = (ground.clearance.flat[corner] > 0) & (exact > to_corner * ground.tiles.pitch)
        clearance[tight] = np.maximum(clearance[tight], exact * free)
        return clearance

    def along(self, path: np.ndarray) -> np.ndarray:
        """The clearance proved along each segment."""
        ends = self.at(path)
        return segment_clearance(ends[:-1], ends[1:], np.abs(path[1:] - path[:-1]))

    def _gauge_for(self, points: np.ndarray, slots: np.ndarray) -> Gauge:
        """A gauge that covers the whole of each tile asked about so far."""
        tiles, asked = self._ground.tiles, set(slots.tolist())
        if self._gauge is None or not asked <= self._gauged or 0 in asked:
            self._gauged |= asked - {0}
            middles = tiles.origin.data[list(self._gauged)] + (4 + 4j) * tiles.pitch
            around = np.concatenate([middles, points[slots == 0]])
            self._gauge = Gauge(self._ground, around, 4 * tiles.pitch)
        return self._gauge
