"""How a start or a goal is connected to the roadmap."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import best_per_group
from ..geometry import NO_POINTS, segment_clearance
from ..metric.constraints import EDGE_MARGIN
from ..world_model import WorldModel
from .diagnosis import off_ground
from .request import Request

JOINABLE = 1.5  # robot radii; no longer step to a node is tried
# A node is ranked by its distance, plus:
SQUEEZE_WEIGHT = 4  # times the clearance that it lacks of the preferred
COST_WEIGHT = 0.1  # cells for each factor of e in its cost per metre
UNJOINED = 10  # robot radii if the step to it is not proven, which puts it after all that are


@dataclass(frozen=True, eq=False)
class Endpoint:
    """An asked position and the nodes that can stand for it: one for each cluster, best first."""

    point: complex
    clearance: float  # m proved at the point itself
    cells: np.ndarray
    joined: np.ndarray  # whether the straight step between the point and each node is proven
    needs_own_disc: bool = False  # whether `clearance` rests on the robot standing there

    def beyond(self, cell: int) -> np.ndarray:
        """The asked point, if a path through `cell` may go on to it."""
        return np.array([self.point]) if self.joined[self.cells == cell][0] else NO_POINTS


def own_clearance(model: WorldModel, point: complex) -> float:
    """What a robot proves by standing at a point."""
    radius = model.margins.body_radius
    if model.blockers.contain(np.array([point]))[0]:
        return 0.0
    return min(radius, model.blockers.distance(point, 2 * radius) - model.margins.padding)


def connect_start(request: Request, point: complex, measured: bool) -> Endpoint:
    """A start off proven ground may move as far as the robot's own body would cover."""
    known = request.certificate.at(np.array([point]))[0]
    clearance = max(known, own_clearance(request.model, point)) if measured else known
    start = _connect(request, point, clearance, request.margins.body_radius, is_start=True)
    return replace(start, needs_own_disc=clearance > known)


def connect_goal(request: Request, point: complex) -> Endpoint:
    clearance = request.certificate.at(np.array([point]))[0]
    return _connect(request, point, clearance, request.settings.goal_tolerance, is_start=False)


def _connect(
    request: Request, point: complex, clearance: float, tolerance: float, is_start: bool
) -> Endpoint:
    """Find the nodes that are joined to `point`, or else within `tolerance` of it."""
    request.check()
    model, margins, tiles = request.model, request.margins, request.model.tiles
    # If the point is on proven ground, nothing on the far side of a wall may stand for it.
    reach = min(tolerance, margins.body_radius) if clearance >= margins.required else tolerance
    furthest = max(reach, JOINABLE * margins.body_radius)
    cells = model.nodes.within(tiles.about(point, furthest + tiles.pitch))
    steps = model.nodes.at(cells) - point
    distance = np.abs(steps)
    near = (distance <= furthest) & (model.density.of_cells(cells) < np.inf).any(axis=1)
    cells, steps, distance = cells[near], steps[near], distance[near]
    room = model.nodes.clearance.flat[cells].astype(float)
    proved = segment_clearance(np.array(clearance), room, distance)
    joined = proved >= margins.required
    joined &= model.density.along(np.full(len(cells), point), steps) < np.inf
    if rules := model.metric.rules:
        starts = np.full(len(cells), point) if is_start else point + steps
        joined &= rules.allows(starts, steps if is_start else -steps, EDGE_MARGIN)
    squeeze = np.maximum(margins.preferred - np.where(joined, proved, room), 0)
    dearness = tiles.pitch * np.log(model.fine.cost_per_metre.flat[cells])
    badness = distance + SQUEEZE_WEIGHT * squeeze + COST_WEIGHT * dearness
    badness += ~joined * (reach + UNJOINED * margins.body_radius)
    usable = np.flatnonzero(joined | (distance <= reach))
    if not len(usable):
        raise off_ground(model, request.settings, point, is_start, tolerance)
    best = usable[best_per_group(model.coarse.of_cell.flat[cells[usable]], badness[usable])]
    best = best[np.argsort(badness[best])]
    return Endpoint(point, clearance, cells[best], joined[best])
