"""Obstacles from markers, and the retrying of any obstacle that could not be placed."""

import math
from collections.abc import Callable
from functools import partial

from visualization_msgs.msg import Marker, MarkerArray

from ...core.recording.recorder import CLOCK_RESET
from ...core.shapes import Disc, Mask, Polygon
from ..messages import seconds
from .context import Context
from .placing import shadow_of


class NamedObstacles:
    """Places and removes the planner's obstacles, on the worker.

    A change that fails stops all planning, until a retry or a later change to that name succeeds.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._planner = context, context.planner
        self._failed: dict[str, Callable[[], None]] = {}

    def place(self, name: str, shape: Callable[[], Disc | Polygon | Mask]) -> None:
        self._change(name, lambda: self._planner.set_obstacle(name, shape()))

    def remove(self, name: str) -> None:
        self._change(name, lambda: self._planner.remove_obstacle(name))

    def retry(self) -> None:
        for name, change in list(self._failed.items()):
            self._change(name, change)

    def _change(self, name: str, change: Callable[[], None]) -> None:
        self._failed[name] = change
        with self._context.suspend_on_failure(name, f"{name} cannot be obeyed"):
            change()
            del self._failed[name]
            self._context.suspend(name, "")


class ObstacleInput:
    """Markers are obstacles, so that RViz shows exactly what the planner was told."""

    def __init__(self, context: Context, obstacles: NamedObstacles) -> None:
        self._context, self._planner, self._obstacles = context, context.planner, obstacles
        self._deadlines: dict[tuple[str, int], float] = {}  # s; inf for a marker with no lifetime
        self._markers: dict[tuple[str, int], Marker] = {}
        self._now = -math.inf  # s
        context.subscribe_queued(MarkerArray, "obstacles", self.take, 100)

    def lasting_markers(self) -> list[Marker]:
        return [self._markers[key] for key, due in self._deadlines.items() if due == math.inf]

    def update(self) -> None:
        """Let old markers and laser hits lapse, and retry the obstacles that are not placed."""
        self._follow_clock()
        self._planner.expire_hits(self._now)
        self._obstacles.retry()

    def take(self, message: MarkerArray) -> None:
        self._follow_clock()
        for marker in message.markers:
            key = marker.ns, marker.id
            if marker.action == Marker.DELETEALL:
                self._remove([key for key in self._deadlines if marker.ns in ("", key[0])])
            elif marker.action == Marker.DELETE:
                self._remove([key])
            else:
                self._deadlines[key] = self._now + (seconds(marker.lifetime) or math.inf)
                self._markers[key] = marker
                self._obstacles.place(_name(key), partial(shadow_of, self._context.poses, marker))

    def _follow_clock(self) -> None:
        before, now = self._now, self._context.poses.now()
        self._now = now
        if now < before - CLOCK_RESET:  # Each marker keeps the time that it had left.
            self._deadlines = {key: due + now - before for key, due in self._deadlines.items()}
            self._planner.clear_hits()
        self._remove([key for key, deadline in self._deadlines.items() if deadline < now])

    def _remove(self, keys: list[tuple[str, int]]) -> None:
        for key in keys:
            self._deadlines.pop(key, None)
            self._markers.pop(key, None)
            self._obstacles.remove(_name(key))


def _name(key: tuple[str, int]) -> str:
    return f"marker {key[0]}/{key[1]}"
