"""One request, from its two ends to a certified path."""

import time
from collections.abc import Callable

import numpy as np

from . import refusals
from .atlas import Atlas
from .certificate import Certificate
from .chords import straighten
from .ends import End, tie
from .errors import Forbidden, PlanningCancelled, PlanningTimeout
from .flow import Trace, anneal
from .geometry import (
    distinct,
    even_stations,
    pair,
    segment_clearance,
    stations,
    subdivide,
    to_xy,
    tree_of,
    words,
)
from .seed import find_seed

AT_GOAL = 0.25  # robot radii
LOYALTY = 1.03  # the previous route to a goal is kept until another is this much cheaper


class Request:
    def __init__(self, atlas: Atlas, cancelled: Callable[[], bool], trace: Trace) -> None:
        self.atlas, self.settings = atlas, atlas.samples.settings
        self.certificate = Certificate(atlas.ground)
        self.spacing = min(self.settings.path_spacing, self.settings.robot_radius / 2)
        self._cancelled, self._trace = cancelled, trace
        self._began = time.monotonic()

    def check(self) -> None:
        """Stop here if the caller has cancelled or the time is up."""
        if self._cancelled():
            raise PlanningCancelled("the request was cancelled")
        if time.monotonic() - self._began > self.settings.max_planning_time:
            raise PlanningTimeout(
                f"planning took more than max_planning_time ({self.settings.max_planning_time:g} s)"
            )

    def trace(self, label: str, path: np.ndarray) -> None:
        self.check()
        self._trace(label, path)

    def start_at(self, point: complex, measured: bool) -> End:
        """A start off proven ground may move as far as the robot's own body would cover."""
        ground, here = self.atlas.ground, np.array([point])
        clearance = self.certificate.at(here)[0]
        if measured and clearance < ground.radius and not self.atlas.obstacles.contain(here)[0]:
            obstacles = self.atlas.obstacles.near(here, 2 * ground.radius)
            to_obstacle = np.abs(obstacles - point).min(initial=np.inf) - ground.padding
            clearance = max(clearance, min(ground.radius, to_obstacle))
        return self._tie(point, clearance, ground.radius, is_start=True)

    def goal_at(self, point: complex) -> End:
        clearance = self.certificate.at(np.array([point]))[0]
        return self._tie(point, clearance, self.settings.goal_tolerance, is_start=False)

    def seed(self, start: End, goal: End) -> np.ndarray:
        """A proven polyline. It includes each asked point only if that is proven too."""
        atlas = self.atlas
        direct = np.array([start.point, goal.point])
        clearances = np.array([start.clearance, goal.clearance])
        proved = segment_clearance(clearances[:1], clearances[1:], np.abs(np.diff(direct)))[0]
        # Over a few centimetres no rule of direction is worth a lap of the site.
        at_goal = abs(goal.point - start.point) <= AT_GOAL * self.settings.robot_radius
        if at_goal and proved >= atlas.ground.required:
            return direct
        trip = direct[[0, 1, 0]] if self.settings.require_return else direct
        if proved >= atlas.ground.preferred and atlas.metric.permits(trip).all():
            return direct
        cells = self._chain(start, goal)
        if cells is None:
            raise refusals.no_route(atlas, start, goal)
        if self.settings.require_return and find_seed(atlas.regions, cells[-1], cells[:1]) is None:
            raise Forbidden(
                f"the robot could not return from {words(goal.point)}: every known way back "
                f"{refusals.rules(atlas)}",
                gap=(pair(goal.point), pair(start.point)),
            )
        nodes = straighten(atlas.links, cells)
        return np.concatenate([start.beyond(cells[0]), nodes, goal.beyond(cells[-1])])

    def settle(self, seed: np.ndarray, previous: np.ndarray | None) -> tuple[np.ndarray, float]:
        """Flow a seed into an evenly spaced path. Returns it and the clearance that it proves."""
        metric, certificate = self.atlas.metric, self.certificate
        self.trace("seed", seed)
        # A first step that only the robot's own disc proves must stay as it is.
        lead = int(len(seed) > 1 and certificate.at(seed[:1])[0] < self.atlas.ground.required)
        path = anneal(seed[lead:], metric, certificate, self.trace)
        if previous is not None and (rejoined := self._rejoin(path, previous)) is not None:
            path = anneal(rejoined, metric, certificate, self.trace)
        path, clearance = self._respace(path)
        if lead:
            path = np.concatenate([subdivide(seed[:2], self.spacing)[:-1], path])
        # Each segment was checked, or is part of a link that was proved to this much.
        return path, max(0.0 if lead else clearance, self.atlas.ground.required)

    def _tie(self, point: complex, clearance: float, reach: float, is_start: bool) -> End:
        self.check()
        end = tie(self.atlas, point, clearance, reach, is_start)
        if not len(end.cells):
            raise refusals.off_ground(self.atlas, point, is_start, reach)
        return end

    def _chain(self, start: End, goal: End) -> np.ndarray | None:
        regions = self.atlas.regions
        cells = find_seed(regions, start.cells[0], goal.cells)
        if cells is None and len(start.cells) > 1:
            self.check()
            islands = regions.islands()
            ours, theirs = (islands[regions.of_cell.flat[end.cells]] for end in (start, goal))
            others = start.cells[np.isin(ours, theirs) & (ours != ours[0])]
            cells = find_seed(regions, others[0], goal.cells) if len(others) else None
        return cells

    def _rejoin(self, best: np.ndarray, previous: np.ndarray) -> np.ndarray | None:
        """The previous route from here on, if it goes another way than `best` and is as good.

        Otherwise two routes of about equal cost would take turns, and the robot with them.
        """
        ground, metric = self.atlas.ground, self.atlas.metric
        away = np.abs(previous - best[0])
        if away.min() > ground.radius or abs(previous[-1] - best[-1]) > ground.radius:
            return None
        if tree_of(previous[::4]).query(to_xy(best[::4]))[0].max() < 3 * ground.radius:
            return None
        route = np.concatenate([best[:1], previous[away.argmin() + 2 : -1 : 2], best[-1:]])
        valid = (self.certificate.along(route) >= ground.required) & metric.permits(route)
        if valid.all() and metric.length(route) <= LOYALTY * metric.length(best):
            return route
        return None

    def _respace(self, path: np.ndarray) -> tuple[np.ndarray, float]:
        """Even spacing cuts corners, so check again and put back any corner that is needed."""
        along = stations(path)
        marks = even_stations(along[-1], self.spacing)
        even = np.interp(marks, along, path)
        if len(even) == 1:
            return even, float(self.certificate.at(even)[0])
        proved = self.certificate.along(even)
        failing = (proved < self.atlas.ground.required) | ~self.atlas.metric.permits(even)
        if failing.any():
            corners = along[1:-1][failing[marks.searchsorted(along[1:-1]).clip(1) - 1]]
            even = np.interp(distinct(marks, corners), along, path)
            proved = self.certificate.along(even)
        return even, float(proved.min())
