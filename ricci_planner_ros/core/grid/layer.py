"""Storage that grows with the tiles."""

import math
import mmap

import numpy as np
from numpy.typing import DTypeLike


class Layer:
    """One value, or one array, for every tile. `data` is replaced as the tiles grow."""

    def __init__(self, rows: int, shape: tuple[int, ...], dtype: DTypeLike, fill: float) -> None:
        self.fill = fill
        self.data = _zeros((rows, *shape), np.dtype(dtype))
        if fill:
            self.data[:] = fill

    @property
    def flat(self) -> np.ndarray:
        return self.data.reshape(-1)

    def write(self, slots: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Set these tiles' rows, and return which values changed."""
        values = values.astype(self.data.dtype)
        changed = values != self.data[slots]
        if changed.any():  # A layer that is never written takes no memory.
            self.data[slots] = values
        return changed

    def take_flagged(self) -> np.ndarray:
        """The tiles of a tile layer that are set, which are then cleared."""
        slots = np.flatnonzero(self.data)
        self.data[slots] = 0
        return slots

    def resize(self, rows: int, used: int) -> None:
        old, self.data = self.data, _zeros((rows, *self.data.shape[1:]), self.data.dtype)
        if old[:used].view(np.uint8).any():  # A layer that is never written takes no memory.
            self.data[:used] = old[:used]


def _zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Straight from the system, so that spare rows cost nothing and outgrown arrays are given
    back. Through malloc they left the process a third larger."""
    pages = mmap.mmap(-1, math.prod(shape) * dtype.itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(pages, dtype).reshape(shape)
