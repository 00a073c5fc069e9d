"""Discs and polygons from the obstacles topic, and Nav2's keep-out mask."""

import math
from collections.abc import Callable
from functools import partial

from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid
from visualization_msgs.msg import Marker, MarkerArray

from ...core.errors import InputError
from ...core.recording.recorder import CLOCK_RESET
from ...core.shapes import Disc, Mask, Polygon
from ..messages import LATCHED, seconds
from ..scans import topic_names
from .context import Context
from .placing import mask_of, shadow_of
from .settings import SourceSettings

KEEP_OUT = 100  # Nav2 reads lower values of a mask as preferences
KEEPOUT_FILTER = 0  # its type in a CostmapFilterInfo
MASK = "the keep-out mask"


class ObstacleInput:
    """Markers are obstacles, so that RViz shows exactly what the planner was told.

    One that cannot be placed stops all planning, and is tried again until it can be, or goes.
    """

    def __init__(self, context: Context, sources: SourceSettings) -> None:
        self._context, self._planner = context, context.planner
        self._deadlines: dict[tuple[str, int], float] = {}  # s; inf for a marker with no lifetime
        self._markers: dict[tuple[str, int], Marker] = {}
        self._mask_topics: set[str] = set()
        self._unplaced: dict[str, Callable[[], Disc | Polygon | Mask]] = {}
        self._now = -math.inf  # s
        context.subscribe_queued(MarkerArray, "obstacles", self.take, 100)
        self._obey_mask("keepout_filter_mask", MASK)
        for topic in topic_names(sources.keepout_info_topics):
            context.subscribe(CostmapFilterInfo, topic, self._take_filter_info, LATCHED)

    def lasting_markers(self) -> list[Marker]:
        return [self._markers[key] for key, due in self._deadlines.items() if due == math.inf]

    def expire(self) -> None:
        before, now = self._now, self._context.poses.now()
        self._now = now
        if now < before - CLOCK_RESET:  # Each marker keeps the time that it had left.
            self._deadlines = {key: due + now - before for key, due in self._deadlines.items()}
            self._planner.clear_hits()
        self._planner.expire_hits(now)
        self._remove([key for key, deadline in self._deadlines.items() if deadline < now])
        for name, shape in list(self._unplaced.items()):
            self._place(name, shape)

    def take(self, message: MarkerArray) -> None:
        self.expire()
        for marker in message.markers:
            key = marker.ns, marker.id
            if marker.action == Marker.DELETEALL:
                self._remove([key for key in self._deadlines if marker.ns in ("", key[0])])
            elif marker.action == Marker.DELETE:
                self._remove([key])
            else:
                self._deadlines[key] = self._now + (seconds(marker.lifetime) or math.inf)
                self._markers[key] = marker
                self._place(_name(key), partial(shadow_of, self._context.poses, marker))

    def _take_filter_info(self, info: CostmapFilterInfo) -> None:
        if info.type != KEEPOUT_FILTER:
            return
        name = f"{MASK} on {info.filter_mask_topic}"
        try:
            self._obey_mask(info.filter_mask_topic, name)
        except RuntimeError as error:
            self._context.suspend(name, f"{name} cannot be obeyed: {error}")

    def _obey_mask(self, topic: str, name: str) -> None:
        def keep_out(grid: OccupancyGrid) -> None:
            self._place(name, partial(mask_of, self._context.poses, grid, KEEP_OUT))

        topic = self._context.node.resolve_topic_name(topic)
        if topic not in self._mask_topics:
            self._mask_topics.add(topic)
            self._context.subscribe_latest(OccupancyGrid, topic, keep_out, LATCHED)

    def _place(self, name: str, shape: Callable[[], Disc | Polygon | Mask]) -> None:
        try:
            self._planner.set_obstacle(name, shape())
        except InputError as error:
            self._unplaced[name] = shape
            self._context.suspend(name, f"{name} cannot be obeyed: {error}")
        else:
            self._settle(name)

    def _settle(self, name: str) -> None:
        self._unplaced.pop(name, None)
        self._context.suspend(name, "")

    def _remove(self, keys: list[tuple[str, int]]) -> None:
        for key in keys:
            self._deadlines.pop(key, None)
            self._markers.pop(key, None)
            self._planner.remove_obstacle(_name(key))
            self._settle(_name(key))


def _name(key: tuple[str, int]) -> str:
    return f"marker {key[0]}/{key[1]}"
