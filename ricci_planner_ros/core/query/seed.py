"""The seed: a proven polyline between a request's two ends."""

from typing import NamedTuple

import numpy as np

from ..geometry import NO_POINTS, segment_clearance, subdivide, to_xy
from ..roadmap.coarse_graph import RIDGE_FACTOR
from ..roadmap.search import search
from ..roadmap.shortcut import shortcut
from .diagnosis import no_return, no_route
from .endpoints import Endpoint
from .request import Request

AT_GOAL = 0.25  # robot radii


class FirstStep(NamedTuple):
    """Points that come before the rest of a path, and the clearance from each to the next."""

    points: np.ndarray
    proved: np.ndarray


def find_seed(request: Request, start: Endpoint, goal: Endpoint) -> np.ndarray:
    """It includes each asked point only if that is proven too."""
    model, settings, margins = request.model, request.settings, request.margins
    direct = np.array([start.point, goal.point])
    clearances = np.array([start.clearance, goal.clearance])
    proved = segment_clearance(clearances[:1], clearances[1:], np.abs(np.diff(direct)))[0]
    # Over a few centimetres no rule of direction is worth a lap of the site.
    at_goal = abs(goal.point - start.point) <= AT_GOAL * margins.body_radius
    if at_goal and proved >= margins.required:
        return direct
    trip = direct[[0, 1, 0]] if settings.require_return else direct
    on_ridge = model.density.along(direct[:1], np.diff(direct))[0] <= RIDGE_FACTOR
    if proved >= margins.preferred and on_ridge and model.metric.permits(trip).all():
        return direct
    cells = _chain(request, start, goal)
    if cells is None:
        raise no_route(model, settings, start.point, goal.point, start.cells, goal.cells)
    if settings.require_return and search(model.coarse, cells[-1], cells[:1]) is None:
        raise no_return(settings, start.point, goal.point)
    nodes = shortcut(model.fine, cells)
    return np.concatenate([start.beyond(cells[0]), nodes, goal.beyond(cells[-1])])


def split_first_step(
    request: Request, start: Endpoint, seed: np.ndarray
) -> tuple[FirstStep, np.ndarray]:
    """A first step that needs the robot's own disc for its proof must stay as it is."""
    request.trace("seed", to_xy(seed))
    if (
        not start.needs_own_disc
        or len(seed) < 2
        or seed[0] != start.point
        or _holds(request, seed[:2])
    ):
        return FirstStep(NO_POINTS, np.empty(0)), seed
    ends = np.array([start.clearance]), request.certificate.at(seed[1:2])
    points = subdivide(seed[:2], request.settings.point_spacing)[:-1]
    proved = segment_clearance(*ends, np.abs(seed[1:2] - seed[0]))
    return FirstStep(points, proved.repeat(len(points))), seed[1:]


def _holds(request: Request, step: np.ndarray) -> bool:
    ends = request.certificate.at(step)
    return bool(
        segment_clearance(ends[0], ends[1], abs(step[1] - step[0])) >= request.margins.required
    )


def _chain(request: Request, start: Endpoint, goal: Endpoint) -> np.ndarray | None:
    coarse = request.model.coarse
    cells = search(coarse, start.cells[0], goal.cells)
    if cells is None and len(start.cells) > 1:
        request.check()
        components = coarse.components()
        ours, theirs = (components[coarse.of_cell.flat[end.cells]] for end in (start, goal))
        others = start.cells[np.isin(ours, theirs) & (ours != ours[0])]
        cells = search(coarse, others[0], goal.cells) if len(others) else None
    return cells
