"""Remembered walls: the places that the laser keeps striking."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import distinct
from ..geometry import NO_POINTS, to_xy, tree_of
from ..grid.tiles import Tiles, cells_where, slot_of
from ..obstacles.heights import Beams, look_through, sees_beside
from ..shapes import Region
from .wall_rows import (
    ALL,
    BEARING,
    GLASS,
    HIGH,
    LOW,
    PASSED,
    PASSES,
    RESET,
    STREAK,
    STRUCK,
    WALL_COLUMNS,
    OwnCounts,
)  # fmt: skip

# In robot radii:
WALL_PITCH = 0.25
MEMORY = 1000.0  # driven within sight of a cell, after which older evidence fades
THINNEST = 0.1  # beams further apart than this can pass either side of a table leg
SETTLED = 0.04  # a wall's point is moved only once its mean has moved this far

WALL_SHARE = 0.15  # of the scans that reach a cell; fewer strikes than this are pose error
OPAQUE = 0.3  # share of the scans; a cell repels paths no more for being struck more often
OPACITY_STEP = 0.02  # share of the scans
PERSISTS_AFTER = 1.5  # s; a walking person has left any one spot well before this
LONGEST_STREAK = 10.0  # scans
HEAD_ON = math.radians(2)  # from the bearing at which glass echoes


class View(NamedTuple):
    """The cells that have been struck, within reach of one scan."""

    cells: np.ndarray
    points: np.ndarray
    is_wall: np.ndarray
    passed: np.ndarray  # whether the scan saw through each
    to_hit: np.ndarray  # m from each that it saw through to its nearest hit; else inf
    spans: np.ndarray  # (n, 2) m, the heights between which each may still stand


class Walls:
    """Each cell counts the scans that struck it and those that passed, weighted by the distance
    driven. Pose error smears a wall, and these slow counts find its middle. Beside them runs a
    quick *streak*, which lets a wall go once scans pass it with no hit or shadow nearby.
    """

    def __init__(self, body_radius: float) -> None:
        self._radius, self.tiles = body_radius, (tiles := Tiles(WALL_PITCH * body_radius))
        self._struck, self._passed = tiles.cell_layer(np.float32), tiles.cell_layer(np.float32)
        self._mean = tiles.cell_layer(np.complex64)  # of the strikes, in m from the lattice point
        self._shown = tiles.cell_layer(np.complex64)  # the same, held still while it barely moves
        self._streak = tiles.cell_layer(np.float16)
        self._first = tiles.cell_layer(np.float32)  # s after `_epoch`, when it was first struck
        self._persistent, self._is_wall = tiles.cell_layer(bool), tiles.cell_layer(bool)
        self._glass = tiles.cell_layer(np.float16, np.nan)  # rad, the bearing at which it echoes
        self._opacity = tiles.cell_layer(np.uint8)  # the struck share, in OPACITY_STEPs
        self._low = tiles.cell_layer(np.float16, np.inf)  # m, the height of the lowest strike
        self._high = tiles.cell_layer(np.float16, -np.inf)
        self.own = OwnCounts(tiles)
        self._layers = (
            self._struck, self._passed, self._mean, self._shown, self._streak, self._first,
            self._persistent, self._is_wall, self._glass, self._opacity, self._low, self._high,
            self.own.struck, self.own.passed,
        )  # fmt: skip
        self.revision = 0
        self._epoch: float | None = None
        self._changed, self._shaded = tiles.tile_layer(bool), tiles.tile_layer(bool)
        self._changed_cells = tiles.cell_layer(bool)
        self._thinned = tiles.tile_layer(bool)  # It has lost cells, and so may be empty.

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self._is_wall.data[: self.tiles.count]))

    def points(self) -> np.ndarray:
        return self._within(self.tiles.slots)

    def near(self, places: np.ndarray, distance: float) -> np.ndarray:
        """Wall points that include every one within `distance` of the places."""
        if self.tiles.count == 1:
            return NO_POINTS
        return self._within(self.tiles.near(places, distance + self.tiles.pitch))

    def opacity_near(self, places: np.ndarray, distance: float) -> tuple[np.ndarray, np.ndarray]:
        """Cells near the places, walls or not, and each one's area times its struck share."""
        slots = self.tiles.near(places, distance + self.tiles.pitch)
        index = cells_where(slots, self._opacity.data[slots])
        return self.tiles.point_of(index), self._opacity.flat[
            index
        ] * OPACITY_STEP * self.tiles.pitch**2

    def view(self, polygon: Beams, reach: float) -> View:
        slots = self.tiles.about(polygon.scan.origin, reach)
        index = cells_where(slots, self._struck.data[slots])
        points = self.tiles.point_of(index) + self._mean.flat[index]
        spans = np.column_stack([self._low.flat[index], self._high.flat[index]])
        passed, spans = look_through(polygon, points, spans)
        askew = np.angle(points - polygon.scan.origin) - self._glass.flat[index]
        passed &= ~(np.abs(np.sin(askew)) > HEAD_ON)
        to_hit = np.full(len(index), np.inf)
        to_hit[passed] = tree_of(polygon.hits).query(to_xy(points[passed]))[0]
        return View(index, points, self._is_wall.flat[index], passed, to_hit, spans)

    def count_passes(
        self, view: View, polygon: Beams, weight: float, gone_beyond: float
    ) -> tuple[np.ndarray, float]:
        """Count a scan against the cells that it saw through.

        Those that it would have seen through from a pose `gone_beyond` metres off lose some of
        their streak. Returns the wall points that went that way, and the most metres of driving
        that any of them had been in sight for.
        """
        self._low.flat[view.cells], self._high.flat[view.cells] = view.spans.T
        index, points = view.cells[view.passed], view.points[view.passed]
        if not len(index):
            return NO_POINTS, 0.0
        gap = polygon.beam_gap(points)
        passes = weight * np.minimum(self.tiles.pitch / gap, 1)
        self._passed.flat[index] += passes
        self.own.add(index, 0, passes)
        unexplained = view.to_hit[view.passed] > gone_beyond
        # Seen edge-on, as from its doorway, a wall gives no hits to explain a pass: only a shadow.
        if len(walls := np.flatnonzero(unexplained & view.is_wall[view.passed])):
            spans, spacing = view.spans[view.passed][walls], THINNEST * self._radius
            unexplained[walls] = sees_beside(polygon, points[walls], spans, gone_beyond, spacing)
        self._streak.flat[index] -= unexplained * np.minimum(THINNEST * self._radius / gap, 1)
        gone = self._streak.flat[index] <= 0
        was_wall = gone & self._is_wall.flat[index]
        metres_observed = float(self._struck.flat[index[was_wall]].max(initial=0))
        self.own.reset.flat[index[gone & self._persistent.flat[index]]] = ALL
        for layer in (
            self._struck, self._passed, self._streak, self._persistent, self._glass, self._low,
            self._high, self.own.struck, self.own.passed,
        ):  # fmt: skip
            layer.flat[index[gone]] = layer.fill
        self._thinned.data[slot_of(index[gone])] = True
        self._judge(index)
        return points[was_wall], metres_observed

    def count_strikes(
        self,
        hits: np.ndarray,
        heights: np.ndarray,
        like: np.ndarray,
        is_new: np.ndarray,
        weight: float,
        time: float,
    ) -> None:
        """`like` is the wall cell that each hit may have strayed from, or 0. A hit that `is_new` is
        known to be no stray, so the scans that passed its cell before do not count against it."""
        if not len(hits):
            return
        self._epoch = time if self._epoch is None else self._epoch
        index, first, cell = np.unique(
            self._make_cells(hits), return_index=True, return_inverse=True
        )
        np.minimum.at(self._low.flat, index[cell], heights)
        np.maximum.at(self._high.flat, index[cell], heights)
        like, struck = like[first], self._struck.flat[index]
        fresh = struck == 0
        # A stray hit beside an old wall starts with all the scans that did not strike there.
        history = self._struck.flat[like] + self._passed.flat[like]
        passed = np.where(fresh, history, self._passed.flat[index])
        self._passed.flat[index] = passed * ~is_new[first]
        self.own.add(index, weight, history * fresh)
        anew = index[is_new[first] & (passed > 0)]
        self.own.passed.flat[anew] = 0
        self.own.reset.flat[anew] = np.maximum(self.own.reset.flat[anew], PASSES)
        offset = hits - self.tiles.point_of(index)[cell]
        mean = (np.bincount(cell, offset.real) + 1j * np.bincount(cell, offset.imag)) / np.bincount(
            cell
        )
        self._mean.flat[index] += (mean - self._mean.flat[index]) * weight / (struck + weight)
        self._struck.flat[index] += weight
        self._streak.flat[index] = np.minimum(self._streak.flat[index] + 1, LONGEST_STREAK)
        self._first.flat[index[fresh]] = time - self._epoch
        self._persistent.flat[index] |= (
            np.abs(time - self._epoch - self._first.flat[index]) >= PERSISTS_AFTER
        )
        self._judge(index)

    def add_glass(self, points: np.ndarray, bearings: np.ndarray, height: float) -> None:
        rows = np.zeros((len(points), WALL_COLUMNS))
        rows[:, [STRUCK, STREAK, GLASS, LOW, HIGH]] = (
            self._radius,
            LONGEST_STREAK,
            1,
            height,
            height,
        )
        rows[:, BEARING] = bearings
        self.add(points, rows)
        self.own.add(self.tiles.index_of(points), self._radius, 0)

    def add(self, points: np.ndarray, rows: np.ndarray) -> None:
        """Add rows of `export` to what is known."""
        if not len(points):
            return
        index = self._make_cells(points)
        struck, passed, streak, is_glass, bearing, low, high, _ = rows.T
        np.minimum.at(self._low.flat, index, low)
        np.maximum.at(self._high.flat, index, high)
        np.add.at(self._struck.flat, index, struck)
        np.add.at(self._passed.flat, index, passed)
        self._mean.flat[index] = points - self.tiles.point_of(index)
        self._streak.flat[index] = np.maximum(self._streak.flat[index], streak)
        self._glass.flat[index[is_glass > 0]] = bearing[is_glass > 0]
        self._persistent.flat[index] = True
        self._judge(distinct(index))

    def export(self) -> tuple[np.ndarray, np.ndarray]:
        index = np.flatnonzero(self._persistent.data[: self.tiles.count])
        return self._rows(index, self._struck.flat[index], self._passed.flat[index], 0)

    def take_own(self) -> tuple[np.ndarray, ...]:
        """The places, rows, stamps and times of what scans have said since the last call."""
        index, *counts, stamps, learned = self.own.take(self._persistent)
        return *self._rows(index, *counts), stamps, learned

    def _rows(self, index: np.ndarray, *counts: Any) -> tuple[np.ndarray, np.ndarray]:
        rows, glass = np.zeros((len(index), WALL_COLUMNS), np.float32), self._glass.flat[index]
        rows[:, STRUCK], rows[:, PASSED], rows[:, RESET] = counts
        rows[:, STREAK], rows[:, GLASS] = self._streak.flat[index], np.isfinite(glass)
        for column, layer in (BEARING, self._glass), (LOW, self._low), (HIGH, self._high):
            rows[:, column] = np.nan_to_num(layer.flat[index], posinf=0, neginf=0)
        return self.tiles.point_of(index) + self._mean.flat[index], rows

    def forget(self, region: Region) -> None:
        slots = self.tiles.in_box(region.box, self.tiles.pitch)
        index = cells_where(slots, self._struck.data[slots])
        index = index[region.contains(self.tiles.point_of(index) + self._mean.flat[index])]
        for layer in self._layers:
            layer.flat[index] = layer.fill
        self._note_rewritten(slot_of(index))
        self.revision += bool(len(index))

    def take_changes(self) -> np.ndarray:
        """The cells whose walls changed since the last call, as their lattice points."""
        slots = self._changed.take_flagged()
        index = cells_where(slots, self._changed_cells.data[slots])
        self._changed_cells.flat[index] = False
        return self.tiles.point_of(index)

    def take_shaded(self) -> np.ndarray:
        """The centres of the tiles whose opacity changed since the last call."""
        return self.tiles.centres(self._shaded.take_flagged())

    def _within(self, slots: np.ndarray) -> np.ndarray:
        index = cells_where(slots, self._is_wall.data[slots])
        return self.tiles.point_of(index) + self._shown.flat[index]

    def _make_cells(self, points: np.ndarray) -> np.ndarray:
        keys = distinct(self.tiles.key_of(*self.tiles.cell_of(points)))
        if not self.tiles.find(keys).all():
            self._release_empty_tiles()
            self.tiles.create(keys[self.tiles.find(keys) == 0])
        return self.tiles.index_of(points)

    def _release_empty_tiles(self) -> None:
        """Passers-by would otherwise leave the whole floor covered in tiles."""
        slots = np.flatnonzero(self._thinned.data)
        needed = self._changed.data[slots] | self._shaded.data[slots]
        needed |= (self.own.reset.data[slots] == ALL).any(axis=1)
        self._thinned.data[slots := slots[~needed]] = False
        if len(empty := slots[~self._struck.data[slots].any(axis=1)]):
            self.tiles.release(empty)

    def _note_rewritten(self, slots: np.ndarray) -> None:
        for flags in self._changed, self._changed_cells, self._shaded, self._thinned:
            flags.data[slots] = True

    def _judge(self, index: np.ndarray) -> None:
        struck, passed = self._struck.flat[index], self._passed.flat[index]
        fading = np.minimum(MEMORY * self._radius / np.maximum(struck + passed, 1e-9), 1)
        self._struck.flat[index], self._passed.flat[index] = struck * fading, passed * fading
        is_wall = self._persistent.flat[index] & (struck > WALL_SHARE * (struck + passed))
        moved = np.abs(self._mean.flat[index] - self._shown.flat[index]) > SETTLED * self._radius
        changed = index[(is_wall != self._is_wall.flat[index]) | is_wall & moved]
        self._is_wall.flat[index], self._shown.flat[changed] = is_wall, self._mean.flat[changed]
        self._changed.data[slot_of(changed)] = self._changed_cells.flat[changed] = True
        share = (
            np.minimum(struck / np.maximum(struck + passed, 1e-9), OPAQUE)
            * self._persistent.flat[index]
        )
        shaded = np.abs(share / OPACITY_STEP - self._opacity.flat[index]) >= 1 - 1e-3
        self._opacity.flat[index[shaded]] = np.rint(share[shaded] / OPACITY_STEP)
        self._shaded.data[slot_of(index[shaded])] = True
        self.revision += bool(len(changed) or shaded.any())
