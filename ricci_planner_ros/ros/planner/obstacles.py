"""Discs and polygons from the obstacles topic, and Nav2's keep-out mask."""

import numpy as np
from nav_msgs.msg import OccupancyGrid
from visualization_msgs.msg import Marker, MarkerArray

from ...core.errors import InputError
from ...core.geometry import from_xy, pair, to_xy
from ...core.shapes import Disc, Polygon
from ..messages import LATCHED, seconds
from .context import Context
from .placing import mask_of, place

KEEP_OUT = 100  # Nav2 reads lower values of a mask as preferences
UNIT_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


class ObstacleInput:
    """Markers are obstacles, so that RViz shows exactly what the planner was told."""

    def __init__(self, context: Context) -> None:
        self._context, self._planner = context, context.planner
        self._deadlines: dict[str, float] = {}  # s; inf for a marker with no lifetime
        post = context.worker.post
        context.subscribe(MarkerArray, "obstacles", lambda m: post(lambda: self._take(m)), 100)
        context.subscribe(
            OccupancyGrid, "keepout_filter_mask", lambda m: post(lambda: self._keep_out(m)), LATCHED
        )

    def expire(self) -> None:
        now = self._context.poses.now()
        self._planner.expire_hits(now)
        self._remove([name for name, deadline in self._deadlines.items() if deadline < now])

    def _take(self, message: MarkerArray) -> None:
        for marker in message.markers:
            name = f"marker {marker.ns}/{marker.id}"
            if marker.action == Marker.DELETEALL:
                self._remove(list(self._deadlines))
            elif marker.action == Marker.DELETE:
                self._remove([name])
            else:
                self._add(name, marker)

    def _add(self, name: str, marker: Marker) -> None:
        try:
            self._planner.set_obstacle(name, self._shape(marker, name))
        except InputError as error:
            self._context.warn("obstacles", f"An obstacle was refused, and is not avoided: {error}")
            return
        lifetime = seconds(marker.lifetime) or float("inf")
        self._deadlines[name] = self._context.poses.now() + lifetime

    def _shape(self, marker: Marker, name: str) -> Disc | Polygon:
        def placed(points: np.ndarray) -> np.ndarray:
            return place(self._context.poses, marker.header, points, name, marker.pose)

        size = marker.scale
        if marker.type in (Marker.CYLINDER, Marker.SPHERE):
            return Disc(pair(placed(np.zeros(1))[0]), max(size.x, size.y) / 2)
        if marker.type == Marker.CUBE:
            return Polygon(
                to_xy(placed(UNIT_SQUARE.real * size.x + 1j * UNIT_SQUARE.imag * size.y))
            )
        if marker.type == Marker.LINE_STRIP:
            return Polygon(to_xy(placed(from_xy([(p.x, p.y) for p in marker.points], name))))
        raise InputError(f"{name} is not a CYLINDER, SPHERE, CUBE or LINE_STRIP")

    def _remove(self, names: list[str]) -> None:
        for name in names:
            self._deadlines.pop(name, None)
            self._planner.remove_obstacle(name)

    def _keep_out(self, grid: OccupancyGrid) -> None:
        what, problem = "the keep-out mask", ""
        try:
            mask = mask_of(self._context.poses, grid, lambda cells: cells >= KEEP_OUT, what)
            self._planner.set_obstacle("keep-out mask", mask)
        except InputError as error:
            problem = f"The keep-out mask was refused, and is not obeyed: {error}"
        self._context.warn("keep-out", problem)
