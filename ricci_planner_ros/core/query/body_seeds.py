"""Search ever harder for a body's seed, along the inscribed disc's routes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..body.proof import BodyCertificate
from ..body.region import MOST_COARSE, corridor_sizes, region_for
from ..body.search import PoseGraph
from ..body.search_types import Effort, End, Seed
from ..geometry import NO_POINTS, resample, to_xy, tree_of
from ..poses import Poses
from .endpoints import Endpoint
from .request import Request
from .seed import seed_avoiding

QUICK = Effort(is_thorough=False, least_spare=0.1, bend=0.9)
THOROUGH = Effort(is_thorough=True, least_spare=0.05, bend=1.0)
EFFORTS = (
    QUICK,
    THOROUGH,
    THOROUGH._replace(least_spare=math.inf),
    THOROUGH._replace(least_spare=math.inf, held_cusp=1.0),  # It keeps every shunt that was taught.
    Effort(is_thorough=True, least_spare=-0.15, bend=0.95),
)
FEW_CUSPS = 2  # With more, a finer lattice may well need fewer.
MOST_SEARCHED = 70_000  # places, times gears, after which no other route of the disc is begun
MOST_ROUTES = 12
# In robot radii:
GUIDE_SPACING = 2.0
SECTION = 750.0  # of the disc's route that a search covers; more, if it is quick and the way narrow
LOOKAHEAD = 50.0  # more that it searches, so that the next does not begin in a dead end
BESIDE = 1.5  # from the disc's route, within which the body counts as having got there


class DeadEnd(NamedTuple):
    """How far the last search along one of the disc's routes got."""

    route: np.ndarray  # its points, half a robot radius apart
    reached: np.ndarray  # whether the body got beside each
    fits: np.ndarray  # whether it fits beside each, in some heading

    @property
    def last(self) -> int:
        """The index after the last point that was reached."""
        return int(np.flatnonzero(np.append(True, self.reached))[-1])


class BodySeeds:
    """Tell it, with `refused`, of each seed that it gave which the judge would not certify."""

    def __init__(
        self, request: Request, certificate: BodyCertificate, start: End, goal: End
    ) -> None:
        assert request.model.body is not None
        self._request, self._certificate, self._start, self._goal = (
            request,
            certificate,
            start,
            goal,
        )
        self._ground, self._spare = request.model.body
        self._radius = request.settings.robot_radius
        self._failures: list[complex] = []
        self.dead_ends: list[DeadEnd] = []  # one for each route tried
        self._trouble: list[complex] = []  # where searches stopped
        self._searched = 0  # places, times gears
        self._pocket = math.inf  # m within which the last search was shut in at one end

    def along(
        self, route: np.ndarray, source: Endpoint, sink: Endpoint
    ) -> Iterator[tuple[Seed, bool]]:
        """Seeds, each with whether its search was thorough. `route` is the disc's best."""
        settings, tried, avoided = self._request.settings, list[np.ndarray](), list[complex]()
        efforts = [one for one in EFFORTS if self._ground.swept.in_use or not one.as_taught]
        for _ in range(MOST_ROUTES):
            points = resample(route, self._radius / 2)
            self.dead_ends.append(DeadEnd(points, *np.ones((2, len(points)), bool)))
            self._trouble, failed_before = [], len(self._failures)
            for effort in efforts:
                if (seed := self._search(route, effort)) is None:
                    turning = settings.minimum_turning_radius + settings.shape.circumscribed
                    if effort.is_last_resort and self._pocket < turning:
                        return
                elif not effort.is_thorough:
                    if np.count_nonzero(np.diff(seed.gears)) <= FEW_CUSPS:
                        yield seed, False
                elif not any(np.array_equal(seed.poses.rows, rows) for rows in tried):
                    tried.append(seed.poses.rows)  # Searches that differ may still agree.
                    yield seed, True
            avoided.append(self._place_to_avoid(self._failures[failed_before:]))
            if self._searched > MOST_SEARCHED:
                return
            if (other := seed_avoiding(self._request, source, sink, avoided)) is None:
                return
            route, efforts = other, [THOROUGH]

    def refused(self, place: complex) -> None:
        self._failures.append(place)

    def _search(self, route: np.ndarray, effort: Effort) -> Seed | None:
        """A long route is searched a section at a time, each from where the last has got to."""
        guide, start, parts = resample(route, GUIDE_SPACING * self._radius), self._start, []
        stride, ahead = round(SECTION / GUIDE_SPACING), round(LOOKAHEAD / GUIDE_SPACING)
        if len(guide) > stride + ahead and not effort.is_thorough:
            sizes = corridor_sizes(self._request.model.fine, guide, self._radius)
            stride = max(stride, int(MOST_COARSE / max(np.percentile(sizes, 90), 1)))
        for first in range(0, max(len(guide) - ahead, 1), stride):
            section = guide[first : first + stride + ahead]
            is_last = first + len(section) == len(guide)
            goal = self._goal if is_last else End(section[-1], math.nan, 2 * BESIDE * self._radius)
            graph = self._graph(effort, section, start, goal)
            seed = graph.route(start, goal)
            if seed is None:
                self._note_dead_end(graph, guide[:first], effort)
                return None
            if not is_last:  # Every second pose is a state of the graph.
                cut = 2 * int(np.abs(seed.poses.places[::2] - section[stride]).argmin())
                start = End(seed.poses.places[cut], seed.poses.yaws[cut], self._radius)
                seed = Seed(seed.poses[:cut], seed.gears[:cut], seed.is_taught)
            parts.append(seed)
        reached = np.ones(len(self.dead_ends[-1].route), bool)
        self.dead_ends[-1] = self.dead_ends[-1]._replace(reached=reached)
        poses, gears, taught = zip(*parts, strict=True)
        return Seed(Poses.joined(*poses), np.concatenate(gears), all(taught))

    def _graph(self, effort: Effort, guide: np.ndarray, start: End, goal: End) -> PoseGraph:
        request, fine, settings = self._request, self._request.model.fine, self._request.settings
        request.poll()
        known = np.array(self._trouble + self._failures if effort.is_thorough else [], complex)
        on_section = tree_of(guide).query(to_xy(known))[0] < LOOKAHEAD * self._radius
        trouble = np.append([start.place, goal.place], known[on_section])
        avoided = np.array(self._failures) if effort.is_last_resort else NO_POINTS
        region = region_for(fine, self._ground.swept, settings, effort, guide, trouble, avoided)
        self._searched += len(region.cells) * (2 if settings.allow_reversing else 1)
        return PoseGraph(
            fine, self._spare, self._certificate, settings, region, effort, request.poll
        )

    def _note_dead_end(self, graph: PoseGraph, passed: np.ndarray, effort: Effort) -> None:
        self._pocket = graph.pocket if not len(passed) else math.inf
        if effort.as_taught:  # It says nothing of where the body fits.
            return
        route, beside = self.dead_ends[-1].route, BESIDE * self._radius
        reached, fits = (
            tree_of(places).query(to_xy(route), distance_upper_bound=within)[0] < np.inf
            for places, within in (
                (np.append(graph.reached_places, passed), beside),
                (graph.places[graph.fits.any(axis=1)], self._radius),
            )
        )
        self.dead_ends[-1] = dead_end = DeadEnd(route, reached, fits)
        self._trouble.append(complex(route[min(dead_end.last, len(route) - 1)]))

    def _place_to_avoid(self, failures: list[complex]) -> complex:
        """Where the body stuck or, if that is at an end, the route's approach to it."""
        dead_end, clear = self.dead_ends[-1], 1.5 * self._request.model.tiles.size
        route, stuck = dead_end.route, dead_end.route[min(dead_end.last, len(dead_end.route) - 1)]
        stuck = failures[-1] if failures and dead_end.reached[-1] else stuck
        at_end = (np.abs(route[:, None] - route[[0, -1]]) < clear).any(axis=1)
        return complex(route[np.where(at_end, np.inf, np.abs(route - stuck)).argmin()])
