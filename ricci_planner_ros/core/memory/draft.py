"""The rows of the open recording that have been learned since they were last collected."""

import math

import numpy as np
from numpy.typing import ArrayLike

from . import lines
from .tables import Tables, joined, rows_of

SHORT = 16  # rows; shorter tracks are thinned later, together
# That wait; these bound the memory of rows that say the same:
MOST_PIECES, MOST_BYTES = 200, 4e6


class Draft:
    def __init__(self, radius: float) -> None:
        self._radius = radius
        self.stamp, self.learned = math.nan, 0.0  # s, for the rows that come next
        self._pieces: list[Tables] = []
        self._bytes = 0  # of the sums among them
        self._short: list[np.ndarray] = []

    @property
    def is_full(self) -> bool:
        return len(self._pieces) + len(self._short) > MOST_PIECES or self._bytes > MOST_BYTES

    def add(self, name: str, places: np.ndarray, values: ArrayLike) -> None:
        if len(places):
            self._pieces.append({name: rows_of(name, places, values, self.stamp, self.learned)})
            self._bytes += self._pieces[-1][name].nbytes

    def add_lines(self, rows: np.ndarray) -> None:
        if len(rows) > SHORT:
            self._thin_short()
            self._pieces.append({"lines": rows})
        elif len(rows):
            self._short.append(rows)

    def take(self) -> Tables:
        self._thin_short()
        pieces, self._pieces, self._bytes = self._pieces, [], 0
        return joined(pieces, self._radius)

    def _thin_short(self) -> None:
        if self._short:
            rows = lines.without_repeats(np.concatenate(self._short))
            self._pieces.append({"lines": lines.thinned(rows, self._radius)})
            self._short = []
