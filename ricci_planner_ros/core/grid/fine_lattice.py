"""Several evenly spread points in each cell, for what the cells are too coarse to hold."""

import numpy as np
from numpy.typing import DTypeLike

from .interpolation import interpolate
from .tiles import SIDE, Tiles, as_points, cells_of, slot_of, square


def blocks_around(tiles: Tiles, slots: np.ndarray, rings: int) -> np.ndarray:
    """(n, k, k) slots of the tiles within `rings` tiles of each."""
    offsets = as_points(square(-rings, rings + 1)).reshape(2 * rings + 1, -1) * tiles.size
    return slot_of(tiles.index_of(tiles.origin.data[slots, None, None] + offsets))


def stitched(rows: np.ndarray, per_side: int = 1) -> np.ndarray:
    """(n, side, side) pictures from the (n, k, k, ...) rows of blocks of tiles."""
    count, k = rows.shape[:2]
    parts = rows.reshape(count, k, k, SIDE, SIDE, per_side, per_side)
    return parts.transpose(0, 1, 3, 5, 2, 4, 6).reshape(count, *[k * SIDE * per_side] * 2)


class FineLattice:
    """`per_side` squared values for each cell, at points that lie symmetrically about its own."""

    def __init__(self, tiles: Tiles, per_side: int, dtype: DTypeLike) -> None:
        self.tiles, self.per_side, self.pitch = tiles, per_side, tiles.pitch / per_side
        self.layer = tiles.cell_layer(dtype, columns=per_side**2)
        self.first = -(per_side - 1) / 2 * (1 + 1j) * self.pitch  # from the cell's point
        self.offsets = self.first + self.pitch * as_points(square(0, per_side))

    def points_of(self, slots: np.ndarray) -> np.ndarray:
        """Shaped like the layer's rows."""
        return self.tiles.point_of(cells_of(slots))[..., None] + self.offsets

    def at(self, points: np.ndarray) -> np.ndarray:
        """Interpolated."""
        scaled, count = (points - self.first) / self.pitch, self.per_side
        left, bottom = np.floor(scaled.real), np.floor(scaled.imag)
        i, a = np.divmod(left.astype(np.int64) + np.array([[0], [0], [1], [1]]), count)
        j, b = np.divmod(bottom.astype(np.int64) + np.array([[0], [1], [0], [1]]), count)
        values = self.layer.flat[(self.tiles.index_at(i, j) * count + a) * count + b]
        return interpolate(values.astype(float), scaled.real - left, scaled.imag - bottom)

    def windows(self, slots: np.ndarray, rings: int) -> np.ndarray:
        """(n, side, side) values of each tile and `rings` of tiles round it."""
        return stitched(self.layer.data[blocks_around(self.tiles, slots, rings)], self.per_side)
