"""All that a planner has learned, as plain arrays that do not depend on its tiles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..datum import Datum
from ..geometry import NO_POINTS
from ..poses import Poses
from ..shapes import Shape
from .ingest import CHUNK, ingest_smaller_discs
from .known_map import Map
from .samples import OVERFLOW
from .store import Store
from .traffic import TRAFFIC_COLUMNS

Tables = dict[str, tuple[np.ndarray, np.ndarray]]  # positions, and a row of values for each


@dataclass(frozen=True, eq=False)
class Snapshot:
    robot_radius: float  # m
    frame: str
    site: str
    tables: Tables  # see `file.TABLES` for the columns
    sources: frozenset[str]
    maps: tuple[Map, ...] = ()
    datum: Datum | None = None
    footprint: str | None = None
    minimum_turning_radius: float = 0.0  # m

    @classmethod
    def of(
        cls, store: Store, frame: str, site: str, sources: frozenset[str], datum: Datum | None
    ) -> "Snapshot":
        visited, radius, kind = store.samples.visited()
        scanned, radii = store.samples.scanned_discs()
        tables = {
            "visited": (visited, np.column_stack([radius, kind]).astype(np.float32)),
            "seen": (scanned, radii[:, None]),
            "walls": store.walls.export(),
            **store.passes.export(),
            **store.traffic.export(),
            **store.swept.export(),
        }
        return cls(store.body_radius, frame, site, tables, sources, store.map.maps, datum)

    def without(self, region: Shape | None) -> "Snapshot":
        """Less all that was learned in a region; None is everywhere, and takes the maps too."""
        if region is None:
            return replace(self, tables={}, sources=frozenset(), maps=())
        kept = {name: ~region.contains(points) for name, (points, _) in self.tables.items()}
        tables = {name: (p[kept[name]], v[kept[name]]) for name, (p, v) in self.tables.items()}
        return replace(self, tables=tables)

    def _load_visited(self, store: Store, points: np.ndarray, rows: np.ndarray) -> None:
        overflow = (rows[:, 1] == OVERFLOW) & (self.robot_radius == store.body_radius)
        store.samples.add_visited(points[~overflow], rows[~overflow, 0], rows[~overflow, 1] > 0)
        store.samples.add_overflow(points[overflow], rows[overflow, 0])

    def load_into(self, store: Store) -> None:
        """Add it all to a store. Every disc keeps its radius, whatever the new robot's."""
        loaders: dict[str, Callable[[np.ndarray, np.ndarray], None]] = {
            "visited": partial(self._load_visited, store),
            "seen": lambda at, rows: store.samples.add_scanned(at, rows[:, 0]),
            "walls": store.walls.add,
            "passes": partial(store.passes.add_cells, self.robot_radius / store.body_radius),
            "excused": lambda at, rows: store.passes.add_detours(at, rows[:, 0]),
            **{name: partial(store.traffic.add, name) for name in TRAFFIC_COLUMNS},
        }
        for name, load in loaders.items():  # Samples first: they make the tiles.
            points, values = self.tables.get(name, (NO_POINTS, NO_POINTS))
            for first in range(0, len(points), CHUNK):
                load(points[first : first + CHUNK], values[first : first + CHUNK])
        centres, rows = self.tables.get("seen", (NO_POINTS, NO_POINTS))
        if len(centres) and self.robot_radius < store.body_radius:
            ingest_smaller_discs(store, centres, rows[:, 0])
        if "swept" in self.tables:
            places, codes = self.tables["swept"]
            store.swept.add_resampled(self.robot_radius, places, codes.astype(np.uint8))
            places, rows = self.tables["poses"]
            store.swept.add_poses(Poses(places, rows[:, 0].astype(float)), rows[:, 1] > 0)
        for each in self.maps:
            store.map.add(each)
