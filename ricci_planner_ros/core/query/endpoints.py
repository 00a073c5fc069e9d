"""How a start or a goal is connected to the roadmap."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import best_per_group
from ..geometry import NO_POINTS, segment_clearance
from ..metric.cost_layer import SEARCH_MARGIN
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


def connect_ends(request: Request, start: complex, goal: complex) -> tuple[Endpoint, Endpoint]:
    at_start, at_goal = request.judge.certificate.at(np.array([start, goal]))
    return connect_start(request, start, at_start), connect_goal(request, goal, at_goal)


def connect_start(request: Request, point: complex, known: float) -> Endpoint:
    """`known` is the clearance that the memory proves there.

    A start off proven ground may move as far as the robot's own body would cover.
    """
    judge = request.judge
    stands_there = judge.standing is not None and judge.standing.place == point
    clearance = max(known, judge.own_clearance) if stands_there and known < judge.radius else known
    start = _connect(request, point, clearance, judge.radius, is_start=True)
    return replace(start, needs_own_disc=True) if clearance > known else start


def connect_goal(request: Request, point: complex, known: float) -> Endpoint:
    return _connect(request, point, known, request.settings.goal_tolerance, is_start=False)


def _connect(
    request: Request, point: complex, clearance: float, tolerance: float, is_start: bool
) -> Endpoint:
    """Find the nodes that are joined to `point`, or else within `tolerance` of it."""
    request.poll()
    model, margins, tiles = request.model, request.margins, request.model.tiles
    # If the point is on proven ground, nothing on the far side of a wall may stand for it.
    reach = min(tolerance, margins.body_radius) if clearance >= margins.required else tolerance
    furthest = max(reach, JOINABLE * margins.body_radius)
    cells = model.fine.within(tiles.about(point, furthest + tiles.pitch))
    steps = model.nodes.at(cells) - point
    distance = np.abs(steps)
    near = distance <= furthest
    cells, steps, distance = cells[near], steps[near], distance[near]
    at_node = model.nodes.clearance.flat[cells].astype(float)
    proved = segment_clearance(np.array(clearance), at_node, distance)
    starts, moves = (np.full(len(cells), point), steps) if is_start else (point + steps, -steps)
    joined = request.judge.allows(starts, moves, proved, SEARCH_MARGIN)
    squeeze = np.maximum(margins.preferred - np.where(joined, proved, at_node), 0)
    log_cost = np.log(model.fine.cost_per_metre.flat[cells])
    badness = distance + SQUEEZE_WEIGHT * squeeze + COST_WEIGHT * tiles.pitch * log_cost
    badness[~joined] += reach + UNJOINED * margins.body_radius
    usable = np.flatnonzero(joined | (distance <= reach))
    if not len(usable):
        raise off_ground(model, request.settings, point, is_start, tolerance)
    best = usable[best_per_group(model.coarse.of_cell.flat[cells[usable]], badness[usable])]
    best = best[np.argsort(badness[best])]
    return Endpoint(point, clearance, cells[best], joined[best])
