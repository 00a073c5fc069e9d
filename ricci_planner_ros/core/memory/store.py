"""The layers that the recordings fold into. The rest of the world model derives from them."""

import numpy as np

from ..grid.tiles import Tiles, cells_of
from ..shapes import Region
from .draft import Draft
from .known_map import KnownMap
from .passes import Passes
from .samples import Samples
from .swept import Swept
from .tables import Tables, rows_of
from .traffic import Traffic
from .walls import Walls

WALL_TILES = 2  # that may be kept for each tile of samples that may


class Store:
    def __init__(self, tiles: Tiles, body_radius: float, max_samples: int) -> None:
        self.tiles, self.body_radius = tiles, body_radius
        self.samples = Samples(tiles, body_radius, max_samples)
        self.traffic = Traffic(self.samples)
        self.passes = Passes(tiles, body_radius)
        self.walls = Walls(body_radius)
        self.swept = Swept(self.samples)
        self.map = KnownMap(tiles, body_radius)
        self.draft = Draft(body_radius)
        # As `Samples.scanned`, but of the open recording alone: it must stand if the rest go.
        self.own_floor = tiles.cell_layer(np.uint8)

    @property
    def revision(self) -> int:
        parts = self.map, self.samples, self.traffic, self.passes, self.walls, self.swept
        return sum(part.revision for part in parts)

    @property
    def can_hold_more_walls(self) -> bool:
        return len(self.walls.tiles.slots) < WALL_TILES * self.samples.max_tiles

    def add_seen(self, centres: np.ndarray, radii: np.ndarray, least_gain: float = 0.0) -> None:
        """Learn free discs, one for each cell, that widen the open recording's by enough."""
        samples, steps = self.samples, self.samples.steps_of(radii)
        held = self.own_floor.flat[self.tiles.index_of(centres)]
        gains = steps >= held + least_gain / samples.scanned_step
        new = (steps > held) & (gains | (radii >= self.body_radius))
        centres, steps = centres[new], steps[new]
        samples.add_scanned(centres, steps * samples.scanned_step)
        index = self.tiles.index_of(centres)
        kept = samples.scanned.flat[index] > 0  # A full memory declines the rest.
        self.own_floor.flat[index[kept]] = steps[kept]
        self.draft.add("seen", centres[kept], steps[kept, None] * samples.scanned_step)

    def discount_detours(self, places: np.ndarray, metres_observed: float) -> None:
        """An obstacle has gone from these places, after `metres_observed` metres of driving."""
        centres, passes = self.passes.detours_round(places, metres_observed)
        self.passes.add_detours(centres, passes)
        self.draft.add("excused", centres[passes > 0], passes[passes > 0, None])

    def take_draft(self) -> Tables:
        """What the open recording has learned since the last call."""
        walls = rows_of("walls", *self.walls.take_own())
        return self.draft.take() | ({"walls": walls} if len(walls) else {})

    def export(self) -> Tables:
        """All but the map."""
        visited, radius, kind = self.samples.visited()
        scanned, radii = self.samples.scanned_discs()
        pairs = {
            "visited": (visited, np.column_stack([radius, kind])),
            "seen": (scanned, radii[:, None]),
            "walls": self.walls.export(),
            **self.passes.export(),
            **self.traffic.export(),
            **self.swept.export(),
        }
        return {name: rows_of(name, *pair) for name, pair in pairs.items()}

    def forget(self, region: Region) -> None:
        """Drop all but the map in a region. The tiles themselves stay."""
        slots = self.slots_in(region)
        cells = cells_of(slots).ravel()
        self.samples.forget(region, cells)
        self.own_floor.flat[cells] = 0
        cells = cells[region.contains(self.tiles.point_of(cells))]
        self.passes.forget(cells, slots[region.contains(self.tiles.centres(slots))])
        self.traffic.forget(cells)
        self.swept.forget(cells)
        self.walls.forget(region)

    def slots_in(self, region: Region) -> np.ndarray:
        return self.tiles.in_box(region.box, 2 * self.tiles.pitch)
