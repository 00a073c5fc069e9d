"""The samples and everything derived from them, kept up to date tile by tile."""

import numpy as np

from .direction import Direction
from .discs import Discs
from .field import Field
from .geometry import distinct, within_box
from .ground import Ground
from .links import Links
from .metric import Metric
from .obstacles import Obstacles
from .regions import Regions
from .samples import Samples
from .settings import Settings
from .tiles import SIDE, Tiles
from .traffic import Traffic


class Atlas:
    """samples → discs → ground → field → links → regions; each reads only those before it."""

    def __init__(self, settings: Settings, obstacles: Obstacles) -> None:
        self.tiles = Tiles(settings.robot_radius / 2)
        self.obstacles = obstacles
        self.samples = Samples(self.tiles, settings)
        self.discs = Discs(self.samples)
        self.ground = Ground(self.discs, obstacles)
        self.field = Field(self.ground)
        self.traffic = Traffic(self.samples)
        self.metric = Metric(self.field, Direction(self.traffic) if settings.directed else None)
        self.links = Links(self.metric)
        self.regions = Regions(self.links)
        self.builds = 0  # counts the refreshes that changed something
        self._tiles_built = 1
        self._traffic_built = 0

    @property
    def nbytes(self) -> int:
        return self.tiles.nbytes + self.ground.rim.nbytes + self.regions.nbytes

    def refresh(self) -> None:
        """Rebuild what the changes since the last call can reach, and no more."""
        direction = self.metric.direction
        new_traffic = direction is not None and self._traffic_built != self.traffic.revision
        if not (self.samples.has_changes or self.obstacles.has_changes or new_traffic):
            return
        self.builds += 1
        tiles, ground = self.tiles, self.ground
        new = np.arange(self._tiles_built, tiles.count)
        self._tiles_built = tiles.count
        learned = self.discs.update(self.samples.take_changes())
        ground.rim.update(learned)
        reach = self.samples.widest + ground.horizon + tiles.pitch
        remeasure = distinct(
            tiles.near_cells(learned, reach), self._near_changed_obstacles(learned)
        )
        moved = ground.update(distinct(remeasure, new))
        self.field.update(distinct(tiles.near_cells(moved, SIDE * tiles.pitch), new))
        relink = tiles.near_cells(moved, 5 * tiles.pitch)
        if direction:
            relink = distinct(relink, direction.update(new))
            self._traffic_built = self.traffic.revision
        self.links.update(relink)
        self.regions.update(relink)

    def _near_changed_obstacles(self, learned: np.ndarray) -> np.ndarray:
        tiles = self.tiles
        reach = self.ground.horizon + self.ground.padding + tiles.pitch
        slots = [tiles.near(self.ground.sort_hits(learned), reach)]
        for box in self.obstacles.take_changes():
            middles = tiles.origin.data[tiles.slots] + (4 + 4j) * tiles.pitch
            slots.append(tiles.slots[within_box(middles, box, reach + 4 * tiles.pitch)])
        return np.concatenate(slots)
