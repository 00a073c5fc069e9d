"""Respect the walls of the map topic and, if asked, learn its floor."""

from collections.abc import Iterator

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid

from ...core.errors import InputError
from ...core.shapes import Mask
from ..messages import LATCHED, frame_of
from .context import Context
from .sample_inputs import STEP_SIDE
from .settings import SourceSettings

MAP, MAP_FAILURE = "map", "the map cannot be respected"


class MapInput:
    """Any failure with a map or an update stops planning, until a whole map has been taken."""

    def __init__(self, context: Context, sources: SourceSettings) -> None:
        self._context, self._planner = context, context.planner
        self._map = context.recorder.live_map
        self._needs_seed = sources.seed_from_map
        self._floor: Mask | None = None  # the free cells of the last whole map
        if sources.use_map or sources.seed_from_map:
            context.subscribe_latest(OccupancyGrid, "map", self._take_map, LATCHED)
            context.subscribe_queued(OccupancyGridUpdate, "map_updates", self._take_update, 100)

    def _take_map(self, grid: OccupancyGrid) -> None:
        frame, info, corner = frame_of(grid.header), grid.info, grid.info.origin.position
        shape = info.height, info.width
        if 0 in shape and not len(grid.data):
            return  # SLAM may begin with an empty map. It replaces nothing, and so mends nothing.
        with self._context.suspend_on_failure(MAP, MAP_FAILURE):
            if frame != self._planner.frame:
                raise InputError(
                    f"it is in frame '{frame}', not '{self._planner.frame}'; set use_map to false"
                )
            self._map.set(grid.data, shape, info.resolution, (corner.x, corner.y))
            self._floor = self._map.map.free if self._map.map else None
            self._start_seeding()
            self._context.suspend(MAP, "")
            turned = abs(info.origin.orientation.z) > 1e-3
            warning = "The map's yaw is ignored, as in Nav2's costmap." if turned else ""
            self._context.warn("map yaw", warning)

    def _take_update(self, update: OccupancyGridUpdate) -> None:
        if not self._map.map or MAP in self._planner.suspensions:
            return  # The map that it updates is not held, and the next whole one will include it.
        with self._context.suspend_on_failure(MAP, MAP_FAILURE):
            self._map.patch(update.data, (update.height, update.width), update.y, update.x)

    def _start_seeding(self) -> None:
        if self._needs_seed and self._floor and self._floor.cells.any():
            if not self._context.worker.post_background(self._seed(self._floor)):
                raise InputError("the planner is too busy to learn its floor")
            self._needs_seed = False

    def _seed(self, floor: Mask) -> Iterator[None]:
        with self._context.suspend_on_failure(MAP, "the map's floor cannot be learned"):
            try:
                yield from self._learn_floor(floor)
            except Exception:
                self._needs_seed = True
                if self._floor is floor:
                    raise
                self._start_seeding()  # A later map has come meanwhile.

    def _learn_floor(self, free: Mask) -> Iterator[None]:
        radius, size = self._planner.settings.robot_radius, free.resolution
        side, overlap = (int(np.ceil(radii * radius / size)) for radii in (STEP_SIDE, 3))
        for row in range(0, free.cells.shape[0], side):
            for column in range(0, free.cells.shape[1], side):
                part = free.cells[row : row + side + overlap, column : column + side + overlap]
                if part.any():
                    corner = free.origin[0] + column * size, free.origin[1] + row * size
                    self._planner.add_floor(Mask(part, size, corner))
                    self._planner.refresh()
                    yield
        self._context.log.info(f"Learned the map; {self._planner.sample_count} samples in all.")
