"""Draw the requests that follow an event, and put them to the planner."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ricci_planner_ros import Plan, PlanningError
from ricci_planner_ros.core.errors import Forbidden, PlanningTimeout

from .geometry import dense, pick
from .world import LEFT, RIGHT, Station


@dataclass(frozen=True, eq=False)
class Request:
    name: str
    start: np.ndarray  # x, y and perhaps yaw
    goal: np.ndarray
    measured: bool = False
    is_driven_way: bool = False

    def __str__(self):
        start, goal = (np.round(end, 2).tolist() for end in (self.start, self.goal))
        return f"{self.name}, {start} to {goal}"


@dataclass(eq=False)
class Answer:
    """With allow_unknown, a request is put without it first, so there may be both of these."""

    request: Request
    reach: float  # m from the body's origin to its furthest corner; 0 for a disc
    refusal: PlanningError | None = None  # without allow_unknown
    plan: Plan | None = None
    second_refusal: PlanningError | None = None  # with allow_unknown
    invalid: tuple = ()  # `invalid_points` of a certified plan
    answered_without_keep_outs: bool = False

    @property
    def refusals(self):
        """Those that say something of the world."""
        both = self.refusal, self.second_refusal
        return [one for one in both if one and not isinstance(one, PlanningTimeout)]

    @property
    def outcome(self):
        if self.plan:
            return "certified" if self.plan.certified else "guessed"
        last = self.second_refusal or self.refusal
        return "timed out" if isinstance(last, PlanningTimeout) else "refused"

    @cached_property
    def whole_path(self):
        return dense(self.plan.poses(), self.reach) if self.plan else np.empty((0, 3))

    @cached_property
    def proven_path(self):
        """All of a certified plan, or the proven first part of a guess."""
        count = len(self.plan.proven_points) if self.plan else 0
        return dense(self.plan.poses()[:count], self.reach) if count else np.empty((0, 3))


def draw_requests(life, rng):
    world = life.world
    wall, senses = rng.integers(world.layout.rooms - 1), rng.choice([1, -1], 2)
    sides = [Station(wall, RIGHT, senses[0]), Station(wall + 1, LEFT, senses[1])]
    near, far = (world.pose_of(sides[index]) for index in rng.permutation(2))
    start, goal = (world.pose_of(pick(rng, world.stations)) for _ in range(2))
    others = [
        Request("to a station", life.driver.pose, goal[: pick(rng, [2, 3])], measured=True),
        Request("past a wall", near, far),
        Request("between stations", start, goal),
        Request("to anywhere", life.driver.pose, world.anywhere(rng)[:2], measured=True),
    ]
    if obstacles := [*life.things, *life.keep_outs.values()]:
        centre = pick(rng, obstacles).corners.mean(axis=0)
        poses = min(world.routes, key=lambda poses: np.hypot(*(poses[:, :2] - centre).T).min())
        others.append(Request("through an obstacle", poses[0], poses[-1]))
    # A body's requests take far longer than a disc's, so it gets fewer.
    requests = others if life.body.corners is None else [pick(rng, others)]
    if life.way:
        ends = life.way.reported[[0, -1]]
        requests.append(Request("the way just driven", *ends, is_driven_way=True))
    return requests


def ask(life, request):
    planner = life.planner
    answer = Answer(request, 0.0 if life.body.corners is None else life.body.reach)
    planner.configure(allow_unknown=False)
    answer.plan, answer.refusal = _put(planner, request)
    if life.keep_outs and answer.refusals and not isinstance(answer.refusal, Forbidden):
        answer.answered_without_keep_outs = _is_answered_without_keep_outs(life, request)
    planner.configure(allow_unknown=life.settings["allow_unknown"])
    if life.settings["allow_unknown"] and answer.refusals:
        answer.plan, answer.second_refusal = _put(planner, request)
    if answer.plan and answer.plan.certified:
        answer.invalid = tuple(planner.invalid_points(answer.plan.poses()))
    return answer


def _put(planner, request):
    try:
        return planner.plan(request.start, request.goal, start_is_measured=request.measured), None
    except PlanningError as refusal:
        # Its traceback would keep the whole search alive.
        return None, refusal.with_traceback(None)


def _is_answered_without_keep_outs(life, request):
    for name in life.keep_outs:
        life.planner.remove_obstacle(name)
    plan, _ = _put(life.planner, request)
    for name, keep_out in life.keep_outs.items():
        life.planner.set_obstacle(name, keep_out.shape)
    return plan is not None
