"""The planner with one part taken out."""

from collections.abc import Callable

import numpy as np

from ricci_planner_ros.core.errors import PlanningError
from ricci_planner_ros.core.geodesic.flow import anneal
from ricci_planner_ros.core.geometry import as_complex, subdivide, to_xy
from ricci_planner_ros.core.planner import Planner
from ricci_planner_ros.core.query.endpoints import connect_ends
from ricci_planner_ros.core.query.request import Request
from ricci_planner_ros.core.query.seed import find_seed
from ricci_planner_ros.core.query.smoothing import VERTEX_SPACING, schedule_for, smooth_path

from .cases import RADIUS, Solver

SCHEDULE = schedule_for(RADIUS)
ONE_BANDWIDTH = (SCHEDULE[-1]._replace(steps=sum(stage.steps for stage in SCHEDULE)),)


def ablations(planner: Planner) -> dict[str, Solver]:
    def seed(request: Request, start: complex, goal: complex) -> np.ndarray:
        return find_seed(request, *connect_ends(request, start, goal))

    def unguarded(path: np.ndarray, rounds: int = 1) -> np.ndarray:
        xy = to_xy(subdivide(path, VERTEX_SPACING * RADIUS))
        schedule = [stage._replace(steps=rounds * stage.steps) for stage in SCHEDULE]
        return as_complex(
            anneal(xy, planner.model.metric, schedule, lambda xy: np.ones(len(xy) - 1, bool))
        )

    def solver(method: Callable[[Request, complex, complex], np.ndarray]) -> Solver:
        def solve(start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
            request = Request(planner.model, planner.settings)
            try:
                return to_xy(method(request, complex(*start), complex(*goal)))
            except PlanningError:
                return None

        return solve

    return {
        "whole": solver(lambda r, a, b: smooth_path(r, seed(r, a, b))),
        "one bandwidth": solver(lambda r, a, b: smooth_path(r, seed(r, a, b), ONE_BANDWIDTH)),
        "no flow": solver(seed),
        "no certificate": solver(lambda r, a, b: unguarded(seed(r, a, b))),
        "no seed": solver(lambda r, a, b: unguarded(np.array([a, b]), rounds=10)),
    }
