"""What has been learned: at most one visited and one scanned free disc in each cell."""

import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..arrays import best_per_group, distinct
from ..errors import MemoryFullWarning
from ..grid.tiles import Tiles, cells_where, slot_of
from ..shapes import Region

NONE, UNORDERED, TRACKED, SCANNED, BORROWED = range(5)  # where a cell's disc came from

SCANNED_STEPS = 100  # a scanned disc's radius is stored in hundredths of the robot's, rounded down
WIDEST = 2.0  # robot radii; a larger disc counts as this large, which bounds every search
OVERFLOW = 2
OVERFLOWS_FROM = 0.2  # cells from its own cell's middle, and from the sample that is kept there
INWARDS = 2e-6  # of an offset, which is a tenth of a micrometre for a small robot
SPARE_TILES = 4096
SAMPLES_PER_TILE = 16  # that a memory at both of its caps holds


class Samples:
    """A *visited* sample is a real position where something stood; it is *unordered* if it came
    without a track. A *scanned* sample is a place that a laser or a map showed to be free.
    """

    def __init__(self, tiles: Tiles, body_radius: float, max_samples: int) -> None:
        self.tiles, self.body_radius, self.max_samples = tiles, body_radius, max_samples
        self.offset = tiles.cell_layer(np.complex64)  # m from the lattice point
        self.radius = tiles.cell_layer(np.float32)  # m; 0 where nothing stood
        self.unordered = tiles.cell_layer(bool)
        self.scanned = tiles.cell_layer(np.uint8)
        self.scanned_offset = tiles.cell_layer(np.complex64)
        self.scanned_step = body_radius / SCANNED_STEPS  # m
        self.widest = body_radius  # m, the largest radius in use
        self._widest_allowed = min(WIDEST * body_radius, tiles.size / 2)
        self.reach_edges = False  # whether discs must fill the floor, for a body with corners
        self.count = 0  # cells that hold a sample
        self.declined = 0
        self.revision = 0
        self._changed = tiles.cell_layer(bool)
        self._tile_changed = tiles.tile_layer(bool)

    @property
    def max_tiles(self) -> int:
        """Thinly spread samples need more tiles each, so tiles have a cap of their own."""
        return SPARE_TILES + self.max_samples // SAMPLES_PER_TILE

    @contextmanager
    def uncapped(self) -> Iterator[None]:
        cap, self.max_samples = self.max_samples, sys.maxsize
        try:
            yield
        finally:
            self.max_samples = cap

    def add_visited(self, points: np.ndarray, radius: np.ndarray, unordered: np.ndarray) -> None:
        """Keep one sample in each cell. The larger disc wins. If they are equal, a sample from a
        track wins, and then the one nearer the centre.

        An unordered sample that loses may overflow into an empty cell beside its own. In a doorway,
        where samples are few, each of them counts.
        """
        if not unordered.any():
            self._keep_best(points, points, radius, unordered)
            return
        index = distinct(self.tiles.index_of(points[unordered]))
        index = index[self.unordered.flat[index]]
        held = self.tiles.point_of(index) + self.offset.flat[index], self.radius.flat[index]
        self._keep_best(points, points, radius, unordered)
        self._overflow(np.append(points[unordered], held[0]), np.append(radius[unordered], held[1]))

    def add_overflow(self, points: np.ndarray, radius: np.ndarray) -> None:
        """Put saved overflow samples back, whatever has become of their own cells."""
        self._keep_best(points, self._beside(points), radius, np.ones(len(points), bool))

    def _beside(self, points: np.ndarray) -> np.ndarray:
        """The lattice point of the nearest cell but each point's own."""
        i, j = self.tiles.cell_of(points)
        offset = points / self.tiles.pitch - (i + 1j * j)
        along_x = np.abs(offset.real) >= np.abs(offset.imag)
        way = np.where(along_x, np.sign(offset.real), 1j * np.sign(offset.imag))
        return (i + 1j * j + way) * self.tiles.pitch

    def _overflow(self, points: np.ndarray, radius: np.ndarray) -> None:
        tiles, index = self.tiles, self.tiles.index_of(points)
        offset = (points - tiles.point_of(index)) / tiles.pitch
        rows = np.abs(offset - self.offset.flat[index] / tiles.pitch) >= OVERFLOWS_FROM
        rows = np.flatnonzero(
            rows & (np.abs(offset) >= OVERFLOWS_FROM) & self.unordered.flat[index]
        )
        homes = self._beside(points[rows])
        beside = tiles.index_of(homes)
        empty = (self.radius.flat[beside] == 0) & (slot_of(beside) > 0)
        rows = rows[empty][: max(self.max_samples - self.count, 0)]
        if len(rows):
            self._keep_best(
                points[rows], homes[empty][: len(rows)], radius[rows], np.ones(len(rows), bool)
            )

    def _keep_best(
        self, points: np.ndarray, homes: np.ndarray, radius: np.ndarray, unordered: np.ndarray
    ) -> None:
        """Each point competes for the cell that its home lies in."""
        i, j = self.tiles.cell_of(homes)
        offset = (points - (i + 1j * j) * self.tiles.pitch).astype(np.complex64)
        radius = radius.astype(np.float32)
        badness = self._badness(offset, radius, unordered)
        index = self.tiles.index_of(homes)
        held = self._badness(
            self.offset.flat[index], self.radius.flat[index], self.unordered.flat[index]
        )
        better = np.flatnonzero(badness < held)
        if not len(better):
            return
        cell = self.tiles.cell_groups(homes[better])
        chosen = np.sort(better[best_per_group(cell, badness[better])])
        chosen = chosen[self._admit(homes[chosen], float(radius[chosen].max()), spared=1)]
        index = self.tiles.index_of(homes[chosen])
        self._mark(index)
        self.offset.flat[index] = offset[chosen]
        self.radius.flat[index] = radius[chosen]
        self.unordered.flat[index] = unordered[chosen]

    def add_scanned(self, points: np.ndarray, radius: np.ndarray) -> None:
        """Keep the widest free disc centred in each cell, if it beats what was seen before."""
        steps = self.steps_of(radius)
        held = self.scanned.flat[self.tiles.index_of(points)]
        chosen = np.flatnonzero(steps > held)
        if not len(chosen):
            return
        cell = self.tiles.cell_groups(points[chosen])
        chosen = np.sort(chosen[best_per_group(cell, -steps[chosen])])
        widest = steps[chosen].max() * self.scanned_step
        chosen = chosen[self._admit(points[chosen], widest, spared=0)]
        index = self.tiles.index_of(points[chosen])
        self._mark(index)
        self.scanned.flat[index] = steps[chosen]
        self.scanned_offset.flat[index] = points[chosen] - self.tiles.point_of(index)

    def steps_of(self, radius: np.ndarray) -> np.ndarray:
        return np.floor(np.minimum(radius, self._widest_allowed) / self.scanned_step + 1e-6)

    def forget(self, region: Region, index: np.ndarray) -> None:
        """Drop the samples of these cells that lie in a region."""
        points, held = self.tiles.point_of(index), self.occupied(index)
        for offset, *others in (
            (self.offset, self.radius, self.unordered),
            (self.scanned_offset, self.scanned),
        ):
            gone = index[region.contains(points + offset.flat[index]) & (others[0].flat[index] > 0)]
            self._mark(gone)
            for layer in (offset, *others):
                layer.flat[gone] = 0
        self.count -= int(np.count_nonzero(held & ~self.occupied(index)))

    def occupied(self, index: np.ndarray) -> np.ndarray:
        return (self.radius.flat[index] > 0) | (self.scanned.flat[index] > 0)

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in a cell that has a sample."""
        return self.occupied(self.tiles.index_of(points))

    def holds_overflow(self, index: np.ndarray) -> np.ndarray:
        """Which cells hold a sample that lies in the cell beside them."""
        offset = self.offset.flat[index]
        return np.maximum(np.abs(offset.real), np.abs(offset.imag)) > 0.500001 * self.tiles.pitch

    def visited(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions, radii and kinds: 0 from a track, 1 unordered, and `OVERFLOW`."""
        index = np.flatnonzero(self.radius.data[: self.tiles.count])
        # Rounding must not carry a sample on its cell's very edge into the next cell.
        offset = self.offset.flat[index].astype(complex) * (1 - INWARDS)
        points = self.tiles.point_of(index) + offset
        return (
            points,
            self.radius.flat[index],
            np.where(self.holds_overflow(index), OVERFLOW, self.unordered.flat[index]),
        )

    def scanned_discs(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions and radii, as `add_scanned` takes them."""
        index = np.flatnonzero(self.scanned.data[: self.tiles.count])
        points = self.tiles.point_of(index) + self.scanned_offset.flat[index]
        return points, self.scanned.flat[index] * self.scanned_step

    def points(self) -> np.ndarray:
        """One position for each cell that holds a sample."""
        used = slice(self.tiles.count)
        index = np.flatnonzero((self.radius.data[used] > 0) | (self.scanned.data[used] > 0))
        stood = self.radius.flat[index] > 0
        offset = np.where(stood, self.offset.flat[index], self.scanned_offset.flat[index])
        return self.tiles.point_of(index) + offset

    def take_changes(self) -> np.ndarray:
        """The cells changed since the last call."""
        slots = np.flatnonzero(self._tile_changed.data)
        changed = cells_where(slots, self._changed.data[slots])
        self._changed.data[slots] = self._tile_changed.data[slots] = False
        return changed

    def _badness(self, offset: np.ndarray, radius: np.ndarray, unordered: np.ndarray) -> np.ndarray:
        width = np.ceil(radius.astype(float) / self.scanned_step - 1e-3)
        return np.abs(offset).astype(float) / self.tiles.pitch + unordered - 2 * width

    def _mark(self, index: np.ndarray) -> None:
        self._changed.flat[index] = self._tile_changed.data[slot_of(index)] = True
        self.revision += bool(len(index))

    def _admit(self, points: np.ndarray, radius: float, spared: int) -> np.ndarray:
        """Make tiles for samples in distinct cells, earliest first. Returns which ones fit."""
        new = ~self.occupied(self.tiles.index_of(points))
        fits = ~new | (new.cumsum() <= self.max_samples - self.count)
        fits = self.make_tiles(points, fits, radius, spared)
        self.count += int(np.count_nonzero(fits & new))
        return fits

    def make_tiles(
        self, points: np.ndarray, fits: np.ndarray, radius: float, spared: int
    ) -> np.ndarray:
        """Give tiles to the discs that fit so far. Returns which still do; the rest are declined.

        The outer `spared` cells of a disc get no tile: no path runs there, and a long track would
        pay a fifth more for them. Scanned discs get theirs, to be drawn whole.
        """
        tiles = self.tiles
        self.widest = max(self.widest, min(radius, self._widest_allowed))
        entering = np.flatnonzero(fits)
        reach = math.ceil(self.widest / tiles.pitch - 1e-3) - spared
        keys, first = tiles.keys_near(points[entering], reach)
        group, column = np.nonzero(tiles.find(keys) == 0)
        keys, needed_by = keys[group, column], entering[first[group]]
        earliest = best_per_group(keys, needed_by)
        keys, needed_by = keys[earliest], needed_by[earliest]
        allowed = max(self.max_tiles - tiles.count, 0)
        if len(keys) > allowed:
            too_late = np.sort(needed_by)[allowed]
            keys = keys[needed_by < too_late]
        else:
            too_late = len(points)
        if len(keys):
            tiles.create(keys)
        fits[too_late:] &= tiles.has_tile(points[too_late:])
        if not fits.all():
            self.decline(int(np.count_nonzero(~fits)))
        return fits

    def decline(self, count: int) -> None:
        self.declined += count
        warnings.warn(
            f"the memory is full ({self.count} samples in {self.tiles.count - 1} tiles), so new "
            f"ground was declined; raise max_samples ({self.max_samples}) or forget a region",
            MemoryFullWarning,
            stacklevel=2,
        )
