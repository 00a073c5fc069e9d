"""Say why there is no path, with numbers."""

import numpy as np

from .atlas import Atlas
from .ends import End
from .errors import (
    Forbidden,
    GoalBlocked,
    GoalUnknown,
    NoRoute,
    Obstructed,
    PlanningError,
    StartBlocked,
    StartUnknown,
)
from .geometry import pair, to_xy, tree_of, words
from .tiles import CELLS

_BRIDGE_HINT = "; allow_unknown can bridge the gap, without proof"


def off_ground(atlas: Atlas, point: complex, is_start: bool, reach: float) -> PlanningError:
    """The refusal for a start or goal that no node can stand for."""
    name = f"the {'start' if is_start else 'goal'} {words(point)}"
    unknown, blocked = (StartUnknown, StartBlocked) if is_start else (GoalUnknown, GoalBlocked)
    ground, asked = atlas.ground, np.array([point])
    to_obstacle = np.abs(atlas.obstacles.near(asked, ground.radius) - point).min(initial=np.inf)
    if atlas.obstacles.contain(asked)[0]:
        return blocked(f"{name} is inside an obstacle")
    if to_obstacle < ground.radius:
        return blocked(f"{name} is {to_obstacle:.2f} m from an obstacle, too close for the robot")
    if not atlas.samples.count:
        return unknown("there are no samples yet: drive the robot, or give it samples")
    hubs = np.abs(atlas.regions.hub - point)
    if np.isnan(hubs).all():
        return unknown(
            f"none of the {atlas.samples.count} samples proves a clearance of "
            f"{ground.required:.2f} m: they are too few, or were left by something smaller"
        )
    slots = atlas.tiles.ring(atlas.regions.slot[[np.nanargmin(hubs)]])
    nodes = ground.nodes(_cells_in(slots, atlas.links.price.data[slots] > 0))
    nearest = nodes[np.abs(nodes - point).argmin()]
    limit = "the robot's radius" if is_start else "tolerance"
    return unknown(
        f"{name} is {abs(nearest - point):.2f} m from known ground at {words(nearest)}, "
        f"more than {limit} ({reach:.2f} m){_hint(atlas)}",
        gap=(pair(point), pair(nearest)),
    )


def no_route(atlas: Atlas, start: End, goal: End) -> NoRoute:
    """The refusal for two ends that are both on proven ground."""
    regions = atlas.regions
    islands = regions.islands()
    here, there = (islands[regions.of_cell.flat[end.cells]] for end in (start, goal))
    if np.isin(here, there).any():
        return Forbidden(
            f"every known route from {words(start.point)} to {words(goal.point)} {rules(atlas)}"
        )
    sizes = np.bincount(islands)
    ours, theirs = (_shore(atlas, islands == i[sizes[i].argmax()]) for i in (here, there))
    culprit = _blocking_obstacle(atlas, ours, theirs)
    if culprit is not None:
        ends = [shore[np.abs(shore - culprit).argmin()] for shore in (ours, theirs)]
        return Obstructed(
            f"an obstacle at {words(culprit)} blocks the known way to the goal, and there is no "
            f"other; proven ground stops for {abs(ends[1] - ends[0]):.2f} m",
            gap=(pair(ends[0]), pair(ends[1])),
        )
    distance, nearest = tree_of(theirs).query(to_xy(ours))
    near, far = ours[distance.argmin()], theirs[nearest[distance.argmin()]]
    return NoRoute(
        f"no known ground joins the start to the goal: the narrowest gap is {distance.min():.2f} m "
        f"wide, from {words(near)} to {words(far)}{_hint(atlas)}",
        gap=(pair(near), pair(far)),
    )


def rules(atlas: Atlas) -> str:
    """What the rules of direction in force forbid."""
    settings = atlas.samples.settings
    broken = ["goes against a one-way lane"] if settings.one_way else []
    if settings.max_slope is not None:
        broken.append(f"climbs more steeply than max_slope ({settings.max_slope:g})")
    return " or ".join(broken) or "is closed"


def _hint(atlas: Atlas) -> str:
    return "" if atlas.samples.settings.allow_unknown else _BRIDGE_HINT


def _cells_in(slots: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    tile, place = np.nonzero(chosen)
    return slots[tile] * CELLS + place


def _shore(atlas: Atlas, rows: np.ndarray) -> np.ndarray:
    """The nodes of some regions that lack a link, and so lie on their edge."""
    slots = np.unique(atlas.regions.slot[rows])
    on_edge = (atlas.links.weight.data[slots] == np.inf).any(axis=2)
    return atlas.ground.nodes(_cells_in(slots, rows[atlas.regions.of_cell.data[slots]] & on_edge))


def _blocking_obstacle(atlas: Atlas, ours: np.ndarray, theirs: np.ndarray) -> complex | None:
    """A point of an obstacle that stands on samples and borders our island, if there is one."""
    reach = 2 * atlas.ground.horizon
    points = atlas.obstacles.near(np.concatenate([ours, theirs]), reach)
    points = points[atlas.samples.occupied(atlas.tiles.index_of(points))]
    to_ours, to_theirs = (tree_of(shore).query(to_xy(points))[0] for shore in (ours, theirs))
    if not (to_ours < reach).any():
        return None
    bordering = np.flatnonzero(to_ours < reach)
    return complex(points[bordering[to_theirs[bordering].argmin()]])
