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
from ..geometry import (
    NO_POINTS,
    arc_lengths,
    as_complex,
    format_point,
    resample,
    to_xy,
)
from ..plan import Plan
from ..poses import Poses, Stop, along_path
from .body_pipeline import plan_for_body
from .diagnosis import listed
from .endpoints import connect_goal, connect_start
from .guess_grid import GuessGrid
from .pipeline import plan_path
from .request import Request
from .shut_ways import culprits_on
from .smoothing import with_corners

MAX_SPAN = 10_000  # robot radii; a goal further off than this is a mistake, not a gap
FRONTIERS = 4  # that a body tries, each its own length further back
SURROUNDINGS = 100  # robot radii of known ground round the two ends that a guess may use
ROUTES = 3  # that are tried, if the judge finds in each something that the raster missed


def plan_through_unknown(request: Request, start: Stop, goal: Stop, refusal: PlanningError) -> Plan:
    """An uncertified plan. `refusal` is why there is no certified one."""
    proven, rest = _guess(request, start.place, goal.place, refusal)
    allowed = request.judge.check(Poses.facing_any_way(rest)).allowed
    first = max(len(proven) - 1, 0)
    path = np.concatenate([proven[:-1], rest])
    if request.model.body:
        if isinstance(refusal, NoRoom) and allowed.all():  # Nothing on its way is unknown.
            raise refusal
        return _for_body(request, start, goal, path, len(proven))
    # The search found no way on from the frontier, so the doubt begins there, even if the first
    # steps beyond it slip past every rule.
    allowed[: len(allowed) if allowed.all() else allowed.argmin()] = False
    last = len(path) - 1
    unproven = tuple((first + begin, min(first + end, last)) for begin, end in runs(~allowed))
    length = float(arc_lengths(path)[-1])
    return Plan(to_xy(path), length, 0.0, unproven, residual=length)


def _for_body(request: Request, start: Stop, goal: Stop, route: np.ndarray, proven: int) -> Plan:
    """The body goes as far along the disc's first `proven` points as it can be proved to."""
    settings, poses = request.settings, Poses(route, along_path(route))
    stride = math.ceil(settings.shape.circumscribed / settings.point_spacing)
    first, frontier = poses[:0], 0
    for last in range(proven - 1 - stride, 0, -stride)[:FRONTIERS]:
        with contextlib.suppress(NoRoute, GoalUnknown, GoalBlocked, StartUnknown):
            stop = Stop(complex(route[last]), math.nan)
            first, frontier = plan_for_body(request, start, stop)[1].poses, last + 1
            break
    path = Poses.joined(first, poses[frontier:])
    path.yaws[-1] = path.yaws[-1] if math.isnan(goal.yaw) else goal.yaw
    length, unproven = float(arc_lengths(path.places)[-1]), (max(len(first) - 1, 0), len(path) - 1)
    return Plan(to_xy(path.places), length, 0.0, (unproven,), residual=length, yaws=path.yaws)


def _guess(
    request: Request, start: complex, goal: complex, refusal: PlanningError
) -> tuple[np.ndarray, np.ndarray]:
    """A disc's certified path to the frontier, which may be empty, and its way on from there."""
    judge, spacing, radius = request.judge, request.settings.point_spacing, request.judge.radius
    if abs(goal - start) > MAX_SPAN * radius:
        raise NoRoute(
            f"the goal {format_point(goal)} is {abs(goal - start):.0f} m away, and allow_unknown "
            f"bridges {MAX_SPAN * radius:.0f} m at most"
        )
    if request.settings.require_return and (request.settings.one_way or request.settings.max_slope):
        raise Forbidden(
            f"the way to {format_point(goal)} is unproven, so require_return cannot be honoured"
        )
    with contextlib.suppress(GoalUnknown):  # A goal deep in an obstacle is still refused.
        sink = connect_goal(request, goal, judge.certificate.at(np.array([goal]))[0])
        if not judge.unobstructed(Poses.facing_any_way(np.full(2, goal)))[0]:
            goal = complex(request.model.nodes.at(sink.cells[0]))
    grid = GuessGrid(request, start, goal, max(SURROUNDINGS * radius, abs(goal - start)))
    for _ in range(ROUTES):
        if (route := grid.route(start, goal)) is None:
            break
        request.trace("guess", to_xy(route))
        proven, frontier = _proven_part(request, start, route)
        # The raster's first and last points stand for the ends, and may lie beyond them.
        rest = grid.smooth(
            np.concatenate(
                [proven[-1:] if len(proven) else [start], route[frontier + 1 : -1], [goal]]
            )
        )
        even = resample(rest, spacing)
        if len(even) > 1 and (failing := ~judge.unobstructed(Poses.facing_any_way(even))).any():
            even = with_corners(rest, spacing, failing)
            if (failing := ~judge.unobstructed(Poses.facing_any_way(even))).any():
                grid.close(even[:-1][failing])
                continue
        return proven, even
    raise _enclosed(request, start, goal, refusal)


def _proven_part(request: Request, start: complex, route: np.ndarray) -> tuple[np.ndarray, int]:
    """A certified path to the last point of `route` that has one, and that point's index."""
    model = request.model
    try:
        origin = connect_start(request, start, request.judge.certificate.at(np.array([start]))[0])
    except StartUnknown:
        return NO_POINTS, 0
    components = model.coarse.components()
    ours = components[model.coarse.of_cell.flat[origin.cells]]
    cells = model.tiles.index_of(route)
    on_our_component = np.isin(components[model.coarse.of_cell.flat[cells]], ours)
    if not on_our_component.any():
        return NO_POINTS, 0
    frontier = int(np.flatnonzero(on_our_component)[-1])
    there = Stop(complex(model.nodes.at(cells[frontier])), math.nan)
    return as_complex(plan_path(request, Stop(start, math.nan), there)[0].points), frontier


def _enclosed(request: Request, start: complex, goal: complex, refusal: PlanningError) -> NoRoute:
    if isinstance(refusal, NoRoom):
        return refusal
    message = f"obstacles close every way from {format_point(start)} to {format_point(goal)}"
    if isinstance(refusal, Obstructed):
        return Obstructed(f"{message}: {refusal}", *refusal.gaps)
    line = np.array([start, goal])
    culprits = culprits_on(request.model, line, request.judge.radius)
    return Obstructed(message + listed("on the straight one", culprits))
