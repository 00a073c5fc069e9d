"""All that has been learned. Everything else in the world model is derived from it."""

import numpy as np

from ..grid.tiles import Tiles, cells_of
from ..shapes import Shape
from .known_map import KnownMap
from .passes import Passes
from .samples import Samples
from .swept import Swept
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
        self._undoable = self.samples, self.traffic, self.passes, self.walls, self.swept
        self._checkpoints = 0

    @property
    def revision(self) -> int:
        return self.map.revision + sum(part.revision for part in self._undoable)

    @property
    def can_hold_more_walls(self) -> bool:
        return len(self.walls.tiles.slots) < WALL_TILES * self.samples.max_tiles

    def forget(self, region: Shape, slots: np.ndarray) -> None:
        """Drop all but the map in a region, which these tiles cover. The tiles themselves stay."""
        cells = cells_of(slots).ravel()
        self.samples.forget(region, cells)
        cells = cells[region.contains(self.tiles.point_of(cells))]
        self.passes.forget(cells, slots[region.contains(self.tiles.centres(slots))])
        self.traffic.forget(cells)
        self.swept.forget(cells)
        self.walls.forget(region)

    def checkpoint(self) -> int:
        """A state to which `roll_back` can return all but the map."""
        self._checkpoints += 1
        for part in self._undoable:
            part.undo.checkpoint(self._checkpoints)
        return self._checkpoints

    def roll_back(self, checkpoint: int) -> None:
        for part in self._undoable:
            part.roll_back(checkpoint)

    def release_before(self, checkpoint: int) -> None:
        for part in self._undoable:
            part.undo.release_before(checkpoint)
