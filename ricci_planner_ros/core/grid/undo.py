"""Take back recent writes to some layers. The cost follows the tiles that were written."""

from collections.abc import Iterable

import numpy as np

from ..arrays import distinct
from .layer import Layer
from .tiles import Tiles


class UndoLog:
    """Call `protect` before each write. Nothing is kept until the first `checkpoint`."""

    def __init__(self, tiles: Tiles, layers: Iterable[Layer]) -> None:
        self._layers = layers  # read each time, since the owner may add one later
        self._saved_in = tiles.tile_layer(np.int32)  # the checkpoint that last copied each tile
        self._copies: dict[int, list[tuple[np.ndarray, dict[Layer, np.ndarray]]]] = {}
        self._current = 0

    def checkpoint(self, number: int) -> None:
        """`number` must exceed all earlier ones."""
        self._current, self._copies[number] = number, []

    def protect(self, slots: np.ndarray) -> None:
        if self._current in self._copies:
            fresh = distinct(slots[self._saved_in.data[slots] != self._current])
            if len(fresh):
                self._saved_in.data[fresh] = self._current
                rows = {layer: layer.data[fresh] for layer in self._layers}
                self._copies[self._current].append((fresh, rows))

    def may_restore(self, slots: np.ndarray) -> np.ndarray:
        """Which tiles a `roll_back` could write to."""
        return self._saved_in.data[slots] >= min(self._copies, default=np.inf)

    def slots_since(self, number: int) -> np.ndarray:
        later = (slots for n, copies in self._copies.items() if n >= number for slots, _ in copies)
        return distinct(np.empty(0, int), *later)

    def roll_back(self, number: int) -> None:
        """Return to a checkpoint, which is then used up."""
        for later in sorted((n for n in self._copies if n >= number), reverse=True):
            for slots, rows in self._copies.pop(later):
                for layer in self._layers:
                    layer.data[slots] = rows.get(layer, layer.fill)

    def release_before(self, number: int) -> None:
        self._copies = {n: copies for n, copies in self._copies.items() if n >= number}
