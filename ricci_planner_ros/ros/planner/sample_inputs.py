"""Learn from what others send: samples, and a map."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid

from ...core.errors import InputError
from ...core.geometry import to_xy
from ...core.memory.ingest import ingest_map
from ...core.shapes import Mask
from ..messages import LATCHED, frame_of
from .context import Context
from .placing import place
from .settings import SourceSettings

STEP_SAMPLES = 4000  # learned between two chances to plan
MOST_WAITING = 5_000_000  # samples
STEP_SIDE = 40  # robot radii: the side of the squares that a map is learned in


class SampleInputs:
    def __init__(self, context: Context, sources: SourceSettings) -> None:
        self._context, self._planner, self._sources = context, context.planner, sources
        self._recorder, self._map = context.recorder, context.recorder.live_map
        self._seeded = False
        self._received = self._learned = 0  # samples
        context.subscribe(PoseArray, "samples", self._take_samples, 100)
        if sources.use_map or sources.seed_from_map:
            context.subscribe_latest(
                OccupancyGrid, "map", partial(self._obey, self._take_map), LATCHED
            )
            context.subscribe_queued(
                OccupancyGridUpdate, "map_updates", partial(self._obey, self._patch), 100
            )

    def _take_samples(self, message: PoseArray) -> None:
        try:
            positions = (pose.position for pose in message.poses)
            points = place(self._context.poses, message.header, positions, "the samples")
        except InputError as error:
            self._context.log.warning(f"Ignored: {error}")
            return
        has_room = self._received - self._learned < MOST_WAITING
        if has_room and self._context.worker.post_background(self._learn_samples(points)):
            self._received += len(points)
        else:
            self._context.log.warning("Ignored: samples come faster than they can be learned.")

    def _learn_samples(self, points: np.ndarray) -> Iterator[None]:
        """Neighbours are learned together, so that each tile is built about once."""
        strips = points.real // (STEP_SIDE * self._planner.settings.robot_radius)
        points, radius = points[np.lexsort((points.imag, strips))], self._sources.samples_radius
        for first in range(0, len(points), STEP_SAMPLES):
            chunk = to_xy(points[first : first + STEP_SAMPLES])
            self._learned += len(chunk)
            self._recorder.add_other(partial(self._planner.add_samples, chunk, radius))
            self._planner.refresh()
            yield

    def _obey(self, take: Callable[[Any], None], message: Any) -> None:
        try:
            take(message)
        except InputError as error:
            self._context.suspend("map", f"the map cannot be respected: {error}")

    def _take_map(self, grid: OccupancyGrid) -> None:
        frame, info, corner = frame_of(grid.header), grid.info, grid.info.origin.position
        if frame != self._planner.frame:
            raise InputError(
                f"it is in frame '{frame}', not '{self._planner.frame}'; set use_map to false"
            )
        self._map.set(grid.data, (info.height, info.width), info.resolution, (corner.x, corner.y))
        self._context.suspend("map", "")
        turned = abs(info.origin.orientation.z) > 1e-3
        self._context.warn("map yaw", "The map's yaw is ignored, as in Nav2's costmap." * turned)
        if self._sources.seed_from_map and not self._seeded and self._map.map:
            self._seeded = bool(self._map.map.free.cells.any())
            self._context.worker.post_background(self._learn_floor(self._map.map.free))

    def _patch(self, update: OccupancyGridUpdate) -> None:
        if self._map.map:  # Else the map, when it comes, has it already.
            self._map.patch(update.data, (update.height, update.width), update.y, update.x)

    def _learn_floor(self, free: Mask) -> Iterator[None]:
        radius, size = self._planner.settings.robot_radius, free.resolution
        side, overlap = (int(np.ceil(radii * radius / size)) for radii in (STEP_SIDE, 3))
        for row in range(0, free.cells.shape[0], side):
            for column in range(0, free.cells.shape[1], side):
                part = free.cells[row : row + side + overlap, column : column + side + overlap]
                if part.any():
                    corner = free.origin[0] + column * size, free.origin[1] + row * size
                    floor = Mask(part, size, corner)
                    self._recorder.add_other(partial(ingest_map, self._planner.model.store, floor))
                    self._planner.refresh()
                    yield
        self._context.log.info(f"Learned the map; {self._planner.sample_count} samples in all.")
