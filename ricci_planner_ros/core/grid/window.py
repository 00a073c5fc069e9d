"""A tile together with a border of its neighbours' cells, for filters that cross tiles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .tiles import CELLS, SIDE, Offsets, Tiles, as_points, reached, square

BLUR_REACH = 3  # bandwidths


@dataclass(frozen=True)
class Window:
    border: int  # cells on each side; under a tile's side with `corners`, else up to it
    corners: bool = True  # whether it is centred on a corner layer's points or on the cells

    @property
    def side(self) -> int:
        return SIDE + self.corners + 2 * self.border

    @property
    def offsets(self) -> np.ndarray:
        """(side, side) positions from the tile's origin, in cells."""
        return as_points(self._steps).reshape(self.side, self.side)

    @property
    def inner(self) -> tuple[slice, slice]:
        """Where the tile itself lies."""
        return (slice(self.border, self.side - self.border),) * 2

    def cells(self, tiles: Tiles, slots: np.ndarray) -> np.ndarray:
        """(tiles, side, side) indices."""
        tile, place = reached(self._steps)
        index = (tiles.around.data[slots].astype(np.int64) * CELLS)[:, tile[0]] + place[0]
        return index.reshape(len(slots), self.side, self.side)

    def gaussian(self, sigma: float, reach: float | None = None) -> np.ndarray:
        """Weights for `smooth`, with a peak of 1. Lengths are in cells."""
        apart = np.arange(self.side)[self.inner[0], None] - np.arange(self.side)
        return np.exp(-0.5 * (apart / sigma) ** 2) * (
            np.abs(apart) <= min(reach or SIDE, self.border)
        )

    def blur(self, sigma: float) -> np.ndarray:
        """Weights for `smooth` that add up to 1. `sigma` is in cells."""
        weights = self.gaussian(sigma, BLUR_REACH * sigma)
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    @property
    def _steps(self) -> Offsets:
        return square(-self.border, self.side - self.border)


CORNERS_ONLY = Window(0)
WIDEST_WINDOW = Window(SIDE - 1)


def smooth(windows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Filter (..., side, side) windows along both axes, giving rows of a layer."""
    return (weights @ windows @ weights.T).reshape(*windows.shape[:-2], len(weights) ** 2)


def widest_windows(
    tiles: Tiles, slots: np.ndarray, rows_of: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """`WIDEST_WINDOW` of each tile, from a function that gives the cells' values for whole tiles.

    It asks for each tile once, which is much quicker than indexing cell by cell.
    """
    sources, around = np.unique(tiles.around.data[slots], return_inverse=True)
    blocks = rows_of(sources).reshape(-1, SIDE, SIDE)[around.reshape(-1, 3, 3)]
    return blocks.transpose(0, 1, 3, 2, 4).reshape(-1, 3 * SIDE, 3 * SIDE)[:, 1:, 1:]
