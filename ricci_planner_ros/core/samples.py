"""What has been learned: at most one visited and one seen free disc in each cell."""

import dataclasses
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .errors import MemoryFullWarning
from .geometry import best_per_group
from .settings import Settings
from .tiles import CELLS, SIDE, Tiles

SEEN_STEPS = 100  # a seen disc's radius is stored in hundredths of the robot's, rounded down
WIDEST = 2.0  # robot radii; a larger disc counts as this large, which bounds every search


class Samples:
    """A *visited* sample is a real position where something stood; it is *loose* if it came
    without a track. A *seen* sample is a lattice point that a laser or a map showed to be free.
    """

    def __init__(self, tiles: Tiles, settings: Settings) -> None:
        self.tiles, self.settings = tiles, settings
        self.offset = tiles.layer((CELLS,), np.complex64)  # m from the lattice point
        self.radius = tiles.layer((CELLS,), np.float32)  # m; 0 where nothing stood
        self.loose = tiles.layer((CELLS,), bool)
        self.seen = tiles.layer((CELLS,), np.uint8)
        self.seen_step = settings.robot_radius / SEEN_STEPS  # m
        self.widest = settings.robot_radius  # m, the largest radius in use
        self.count = 0  # cells that hold a sample
        self.declined = 0
        self.revision = 0
        self._changed = tiles.layer((CELLS,), bool)
        self._tile_changed = tiles.layer((), bool)
        self._taken = 0  # the revision at the last `take_changes`

    @property
    def max_tiles(self) -> int:
        """Thinly spread samples need more tiles each, so tiles have a cap of their own."""
        return 4096 + self.settings.max_samples // 16

    @contextmanager
    def uncapped(self) -> Iterator[None]:
        settings = self.settings
        self.settings = dataclasses.replace(settings, max_samples=100_000_000)
        try:
            yield
        finally:
            self.settings = settings

    def visit(self, points: np.ndarray, radius: np.ndarray, loose: np.ndarray) -> None:
        """Keep the best sample of each cell: the widest, then a track's, then the most central."""
        i, j = self.tiles.cell_of(points)
        offset = (points - (i + 1j * j) * self.tiles.pitch).astype(np.complex64)
        radius = radius.astype(np.float32)
        badness = self._badness(offset, radius, loose)
        index = self.tiles.index_of(points)
        held = self._badness(
            self.offset.flat[index], self.radius.flat[index], self.loose.flat[index]
        )
        better = np.flatnonzero(badness < held)
        if not len(better):
            return
        i, j = i[better], j[better]
        cell = self.tiles.key_of(i, j)
        cell = np.unique(cell, return_inverse=True)[1] * CELLS + (i & 7) * SIDE + (j & 7)
        chosen = np.sort(better[best_per_group(cell, badness[better])])
        chosen = chosen[self._admit(points[chosen], float(radius[chosen].max()), spared=1)]
        index = self.tiles.index_of(points[chosen])
        self.offset.flat[index] = offset[chosen]
        self.radius.flat[index] = radius[chosen]
        self.loose.flat[index] = loose[chosen]
        self._mark(index)

    def see(self, points: np.ndarray, radius: np.ndarray, least_gain: float = 0.0) -> None:
        """Keep free discs round distinct lattice points, where they beat what was seen before."""
        full = self.settings.robot_radius
        steps = np.floor(np.minimum(radius, WIDEST * full) / self.seen_step + 1e-6)
        held = self.seen.flat[self.tiles.index_of(points)]
        worthwhile = (steps >= held + least_gain / self.seen_step) | (steps >= SEEN_STEPS)
        chosen = np.flatnonzero((steps > held) & worthwhile)
        if len(chosen):
            chosen = chosen[
                self._admit(points[chosen], steps[chosen].max() * self.seen_step, spared=0)
            ]
            index = self.tiles.index_of(points[chosen])
            self.seen.flat[index] = steps[chosen]
            self._mark(index)

    def unsee(self, index: np.ndarray, radius: np.ndarray) -> None:
        """Shrink distinct seen discs to `radius` at most, and drop those left too small to help."""
        steps = np.floor(radius / self.seen_step)
        steps[steps < SEEN_STEPS / 2] = 0
        shrunk = steps < self.seen.flat[index]
        index = index[shrunk]
        self.seen.flat[index] = steps[shrunk]
        self.count -= int(np.count_nonzero(~self.occupied(index)))
        self._mark(index)

    def occupied(self, index: np.ndarray) -> np.ndarray:
        return (self.radius.flat[index] > 0) | (self.seen.flat[index] > 0)

    def visited(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions, radii and looseness, as `visit` takes them."""
        index = np.flatnonzero(self.radius.data[: self.tiles.count])
        points = self.tiles.point_of(index) + self.offset.flat[index]
        return points, self.radius.flat[index], self.loose.flat[index]

    def sighted(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions and radii, as `see` takes them."""
        index = np.flatnonzero(self.seen.data[: self.tiles.count])
        return self.tiles.point_of(index), self.seen.flat[index] * self.seen_step

    def points(self) -> np.ndarray:
        """One position for each cell that holds a sample."""
        used = slice(self.tiles.count)
        index = np.flatnonzero((self.radius.data[used] > 0) | (self.seen.data[used] > 0))
        return self.tiles.point_of(index) + self.offset.flat[index]

    @property
    def has_changes(self) -> bool:
        return self._taken != self.revision

    def take_changes(self) -> np.ndarray:
        """The cells changed since the last call."""
        slots = np.flatnonzero(self._tile_changed.data)
        tile, place = np.nonzero(self._changed.data[slots])
        self._changed.data[slots] = self._tile_changed.data[slots] = False
        self._taken = self.revision
        return slots[tile] * CELLS + place

    def _badness(self, offset: np.ndarray, radius: np.ndarray, loose: np.ndarray) -> np.ndarray:
        width = np.ceil(radius.astype(float) / self.seen_step - 1e-3)
        return np.abs(offset).astype(float) / self.tiles.pitch + loose - 2 * width

    def _mark(self, index: np.ndarray) -> None:
        self._changed.flat[index] = self._tile_changed.data[index >> 6] = True
        self.revision += bool(len(index))

    def _admit(self, points: np.ndarray, radius: float, spared: int) -> np.ndarray:
        """Make room for samples in distinct cells, earliest first. Returns which ones fit.

        The outer `spared` cells of a disc get no tile: no path runs there, and a long track would
        pay a fifth more for them. Seen discs need theirs, to be found by the hits that retire them.
        """
        tiles = self.tiles
        self.widest = max(self.widest, min(radius, WIDEST * self.settings.robot_radius))
        new = ~self.occupied(tiles.index_of(points))
        fits = ~new | (new.cumsum() <= self.settings.max_samples - self.count)
        entering = np.flatnonzero(fits)
        reach = math.ceil(self.widest / tiles.pitch - 1e-3) - spared
        keys, first = tiles.keys_near(points[entering], reach)
        group, column = np.nonzero(tiles.find(keys) == 0)
        keys, needed_by = keys[group, column], entering[first[group]]
        earliest = best_per_group(keys, needed_by)
        keys, needed_by = keys[earliest], needed_by[earliest]
        room = max(self.max_tiles - tiles.count, 0)
        if len(keys) > room:
            too_late = np.sort(needed_by)[room]
            keys = keys[needed_by < too_late]
        else:
            too_late = len(points)
        if len(keys):
            tiles.create(keys)
        fits[too_late:] &= tiles.index_of(points[too_late:]) >= CELLS
        self.count += int(np.count_nonzero(fits & new))
        if not fits.all():
            self.declined += int(np.count_nonzero(~fits))
            warnings.warn(
                f"the memory is full ({self.count} samples in {tiles.count - 1} tiles), so new "
                f"ground was declined; raise max_samples ({self.settings.max_samples}) or forget "
                "a region",
                MemoryFullWarning,
                stacklevel=2,
            )
        return fits
