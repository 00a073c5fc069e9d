"""Small, safe moves that may settle localisation or clear an obstacle that is not there."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ..core.errors import GoalBlocked, Obstructed, PlanningError
from ..core.geometry import arc_lengths, from_xy, pair, to_xy
from ..core.planner import Planner
from ..core.poses import Poses
from ..core.scan import Scan
from .kinematics import Pose

TURN = 2.5  # rad; under half a turn, so that the controller goes the way that is meant
# In robot radii:
SIDESTEP = 2.5
WEDGED = 0.5  # of a sidestep that need no proof, or a robot too near a thing could not leave it
STAND_OFF = 4.0  # from a thing that is to be looked at
WAYS = np.exp(1j * np.linspace(0, math.tau, 24, endpoint=False))
PROBES = np.linspace(0, 1, 11)  # along a sidestep


def turn_on_the_spot(pose: Pose) -> np.ndarray:
    """It covers only the robot's own disc, so it is safe wherever the robot really is."""
    return np.array([(pose[0], pose[1], pose[2] + TURN)])


def sidestep(planner: Planner, pose: Pose, scan: Scan) -> np.ndarray | None:
    """The clearest short, straight move on proven ground. A laser alone would see no stairwell."""
    radius = planner.settings.robot_radius
    lines = complex(*pose[:2]) + WAYS[:, None] * PROBES * SIDESTEP * radius
    gaps = np.abs(lines[:, -1:] - scan.without_body(planner.settings).hits()).min(
        axis=1, initial=math.inf
    )
    beyond = lines[:, PROBES * SIDESTEP >= WEDGED]
    proven = (
        way for way in np.argsort(-gaps) if not len(planner.invalid_points(to_xy(beyond[way])))
    )
    if (best := next(proven, None)) is None:
        return None
    return np.column_stack([to_xy(lines[best]), np.full(len(PROBES), cmath.phase(WAYS[best]))])


def shunt(planner: Planner, pose: Pose, scan: Scan) -> np.ndarray | None:
    """The same for a body that may not turn where it stands: straight ahead, or back if it may."""
    settings, hits = planner.settings, scan.without_body(planner.settings).hits()
    reach = SIDESTEP * settings.robot_radius * cmath.exp(1j * pose[2])
    gears = (1, -1) if settings.allow_reversing else (1,)
    lines = [
        Poses(complex(*pose[:2]) + gear * reach * PROBES, np.full(len(PROBES), pose[2]))
        for gear in gears
    ]
    proven = [line for line in lines if not len(planner.invalid_points(line.rows))]
    gaps = [settings.shape.gap(line[-1].local(hits)).min(initial=math.inf) for line in proven]
    return proven[int(np.argmax(gaps))].rows if proven else None


class Sight(NamedTuple):
    """An obstacle that may have gone since it was last seen."""

    target: complex
    places: np.ndarray  # from which to look at it
    short_by: float  # m before such a place to stop


def sights(refusal: PlanningError | None, goal: Pose, radius: float) -> list[Sight]:
    stand_off, end = STAND_OFF * radius, complex(*goal[:2])
    if isinstance(refusal, GoalBlocked):
        return [Sight(end, end + stand_off * WAYS[::3], 0.0)]
    gaps = refusal.gaps if isinstance(refusal, Obstructed) else ()
    return [Sight(complex(*far), np.array([complex(*near)]), stand_off / 2) for near, far in gaps]


def viewpoint(planner: Planner, pose: Pose, sight: Sight) -> Pose | None:
    """A place on known ground from which to look; None if the robot is as good as there."""
    target, places, short_by = sight
    stand_off = STAND_OFF * planner.settings.robot_radius
    for place in places[np.abs(places - complex(*pose[:2])).argsort()]:
        try:
            plan = planner.plan(pose, pair(place), start_is_measured=True, certified_only=True)
        except PlanningError:
            continue
        if plan.length < stand_off:
            return None
        path = from_xy(plan.points)
        stop = path[arc_lengths(path) <= plan.length - short_by + 1e-9][-1]
        return *pair(stop), cmath.phase(target - stop)
    return None
