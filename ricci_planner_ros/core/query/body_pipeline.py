"""The whole algorithm for a body whose heading matters."""

import math
from collections.abc import Iterator

import numpy as np

from ..body.flow import BodyFlow
from ..body.hops import END_TURN, nearest_arc, rest_of, straight_hop
from ..body.search_types import End, Seed
from ..errors import Forbidden, NoRoom
from ..geometry import arc_lengths, to_xy
from ..judge.base import Verdict
from ..judge.body import BodyJudge
from ..plan import Plan
from ..poses import Poses, Stop, wrapped
from .body_diagnosis import body_refusal
from .body_seeds import BodySeeds
from .endpoints import connect_ends
from .hysteresis import LOYALTY
from .request import Previous, Request
from .seed import find_seed

FLOW_STEPS = 5
REPAIRS = 2  # of a curve that the judge refuses; a taught one gets as many again, relaxed
HOPELESS = 0.2  # robot radii of overlap, after which a curve is not worth another repair
PLAINLY_FITS = 0.7  # robot radii to spare at the nearest state of the lattice
EXACT = 0.01  # robot radii and rad by which an end may be missed


def plan_for_body(
    request: Request, start: Stop, goal: Stop, previous: Previous | None = None
) -> tuple[Plan, Previous]:
    """A certified plan, or a `PlanningError`."""
    plan, previous = BodyQuery(request, start, goal).plan(previous)
    if request.settings.require_return:
        there = Stop(complex(previous.poses.places[-1]), float(previous.poses.yaws[-1]))
        try:
            BodyQuery(request, there, Stop(start.place, math.nan)).plan(None)
        except NoRoom as error:
            raise Forbidden(f"the robot could not return: {error}", error.gap) from error
    return plan, previous


class BodyQuery:
    def __init__(self, request: Request, start: Stop, goal: Stop) -> None:
        assert request.model.body is not None
        self._request, self._settings, self._model = request, request.settings, request.model
        self._spare, self._radius = request.model.body.spare, request.settings.robot_radius
        # 1. The inscribed disc goes first. Where it cannot go, nor can the body.
        self._source, self._sink = connect_ends(request, start.place, goal.place)
        self._route = find_seed(request, self._source, self._sink)
        self._direct = float(arc_lengths(self._route)[-1])  # m
        self._judge, self._relaxed = (
            BodyJudge(self._model, self._settings, request.judge.standing, relaxed, request.poll)
            for relaxed in (False, True)
        )
        self._start, self._goal = (
            End(*start, self._radius),
            End(*goal, self._settings.goal_tolerance),
        )
        self._fit = [self._fits(end) for end in (self._start, self._goal)]
        if self._fit[1]:  # Nothing on the far side of a wall may stand for it.
            self._goal = self._goal._replace(reach=min(self._goal.reach, self._radius))
        self._searches = BodySeeds(request, self._judge.certificate, self._start, self._goal)
        self._failure: tuple[complex, str] | None = None  # the judge's word on the last seed found
        self._is_searching = False  # whether the seeds that need no search have all failed

    def plan(self, previous: Previous | None) -> tuple[Plan, Previous]:
        """A certified plan, or a `PlanningError`."""
        near_enough = self._arc_towards_goal()
        # To meet a goal exactly, a car drives no loop; and no shunt, if it is as good as there.
        is_there = abs(self._goal.place - self._start.place) <= self._settings.goal_tolerance
        detour = self._radius if is_there else math.pi * self._settings.minimum_turning_radius
        # 2. Keep to the previous manoeuvre, or else search headings ever harder for a seed.
        for seed, may_loosen in self._seeds(previous):
            if near_enough and arc_lengths(seed.poses.places)[-1] > self._direct + detour:
                break
            self._request.trace("seed", to_xy(seed.poses.places))
            # 3. Shorten it within what can be driven, and have the judge measure the swept body.
            if verdict := self._flow(seed, may_loosen):
                return self._answer(verdict, seed.is_taught)
        if near_enough:
            return self._answer(near_enough, is_taught=False)
        dead_ends = self._searches.dead_ends
        raise body_refusal(
            self._request, self._start, self._goal, self._fit, dead_ends, self._failure
        )

    def _answer(self, verdict: Verdict, is_taught: bool) -> tuple[Plan, Previous]:
        plan = verdict.plan()
        excess = max(plan.length - self._direct, 0)
        return plan, Previous(Stop(*self._goal[:2]), verdict.path, excess, is_taught)

    def _seeds(self, previous: Previous | None) -> Iterator[tuple[Seed, bool]]:
        """Each with whether its ends may give way."""
        if previous:
            longest = LOYALTY * self._direct + previous.excess + self._radius
            if rest := rest_of(previous.poses, self._start, longest, self._settings):
                yield rest._replace(is_taught=previous.is_taught), True
        is_straight = len(self._route) == 2
        if is_straight and (hop := straight_hop(self._start, self._goal, self._settings)):
            yield hop, False
        self._is_searching = True
        yield from self._searches.along(self._route, self._source, self._sink)

    def _arc_towards_goal(self) -> Verdict | None:
        """A car's way to within `tolerance` of a goal close by, if it has one."""
        if (arc := nearest_arc(self._start, self._goal, self._settings)) is None:
            return None
        verdict = self._judge.check(self._judge.certificate.finished(arc))
        left = Poses.facing_any_way(np.array([arc.places[-1], self._goal.place]))
        is_near = abs(left.places[1] - left.places[0]) <= self._goal.reach
        on_its_side = is_near or self._request.judge.check(left).allowed.all()  # of any wall
        return verdict if on_its_side and verdict.allowed.all() else None

    def _fits(self, end: End) -> bool:
        if math.isnan(end.yaw) or self._spare.at(end.pose)[0] > PLAINLY_FITS:
            return True
        return bool(self._judge.certificate.spare(end.pose)[0] >= 0)

    def _flow(
        self, seed: Seed, may_loosen: bool, prune: bool = True, steps: int = FLOW_STEPS
    ) -> Verdict | None:
        """The verdict on a path that the judge allows, if the seed leads to one."""
        request, settings, ends = self._request, self._settings, (self._start, self._goal)
        end_zone = 2 * (settings.minimum_turning_radius + settings.shape.circumscribed)
        rim_near = self._judge.certificate.rim_near
        flow = BodyFlow(self._model.metric, self._spare, settings, rim_near, seed, ends)
        flow.pinned = all(self._fit)
        pruned = flow.shorten(steps, lambda c: request.trace("flow", to_xy(c.places)), prune)
        # If the robot drove this and the strict judge refuses it, it is the poses that were wrong.
        judges = [self._judge] * (REPAIRS + 1)
        if seed.is_taught:
            judges += [self._relaxed] * REPAIRS
        for repair, judge in enumerate(judges):
            flow.rim_near = judge.certificate.rim_near
            flow.settle(request.poll)
            verdict = judge.check(judge.certificate.finished(flow.curve))
            verdict = verdict.with_breach("misses an end", self._missed(verdict, flow.pinned))
            if verdict.allowed.all():
                return verdict
            closures = (verdict.breaches.get(layer.breach) for layer in self._model.metric.layers)
            if steps and any(map(np.any, closures)):
                # The flow feels no closure, so it may have cut into one that the seed went round.
                return self._flow(seed, may_loosen, steps=0)
            if pruned and repair:
                return self._flow(seed, may_loosen, prune=False)
            overlap = (judge.required - verdict.clearance.min()) / self._radius
            if repair and overlap > HOPELESS and not seed.is_taught:
                break
            flow.watch(failing := verdict.path.places[np.flatnonzero(~verdict.allowed)])
            at_end = np.abs(failing[:, None] - [end.place for end in ends]).min() < end_zone
            if may_loosen and at_end and repair:
                flow.pinned = False
        if self._is_searching:
            self._failure = verdict.worst()
            self._searches.refused(self._failure[0])
        return None

    def _missed(self, verdict: Verdict, pinned: bool) -> np.ndarray:
        """Which steps, of the first and the last, are too far from the end that was asked for."""
        missed, path = np.zeros(len(verdict.clearance), bool), verdict.path
        for row, end in ((0, self._start), (-1, self._goal)):
            away, turned = abs(path.places[row] - end.place), abs(wrapped(path.yaws[row] - end.yaw))
            missed[row] |= away > max(0.0 if pinned else end.reach, EXACT * self._radius)
            missed[row] |= turned > (EXACT if pinned else END_TURN)
        return missed
