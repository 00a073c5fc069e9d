"""Proven clearance: the distance to the boundary of known ground, or to an obstacle if less."""

from typing import NamedTuple

import numpy as np

from ..arrays import among
from ..geometry import NO_POINTS, within_box
from ..grid.interpolation import interpolate
from ..grid.tiles import Patch, at_cells, cells_where, slot_of
from ..grid.window import CORNERS_ONLY
from ..margins import Margins
from .boundary import Boundary
from .discs import Discs
from .distance import DistanceQuery
from .solids import Solids

ROUND_DOWN = 0.999  # float16 must never round a clearance up


class Measured(NamedTuple):
    """(tiles, corners) results for some tiles, and the query that can say more about them."""

    slots: np.ndarray
    clearance: np.ndarray  # m
    uphill: np.ndarray  # the direction in which it grows
    to_obstacle: np.ndarray  # m
    query: DistanceQuery


class ClearanceField:
    """Clearance at the lattice points."""

    def __init__(self, discs: Discs, solids: Solids, margins: Margins) -> None:
        self.discs, self.solids, self.margins = discs, solids, margins
        self.tiles, self.boundary = discs.tiles, Boundary(discs)
        self.values = self.tiles.corner_layer(np.float16)
        self.low_support = self.tiles.cell_layer(np.float16)  # see `Outliers.low_support`
        self.hits_in_free_space = NO_POINTS  # those that come within the padding of a disc
        self._hits = NO_POINTS

    def query(self, around: np.ndarray, reach: float) -> DistanceQuery:
        """For points within `reach` of these, along either axis."""
        reach += self.margins.horizon
        obstacles = self.solids.near(around, reach + self.margins.padding, self.hits_in_free_space)
        boundary = self.boundary.near(around, reach)
        return DistanceQuery(boundary, self.boundary.spacing, obstacles, self.margins)

    def measure(self, slots: np.ndarray) -> Measured:
        tiles = self.tiles
        points = tiles.corner_points(slots)
        query = self.query(tiles.centres(slots), tiles.size / 2 + tiles.pitch)
        free = self.discs.cover(CORNERS_ONLY.cells(tiles, slots).ravel()).reshape(points.shape)
        free[free] = ~self.solids.contain(points[free])
        clearance, uphill = np.zeros(points.shape), np.zeros(points.shape, complex)
        to_obstacle = np.full(points.shape, np.inf)
        clearance[free], uphill[free], to_obstacle[free] = query.measure(points[free])
        return Measured(slots, clearance, uphill, to_obstacle, query)

    def keep(self, measured: Measured) -> np.ndarray:
        """Store a measurement. Returns which of its tiles' cells differ."""
        slots, known = measured.slots, at_cells(measured.clearance) > 0
        lack = np.zeros(known.shape)
        lack[known] = self.discs.low_support(cells_where(slots, known))
        differs = at_cells(self.values.write(slots, measured.clearance * ROUND_DOWN))
        return differs | self.low_support.write(slots, lack)

    def sort_hits(self, changed: np.ndarray) -> np.ndarray:
        """Find the hits in free space, given the cells whose discs changed. Returns those that
        came or went. The others, such as those on walls, alter no clearance."""
        hits, before = self.solids.hits.points(), self.hits_in_free_space
        tiles, padding = self.tiles, self.margins.padding
        reach = self.discs.samples.widest + padding
        inside, ask = among(hits, before), ~among(hits, self._hits)
        if len(hits) and len(changed):
            ask |= within_box(hits, tiles.point_of(changed), reach + tiles.pitch)
        ask = np.flatnonzero(ask)
        index = tiles.index_of(hits[ask])
        inside[ask] = self.discs.depth(hits[ask], index, reach) > -padding
        # A hit just outside every tile may still be within reach of a disc.
        outside = ask[slot_of(index) == 0]
        if len(outside):
            sides = hits[outside, None] + reach * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
            inside[outside] = tiles.has_tile(sides).any(axis=1)
        self._hits, self.hits_in_free_space = hits, (now := hits[inside])
        return np.concatenate([before[~among(before, now)], now[~among(now, before)]])

    def lower_bound(self, patch: Patch) -> np.ndarray:
        """A quick bound on clearance from the lattice alone; tight except along ridges.

        Squared distance minus |x|² is concave, so its interpolation never exceeds it.
        """
        index, across, up = patch
        squared = interpolate(self.values.flat[index].astype(float) ** 2, across, up)
        spread = self.tiles.pitch**2 * (across * (1 - across) + up * (1 - up))
        return np.sqrt(np.maximum(squared - spread, 0))
