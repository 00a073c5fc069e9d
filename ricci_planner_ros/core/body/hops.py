"""Seeds that need no search: the rest of the last path, and short hops."""

import math

import numpy as np

from ..geometry import arc_lengths
from ..poses import Poses, wrapped
from ..settings import Settings
from .search_types import End, Seed

END_TURN = 0.15  # rad by which an end that gives way may be turned
HOP = 4.0  # robot radii, plus the turning radius, within which a goal may be one hop away
NO_MOVE = 0.01  # robot radii
_BENDS = np.linspace(-0.99, 0.99, 21)[:, None]  # of full lock


def rest_of(poses: Poses, start: End, longest: float, settings: Settings) -> Seed | None:
    """What is left of a path, if the start is on it and it is at most `longest` metres."""
    turned = np.abs(wrapped(poses.yaws - start.yaw)) * settings.shape.circumscribed
    away = np.abs(poses.places - start.place) + turned
    if not away.min() < settings.robot_radius:
        return None
    rest = Poses.joined(start.pose, poses[min(away.argmin() + 1, len(poses) - 1) :])
    if arc_lengths(rest.places)[-1] > longest:
        return None
    ahead = poses.steps()[0][len(poses) - len(rest) :] if len(poses) >= len(rest) else np.ones(1)
    if not len(moving := np.flatnonzero(ahead)):
        return Seed(rest, np.ones(len(ahead)))
    next_move = moving.searchsorted(np.arange(len(ahead))).clip(max=len(moving) - 1)
    return Seed(rest, np.sign(ahead[moving[next_move]]))


def straight_hop(start: End, goal: End, settings: Settings) -> Seed | None:
    """No lattice is fine enough for a short hop. A robot that can spin does so at each end."""
    move, turning = goal.place - start.place, settings.minimum_turning_radius
    if not _is_hop(move, settings) or turning * abs(wrapped(goal.yaw - start.yaw)) > abs(move):
        return None
    if abs(move) > NO_MOVE * settings.robot_radius:
        bearing = float(np.angle(move))
    else:
        bearing = next((yaw for yaw in (start.yaw, goal.yaw) if not math.isnan(yaw)), 0.0)
    gear = -1 if settings.allow_reversing and math.cos(start.yaw - bearing) < 0 else 1
    if gear < 0:
        bearing += math.pi
    yaws = np.nan_to_num([start.yaw, bearing, bearing, goal.yaw], nan=bearing)
    poses = Poses(np.repeat([start.place, goal.place], 2), yaws)
    if turning:
        poses = poses[[0, 3]]
    return Seed(poses, np.full(len(poses) - 1, gear))


def nearest_arc(start: End, goal: End, settings: Settings) -> Poses | None:
    """The one arc, perhaps of no length, that takes a car nearest to a goal close by.

    None unless it ends within `tolerance` of the goal, and within `END_TURN` of its heading.
    """
    move, turning = goal.place - start.place, settings.minimum_turning_radius
    if not (turning and _is_hop(move, settings)) or math.isnan(start.yaw):
        return None
    tolerance, spacing = settings.goal_tolerance, settings.robot_radius / 20
    lengths = np.arange(0, abs(move) + min(tolerance, turning) + spacing, spacing)
    lengths = np.append(lengths, -lengths) if settings.allow_reversing else lengths
    turns = lengths * _BENDS / turning
    chords = lengths * np.sinc(turns / math.tau) * np.exp(1j * (start.yaw + turns / 2))
    misses = np.abs(chords - move)
    askew = np.nan_to_num(np.abs(wrapped(start.yaw + turns - goal.yaw)))
    badness = misses + settings.robot_radius * askew + 0.01 * np.abs(lengths)
    badness[(misses > tolerance) | (askew > END_TURN)] = np.inf
    if badness.flat[best := badness.argmin()] == np.inf:
        return None
    end = End(start.place + chords.flat[best], start.yaw + turns.flat[best], 0.0)
    return Poses.joined(start.pose, end.pose)


def _is_hop(move: complex, settings: Settings) -> bool:
    return abs(move) <= HOP * settings.robot_radius + settings.minimum_turning_radius
