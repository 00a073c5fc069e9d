"""The seed: a polyline between a request's two ends, all of whose steps the judge allows."""

from collections.abc import Sequence

import numpy as np

from ..geometry import NO_POINTS, segment_clearance, subdivide, to_xy
from ..judge.base import NUDGE
from ..poses import Poses
from ..roadmap.coarse_graph import RIDGE_FACTOR
from ..roadmap.search import search
from ..roadmap.shortcut import shortcut
from .diagnosis import no_return, no_route
from .endpoints import Endpoint
from .request import Request


def find_seed(request: Request, start: Endpoint, goal: Endpoint) -> np.ndarray:
    """It includes each asked point only if that is proven too."""
    if _is_direct(request, start, goal):
        return np.array([start.point, goal.point])
    cells = _chain(request, start, goal, ())
    if cells is None:
        raise no_route(request, start.point, goal.point, start.cells, goal.cells)
    coarse, must_return = request.model.coarse, request.settings.require_return
    if must_return and search(coarse, cells[-1], cells[:1], request.poll) is None:
        raise no_return(request, start.point, goal.point, cells)
    return _polyline(request, start, goal, cells)


def seed_avoiding(
    request: Request, start: Endpoint, goal: Endpoint, places: Sequence[complex]
) -> np.ndarray | None:
    """Another route, which keeps away from some places; or None."""
    cells = _chain(request, start, goal, places)
    return None if cells is None else _polyline(request, start, goal, cells)


def split_first_step(
    request: Request, start: Endpoint, seed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points of a first step that must stay straight, since the robot's own disc proves it;
    and the rest of the seed."""
    request.trace("seed", to_xy(seed))
    if start.needs_own_disc and len(seed) > 1 and seed[0] == start.point:
        ends = request.judge.certificate.at(seed[:2])
        if segment_clearance(ends[0], ends[1], abs(seed[1] - seed[0])) < request.margins.required:
            return subdivide(seed[:2], request.settings.point_spacing)[:-1], seed[1:]
    return NO_POINTS, seed


def _is_direct(request: Request, start: Endpoint, goal: Endpoint) -> bool:
    """Whether the ends are so near that one straight step is the best way."""
    margins, trip = request.margins, np.array([start.point, goal.point])
    length = abs(goal.point - start.point)
    if length > start.clearance + goal.clearance:
        return False
    proved = segment_clearance(*np.array([start.clearance, goal.clearance, length]))
    if length <= NUDGE * margins.body_radius:
        is_good = proved >= margins.required
    else:
        factor = request.model.metric.sharp_factors(trip[:1], trip[1:])[0]
        is_good = proved >= margins.preferred and factor <= RIDGE_FACTOR
    ways = (trip, trip[::-1]) if request.settings.require_return else (trip,)
    return bool(is_good) and all(
        request.judge.check(Poses.facing_any_way(way)).allowed.all() for way in ways
    )


def _chain(
    request: Request, start: Endpoint, goal: Endpoint, avoided: Sequence[complex]
) -> np.ndarray | None:
    coarse = request.model.coarse
    cells = search(coarse, start.cells[0], goal.cells, request.poll, avoided)
    if cells is None and len(start.cells) > 1:
        request.poll()
        components = coarse.components()
        ours, theirs = (components[coarse.of_cell.flat[end.cells]] for end in (start, goal))
        others = start.cells[np.isin(ours, theirs) & (ours != ours[0])]
        if len(others):
            cells = search(coarse, others[0], goal.cells, request.poll, avoided)
    return cells


def _polyline(request: Request, start: Endpoint, goal: Endpoint, cells: np.ndarray) -> np.ndarray:
    nodes = shortcut(request.model.fine, cells)
    return np.concatenate([start.beyond(cells[0]), nodes, goal.beyond(cells[-1])])
