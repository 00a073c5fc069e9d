"""How a differential drive moves."""

import math
from typing import NamedTuple

Pose = tuple[float, float, float]  # x and y in m, yaw in rad


class Command(NamedTuple):
    speed: float = 0.0  # m/s
    turn_rate: float = 0.0  # rad/s


STOP = Command()


def wrap(angle: float) -> float:
    return math.remainder(angle, math.tau)


def clamp(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))


def ramp(now: Command, wanted: Command, speed_step: float, turn_step: float) -> Command:
    """The command nearest to `wanted` that is within these steps of `now`."""
    return Command(
        min(max(wanted.speed, now.speed - speed_step), now.speed + speed_step),
        min(max(wanted.turn_rate, now.turn_rate - turn_step), now.turn_rate + turn_step),
    )


def advance(pose: Pose, command: Command, duration: float) -> Pose:
    """Where a command leads, along its exact arc."""
    x, y, yaw = pose
    half_turn = command.turn_rate * duration / 2
    chord = command.speed * duration * (math.sin(half_turn) / half_turn if half_turn else 1.0)
    bearing = yaw + half_turn
    return x + chord * math.cos(bearing), y + chord * math.sin(bearing), wrap(bearing + half_turn)
