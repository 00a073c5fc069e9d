"""How much has been driven through each cell, by heading: the counts of the kernel density."""

import math
from functools import reduce

import numpy as np

from ..arrays import distinct
from ..geometry import NO_POINTS, arc_lengths, dot, unit
from ..grid.tiles import Tiles, as_points, slot_of, square

AXES = 4  # undirected headings: along x, then every 45° anticlockwise
SHARPNESS = 8  # a step counts towards an axis as this power of the cosine between them
LEAST_MOVE = 0.5  # robot radii; a parked robot's jitter stays within this
HEADING_SPAN = 2.0  # robot radii either side, over which a heading is measured to outlast noise
LEAST_STRAIGHTNESS = 0.3  # chord over arc in that span; less is shuffling on the spot
OUTWARDS = 0.8  # of a bend's bulge over that span, by which its passes are counted further out
MOST_OUTWARDS = 0.5  # robot radii; more would lift the ridge off a sharp corner that was exact
METRES_A_PASS = 10.0  # robot radii driven within sight of an obstacle, at least, in passing it once
DETOUR_WITHIN = 7.5  # robot radii of an obstacle that has gone
ROUTE_REACH = 10.0  # robot radii over which a taught route outranks other floor

AXIS_DIRECTIONS = np.exp(1j * np.pi * np.arange(AXES) / AXES)
_TOTAL_WEIGHT = float((AXIS_DIRECTIONS.real**SHARPNESS).sum())


def axis_shares(directions: np.ndarray) -> np.ndarray:
    """(n, AXES) shares of unit vectors, which add up to 1 for each."""
    squares = np.square(dot(directions[:, None], AXIS_DIRECTIONS))  # A power is far slower.
    return reduce(np.multiply, [squares] * (SHARPNESS // 2)) / _TOTAL_WEIGHT


def nearest_axis(steps: np.ndarray) -> np.ndarray:
    return np.rint(np.angle(steps) * (AXES / np.pi)).astype(int) % AXES


class Passes:
    """The sums have no cap: one for each cell would flatten the ridges that they are kept for."""

    def __init__(self, tiles: Tiles, body_radius: float) -> None:
        self.tiles, self._radius = tiles, body_radius
        self.metres = tiles.cell_layer(np.float32, columns=AXES)
        self._detours = tiles.tile_layer(np.float32)  # passes nearby that went round an obstacle
        self._through = tiles.tile_layer(np.float32)  # passes: the tile's metres over its side
        self.driven = 0.0  # m in all since this was made
        self.revision = 0
        self._changed = tiles.tile_layer(bool)
        self._trail, self._end = NO_POINTS, complex(math.nan)  # of the last stretch, to continue it

    def record(self, stretch: np.ndarray, taught: bool) -> None:
        """Count an unbroken stretch. One that was not `taught` only makes a first pass."""
        trail = self._trail if stretch[0] == self._end else stretch[:1]
        path = np.concatenate([trail[:-1], _moves(trail[-1], stretch, LEAST_MOVE * self._radius)])
        along, span = arc_lengths(path), HEADING_SPAN * self._radius
        self._trail, self._end = path[along.searchsorted(along[-1] - 2 * span) :], stretch[-1]
        begin = along[len(trail) - 1]
        if not (count := math.ceil((along[-1] - begin) / (self.tiles.pitch / 4))):
            return
        piece = (along[-1] - begin) / count
        middles = begin + piece * (np.arange(count) + 0.5)
        ahead = np.minimum(middles + span, along[-1])
        behind = np.maximum(ahead - 2 * span, 0)
        chords = np.interp(ahead, along, path) - np.interp(behind, along, path)
        straightness = np.abs(chords) / (ahead - behind)
        metres = piece * straightness * (straightness >= LEAST_STRAIGHTNESS)
        self.driven += float(metres.sum())
        rows = metres[:, None] * axis_shares(unit(chords))
        # Blurring draws a bend's ridge inwards, which is where the corner of the wall is.
        places = np.interp(middles, along, path)
        half = np.minimum(np.minimum(middles, along[-1] - middles), span)
        chord_middles = (
            np.interp(middles - half, along, path) + np.interp(middles + half, along, path)
        ) / 2
        outwards = OUTWARDS * (places - chord_middles)
        outwards = unit(outwards) * np.minimum(np.abs(outwards), MOST_OUTWARDS * self._radius)
        self.add(
            places + outwards,
            rows,
            math.inf if taught else self.tiles.pitch,
        )

    def add(self, places: np.ndarray, rows: np.ndarray, most: float = math.inf) -> None:
        """Add metres by axis, but bring no cell's above `most`."""
        index = self.tiles.index_of(places)
        kept = slot_of(index) > 0
        if not kept.any():
            return
        cells, cell = np.unique(index[kept], return_inverse=True)
        slots, table = distinct(slot_of(cells)), self.metres.data.reshape(-1, AXES)
        self._touch(slots)
        sums = table[cells] + np.column_stack([np.bincount(cell, axis) for axis in rows[kept].T])
        table[cells] = np.maximum(table[cells], np.minimum(sums, most))
        self._through.data[slots] = self.metres.data[slots].sum(axis=(1, 2)) / self.tiles.size

    def add_cells(self, side: float, places: np.ndarray, rows: np.ndarray) -> None:
        """Add cells that are `side` times as wide as ours, evenly, or they would leave valleys."""
        parts = 1 if side <= 1 else math.ceil(2 * side)
        along = ((np.arange(parts) + 0.5) / parts - 0.5) * side * self.tiles.pitch
        for x in along:
            spread = (places[:, None] + x + 1j * along).ravel()
            self.add(spread, rows.repeat(parts, axis=0) / parts**2)

    def taught_near(self, slots: np.ndarray) -> np.ndarray:
        """The passes of the busiest route near each tile, less those round obstacles now gone."""
        return np.maximum(self._busiest_near(slots) - self._detours.data[slots], 0)

    def detours_round(
        self, places: np.ndarray, metres_observed: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The tiles near an obstacle, as their middles, and the passes that went round it."""
        slots = self.tiles.near(places, DETOUR_WITHIN * self._radius - self.tiles.size / 2)
        passes = np.minimum(
            self._busiest_near(slots), metres_observed / (METRES_A_PASS * self._radius)
        )
        return self.tiles.centres(slots), passes

    def add_detours(self, places: np.ndarray, passes: np.ndarray) -> None:
        slots = slot_of(self.tiles.index_of(places))
        more = (passes > self._detours.data[slots]) & (slots > 0)
        self._touch(slots[more])
        self._detours.data[slots[more]] = passes[more]

    def export(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each table's places and rows, as `add` and `add_detours` take them."""
        table = self.metres.data[: self.tiles.count].reshape(-1, AXES)
        index, slots = np.flatnonzero(table.any(axis=1)), np.flatnonzero(self._detours.data)
        return {
            "passes": (self.tiles.point_of(index), table[index]),
            "excused": (self.tiles.centres(slots), self._detours.data[slots, None]),
        }

    def forget(self, cells: np.ndarray, centred: np.ndarray) -> None:
        """`centred` are the tiles whose middles are forgotten too."""
        table = self.metres.data.reshape(-1, AXES)
        cells, centred = cells[table[cells].any(axis=1)], centred[self._detours.data[centred] > 0]
        self._touch(slots := distinct(slot_of(cells), centred))
        table[cells], self._detours.data[centred] = 0, 0
        self._through.data[slots] = self.metres.data[slots].sum(axis=(1, 2)) / self.tiles.size

    def take_changes(self) -> np.ndarray:
        """The tiles changed since the last call."""
        return self._changed.take_flagged()

    def _touch(self, slots: np.ndarray) -> None:
        self._changed.data[slots] = True
        self.revision += bool(len(slots))

    def _busiest_near(self, slots: np.ndarray) -> np.ndarray:
        reach = int(ROUTE_REACH * self._radius / self.tiles.size)
        offsets = as_points(square(-reach, reach + 1)) * self.tiles.size
        near = slot_of(self.tiles.index_of(self.tiles.centres(slots)[:, None] + offsets))
        return self._through.data[near].max(axis=1)


def _moves(anchor: complex, points: np.ndarray, least: float) -> np.ndarray:
    """The anchor, then each point that is `least` from the last one kept."""
    kept = [anchor := complex(anchor)]
    for point in points.tolist():
        if abs(point - anchor) >= least:
            kept.append(anchor := point)
    return np.array(kept)
