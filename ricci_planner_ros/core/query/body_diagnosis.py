"""Say where a body does not fit or cannot turn, though its inscribed disc has a route."""

import math

import numpy as np

from ..body.search_types import End
from ..errors import GoalBlocked, GoalUnknown, NoRoom, PlanningError, StartBlocked, StartUnknown
from ..geometry import arc_lengths, format_point, pair
from .body_seeds import BESIDE, DeadEnd
from .diagnosis import MOST_NAMED, listed
from .request import Request
from .shut_ways import on_known_ground

BLAMED_WITHIN = 0.25  # robot radii beyond the gap that the body needs


def body_refusal(
    request: Request,
    start: End,
    goal: End,
    fit: list[bool],
    dead_ends: list[DeadEnd],
    failure: tuple[complex, str] | None,
) -> PlanningError:
    """`fit` says whether the body fits at each end, and `failure` what ailed the last seed."""
    route, reached, _ = dead_ends[0]
    beside = BESIDE * request.settings.robot_radius
    along = arc_lengths(route)
    # The disc's route goes round obstacles, so the way that the body needs may be shut elsewhere.
    remarks = listed("on known ground", on_known_ground(request, start.place, goal.place))
    if not fit[0] and not reached[along > beside + request.model.tiles.pitch].any():
        return _misfit(request, start, remarks, is_start=True)
    if not fit[1] and reached[along >= along[-1] - goal.reach - beside].any():
        return _misfit(request, goal, remarks, is_start=False)
    problems = dict(_problem(request, dead_end, failure) for dead_end in dead_ends)
    first, *others = problems
    if others:
        remarks = f"; on other ways, {', and '.join(others[: MOST_NAMED - 1])}{remarks}"
    message = f"{first}, and the search found no other way{remarks}{_hints(request)}"
    return NoRoom(message, *problems.values())


def _problem(
    request: Request, dead_end: DeadEnd, failure: tuple[complex, str] | None
) -> tuple[str, tuple[tuple[float, float], tuple[float, float]]]:
    """What stopped the body on one route, and the two ends of that stretch."""
    route, reached, fits = dead_end
    after = min(dead_end.last + 2, len(route) - 1)
    place, beyond = route[max(dead_end.last - 1, 0)], route[after]
    if failure and reached[-1]:
        place = beyond = failure[0]
        problem = f"the body's best path {failure[1]}"
    elif reached[-1]:
        problem = f"the body cannot turn to the goal's heading at {format_point(place)}"
    elif not reached.any():
        problem = f"the body cannot turn away from the start {format_point(place)}"
    else:
        problem = f"the body {'cannot turn' if fits[after] else 'does not fit'}"
        problem += f" at {format_point(beyond)}"
    return problem + _beside(request, beyond), (pair(place), pair(beyond))


def _beside(request: Request, place: complex) -> str:
    """All that stands near enough to hamper a turn there. A gap has two sides to blame."""
    settings = request.settings
    reach = settings.shape.circumscribed + settings.minimum_turning_radius + request.margins.horizon
    culprits = request.model.solids.around(np.array([place]), reach)[:MOST_NAMED]
    return f" (beside {' and '.join(map(str, culprits))})" if culprits else ""


def _misfit(request: Request, end: End, remarks: str, is_start: bool) -> PlanningError:
    solids, shape, margins = request.model.solids, request.settings.shape, request.margins
    name = f"the {'start' if is_start else 'goal'} {format_point(end.place)}"
    name = f"at {name}, heading {math.degrees(end.yaw):.0f}°, the body"
    unknown, blocked = (StartUnknown, StartBlocked) if is_start else (GoalUnknown, GoalBlocked)
    points = solids.near(end.pose.places, shape.circumscribed + margins.horizon)
    gaps = shape.gap(end.pose.local(points))
    needed = max(margins.required - shape.inscribed, 0) + BLAMED_WITHIN * margins.body_radius
    if gaps.min(initial=math.inf) <= needed:
        culprit = solids.nearest(points[[gaps.argmin()]], margins.body_radius)
        return blocked(f"{name} does not fit, for {culprit}{remarks}")
    return unknown(f"{name} does not fit on known ground{remarks}{_hints(request)}")


def _hints(request: Request) -> str:
    settings, model = request.settings, request.model
    if model.density.in_use and not model.store.swept.in_use:
        return "; a track without headings proves only the inscribed circle"
    return "" if settings.allow_reversing else "; allow_reversing is off"
