"""The proof that a polyline keeps clear of everything that is not known to be free."""

import numpy as np

from ..geometry import segment_clearance
from ..grid.tiles import slot_of_corner
from .clearance import ClearanceField
from .distance import DistanceQuery

HALVINGS = 5
EXACT_WITHIN = 0.4  # robot radii above min_clearance; beyond that, a loose bound will do


class Certificate:
    """Lower bounds on true clearance, for as long as the ground does not change."""

    def __init__(self, field: ClearanceField) -> None:
        self._field, self.margins = field, field.margins
        self._enough = self.margins.required + EXACT_WITHIN * self.margins.body_radius
        self._query: DistanceQuery | None = None
        self._covered: set[int] = set()

    def at(self, points: np.ndarray) -> np.ndarray:
        """The clearance proved at each point."""
        field = self._field
        patch = index, across, up = field.tiles.patch(points)
        clearance = field.lower_bound(patch)
        tight = np.flatnonzero(clearance < self._enough)
        if not len(tight):
            return clearance
        across, up, near = across[tight], up[tight], points[tight]
        corner = index[2 * (across > 0.5) + (up > 0.5), tight]
        to_corner = np.hypot(np.minimum(across, 1 - across), np.minimum(up, 1 - up))
        exact = self._query_for(near, slot_of_corner(corner)).measure(near)[0]
        # No edge lies between the point and a free lattice point, so the point is free too.
        free = (field.values.flat[corner] > 0) & (exact > to_corner * field.tiles.pitch)
        clearance[tight] = np.maximum(clearance[tight], exact * free)
        return clearance

    def along(self, path: np.ndarray) -> np.ndarray:
        """The clearance proved along each segment."""
        ends = self.at(path)
        return self.between(path[:-1], path[1:], ends[:-1], ends[1:])

    def between(
        self,
        a: np.ndarray,
        b: np.ndarray,
        at_a: np.ndarray,
        at_b: np.ndarray,
        halvings: int = HALVINGS,
    ) -> np.ndarray:
        """The same, given the clearances of the segments' ends.

        Two discs prove less than the strip between them, so a segment is halved while that matters.
        """
        margins, proved = self.margins, segment_clearance(at_a, at_b, np.abs(b - a))
        least = np.minimum(at_a, at_b)
        wanted = np.where(least > margins.preferred, margins.preferred, margins.required)
        loose = np.flatnonzero((proved < wanted) & (least >= margins.required))
        if halvings and len(loose):
            middle = (a[loose] + b[loose]) / 2
            at_middle = self.at(middle)
            halves = self.between(
                np.concatenate([a[loose], b[loose]]), np.tile(middle, 2),
                np.concatenate([at_a[loose], at_b[loose]]), np.tile(at_middle, 2), halvings - 1,
            )  # fmt: skip
            proved[loose] = np.maximum(proved[loose], halves.reshape(2, -1).min(axis=0))
        return proved

    def _query_for(self, points: np.ndarray, slots: np.ndarray) -> DistanceQuery:
        """A query that covers the whole of each tile asked about so far."""
        tiles, asked = self._field.tiles, set(slots.tolist())
        if self._query is None or not asked <= self._covered or 0 in asked:
            self._covered |= asked - {0}
            middles = tiles.centres(np.array(list(self._covered), int))
            around = np.concatenate([middles, points[slots == 0]])
            self._query = self._field.query(around, tiles.size / 2)
        return self._query
