"""Say why there is no path, with numbers."""

import numpy as np

from ..arrays import runs
from ..errors import (
    Forbidden,
    GoalBlocked,
    GoalUnknown,
    NoRoute,
    Obstructed,
    PlanningError,
    Point,
    StartBlocked,
    StartUnknown,
)
from ..freespace.solids import MAP_WALL, Culprit
from ..geometry import format_point, pair
from ..metric.cost_layer import SEARCH_MARGIN
from ..metric.metric import OPEN
from ..roadmap.search import search
from ..settings import Settings
from ..world_model import WorldModel
from .gaps import ComponentBorders
from .request import Request
from .shut_ways import Block, Way, culprits_on, on_known_ground, shut_ways

MOST_NAMED = 6  # places in one message
_UNKNOWN_HINT = "; allow_unknown can bridge the gap, without proof"


def off_ground(
    model: WorldModel, settings: Settings, point: complex, is_start: bool, reach: float
) -> PlanningError:
    """The refusal for a start or goal that no node can stand for."""
    name = f"the {'start' if is_start else 'goal'} {format_point(point)}"
    unknown, blocked = (StartUnknown, StartBlocked) if is_start else (GoalUnknown, GoalBlocked)
    margins, asked = model.margins, np.array([point])
    # What stands a little further off may have taken the nodes that could stand for it.
    too_near = margins.required + margins.padding
    around = culprits_on(model, asked, too_near + reach + model.tiles.pitch)
    nearby = listed("nearby", [one for one in around if one.distance > too_near])
    if culprits := [one for one in around if one.distance <= too_near]:
        where = " and ".join(
            f"{one.distance:.2f} m from {one.name}" if one.distance else f"inside {one.name}"
            for one in culprits[:MOST_NAMED]
        )
        too_close = ", too close for the robot" if culprits[0].distance else ""
        return blocked(f"{name} is {where}{too_close}{nearby}")
    cell = model.tiles.index_of(asked)
    closed = (one for one in model.metric.layers if not one.is_directed and one.may_close(cell)[0])
    if model.nodes.clearance.flat[cell] and (layer := next(closed, None)):
        return unknown(f"{name} cannot be used: a path there {layer.breach}{_hint(settings)}")
    if not (count := model.samples.count + model.borrowed.count):
        return unknown("there are no samples yet: drive the robot, or give it samples")
    hubs = np.abs(model.coarse.hub - point)
    if np.isnan(hubs).all():
        return unknown(
            f"none of the {count} samples proves a clearance of "
            f"{margins.required:.2f} m: they are too few, or were left by something smaller"
        )
    slots = model.tiles.ring(model.coarse.slot[[np.nanargmin(hubs)]])
    nodes = model.nodes.at(model.fine.within(slots))
    nearest = nodes[np.abs(nodes - point).argmin()]
    limit = "the robot's radius" if is_start else "tolerance"
    is_known = model.clearance.lower_bound(model.tiles.patch(asked))[0] > 0
    enough = f" with min_clearance ({margins.required:.2f} m)" if is_known else ""
    return unknown(
        f"{name} is {abs(nearest - point):.2f} m from known ground{enough} at "
        f"{format_point(nearest)}, more than {limit} ({reach:.2f} m)"
        f"{nearby if is_known else ''}{_hint(settings)}",
        gap=(pair(point), pair(nearest)),
    )


def no_route(
    request: Request, start: complex, goal: complex, sources: np.ndarray, sinks: np.ndarray
) -> NoRoute:
    """The refusal for two ends that are both on proven ground."""
    model, coarse = request.model, request.model.coarse
    components = coarse.components()
    here, there = (components[coarse.of_cell.flat[cells]] for cells in (sources, sinks))
    if (joined := np.isin(here, there)).any():
        breach, gap = _breach(request, sources[joined.argmax()], sinks)
        route = f"route from {format_point(start)} to {format_point(goal)}"
        return Forbidden(f"every known {route} is forbidden: the best {breach}", gap)
    sizes = np.bincount(components)
    ours, theirs = (int(labels[sizes[labels].argmax()]) for labels in (here, there))
    if ways := shut_ways(request, components, ours, theirs):
        ways.sort(key=lambda way: abs(way[0].near - start) + abs(way[-1].far - goal))
        return _obstructed(request, ways, start, goal)
    request.poll()
    gaps = ComponentBorders(model, components).gaps(ours, theirs)
    near, far = max(gaps, key=lambda ends: abs(ends[1] - ends[0]))
    line = np.array([near, far])
    # A wall that stands somewhere in a wide gap is not what keeps the two sides apart.
    if abs(far - near) < 2 * model.margins.horizon + model.tiles.size and (
        culprits := culprits_on(model, line, model.margins.body_radius)
    ):
        return _obstructed(request, [[Block(culprits, near, far)]], start, goal)
    which = "the gap" if len(gaps) == 1 else f"the widest of {len(gaps)} gaps"
    return NoRoute(
        f"no known ground joins the start to the goal: {which} is {abs(far - near):.2f} m wide, "
        f"from {format_point(near)} to {format_point(far)}{_closure(model, line)}"
        f"{_hint(request.settings)}",
        gap=(pair(near), pair(far)),
    )


def no_return(request: Request, start: complex, goal: complex, cells: np.ndarray) -> Forbidden:
    """`cells` are those of the way there."""
    breach = _breach(request, cells[-1], cells[:1])[0]
    return Forbidden(
        f"the robot could not return from {format_point(goal)}: the best way back {breach}",
        gap=(pair(goal), pair(start)),
    )


def listed(heading: str, culprits: list[Culprit]) -> str:
    """A remark for the end of a message, or nothing."""
    return f"; {heading}: {', '.join(map(str, culprits[:MOST_NAMED]))}" if culprits else ""


def _obstructed(request: Request, ways: list[Way], start: complex, goal: complex) -> Obstructed:
    first = ways[0][0]
    names = [*dict.fromkeys(str(one) for way in ways for block in way for one in block.culprits)]
    others = "every other is blocked too" if ways[1:] else "there is no other"
    message = (
        f"{names[0]} blocks the known way to the goal, and {others}; "
        f"proven ground stops for {abs(first.far - first.near):.2f} m"
    )
    if names[1:]:
        message += f"; also in the way: {', '.join(names[1:MOST_NAMED])}"
    if names[MOST_NAMED:]:
        message += f" and {len(names) - MOST_NAMED} more"
    # The map's walls were always there, so something else may be to blame.
    if first.culprits[0].name == MAP_WALL:
        message += listed("on known ground", on_known_ground(request, start, goal))
    return Obstructed(message, *((pair(way[0].near), pair(way[0].far)) for way in ways))


def _closure(model: WorldModel, line: np.ndarray) -> str:
    """The rule, if any, that closes a straight step across a gap."""
    if abs(line[1] - line[0]) > model.tiles.size:
        return ""
    number = model.metric.closing(line[:1], np.diff(line))[0]
    layer = model.metric.layers[number]
    return "" if number == OPEN or layer.is_directed else f", and a path there {layer.breach}"


def _breach(
    request: Request, source: int, sinks: np.ndarray
) -> tuple[str, tuple[Point, Point] | None]:
    """Which rules of direction the best route breaks, and where; and the first such stretch."""
    model = request.model
    cells = search(model.coarse, source, sinks, request.poll, lawful=False)
    nodes = model.nodes.at(sinks[:0] if cells is None else cells)
    closing = model.metric.closing(nodes[:-1], np.diff(nodes), SEARCH_MARGIN)
    if not (stretches := runs(closing != OPEN)):
        return "is closed", None
    said = (
        f"{model.metric.layers[closing[first]].breach} at {format_point(nodes[first])}"
        for first, _ in stretches[:MOST_NAMED]
    )
    return ", and ".join(said), (pair(nodes[stretches[0][0]]), pair(nodes[stretches[0][1]]))


def _hint(settings: Settings) -> str:
    return "" if settings.allow_unknown else _UNKNOWN_HINT
