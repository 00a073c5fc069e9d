"""The roadmap's nodes: in each cell, the best place to drive through."""

import numpy as np

from ..freespace.clearance import ClearanceField, Measured
from ..grid.tiles import at_cells, cells_where
from ..margins import Margins
from ..memory.samples import TRACKED
from ..ridge import climb_to_ridge

ROUND_DOWN_32 = 1 - 1e-5  # float32 must never round a clearance up


class Nodes:
    """A node is a lattice point, moved towards the ridge of clearance where the way is tight."""

    def __init__(self, field: ClearanceField, margins: Margins) -> None:
        self.tiles, self._margins = field.tiles, margins
        self._discs = field.discs
        self.offset = self.tiles.cell_layer(np.complex64)  # m from the lattice point
        self.clearance = self.tiles.cell_layer(np.float32)  # m; 0 where there is no node

    def at(self, index: np.ndarray) -> np.ndarray:
        return self.tiles.point_of(index) + self.offset.flat[index]

    def within(self, slots: np.ndarray) -> np.ndarray:
        """The cells of these tiles that have a node."""
        return cells_where(slots, self.clearance.data[slots])

    def keep(self, measured: Measured) -> np.ndarray:
        """Place the nodes of measured tiles. Returns which of their cells differ."""
        slots, required = measured.slots, self._margins.required
        best, uphill = at_cells(measured.clearance), at_cells(measured.uphill)
        offset, stride = np.zeros(best.shape, complex), self.tiles.pitch / np.sqrt(2)
        tight = (best > required - stride) & (best < required + stride)
        points = self.tiles.point_of(cells_where(slots, tight))
        offset[tight], best[tight] = climb_to_ridge(
            measured.query.measure, points, best[tight], uphill[tight], stride
        )
        # A single pass is too thin for the climb to be sure of, but its samples lie on the ridge.
        thin = (best < self._margins.body_radius) & (self._discs.source.data[slots] == TRACKED)
        cells = cells_where(slots, thin)
        to_sample = self._discs.at(cells)[0]
        at_sample = measured.query.measure(self.tiles.point_of(cells) + to_sample)[0]
        better = (at_sample > best[thin]) & (at_cells(measured.clearance)[thin] > 0)
        offset[thin] = np.where(better, to_sample, offset[thin])
        best[thin] = np.where(better, at_sample, best[thin])
        best *= ROUND_DOWN_32
        is_node = best >= required
        moved = self.offset.write(slots, offset * is_node)
        return moved | self.clearance.write(slots, best * is_node)
