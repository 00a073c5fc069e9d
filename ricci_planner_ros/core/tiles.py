"""A lattice over the whole plane, stored in square tiles that exist only where they are needed.

A *cell* is the square round one lattice point. A *slot* is a tile's row in every layer, and a
cell's *index* is `slot * CELLS + place`. Slot 0 stands for every tile that does not exist.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import DTypeLike

from .geometry import distinct
from .layer import Layer

SIDE = 8  # cells along a tile
CELLS = SIDE * SIDE
CORNERS = (SIDE + 1) ** 2  # a tile's points and the next row and column, for interpolation
BATCH = 256  # tiles worked on at once; bounds scratch memory
_ROW = 1 << 30  # key = tile x * _ROW + tile y

Offsets = tuple[tuple[int, int], ...]
Patch = tuple[np.ndarray, np.ndarray, np.ndarray]  # see `Tiles.patch`


@cache
def square(low: int, high: int) -> Offsets:
    return tuple((i, j) for i in range(low, high) for j in range(low, high))


@cache
def disc(radius: float) -> Offsets:
    """The other cells within `radius` cells, nearest first."""
    reach = int(radius)
    near = [step for step in square(-reach, reach + 1) if 0 < math.hypot(*step) <= radius]
    return tuple(sorted(near, key=lambda step: math.hypot(*step)))


@cache
def as_points(offsets: Offsets) -> np.ndarray:
    return np.array([complex(*step) for step in offsets])


@cache
def reached(offsets: Offsets) -> tuple[np.ndarray, np.ndarray]:
    """From each place of a tile, by each offset: which of the 3 × 3 tiles, and the place there."""
    i, j = (np.array(square(0, SIDE))[:, None] + np.array(offsets)).transpose(2, 0, 1)
    return (i // SIDE + 1) * 3 + j // SIDE + 1, i % SIDE * SIDE + j % SIDE


def batches(slots: np.ndarray) -> Iterator[np.ndarray]:
    return (slots[first : first + BATCH] for first in range(0, len(slots), BATCH))


_PLACES = as_points(square(0, SIDE))
_AROUND = np.array([i * _ROW + j for i, j in square(-1, 2)])
_PATCH = np.array([0, 1, SIDE + 1, SIDE + 2])[:, None]


class Tiles:
    """The tiles that exist, and their layers."""

    def __init__(self, pitch: float) -> None:
        self.pitch = pitch  # m
        self.count = 1
        self._layers: list[Layer] = []
        self._capacity = 1
        self._sorted_keys = np.array([np.iinfo(np.int64).max])
        self._sorted_slots = np.array([0])
        self.origin = self.layer((), complex)
        self.around = self.layer((9,), np.int32)

    def layer(self, shape: tuple[int, ...], dtype: DTypeLike, fill: float = 0) -> Layer:
        self._layers.append(Layer(self._capacity, shape, dtype, fill))
        return self._layers[-1]

    @property
    def slots(self) -> np.ndarray:
        """Every tile, neighbours mostly together."""
        return self._sorted_slots[:-1]

    @property
    def nbytes(self) -> int:
        return self.count * sum(layer.data[:1].nbytes for layer in self._layers)

    def cell_of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = points * (1 / self.pitch)
        return np.rint(scaled.real).astype(np.int64), np.rint(scaled.imag).astype(np.int64)

    @staticmethod
    def key_of(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return (i >> 3) * _ROW + (j >> 3)

    def find(self, keys: np.ndarray) -> np.ndarray:
        at = self._sorted_keys.searchsorted(keys)
        return self._sorted_slots[at] * (self._sorted_keys[at] == keys)

    def index_of(self, points: np.ndarray) -> np.ndarray:
        i, j = self.cell_of(points)
        return self.find(self.key_of(i, j)) * CELLS + (i & 7) * SIDE + (j & 7)

    def point_of(self, index: np.ndarray) -> np.ndarray:
        return self.origin.data[index >> 6] + self.pitch * _PLACES[index & 63]

    def lattice(self, slots: np.ndarray, side: int = SIDE) -> np.ndarray:
        return self.origin.data[slots, None] + self.pitch * as_points(square(0, side))

    def patch(self, points: np.ndarray) -> Patch:
        """Where points lie in a CORNERS layer: (4, n) indices, and fractions across in x and y."""
        x, y = points.real * (1 / self.pitch), points.imag * (1 / self.pitch)
        left, bottom = np.floor(x), np.floor(y)
        i, j = left.astype(np.int64), bottom.astype(np.int64)
        first = self.find(self.key_of(i, j)) * CORNERS + (i & 7) * (SIDE + 1) + (j & 7)
        return first + _PATCH, x - left, y - bottom

    def window(self, slots: np.ndarray, low: int, high: int) -> np.ndarray:
        """Indices of the cells from `low` up to `high` along both axes of each tile."""
        tile, place = reached(square(low, high))
        index = (self.around.data[slots].astype(np.int64) * CELLS)[:, tile[0]] + place[0]
        return index.reshape(len(slots), high - low, high - low)

    def shifted(self, index: np.ndarray, offsets: Offsets) -> np.ndarray:
        """(n, k) indices of the cells at these offsets, none further than a tile."""
        tile, place = reached(offsets)
        here = index & 63
        slots = self.around.flat[(index >> 6)[:, None] * 9 + tile[here]]
        return slots * CELLS + place[here]

    def keys_near(self, points: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
        """(m, k) keys of the tiles within `reach` cells of the points, and the first point of
        each of the m groups that share them."""
        boxes, first = np.unique(self._boxes(points, reach), return_index=True)
        return self._keys_in(boxes, reach), first

    def _boxes(self, points: np.ndarray, reach: int) -> np.ndarray:
        """The block of tiles round each point: its first key, and whether each side is longer."""
        i, j = self.cell_of(points)
        span = 2 * reach // SIDE
        wider_x = ((i + reach) >> 3) - ((i - reach) >> 3) - span
        wider_y = ((j + reach) >> 3) - ((j - reach) >> 3) - span
        return self.key_of(i - reach, j - reach) * 4 + wider_x * 2 + wider_y

    @staticmethod
    def _keys_in(boxes: np.ndarray, reach: int) -> np.ndarray:
        span = 2 * reach // SIDE
        steps = np.arange(span + 2)
        across = np.minimum(steps, span + (boxes[:, None] >> 1 & 1))
        up = np.minimum(steps, span + (boxes[:, None] & 1))
        keys = (boxes >> 2)[:, None, None] + across[:, :, None] * _ROW + up[:, None, :]
        return keys.reshape(len(boxes), len(steps) ** 2)

    def near(self, points: np.ndarray, distance: float) -> np.ndarray:
        """The existing tiles that have a cell within `distance` of any of the points."""
        if not len(points):
            return np.empty(0, np.int64)
        reach = math.ceil(distance / self.pitch - 1e-6)
        boxes = distinct(self._boxes(points, reach))
        slots = self.find(distinct(self._keys_in(boxes, reach)))
        return slots[slots > 0]

    def near_cells(self, index: np.ndarray, distance: float) -> np.ndarray:
        """`near`, for any number of cells."""
        parts = np.array_split(index, len(index) // (BATCH * CELLS) + 1)
        return distinct(*(self.near(self.point_of(part), distance) for part in parts))

    def about(self, point: complex, distance: float) -> np.ndarray:
        """`near`, for one point."""
        across, up = (
            range(
                round((at - distance) / self.pitch) >> 3,
                (round((at + distance) / self.pitch) >> 3) + 1,
            )
            for at in (point.real, point.imag)
        )
        slots = self.find(np.array([i * _ROW + j for i in across for j in up]))
        return slots[slots > 0]

    def ring(self, slots: np.ndarray) -> np.ndarray:
        """These tiles and their existing neighbours."""
        slots = distinct(self.around.data[slots]).astype(np.int64)
        return slots[slots > 0]

    def create(self, keys: np.ndarray) -> np.ndarray:
        """Add tiles for sorted, distinct keys that have none, and return their slots."""
        slots = self.count + np.arange(len(keys))
        self._grow(self.count + len(keys))
        at = self._sorted_keys.searchsorted(keys)
        self._sorted_keys = np.insert(self._sorted_keys, at, keys)
        self._sorted_slots = np.insert(self._sorted_slots, at, slots)
        x = (keys + _ROW // 2) // _ROW
        self.origin.data[slots] = (x + 1j * (keys - x * _ROW)) * SIDE * self.pitch
        around = self.around.data[slots] = self.find(keys[:, None] + _AROUND)
        self.around.data[around, np.arange(8, -1, -1)] = slots[:, None]
        self.around.data[0] = 0
        return slots

    def _grow(self, count: int) -> None:
        if count > self._capacity:
            self._capacity = count + count // 2 + 16
            for layer in self._layers:
                layer.resize(self._capacity, self.count)
        for layer in self._layers:
            if layer.fill:
                layer.data[self.count : count] = layer.fill
        self.count = count


def interpolate(corners: np.ndarray, across: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Bilinear interpolation of the (4, n) values that `Tiles.patch` points to."""
    left = corners[0] + up * (corners[1] - corners[0])
    return left + across * (corners[2] + up * (corners[3] - corners[2]) - left)


def gradient(
    corners: np.ndarray, across: np.ndarray, up: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of `interpolate` along x and along y, per cell."""
    corner, above, beside, opposite = corners
    along_x, along_y = beside - corner, above - corner
    twist = opposite - above - along_x
    return along_x + twist * up, along_y + twist * across
