"""All that a planner has learned, as plain arrays that do not depend on its tiles."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from .atlas import Atlas
from .geometry import best_per_group
from .learning import CHUNK
from .shapes import Shape


@dataclass(frozen=True, eq=False)
class Memory:
    robot_radius: float  # m
    frame: str
    site: str
    # Each table is positions and rows of values; see `memory_file.TABLES` for the columns.
    tables: dict[str, tuple[np.ndarray, np.ndarray]]
    sources: frozenset[str]

    @classmethod
    def of(cls, atlas: Atlas, frame: str, site: str, sources: frozenset[str]) -> "Memory":
        visited, radius, loose = atlas.samples.visited()
        seen, room = atlas.samples.sighted()
        tables = {
            "visited": (visited, np.column_stack([radius, loose]).astype(np.float32)),
            "seen": (seen, room[:, None]),
            **atlas.traffic.export(),
        }
        return cls(atlas.ground.radius, frame, site, tables, sources)

    def without(self, region: Shape | None) -> "Memory":
        """Less all that lies in a region; None is everywhere."""
        kept = {
            name: ~region.contains(points) if region else np.zeros(len(points), bool)
            for name, (points, _) in self.tables.items()
        }
        tables = {name: (p[kept[name]], v[kept[name]]) for name, (p, v) in self.tables.items()}
        return dataclasses.replace(
            self, tables=tables, sources=self.sources if region else frozenset()
        )

    def teach(self, atlas: Atlas) -> None:
        """Add it all to an atlas. Every disc keeps its radius, whatever the new robot's."""
        for name in sorted(self.tables, key=lambda name: name not in ("visited", "seen")):
            for first in range(0, len(self.tables[name][0]), CHUNK):
                points, values = (part[first : first + CHUNK] for part in self.tables[name])
                if name == "visited":
                    atlas.samples.visit(points, values[:, 0], values[:, 1] > 0)
                elif name == "seen":
                    _see_again(atlas, points, values[:, 0])
                else:
                    atlas.traffic.add(name, points, values)


def _see_again(atlas: Atlas, points: np.ndarray, radius: np.ndarray) -> None:
    """On another robot's lattice a disc must move, and shrinks by as much."""
    i, j = atlas.tiles.cell_of(points)
    lattice = (i + 1j * j) * atlas.tiles.pitch
    moved = np.abs(points - lattice)
    radius = radius - moved * (moved > 1e-7)
    best = np.sort(best_per_group(np.unique(lattice, return_inverse=True)[1], -radius))
    atlas.samples.see(lattice[best], radius[best])
