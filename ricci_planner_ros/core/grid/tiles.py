"""A lattice over the whole plane, stored in square tiles that exist only where they are needed.

A *cell* is the square round one lattice point. A *slot* is a tile's row in every layer, and a
cell's *index* is `slot * CELLS + place`. Slot 0 stands for every tile that does not exist.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import DTypeLike

from ..arrays import distinct
from ..geometry import within_box
from .layer import Layer

SIDE = 8  # cells along a tile
CELLS = SIDE * SIDE
CORNERS = (SIDE + 1) ** 2  # a tile's points and the next row and column, for interpolation
_BITS = SIDE.bit_length() - 1  # SIDE is a power of two, so shifts and masks can divide by it
_LAST = SIDE - 1
CELL_DIAGONAL = 1.42  # cells, rounded up
BATCH = 256  # tiles worked on at once; bounds scratch memory
_ROW = 1 << 30  # key = tile x * _ROW + tile y

Offsets = tuple[tuple[int, int], ...]
Patch = tuple[np.ndarray, np.ndarray, np.ndarray]  # see `Tiles.patch`


def slot_of(index: np.ndarray) -> np.ndarray:
    return index >> 2 * _BITS


def place_of(index: np.ndarray) -> np.ndarray:
    return index & CELLS - 1


def is_even(index: np.ndarray) -> np.ndarray:
    """Which cells are on the lattice of every second row and column."""
    return index & (SIDE + 1) == 0


def cell_at(slot: np.ndarray, place: np.ndarray | int) -> np.ndarray:
    return slot * CELLS + place


def cells_of(slots: np.ndarray) -> np.ndarray:
    """(tiles, places) indices of all the cells of these tiles."""
    return cell_at(slots[:, None], np.arange(CELLS))


def cells_where(slots: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The cells of these tiles at which a (tiles, places) array is not zero."""
    index = np.flatnonzero(chosen != 0)  # several times quicker than `np.nonzero`
    return cell_at(slots[slot_of(index)], place_of(index))


def outermost_cells(slots: np.ndarray) -> np.ndarray:
    """The four corner cells of each tile, which stand for all of it in a search for neighbours."""
    return cell_at(slots[:, None], np.array([0, _LAST, CELLS - SIDE, CELLS - 1])).ravel()


def at_cells(corners: np.ndarray) -> np.ndarray:
    """Rows of a corner layer, cut down to each tile's own cells."""
    return corners[:, _OWN]


def corner_of(index: np.ndarray) -> np.ndarray:
    """Where each cell's lattice point lies in a corner layer."""
    return slot_of(index) * CORNERS + _OWN[place_of(index)]


def slot_of_corner(index: np.ndarray) -> np.ndarray:
    return index // CORNERS


@cache
def square(low: int, high: int) -> Offsets:
    return tuple((i, j) for i in range(low, high) for j in range(low, high))


@cache
def disc(radius: float) -> Offsets:
    """The other cells within `radius` cells, nearest first."""
    reach = int(radius)
    near = [step for step in square(-reach, reach + 1) if 0 < math.hypot(*step) <= radius]
    return tuple(sorted(near, key=lambda step: math.hypot(*step)))


NEIGHBOURS = disc(CELL_DIAGONAL)  # the eight cells that touch a cell


@cache
def as_points(offsets: Offsets) -> np.ndarray:
    return np.array([complex(*step) for step in offsets])


@cache
def reached(offsets: Offsets) -> tuple[np.ndarray, np.ndarray]:
    """From each place of a tile, by each offset: which of the 3 × 3 tiles, and the place there."""
    i, j = (np.array(square(0, SIDE))[:, None] + np.array(offsets)).transpose(2, 0, 1)
    return (i // SIDE + 1) * 3 + j // SIDE + 1, i % SIDE * SIDE + j % SIDE


@cache
def _block_keys(span: int) -> np.ndarray:
    """Keys, less the first, for each of the four shapes of `Tiles._boxes`. Some are repeated."""
    sides = [np.arange(span + 2).clip(max=span + wider) for wider in (0, 1)]
    return np.array([(across[:, None] * _ROW + up).ravel() for across in sides for up in sides])


def batches(slots: np.ndarray, size: int = BATCH) -> Iterator[np.ndarray]:
    return (slots[first : first + size] for first in range(0, len(slots), size))


_PLACES = as_points(square(0, SIDE))
_OWN = (np.arange(SIDE)[:, None] * (SIDE + 1) + np.arange(SIDE)).ravel()  # cells among corners
# Cells from each place to a point just off the tile's middle, so that no two are equally far.
FROM_MIDDLE = np.abs(_PLACES - complex(_LAST / 2 + 0.1, _LAST / 2 + 0.2))
OWN_TILE = 4  # among the 3 × 3 tiles that `reached` and `Tiles.around` number
_AROUND = np.array([i * _ROW + j for i, j in square(-1, 2)])
_FACING = np.arange(len(_AROUND))[::-1]  # what a tile is to each of those
_PATCH = np.array([0, 1, SIDE + 1, SIDE + 2])[:, None]


class Tiles:
    """The tiles that exist, and their layers."""

    def __init__(self, pitch: float) -> None:
        self.pitch = pitch  # m
        self.size = SIDE * pitch  # m along a tile; no window or offset reaches further
        self.count = 1
        self._layers: list[Layer] = []
        self._capacity = 1
        self._sorted_keys = np.array([np.iinfo(np.int64).max])
        self._sorted_slots = np.array([0])
        self._spare = np.empty(0, int)
        self.origin = self.tile_layer(complex)
        self.around = self._layer((9,), np.int32, 0)

    def tile_layer(self, dtype: DTypeLike) -> Layer:
        return self._layer((), dtype, 0)

    def cell_layer(self, dtype: DTypeLike, fill: float = 0, columns: int | None = None) -> Layer:
        return self._layer((CELLS, columns) if columns else (CELLS,), dtype, fill)

    def corner_layer(self, dtype: DTypeLike, fill: float = 0) -> Layer:
        """For values that are interpolated: a tile holds the next row and column too."""
        return self._layer((CORNERS,), dtype, fill)

    def drop_layers(self, *layers: Layer) -> None:
        self._layers = [layer for layer in self._layers if layer not in layers]

    def _layer(self, shape: tuple[int, ...], dtype: DTypeLike, fill: float) -> Layer:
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
        return (i >> _BITS) * _ROW + (j >> _BITS)

    def find(self, keys: np.ndarray) -> np.ndarray:
        at = self._sorted_keys.searchsorted(keys)
        return self._sorted_slots[at] * (self._sorted_keys[at] == keys)

    def index_of(self, points: np.ndarray) -> np.ndarray:
        return self.index_at(*self.cell_of(points))

    def index_at(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return self.find(self.key_of(i, j)) * CELLS + (i & _LAST) * SIDE + (j & _LAST)

    def cell_groups(self, points: np.ndarray) -> np.ndarray:
        """A number for each point, shared by those in one cell, whether or not it has a tile."""
        i, j = self.cell_of(points)
        tile = np.unique(self.key_of(i, j), return_inverse=True)[1]
        return tile * CELLS + (i & _LAST) * SIDE + (j & _LAST)

    def has_tile(self, points: np.ndarray) -> np.ndarray:
        return self.find(self.key_of(*self.cell_of(points))) > 0

    def centres(self, slots: np.ndarray) -> np.ndarray:
        """No corner of a tile is more than half its `size` from these, along either axis."""
        return self.origin.data[slots] + complex(self.size, self.size) / 2

    def point_of(self, index: np.ndarray) -> np.ndarray:
        return self.origin.data[slot_of(index)] + self.pitch * _PLACES[place_of(index)]

    def corner_points(self, slots: np.ndarray) -> np.ndarray:
        return self.origin.data[slots, None] + self.pitch * as_points(square(0, SIDE + 1))

    def patch(self, points: np.ndarray) -> Patch:
        """Where points lie in a corner layer: (4, n) indices, and fractions across in x and y."""
        x, y = points.real * (1 / self.pitch), points.imag * (1 / self.pitch)
        left, bottom = np.floor(x), np.floor(y)
        i, j = left.astype(np.int64), bottom.astype(np.int64)
        first = self.find(self.key_of(i, j)) * CORNERS + (i & _LAST) * (SIDE + 1) + (j & _LAST)
        return first + _PATCH, x - left, y - bottom

    def shifted(self, index: np.ndarray, offsets: Offsets) -> np.ndarray:
        """(n, k) indices of the cells at these offsets, none further than a tile."""
        tile, place = reached(offsets)
        here = place_of(index)
        slots = self.around.data.take(slot_of(index)[:, None] * 9 + tile.take(here, axis=0))
        return slots * CELLS + place.take(here, axis=0)

    def keys_near(self, points: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
        """(m, k) keys of the tiles within `reach` cells of the points, and the first point of
        each of the m groups that share them."""
        boxes, first = np.unique(self._boxes(points, reach), return_index=True)
        return self._keys_in(boxes, reach), first

    def _boxes(self, points: np.ndarray, reach: int) -> np.ndarray:
        """The block of tiles round each point: its first key, and whether each side is longer."""
        i, j = self.cell_of(points)
        span = 2 * reach // SIDE
        wider_x = ((i + reach) >> _BITS) - ((i - reach) >> _BITS) - span
        wider_y = ((j + reach) >> _BITS) - ((j - reach) >> _BITS) - span
        return self.key_of(i - reach, j - reach) * 4 + wider_x * 2 + wider_y

    @staticmethod
    def _keys_in(boxes: np.ndarray, reach: int) -> np.ndarray:
        return (boxes >> 2)[:, None] + _block_keys(2 * reach // SIDE).take(boxes & 3, axis=0)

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
        found = (self.near(self.point_of(part), distance) for part in batches(index, BATCH * CELLS))
        return distinct(np.empty(0, np.int64), *found)

    def about(self, point: complex, distance: float) -> np.ndarray:
        """`near`, for one point."""
        across, up = (
            np.arange(
                round((at - distance) / self.pitch) >> _BITS,
                (round((at + distance) / self.pitch) >> _BITS) + 1,
            )
            for at in (point.real, point.imag)
        )
        slots = self.find((across[:, None] * _ROW + up).ravel())
        return slots[slots > 0]

    def in_box(self, corners: np.ndarray, margin: float) -> np.ndarray:
        """`near`, for the box from the lowest corner to the highest."""
        i, j = self.cell_of(corners + np.array([-1 - 1j, 1 + 1j]) * margin)
        (left, right), (bottom, top) = (i >> _BITS).tolist(), (j >> _BITS).tolist()
        if (right - left + 1) * (top - bottom + 1) > self.count:
            slots = self.slots
            return slots[within_box(self.centres(slots), corners, margin + self.size)]
        keys = np.arange(left, right + 1)[:, None] * _ROW + np.arange(bottom, top + 1)
        slots = self.find(keys.ravel())
        return slots[slots > 0]

    def ring(self, slots: np.ndarray) -> np.ndarray:
        """These tiles and their existing neighbours."""
        slots = distinct(self.around.data[slots]).astype(np.int64)
        return slots[slots > 0]

    def create(self, keys: np.ndarray) -> np.ndarray:
        """Add tiles for sorted, distinct keys that have none, and return their slots."""
        reused, self._spare = np.split(self._spare, [len(keys)])
        slots = np.append(reused, self.count + np.arange(len(keys) - len(reused)))
        self._grow(self.count + len(keys) - len(reused))
        at = self._sorted_keys.searchsorted(keys)
        self._sorted_keys = np.insert(self._sorted_keys, at, keys)
        self._sorted_slots = np.insert(self._sorted_slots, at, slots)
        x = (keys + _ROW // 2) // _ROW
        self.origin.data[slots] = (x + 1j * (keys - x * _ROW)) * SIDE * self.pitch
        around = self.around.data[slots] = self.find(keys[:, None] + _AROUND)
        self.around.data[around, _FACING] = slots[:, None]
        self.around.data[0] = 0
        return slots

    def release(self, slots: np.ndarray) -> None:
        """Remove tiles. `create` uses their slots again, and until then `count` includes them."""
        kept = ~np.isin(self._sorted_slots, slots)
        self._sorted_keys, self._sorted_slots = self._sorted_keys[kept], self._sorted_slots[kept]
        self.around.data[self.around.data[slots], _FACING] = 0
        for layer in self._layers:
            layer.data[slots] = layer.fill
        self._spare = np.append(self._spare, slots)

    def _grow(self, count: int) -> None:
        if count > self._capacity:
            self._capacity = count + count // 2 + 16
            for layer in self._layers:
                layer.resize(self._capacity, self.count)
        for layer in self._layers:
            if layer.fill:
                layer.data[self.count : count] = layer.fill
        self.count = count
