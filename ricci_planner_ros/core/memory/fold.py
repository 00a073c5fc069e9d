"""Fold recordings into a store's layers: everywhere, or only where something has changed."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import distinct
from ..body_settings import BodySettings
from ..geometry import NO_POINTS, Rigid, box_round
from ..grid.tiles import Tiles, as_points, square
from ..poses import Poses
from . import lines
from .ingest import CHUNK, ingest_between, ingest_lines, ingest_smaller_discs
from .known_map import Map, newest_of
from .recording import Part, Recording
from .samples import OVERFLOW
from .standing_walls import standing_walls
from .store import Store
from .tables import Tables, moved, places_in, table
from .traffic import TRAFFIC_COLUMNS

SENSED = "walls", "clear", "seen"  # the tables that say which walls stand
BLOCK = 500.0  # robot radii of line that are learned again together, or not at all


class Placed(NamedTuple):
    recording: Recording
    motion: Rigid  # from its own frame into the store's


class Base:
    """The ground of some old recordings, kept so that taking back newer ones need not fold it."""

    def __init__(self, placed: list[Placed], store: Store, body: BodySettings) -> None:
        """The store must hold just their fold."""
        ground = {
            name: rows for name, rows in store.export().items() if name != "walls" and len(rows)
        }
        self._placed = placed
        self._stand_in = Placed(Recording("", "", "", 0.0, body, parts=(Part(ground),)), Rigid())

    def leads(self, placed: Sequence[Placed]) -> bool:
        return placed[: len(self._placed)] == self._placed

    def abridged(self, placed: Sequence[Placed]) -> Sequence[Placed]:
        return [self._stand_in, *placed[len(self._placed) :]] if self.leads(placed) else placed


class Covered:
    """The tiles within some distance of some points, as a region."""

    def __init__(self, pitch: float, points: np.ndarray, distance: float) -> None:
        self._tiles = tiles = Tiles(pitch)
        self._middles = self._middles_of(points)
        rings = math.ceil(distance / tiles.size)
        offsets = as_points(square(-rings, rings + 1)) * tiles.size
        self._middles = self._middles_of((self._middles[:, None] + offsets).ravel())
        tiles.create(distinct(tiles.key_of(*tiles.cell_of(self._middles))))
        self.box = box_round(self._middles) + tiles.size / 2 * np.array([-1 - 1j, 1 + 1j])

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self._tiles.has_tile(points)

    def holds_most_of(self, tiles: Tiles) -> bool:
        return bool(2 * self.contains(tiles.centres(tiles.slots)).sum() >= len(tiles.slots))

    def widened(self, distance: float) -> "Covered":
        return Covered(self._tiles.pitch, self._middles, distance)

    def _middles_of(self, points: np.ndarray) -> np.ndarray:
        """One point for each tile."""
        tiles = self._tiles
        first = np.unique(tiles.key_of(*tiles.cell_of(points)), return_index=True)[1]
        scaled = (points[first] + tiles.pitch / 2 * (1 + 1j)) / tiles.size
        corners = np.floor(scaled.real) + 1j * np.floor(scaled.imag)
        return corners * tiles.size + (tiles.size - tiles.pitch) / 2 * (1 + 1j)


def covered_by(store: Store, changes: Iterable[tuple[Tables, Placed]]) -> Covered | None:
    """Where some rows of some recordings can have left a mark."""
    points, reach = [NO_POINTS], 0.0
    for tables, (recording, motion) in changes:
        points.append(motion.of_points(places_in(tables, store.body_radius)))
        reach = max(reach, _reach(recording, store))
    every = np.concatenate(points)
    return Covered(store.tiles.pitch, every, reach) if len(every) else None


def fold(
    store: Store, placed: Sequence[Placed], within: Covered | None = None, base: Base | None = None
) -> None:
    """Add all but the maps. With `within`, the result is right only there."""
    fold_ground(store, base.abridged(placed) if base else placed, within)
    fold_walls(store, placed, within)


def fold_ground(store: Store, placed: Sequence[Placed], within: Covered | None = None) -> None:
    add_rows(store, _crops(store, placed, within))


def fold_walls(store: Store, placed: Sequence[Placed], within: Covered | None = None) -> None:
    rows = walls_of(_crops(store, placed, within, SENSED), store.body_radius)
    rows = rows[within.contains(rows["place"])] if within else rows
    store.walls.add(rows["place"], rows["values"])


def refold(store: Store, placed: Sequence[Placed], region: Covered, base: Base | None) -> None:
    """Make a region what the recordings now say. This is the one way to take anything back."""
    afresh = store_like(store)
    fold(afresh, placed, region, base)
    inside = {name: rows[region.contains(rows["place"])] for name, rows in afresh.export().items()}
    store.forget(region)
    add_layers(store, inside, store.body_radius)


def maps_of(placed: Iterable[Placed]) -> tuple[Map, ...]:
    by_time = sorted(placed, key=lambda each: (each.recording.mapped, each.recording.id))
    maps = {(id(m), motion): (m, motion) for each, motion in by_time[::-1] for m in each.maps[::-1]}
    return newest_of(each.moved(motion) for each, motion in maps.values())


def walls_of(crops: Iterable[tuple[Tables, Placed]], radius: float) -> np.ndarray:
    sensed: list[Tables] = [
        {n: _moved(n, tables[n], motion) for n in SENSED if n in tables}
        for tables, (_, motion) in crops
    ]
    return standing_walls(sensed, radius)


def store_like(store: Store, radius: float = 0.0) -> Store:
    """An empty one with no cap, perhaps for a robot of another radius."""
    radius = radius or store.body_radius
    return Store(Tiles(store.tiles.pitch * (radius / store.body_radius)), radius, sys.maxsize)


def add_layers(store: Store, tables: Tables, radius: float) -> None:
    """Add what the store of a robot of some radius has exported."""
    with store.samples.uncapped():
        _add_sums(store, tables, radius, Rigid())
    walls = table(tables, "walls")
    store.walls.add(walls["place"], walls["values"])


def add_rows(store: Store, rows: Iterable[tuple[Tables, Placed]]) -> None:
    """Add all but the walls. Every disc keeps its radius, whatever the store's."""
    with store.samples.uncapped():
        for tables, (recording, motion) in rows:
            _add_sums(store, tables, recording.body.robot_radius, motion)
            driven = _moved("lines", table(tables, "lines"), motion)
            if len(driven):
                ingest_lines(store, driven, recording.body.shape)


def _add_sums(store: Store, tables: Tables, radius: float, motion: Rigid) -> None:
    is_ours = radius == store.body_radius and motion == Rigid()
    # Cells that do not lie on ours are spread over them, or they would leave valleys.
    side = radius / store.body_radius + 1e-9 * (motion != Rigid())
    for name in "visited", "seen", "passes", "excused", *TRAFFIC_COLUMNS:  # Samples make the tiles.
        rows = _moved(name, table(tables, name), motion)
        for first in range(0, len(rows), CHUNK):
            places, values = (
                rows[key][first : first + CHUNK].copy() for key in ("place", "values")
            )
            if name == "visited":
                over = (values[:, 1] == OVERFLOW) & is_ours
                store.samples.add_visited(places[~over], values[~over, 0], values[~over, 1] > 0)
                store.samples.add_overflow(places[over], values[over, 0])
            elif name == "seen":
                store.samples.add_scanned(places, values[:, 0])
            elif name == "passes":
                store.passes.add_cells(side, places, values)
            elif name == "excused":
                store.passes.add_detours(places, values[:, 0])
            else:
                store.traffic.add(name, places, values)
        if name == "visited" and len(rows) and motion != Rigid():
            tracked = rows[rows["values"][:, 1] == 0]
            ingest_between(store, tracked["place"].copy(), tracked["values"][:, 0])
        if name == "seen" and len(rows) and radius < store.body_radius:
            ingest_smaller_discs(store, rows["place"].copy(), rows["values"][:, 0])
    if len(rows := table(tables, "swept")):
        store.swept.add_resampled(radius, motion, rows["place"].copy(), rows["values"].copy())
    if len(rows := _moved("poses", table(tables, "poses"), motion)):
        yaws, gears = rows["values"].astype(float).T
        store.swept.add_poses(Poses(rows["place"].copy(), yaws), gears > 0)


def _crops(
    store: Store, placed: Sequence[Placed], region: Covered | None, names: Sequence[str] = ()
) -> list[tuple[Tables, Placed]]:
    """Each recording's rows, or those of some tables, that can reach a region."""
    if region is None:
        return [(each.recording.tables, each) for each in placed]
    near = region.widened(max((_reach(each, store) for each, _ in placed), default=0))
    return [
        (
            {
                name: _crop(name, rows, motion, near, store.body_radius)
                for name, rows in recording.tables.items()
                if name in names or not names
            },
            Placed(recording, motion),
        )
        for recording, motion in placed
        if motion.boxes_meet(recording.box, near.box)
    ]


def _crop(name: str, rows: np.ndarray, motion: Rigid, near: Covered, radius: float) -> np.ndarray:
    if name != "lines":
        return rows[near.contains(motion.of_points(rows["place"]))]
    points, row = lines.points_along(rows, 2 * radius)
    block = (lines.lengths_of(rows).cumsum() / (BLOCK * radius)).astype(int)
    kept = np.isin(block, distinct(block[row[near.contains(motion.of_points(points))]]))
    kept[:-1] |= (kept & rows["joined"])[1:]
    return lines.only(rows, kept)


def _reach(recording: Recording, store: Store) -> float:
    """Metres from a row to the furthest cell that it can change."""
    return recording.body.shape.circumscribed + 2 * store.body_radius


def _moved(name: str, rows: np.ndarray, motion: Rigid) -> np.ndarray:
    return rows if motion == Rigid() else moved(name, rows, motion)
