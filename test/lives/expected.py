"""Failures that the memory is known to cause. They are counted, but do not fail a run.

Each has a condition on the facts of the life, never on its seed. Delete a row when its cause is
mended. A broken rule, a wrong blame and a stray exception are never expected.
"""

import math

import numpy as np

from ricci_planner_ros.core.errors import (
    GoalBlocked,
    GoalUnknown,
    NoRoom,
    NoRoute,
    Obstructed,
    StartBlocked,
    StartUnknown,
)
from ricci_planner_ros.sim.ground_truth import walk

from .failure import Kind
from .geometry import gaps_to_walls, to_polygon
from .life import SCAN_RANGE
from .sensors import Laser

FIT_REACH = 4  # robot radii by which a scan is moved to fit a map, in the ordinary case
LONG_STEP = 1e7  # s; after it, single precision can no longer count the seconds
STOPS_SHORT = 2  # robot radii by which a refusal may place a gap before the body would touch
SWEPT_ALLOWANCE = 0.1  # robot radii that docs/bodies.md adds round the ground a body has covered
WALLS = {Kind.CROSSES_WALL, Kind.OVERLAPS_WALL}
THINGS = {Kind.TOUCHES_THING, Kind.FORGETS_THING}
REFUSALS = {Kind.REFUSES_DRIVEN}


def floor_in_a_wall(life, failure):
    """With no map, ground reaches into a wall by as much as the poses there were off."""
    return not life.robot.map and failure.depth <= life.misplacement(failure.place)


def thing_misplaced(life, failure):
    """Its strikes were placed from poses that were off by as much as the path goes into it."""
    return failure.depth <= life.misplacement(failure.place)


def thing_taken_for_the_map(life, failure):
    """The thing is so near a wall of the map that its strikes are taken for that wall's."""
    to_wall = life.world.walls.clearance(failure.thing.corners).min()
    return bool(life.robot.map and life.robot.sensors) and to_wall < FIT_REACH * life.body.radius


def clock_leapt(life, failure):
    """The thing was struck after the clock had stepped by years."""
    last_struck = failure.thing.sightings[-1].time
    steps = life.history.clock_steps
    return any(time < last_struck and abs(step) > LONG_STEP for time, step in steps)


def scans_misjudged(life, failure):
    """A short laser strikes so little that a true pose is moved, or taken for a jump."""
    is_short = any(laser.reach < SCAN_RANGE * life.body.radius for laser in _lasers(life))
    return is_short and _lacks_ground(failure)


def fit_misled(life, failure):
    """Scans of a thing that the map lacks were fitted to it, and the track jumped there."""
    struck = [thing for thing in (*life.things, *life.history.gone) if thing.was_struck]
    reach = SCAN_RANGE * life.body.radius
    in_view = any(to_polygon(thing.corners, failure.place)[0] < reach for thing in struck)
    return bool(life.robot.map and _lasers(life)) and in_view and _lacks_ground(failure)


def wall_on_the_way(life, failure):
    """The planner knows of walls, and the way passes nearer to one than the poses were off."""
    if not (life.robot.pose_error and (life.robot.map or life.robot.sensors)):
        return False
    gaps = gaps_to_walls(life.body, life.true_map, life.way.true)
    return _is_blocked(failure) and gaps.min() <= life.misplacement(life.way.true[gaps.argmin()])


def sample_displaced(life, failure):
    """A cell keeps one sample, so another pass's may stand for the goal, a cell's diagonal away."""
    refusal, diagonal = failure.answer.refusal, life.body.radius / math.sqrt(2)
    is_near = refusal.gap is not None and math.dist(*refusal.gap) < diagonal
    return isinstance(refusal, GoalUnknown) and is_near


def track_bent(life, failure):
    """Pose error has bent a footprint's track into a shape that it cannot drive."""
    is_bent = life.misplacement(failure.place) > SWEPT_ALLOWANCE * life.body.radius
    return is_bent and isinstance(failure.answer.refusal, NoRoom)


def thing_lingers(life, failure):
    """A thing that was struck, and has gone, stood on the way where the refusal says it is shut."""
    gaps = getattr(failure.answer.refusal, "gaps", ())
    places = np.vstack([failure.place, *(walk(gap, life.body.radius) for gap in gaps)])
    near = life.body.reach + STOPS_SHORT * life.body.radius + life.misplacement(failure.place)
    if isinstance(failure.answer.refusal, NoRoom):
        near = math.inf  # It names where the search stopped, which may be on a detour.
    return _is_blocked(failure) and any(
        thing.was_struck
        and life.is_in_the_way(thing.corners, life.way.true)
        and to_polygon(thing.corners, places).min() < near
        for thing in life.history.gone
    )


def way_corrected(life, failure):
    """The way was driven while the localiser drifted, and then corrected."""
    return life.way.was_corrected and (_lacks_ground(failure) or _is_blocked(failure))


def run_held_back(life, failure):
    """The way was driven before a restart, by a run that never saw enough of the older memory."""
    is_held = any(each.held_back for each in life.planner.recordings)
    return is_held and life.way.driver is not life.driver and _lacks_ground(failure)


# The cause, the kinds of failure that it explains, and its condition.
EXPECTED = [
    ("pose error lays floor in a wall", WALLS, floor_in_a_wall),
    ("pose error misplaces a thing", THINGS, thing_misplaced),
    ("a thing is taken for the map's wall", THINGS, thing_taken_for_the_map),
    ("nothing is remembered after a clock step", {Kind.FORGETS_THING}, clock_leapt),
    ("a thing that has gone still blocks", REFUSALS, thing_lingers),
    ("pose error puts a wall on the way", REFUSALS, wall_on_the_way),
    ("a cell keeps another pass's sample", REFUSALS, sample_displaced),
    ("pose error bends a footprint's track", REFUSALS, track_bent),
    ("a correction loses ground", REFUSALS, way_corrected),
    ("a run that never fitted is held back", REFUSALS, run_held_back),
    ("sparse scans discredit true poses", REFUSALS, scans_misjudged),
    ("a fit to the map breaks the track", REFUSALS, fit_misled),
]


def known_cause(life, failure):
    """The first cause that explains a failure; empty if none does."""
    answer = failure.answer
    if answer.refusal and answer.plan and answer.plan.certified and failure.kind not in REFUSALS:
        return ""  # The memory knew better, and allow_unknown overruled it.
    for cause, kinds, holds in EXPECTED:
        if failure.kind in kinds and holds(life, failure):
            return cause
    return ""


def _is_blocked(failure):
    return isinstance(failure.answer.refusal, Obstructed | StartBlocked | GoalBlocked)


def _lacks_ground(failure):
    return type(failure.answer.refusal) in (NoRoute, StartUnknown, GoalUnknown)


def _lasers(life):
    return [sensor for sensor in life.robot.sensors if isinstance(sensor, Laser)]
