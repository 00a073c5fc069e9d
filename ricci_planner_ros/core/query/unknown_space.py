"""A plan that is proven as far as it can be, and a guess from there on."""

import contextlib
import math

import numpy as np

from ..arrays import runs
from ..errors import (
    Forbidden,
    GoalBlocked,
    GoalUnknown,
    NoRoom,
    NoRoute,
    Obstructed,
    PlanningError,
    StartUnknown,
)
from ..geometry import NO_POINTS, arc_lengths, as_complex, format_point, resample, to_xy
from ..plan import Plan
from ..poses import Poses, along_path
from .body_pipeline import plan_for_body
from .endpoints import connect_goal, connect_start
from .guess_grid import GuessGrid
from .pipeline import plan_path
from .request import Request, Stop

MAX_SPAN = 10_000  # robot radii; a goal further off than this is a mistake, not a gap
FRONTIERS = 4  # that a body tries, each its own length further back
SEARCH_MARGIN = 100  # robot radii of known ground round the two ends that a guess may use


def plan_through_unknown(
    request: Request, start: Stop, goal: Stop, measured: bool, refusal: PlanningError
) -> Plan:
    """`refusal` is why there is no certified plan."""
    guess = _for_disc(request, start.place, goal.place, measured)
    if not request.model.body:
        return guess
    if guess.certified and isinstance(refusal, NoRoom):
        raise refusal
    return _for_body(request, start, goal, measured, guess)


def _for_body(request: Request, start: Stop, goal: Stop, measured: bool, guess: Plan) -> Plan:
    """The body goes as far along the disc's proven part as it can be proved to."""
    route, settings = as_complex(guess.points), request.settings
    poses, proven = Poses(route, along_path(route)), len(guess.proven_points)
    stride = math.ceil(settings.shape.circumscribed / settings.point_spacing)
    first, frontier = poses[:0], 0
    for last in range(proven - 1 - stride, 0, -stride)[:FRONTIERS]:
        with contextlib.suppress(NoRoute, GoalUnknown, GoalBlocked, StartUnknown):
            stop = Stop(complex(route[last]), math.nan)
            first, frontier = plan_for_body(request, start, stop, measured)[1].poses, last + 1
            break
    path = Poses.joined(first, poses[frontier:])
    path.yaws[-1] = path.yaws[-1] if math.isnan(goal.yaw) else goal.yaw
    length, unproven = float(arc_lengths(path.places)[-1]), (max(len(first) - 1, 0), len(path) - 1)
    return Plan(to_xy(path.places), length, 0.0, (unproven,), residual=length, yaws=path.yaws)


def _for_disc(request: Request, start: complex, goal: complex, measured: bool) -> Plan:
    margins = request.margins
    if abs(goal - start) > MAX_SPAN * margins.body_radius:
        raise NoRoute(
            f"the goal {format_point(goal)} is {abs(goal - start):.0f} m away, and allow_unknown "
            f"bridges {MAX_SPAN * margins.body_radius:.0f} m at most"
        )
    if request.settings.require_return and (request.settings.one_way or request.settings.max_slope):
        raise Forbidden(
            f"the way to {format_point(goal)} is unproven, so require_return cannot be honoured"
        )
    with contextlib.suppress(GoalUnknown):
        connect_goal(request, goal)  # Refuses a goal in an obstacle.
    guess = GuessGrid(
        request.model, start, goal, max(SEARCH_MARGIN * margins.body_radius, abs(goal - start))
    )
    route = guess.route(start, goal)
    if route is None:
        raise Obstructed(
            f"obstacles close every way from {format_point(start)} to {format_point(goal)}"
        )
    request.trace("guess", to_xy(route))

    proven, clearance, frontier = NO_POINTS, math.inf, 0
    with contextlib.suppress(StartUnknown):
        proven, clearance, frontier = _proven_part(request, start, measured, route)
    rest = np.concatenate(
        [proven[-1:] if len(proven) else [start], route[frontier + 1 : -1], [goal]]
    )
    rest = resample(guess.smooth(rest), request.settings.point_spacing)
    proved = request.certificate.along(rest)
    holds = (proved >= margins.required) & request.model.metric.permits(rest)
    first = max(len(proven) - 1, 0)
    unproven = [(first + begin, first + end) for begin, end in runs(~holds)]
    if len(rest) == 1 and not len(proven):
        unproven = [(0, 0)]
    path = np.concatenate([proven[:-1], rest])
    length = float(arc_lengths(path)[-1])
    clearance = 0.0 if unproven else float(proved.min(initial=clearance))
    return Plan(to_xy(path), length, clearance, tuple(unproven), residual=length)


def _proven_part(
    request: Request, start: complex, measured: bool, route: np.ndarray
) -> tuple[np.ndarray, float, int]:
    """A path to the last point of `route` that has one, its clearance, and that point's index."""
    model, origin = request.model, connect_start(request, start, measured)
    components = model.coarse.components()
    ours = components[model.coarse.of_cell.flat[origin.cells]]
    cells = model.tiles.index_of(route)
    on_our_component = np.isin(components[model.coarse.of_cell.flat[cells]], ours)
    if not on_our_component.any():
        return NO_POINTS, math.inf, 0
    frontier = int(np.flatnonzero(on_our_component)[-1])
    there = Stop(complex(model.nodes.at(cells[frontier])), math.nan)
    plan, _ = plan_path(request, Stop(start, math.nan), there, measured)
    return as_complex(plan.points), plan.clearance, frontier
