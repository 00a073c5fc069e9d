"""The whole algorithm for one request."""

import numpy as np

from ..freespace.certificate import verify
from ..geometry import arc_lengths, to_xy
from ..plan import Plan
from ..poses import Poses
from .endpoints import connect_goal, connect_start
from .hysteresis import rejoin_previous
from .request import Previous, Request, Stop
from .seed import find_seed, split_first_step
from .smoothing import smooth_path, space_evenly


def plan_path(
    request: Request,
    start: Stop,
    goal: Stop,
    start_is_measured: bool = False,
    previous: Previous | None = None,
) -> tuple[Plan, Previous]:
    """A certified plan, or a `PlanningError`. `previous` is the last path to the same goal."""
    # 1. Tie both ends to the roadmap.
    source = connect_start(request, start.place, start_is_measured)
    sink = connect_goal(request, goal.place)
    # 2. Search it for a seed, which chooses the side of every wall.
    first_step, seed = split_first_step(request, source, find_seed(request, source, sink))
    # 3. Shorten the seed in the metric, as far as the certificate allows.
    path = smooth_path(request, seed)
    # 4. Keep to the previous route unless this one is clearly better.
    if previous and (rejoined := rejoin_previous(request, path, previous.poses.places)) is not None:
        path = smooth_path(request, rejoined)
    # 5. Space the points evenly.
    path, proved = space_evenly(request, path)
    # 6. Refuse unless what was measured along the finished path is enough.
    path = np.concatenate([first_step.points, path])
    clearance = verify(path, np.concatenate([first_step.proved, proved]), request.margins)
    return plan_of(request, path, clearance), Previous(
        goal, Poses(path.copy(), np.zeros(len(path)))
    )


def plan_of(
    request: Request, path: np.ndarray, clearance: float, yaws: np.ndarray | None = None
) -> Plan:
    length, randers = float(arc_lengths(path)[-1]), request.model.metric.randers
    potential, residual = randers.cost(path) if randers else (0.0, length)
    return Plan(to_xy(path), length, clearance, (), potential, residual, yaws)
