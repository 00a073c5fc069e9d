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
from .gaps import Shores
from .geometry import pair, to_xy, tree_of, words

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
    nodes = ground.nodes(atlas.links.cells_in(slots))
    nearest = nodes[np.abs(nodes - point).argmin()]
    limit = "the robot's radius" if is_start else "tolerance"
    is_known = ground.lower_bound(atlas.tiles.patch(asked))[0] > 0
    roomy = f" with min_clearance ({ground.required:.2f} m)" if is_known else ""
    return unknown(
        f"{name} is {abs(nearest - point):.2f} m from known ground{roomy} at {words(nearest)}, "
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
    sizes, shores = np.bincount(islands), Shores(atlas, islands)
    ours, theirs = (int(labels[sizes[labels].argmax()]) for labels in (here, there))
    culprit = _blocking_obstacle(atlas, shores.of(ours), shores.of(theirs))
    if culprit is not None:
        near, far = (s[np.abs(s - culprit).argmin()] for s in (shores.of(ours), shores.of(theirs)))
        return Obstructed(
            f"an obstacle at {words(culprit)} blocks the known way to the goal, and there is no "
            f"other; proven ground stops for {abs(far - near):.2f} m",
            gap=(pair(near), pair(far)),
        )
    gaps = shores.gaps(ours, theirs)
    near, far = max(gaps, key=lambda ends: abs(ends[1] - ends[0]))
    which = "the gap" if len(gaps) == 1 else f"the widest of {len(gaps)} gaps"
    return NoRoute(
        f"no known ground joins the start to the goal: {which} is {abs(far - near):.2f} m wide, "
        f"from {words(near)} to {words(far)}{_hint(atlas)}",
        gap=(pair(near), pair(far)),
    )


def rules(atlas: Atlas) -> str:
    """What the rules of direction in force forbid."""
    settings = atlas.samples.settings
    broken = ["goes against a one-way lane"] if settings.one_way else []
    if settings.max_slope is not None:
        broken.append(f"has a climb over max_slope ({settings.max_slope:g}), or an unknown slope")
    return " or ".join(broken) or "is closed"


def _hint(atlas: Atlas) -> str:
    return "" if atlas.samples.settings.allow_unknown else _BRIDGE_HINT


def _blocking_obstacle(atlas: Atlas, ours: np.ndarray, theirs: np.ndarray) -> complex | None:
    """A point of an obstacle that intrudes on known ground beside our island, if there is one."""
    ground, reach = atlas.ground, 2 * atlas.ground.horizon
    points = atlas.obstacles.near(ours, reach)
    points = points[tree_of(ours).query(to_xy(points), distance_upper_bound=reach)[0] < reach]
    if not len(points):
        return None
    to_theirs = tree_of(theirs).query(to_xy(points))[0]
    depth = atlas.discs.depth(points, atlas.tiles.index_of(points), ground.radius)
    # Walls graze known ground everywhere, so a graze counts only right between the two islands.
    intrudes = (depth > ground.radius / 8) | (depth > -ground.padding / 2) & (to_theirs < reach / 2)
    return complex(points[intrudes][to_theirs[intrudes].argmin()]) if intrudes.any() else None
