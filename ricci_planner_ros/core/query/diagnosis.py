"""Say why there is no path, with numbers."""

from typing import NamedTuple

import numpy as np

from ..errors import (
    Forbidden,
    GoalBlocked,
    GoalUnknown,
    NoRoute,
    Obstructed,
    PlanningError,
    StartBlocked,
    StartUnknown,
)
from ..geometry import format_point, pair, to_xy, tree_of
from ..settings import Settings
from ..world_model import WorldModel
from .gaps import PROBES, ComponentBorders, Gap

GRAZE = 0.125  # robot radii that a wall's hits may lie inside known ground
AT_ONCE = 500  # obstacle points that are tried; each takes kilobytes of scratch memory
_UNKNOWN_HINT = "; allow_unknown can bridge the gap, without proof"


class _Block(NamedTuple):
    culprit: complex  # a point of the obstacle
    near: complex  # where proven ground stops
    far: complex  # and begins again


def off_ground(
    model: WorldModel, settings: Settings, point: complex, is_start: bool, reach: float
) -> PlanningError:
    """The refusal for a start or goal that no node can stand for."""
    name = f"the {'start' if is_start else 'goal'} {format_point(point)}"
    unknown, blocked = (StartUnknown, StartBlocked) if is_start else (GoalUnknown, GoalBlocked)
    margins, asked = model.margins, np.array([point])
    to_obstacle = model.blockers.distance(point, 2 * margins.body_radius)
    if model.blockers.contain(asked)[0]:
        return blocked(f"{name} is inside {model.blockers.name_at(point, 0.0)}")
    if to_obstacle < margins.required + margins.padding:
        what = model.blockers.name_at(point, to_obstacle + GRAZE * margins.body_radius)
        return blocked(f"{name} is {to_obstacle:.2f} m from {what}, too close for the robot")
    if not (count := model.samples.count + model.borrowed.count):
        return unknown("there are no samples yet: drive the robot, or give it samples")
    hubs = np.abs(model.coarse.hub - point)
    if np.isnan(hubs).all():
        return unknown(
            f"none of the {count} samples proves a clearance of "
            f"{margins.required:.2f} m: they are too few, or were left by something smaller"
        )
    slots = model.tiles.ring(model.coarse.slot[[np.nanargmin(hubs)]])
    nodes = model.nodes.at(model.nodes.within(slots))
    nearest = nodes[np.abs(nodes - point).argmin()]
    limit = "the robot's radius" if is_start else "tolerance"
    is_known = model.clearance.lower_bound(model.tiles.patch(asked))[0] > 0
    roomy = f" with min_clearance ({margins.required:.2f} m)" if is_known else ""
    return unknown(
        f"{name} is {abs(nearest - point):.2f} m from known ground{roomy} at "
        f"{format_point(nearest)}, more than {limit} ({reach:.2f} m){_hint(settings)}",
        gap=(pair(point), pair(nearest)),
    )


def no_route(
    model: WorldModel,
    settings: Settings,
    start: complex,
    goal: complex,
    sources: np.ndarray,
    sinks: np.ndarray,
) -> NoRoute:
    """The refusal for two ends that are both on proven ground."""
    coarse = model.coarse
    components = coarse.components()
    here, there = (components[coarse.of_cell.flat[cells]] for cells in (sources, sinks))
    if np.isin(here, there).any():
        return Forbidden(
            f"every known route from {format_point(start)} to {format_point(goal)} "
            f"{_rules(settings)}"
        )
    sizes, borders = np.bincount(components), ComponentBorders(model, components)
    ours, theirs = (int(labels[sizes[labels].argmax()]) for labels in (here, there))
    blocks = _shut_ways(model, borders.cut_ways(ours, theirs)) or _blocking_obstacle(
        model, borders.of(ours), borders.of(theirs)
    )
    if blocks:
        blocks.sort(key=lambda block: abs(block.near - start) + abs(block.far - goal))
        culprit, near, far = blocks[0]
        other = "every other is blocked too" if blocks[1:] else "there is no other"
        return Obstructed(
            f"{model.blockers.name_at(culprit, GRAZE * model.margins.body_radius)} at "
            f"{format_point(culprit)} blocks the known way to the goal, and "
            f"{other}; proven ground stops for {abs(far - near):.2f} m",
            *((pair(block.near), pair(block.far)) for block in blocks),
        )
    gaps = borders.gaps(ours, theirs)
    near, far = max(gaps, key=lambda ends: abs(ends[1] - ends[0]))
    which = "the gap" if len(gaps) == 1 else f"the widest of {len(gaps)} gaps"
    return NoRoute(
        f"no known ground joins the start to the goal: {which} is {abs(far - near):.2f} m wide, "
        f"from {format_point(near)} to {format_point(far)}{_hint(settings)}",
        gap=(pair(near), pair(far)),
    )


def no_return(settings: Settings, start: complex, goal: complex) -> Forbidden:
    return Forbidden(
        f"the robot could not return from {format_point(goal)}: every known way back "
        f"{_rules(settings)}",
        gap=(pair(goal), pair(start)),
    )


def _rules(settings: Settings) -> str:
    """What the rules of direction in force forbid."""
    broken = ["goes against a one-way lane"] if settings.one_way else []
    if settings.max_slope is not None:
        broken.append(f"has a climb over max_slope ({settings.max_slope:g}), or an unknown slope")
    return " or ".join(broken) or "is closed"


def _hint(settings: Settings) -> str:
    return "" if settings.allow_unknown else _UNKNOWN_HINT


def _shut_ways(model: WorldModel, cuts: list[Gap]) -> list[_Block]:
    """Those that an obstacle stands in. Pose error lays floor under every wall, but no passes."""
    blocks, reach = [], model.margins.required + model.margins.padding
    for near, far in cuts:
        line = near + (far - near) * PROBES
        points = model.blockers.near(line, reach)
        apart = tree_of(line).query(to_xy(points))[0]
        if apart.min(initial=np.inf) < reach:
            blocks.append(_Block(complex(points[apart.argmin()]), near, far))
    return blocks


def _blocking_obstacle(model: WorldModel, ours: np.ndarray, theirs: np.ndarray) -> list[_Block]:
    """A point of an obstacle that intrudes on known ground beside our component, if any."""
    margins, reach = model.margins, 2 * model.margins.horizon
    points = model.blockers.near(ours, reach)
    points = points[tree_of(ours).query(to_xy(points), distance_upper_bound=reach)[0] < reach]
    if not len(points):
        return []
    to_theirs = tree_of(theirs).query(to_xy(points))[0]
    for rows in np.array_split(to_theirs.argsort(kind="stable"), len(points) // AT_ONCE + 1):
        some = points[rows]
        depth = model.discs.depth(some, model.tiles.index_of(some), margins.body_radius)
        # Walls graze known ground everywhere, so a graze counts only between the two components.
        between = (depth > -margins.padding / 2) & (to_theirs[rows] < reach / 2)
        if (intrudes := between | (depth > GRAZE * margins.body_radius)).any():
            culprit = complex(some[intrudes.argmax()])
            return [_Block(culprit, *(s[np.abs(s - culprit).argmin()] for s in (ours, theirs)))]
    return []
