"""What recordings say of each wall cell, and how their words add up. The newer sighting wins."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import firsts
from ..grid.layer import Layer
from ..grid.tiles import Tiles, cells_where, slot_of

WALL_COLUMNS = 8
STRUCK, PASSED, STREAK, GLASS, BEARING, LOW, HIGH, RESET = range(WALL_COLUMNS)
# What a row's RESET wipes out of the rows before it:
PASSES, ALL = 1, 2


class OwnCounts:
    """The open recording's share of each cell's counts."""

    def __init__(self, tiles: Tiles) -> None:
        self.struck, self.passed = tiles.cell_layer(np.float32), tiles.cell_layer(np.float32)
        self.reset, self.touched = tiles.cell_layer(np.uint8), tiles.tile_layer(bool)
        self.stamp, self.learned = tiles.tile_layer(float), tiles.tile_layer(float)
        self.times = math.nan, 0.0  # s: the stamp of the scan in hand, and when it is learned

    def add(self, index: np.ndarray, struck: ArrayLike, passed: ArrayLike) -> None:
        self.struck.flat[index] += struck
        self.passed.flat[index] += passed
        slots = slot_of(index)
        self.touched.data[slots] = True
        self.stamp.data[slots], self.learned.data[slots] = self.times

    def take(self, persistent: Layer) -> tuple[np.ndarray, ...]:
        """The cells that have news; their struck, passed and reset; and their stamps and times.

        What struck a cell waits until it is `persistent`.
        """
        slots = self.touched.take_flagged()
        counted = persistent.data[slots] & (self.struck.data[slots] + self.passed.data[slots] > 0)
        index = cells_where(slots, counted | (self.reset.data[slots] == ALL))
        lasts, slots = persistent.flat[index], slot_of(index)
        news = (
            self.struck.flat[index] * lasts,
            self.passed.flat[index] * lasts,
            self.reset.flat[index],
        )
        self.struck.flat[index[lasts]] = self.passed.flat[index[lasts]] = self.reset.flat[index] = 0
        return index, *news, self.stamp.data[slots], self.learned.data[slots]


def in_order(rows: np.ndarray, pitch: float) -> np.ndarray:
    """One row for each cell, which says what all its rows say, taken in order of time."""
    if not len(rows):
        return rows
    cell = Tiles(pitch).cell_groups(rows["place"])
    order = np.lexsort((rows["place"].real, rows["learned"], cell))
    rows, opens, number = rows[order], firsts(cell[order]), np.arange(len(rows))
    values, starts, group = rows["values"], np.flatnonzero(opens), opens.cumsum() - 1

    def last(chosen: np.ndarray) -> np.ndarray:
        """Each cell's last chosen row, or else its first."""
        return np.maximum.reduceat(number * (chosen | opens), starts)

    counts = number >= last(values[:, RESET] == ALL)[group]
    struck = counts & (values[:, STRUCK] > 0)
    passed = number >= last(values[:, RESET] >= PASSES)[group]
    result = rows[last(counts)]
    result["place"], sums = rows["place"][last(struck)], result["values"]
    sums[:, STRUCK] = np.add.reduceat(values[:, STRUCK] * struck, starts)
    sums[:, PASSED] = np.add.reduceat(values[:, PASSED] * passed, starts)
    sums[:, RESET] = np.maximum.reduceat(values[:, RESET], starts)
    is_glass = struck & (values[:, GLASS] > 0)
    sums[:, GLASS], sums[:, BEARING] = is_glass[last(is_glass)], values[last(is_glass), BEARING]
    stands = sums[:, STRUCK] > 0
    for column, extreme, none in (LOW, np.minimum, np.inf), (HIGH, np.maximum, -np.inf):
        heights = extreme.reduceat(np.where(struck, values[:, column], none), starts)
        sums[:, column] = np.where(stands, heights, 0)
    return result


def own_strikes(rows: np.ndarray) -> np.ndarray:
    """For rows that are being moved: what they said of other rows' walls no longer holds."""
    rows = rows[rows["values"][:, STRUCK] > 0]
    rows["values"][:, RESET] = 0
    return rows
