"""A plan that is proven as far as it can be, and a guess from there on."""

import contextlib

import numpy as np

from .errors import GoalUnknown, NoRoute, Obstructed, StartUnknown
from .geometry import NO_POINTS, resample, runs, stations, to_xy, words
from .guesswork import Guesswork
from .plan import Plan
from .request import Request

MAX_SPAN = 10_000  # robot radii; a goal further off than this is a mistake, not a gap


def bridge(request: Request, start: complex, goal: complex, measured: bool) -> Plan:
    ground = request.atlas.ground
    if abs(goal - start) > MAX_SPAN * ground.radius:
        raise NoRoute(
            f"the goal {words(goal)} is {abs(goal - start):.0f} m away, and allow_unknown bridges "
            f"{MAX_SPAN * ground.radius:.0f} m at most"
        )
    with contextlib.suppress(GoalUnknown):
        request.goal_at(goal)  # Refuses a goal in an obstacle.
    guess = Guesswork(request.atlas, start, goal, max(100 * ground.radius, abs(goal - start)))
    route = guess.route(start, goal)
    if route is None:
        raise Obstructed(f"obstacles close every way from {words(start)} to {words(goal)}")
    request.trace("guess", route)

    proven, frontier = NO_POINTS, 0
    with contextlib.suppress(StartUnknown):
        proven, frontier = _proven_part(request, start, measured, route)
    rest = np.concatenate(
        [proven[-1:] if len(proven) else [start], route[frontier + 1 : -1], [goal]]
    )
    rest = resample(guess.smooth(rest), request.spacing)
    proved = request.certificate.along(rest)
    holds = (proved >= ground.required) & request.atlas.metric.permits(rest)
    first = max(len(proven) - 1, 0)
    unproven = [(first + begin, first + end) for begin, end in runs(~holds)]
    if len(rest) == 1 and not len(proven):
        unproven = [(0, 0)]
    path = np.concatenate([proven[:-1], rest])
    length = float(stations(path)[-1])
    clearance = 0.0 if unproven else ground.required
    return Plan(to_xy(path), length, clearance, tuple(unproven), residual=length)


def _proven_part(
    request: Request, start: complex, measured: bool, route: np.ndarray
) -> tuple[np.ndarray, int]:
    """A certified path to the last point of `route` that has one, and that point's index."""
    atlas, origin = request.atlas, request.start_at(start, measured)
    islands = atlas.regions.islands()
    ours = islands[atlas.regions.of_cell.flat[origin.cells]]
    cells = atlas.tiles.index_of(route)
    on_our_island = np.isin(islands[atlas.regions.of_cell.flat[cells]], ours)
    if not on_our_island.any():
        return NO_POINTS, 0
    frontier = int(np.flatnonzero(on_our_island)[-1])
    target = request.goal_at(complex(atlas.ground.nodes(cells[frontier])))
    return request.settle(request.seed(origin, target), None)[0], frontier
