"""All that a planner has learned, as plain arrays that do not depend on its tiles."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from ..arrays import best_per_group
from ..shapes import Shape
from .ingest import CHUNK
from .store import Store


@dataclass(frozen=True, eq=False)
class Snapshot:
    robot_radius: float  # m
    frame: str
    site: str
    # Each table is positions and rows of values; see `file.TABLES` for the columns.
    tables: dict[str, tuple[np.ndarray, np.ndarray]]
    sources: frozenset[str]

    @classmethod
    def of(cls, store: Store, frame: str, site: str, sources: frozenset[str]) -> "Snapshot":
        visited, radius, unordered = store.samples.visited()
        seen, room = store.samples.scanned_discs()
        tables = {
            "visited": (visited, np.column_stack([radius, unordered]).astype(np.float32)),
            "seen": (seen, room[:, None]),
            **store.traffic.export(),
        }
        return cls(store.body_radius, frame, site, tables, sources)

    def without(self, region: Shape | None) -> "Snapshot":
        """Less all that lies in a region; None is everywhere."""
        kept = {
            name: ~region.contains(points) if region else np.zeros(len(points), bool)
            for name, (points, _) in self.tables.items()
        }
        tables = {name: (p[kept[name]], v[kept[name]]) for name, (p, v) in self.tables.items()}
        return dataclasses.replace(
            self, tables=tables, sources=self.sources if region else frozenset()
        )

    def load_into(self, store: Store) -> None:
        """Add it all to an store. Every disc keeps its radius, whatever the new robot's."""
        for name in sorted(self.tables, key=lambda name: name not in ("visited", "seen")):
            for first in range(0, len(self.tables[name][0]), CHUNK):
                points, values = (part[first : first + CHUNK] for part in self.tables[name])
                if name == "visited":
                    store.samples.add_visited(points, values[:, 0], values[:, 1] > 0)
                elif name == "seen":
                    _add_scanned(store, points, values[:, 0])
                else:
                    store.traffic.add(name, points, values)


def _add_scanned(store: Store, points: np.ndarray, radius: np.ndarray) -> None:
    """On another robot's lattice a disc must move, and shrinks by as much."""
    i, j = store.tiles.cell_of(points)
    lattice = (i + 1j * j) * store.tiles.pitch
    moved = np.abs(points - lattice)
    radius = radius - moved * (moved > 1e-7)
    best = np.sort(best_per_group(np.unique(lattice, return_inverse=True)[1], -radius))
    store.samples.add_scanned(lattice[best], radius[best])
