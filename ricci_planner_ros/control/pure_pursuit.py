"""The go-to-goal law: pure pursuit that slows, and then turns on the spot, to avoid wide arcs."""

import math
from typing import NamedTuple

import numpy as np

from .kinematics import Command, clamp
from .settings import ControlSettings

PURSUIT_TIME = 0.6  # s to the aim point at least; well above a base's lag, so steering is stable
TURN_TIME = 0.3  # s, the time constant of turning on the spot
CREEP = 0.03  # m/s, so that an approach ends in finite time
WIDEST_BEARING = 0.4  # rad that are ever taken at full speed
SLOWING_BEARING = 0.3  # rad more, over which the speed falls to zero
AMPLE_GAP, LEAST_LEEWAY = 0.05, 0.15  # m, and the share of those bearings that no gap leaves
BRAKING_SHARE = 0.5  # of the acceleration limits; the rest is in reserve for lag
SQUEEZING, GAP_TIME = 0.08, 0.25  # m/s past a hit, and the s that divide any gap to add to it


class Outlook(NamedTuple):
    """What the laser says of the way ahead."""

    free_distance: float  # m before the robot must stand
    gap: float  # m, the least that it passes
    speed: float  # m/s that the gaps allow now


def lookahead(settings: ControlSettings) -> float:
    """How far ahead the robot aims on a straight: far enough to drive at full speed."""
    return 1.25 * max(settings.max_speed * PURSUIT_TIME, braking_distance(settings), 0.1)


def braking_distance(settings: ControlSettings) -> float:
    return settings.max_speed**2 / (2 * BRAKING_SHARE * settings.max_acceleration)


def approach_speed(distance: float, settings: ControlSettings) -> float:
    """The speed from which the robot stops with ease within this distance."""
    if distance <= 0:
        return 0.0
    braking = math.sqrt(2 * BRAKING_SHARE * settings.max_acceleration * distance)
    return min(settings.max_speed, braking, max(distance / PURSUIT_TIME, CREEP))


def turn_rate(angle: float, settings: ControlSettings) -> float:
    """The rate that turns through an angle without overshooting."""
    braking = math.sqrt(2 * BRAKING_SHARE * settings.max_turn_acceleration * abs(angle))
    return clamp(angle / TURN_TIME, min(braking, settings.max_turn_rate))


def pursue(distance: float, bearing: float, outlook: Outlook, settings: ControlSettings) -> Command:
    """Head for a point, ready to stop there or before a hit.

    Only the straight line there is checked, so with little gap beside it the robot turns first.
    """
    distance = max(distance, 1e-3)
    leeway = min(max(outlook.gap / (AMPLE_GAP + settings.corner_cut), LEAST_LEEWAY), 1.0)
    # The arc to the point bulges from the straight line by distance · bearing / 4.
    excess = bearing - clamp(
        bearing, leeway * min(4 * settings.corner_cut / distance, WIDEST_BEARING)
    )
    curvature = 2 * math.sin(bearing) / distance
    speed = approach_speed(min(distance, outlook.free_distance), settings)
    speed = min(speed, outlook.speed, settings.max_turn_rate / max(abs(curvature), 1e-9))
    speed *= max(1 - abs(excess) / (leeway * SLOWING_BEARING), 0.0)
    turning = speed * curvature + turn_rate(excess, settings)
    return Command(speed, clamp(turning, settings.max_turn_rate))


def look_along(way: np.ndarray, hits: np.ndarray, settings: ControlSettings) -> Outlook:
    """The first point of `way` is the robot."""
    radius, margin = settings.robot_radius, settings.obstacle_margin
    along = np.r_[0, np.abs(np.diff(way)).cumsum()]
    felt = max(margin, AMPLE_GAP + settings.corner_cut, settings.max_speed * GAP_TIME)
    if not len(hits := hits[np.abs(hits - way[0]) < along[-1] + radius + felt]):
        return Outlook(math.inf, math.inf, math.inf)
    gaps = np.abs(way[:, None] - hits) - radius
    touches = touching(gaps, settings)
    least = gaps[:, gaps[0] >= 0].min(axis=1, initial=felt)  # Those within the body are its own.
    free_distance = float(along[touches.argmax()]) if touches.any() else math.inf
    # Pose error shifts between two scans by a share of the way driven, and must not close a gap.
    speeds = SQUEEZING + least.clip(0) / GAP_TIME
    speed = np.sqrt(speeds**2 + 2 * BRAKING_SHARE * settings.max_acceleration * along).min()
    return Outlook(free_distance - settings.stop_distance, float(least.min()), float(speed))


def touching(gaps: np.ndarray, settings: ControlSettings) -> np.ndarray:
    """Which poses are too near a hit, from (poses, hits) gaps that begin with the robot's own."""
    # A robot that already stands too near something may still leave it.
    needed = np.minimum(gaps[0] - 1e-3, np.clip(gaps[0].min(), 0, settings.obstacle_margin))
    return (gaps < needed).any(axis=1)
