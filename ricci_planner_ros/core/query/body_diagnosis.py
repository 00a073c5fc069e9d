"""Say where a body does not fit or cannot turn, though its inscribed disc has a route."""

import math

import numpy as np

from ..body.search import End, PoseGraph
from ..errors import GoalBlocked, GoalUnknown, NoRoom, PlanningError, StartBlocked, StartUnknown
from ..geometry import format_point, pair, resample, to_xy, tree_of
from .request import Request

BESIDE = 1.5  # robot radii from the disc's route within which the body counts as having got there


def no_room(
    request: Request,
    graph: PoseGraph,
    start: End,
    goal: End,
    fit: list[bool],
    guide: np.ndarray,
    failures: list[complex],
) -> PlanningError:
    """`graph` is the widest search, and `failures` are where its seeds could not be certified."""
    radius = request.settings.robot_radius
    route = resample(guide, radius / 2)
    reached = tree_of(graph.poses.places[graph.reached]).query(to_xy(route))[0] <= BESIDE * radius
    if not fit[0] and not reached[int(2 * BESIDE) + 2 :].any():
        return _misfit(request, start, is_start=True)
    if not fit[1] and reached[-round(2 * (goal.reach / radius + BESIDE)) - 1 :].any():
        return _misfit(request, goal, is_start=False)
    last = int(np.flatnonzero(np.append(True, reached))[-1])
    place, beyond = route[max(last - 1, 0)], route[min(last + 2, len(route) - 1)]
    fits = (np.abs(graph.places[graph.fits.any(axis=1)] - beyond) <= radius).any()
    if failures and reached[-1]:
        place = beyond = failures[-1]
        problem = f"the body has too little room to get through {format_point(place)}"
    elif reached[-1]:
        problem = f"the body cannot turn to the goal's heading at {format_point(place)}"
    elif not reached.any():
        problem = f"the body cannot turn away from the start {format_point(place)}"
    else:
        problem = f"the body {'cannot turn' if fits else 'does not fit'} at {format_point(beyond)}"
    return NoRoom(
        f"{problem}, and there is no other way{_hints(request)}", (pair(place), pair(beyond))
    )


def _misfit(request: Request, end: End, is_start: bool) -> PlanningError:
    blockers, shape = request.model.blockers, request.settings.shape
    name = f"the {'start' if is_start else 'goal'} {format_point(end.place)}"
    name = f"at {name}, heading {math.degrees(end.yaw):.0f}°, the body"
    unknown, blocked = (StartUnknown, StartBlocked) if is_start else (GoalUnknown, GoalBlocked)
    points = blockers.near(end.pose.places, shape.circumscribed + request.margins.horizon)
    gaps = shape.gap(end.pose.local(points))
    if (
        gaps.min(initial=math.inf)
        > max(request.margins.required - shape.inscribed, 0) + request.margins.body_radius / 4
    ):
        return unknown(f"{name} does not fit on known ground{_hints(request)}")
    point = complex(points[gaps.argmin()])
    what = blockers.name_at(point, request.margins.body_radius / 8)
    return blocked(f"{name} does not fit, for {what} at {format_point(point)}")


def _hints(request: Request) -> str:
    settings, model = request.settings, request.model
    if model.density.in_use and not model.store.swept.in_use:
        return "; a track without headings proves only the inscribed circle"
    return "" if settings.allow_reversing else "; allow_reversing is off"
