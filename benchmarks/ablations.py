"""The planner with one part taken out."""

from collections.abc import Callable

import numpy as np

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.core import flow
from ricci_planner_ros.core.geometry import subdivide, to_xy
from ricci_planner_ros.core.request import Request

from .cases import RADIUS, Solver

ONE_BANDWIDTH = (flow.SCHEDULE[-1]._replace(steps=sum(stage.steps for stage in flow.SCHEDULE)),)


def ablations(planner: Planner) -> dict[str, Solver]:
    metric = planner.atlas.metric

    def seed(request: Request, start: complex, goal: complex) -> np.ndarray:
        return request.seed(request.start_at(start, measured=False), request.goal_at(goal))

    def unguarded(request: Request, path: np.ndarray, rounds: int = 1) -> np.ndarray:
        path = subdivide(path, 0.75 * RADIUS)
        schedule = [stage._replace(steps=rounds * stage.steps) for stage in flow.SCHEDULE]
        return flow.descend(path, metric, request.trace, schedule) if len(path) > 2 else path

    def guarded(request: Request, path: np.ndarray, schedule: tuple) -> np.ndarray:
        return flow.anneal(path, metric, request.certificate, request.trace, schedule)

    def solver(method: Callable[[Request, complex, complex], np.ndarray]) -> Solver:
        def solve(start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
            request = Request(planner.atlas, lambda: False, lambda *_: None)
            try:
                return to_xy(method(request, complex(*start), complex(*goal)))
            except PlanningError:
                return None

        return solve

    return {
        "whole": solver(lambda r, a, b: guarded(r, seed(r, a, b), flow.SCHEDULE)),
        "one bandwidth": solver(lambda r, a, b: guarded(r, seed(r, a, b), ONE_BANDWIDTH)),
        "no flow": solver(seed),
        "no certificate": solver(lambda r, a, b: unguarded(r, seed(r, a, b))),
        "no seed": solver(lambda r, a, b: unguarded(r, np.array([a, b]), rounds=10)),
    }
