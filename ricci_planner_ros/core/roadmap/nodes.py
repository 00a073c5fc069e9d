"""The roadmap's nodes: in each cell, the best place to drive through."""

import numpy as np

from ..freespace.clearance import ClearanceField, Measured
from ..freespace.distance import DistanceQuery
from ..geometry import dot
from ..grid.tiles import at_cells, cells_where
from ..margins import Margins

NEARLY = 0.95  # of a stride; a ridge further off than this is not worth another measurement
ROUND_DOWN_32 = 1 - 1e-5  # float32 must never round a clearance up


class Nodes:
    """A node is a lattice point, moved towards the ridge of clearance where the way is tight."""

    def __init__(self, field: ClearanceField, margins: Margins) -> None:
        self.tiles, self.low_support, self._margins = field.tiles, field.low_support, margins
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
            measured.query, points, best[tight], uphill[tight], stride
        )
        best *= ROUND_DOWN_32
        is_node = (best >= required) & (self.low_support.data[slots] < 1)
        moved = self.offset.write(slots, offset * is_node)
        return moved | self.clearance.write(slots, best * is_node)


def climb_to_ridge(
    query: DistanceQuery,
    points: np.ndarray,
    clearance: np.ndarray,
    uphill: np.ndarray,
    stride: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Move up to `stride` away from the nearest edge, stopping midway to the opposite one.

    A driven track or a tight door is narrower than a cell, so a plain lattice would miss it.
    """
    far, far_uphill, _ = query.measure(points + stride * uphill)
    from_opposite = far * far_uphill - stride * uphill
    closing = np.maximum(2 * (clearance - dot(uphill, from_opposite)), 1e-12)
    ridge = ((np.abs(from_opposite) ** 2 - clearance**2) / closing).clip(0, stride)
    on_ridge = far.copy()
    short = ridge < NEARLY * stride
    on_ridge[short] = query.measure(points[short] + ridge[short] * uphill[short])[0]
    moved = np.where(on_ridge > far, ridge, stride)
    reached = np.maximum(on_ridge, far)
    return moved * uphill * (reached > clearance), np.maximum(reached, clearance)
