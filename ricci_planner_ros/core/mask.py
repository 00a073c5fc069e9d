"""A boolean picture of the floor: the free cells of a map, or a keep-out mask."""

import math
from dataclasses import dataclass

import numpy as np

from .errors import InputError


@dataclass(frozen=True, eq=False)
class Mask:
    """`cells[row, column]`, with row 0 at the lowest y, as in an OccupancyGrid."""

    cells: np.ndarray
    resolution: float  # m
    origin: tuple[float, float] = (0.0, 0.0)  # m, the outer corner of cell [0, 0]

    def __post_init__(self) -> None:
        object.__setattr__(self, "cells", np.asarray(self.cells))
        if self.cells.ndim != 2 or self.cells.dtype != bool or not self.cells.size:
            raise InputError("a mask needs a two-dimensional array of booleans with some cells")
        if not (0 < self.resolution < math.inf and np.isfinite(self.origin).all()):
            raise InputError(
                f"a mask needs a positive resolution and a finite origin, "
                f"not {self.resolution} and {self.origin}"
            )

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, in metres."""
        (x, y), (rows, columns) = self.origin, self.cells.shape
        return x, x + columns * self.resolution, y, y + rows * self.resolution

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The cells under these positions; False outside the picture."""
        column = np.floor((x - self.origin[0]) / self.resolution).astype(np.int64)
        row = np.floor((y - self.origin[1]) / self.resolution).astype(np.int64)
        rows, columns = self.cells.shape
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        return inside & self.cells[row.clip(0, rows - 1), column.clip(0, columns - 1)]
