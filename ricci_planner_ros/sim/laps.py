"""What a person drives in teaching a robot, as true poses."""

import math
from collections.abc import Iterable

import numpy as np

from ..control.kinematics import Command, Pose, advance

STEP = 0.05  # m or rad between poses


def driven(start: Pose, moves: Iterable[tuple[float, float]]) -> np.ndarray:
    """(n, 3) poses along moves of (metres, radians). Negative metres are in reverse."""
    poses = [start]
    for distance, turn in moves:
        count = math.ceil(max(abs(distance), abs(turn)) / STEP)
        for _ in range(count):
            poses.append(advance(poses[-1], Command(distance, turn), 1 / count))
    return np.array(poses)


def lap(turning_radius: float, rng: np.random.Generator) -> np.ndarray:
    """About 35 m round four corners, with a chicane. One corner is a turn on the spot or, for a
    car, a three-point turn at full lock. The others bend from full lock to twice as wide."""
    tightest, quarter = turning_radius or 0.3, math.pi / 2
    chicane = [(0.7 * tightest, 0.5), (0.7 * tightest, -0.5)]
    shunt = [(gear * turning_radius * quarter / 3, quarter / 3) for gear in (1, -1, 1)]
    corners = [shunt, *([(k * tightest * quarter, quarter)] for k in (1, *rng.uniform(1, 2, 2)))]
    moves: list[tuple[float, float]] = []
    for side, corner in enumerate(rng.permutation(4)):
        moves += [
            (rng.uniform(2, 4), 0.0),
            *(chicane if side == 1 else []),
            (3.0, 0.0),
            *corners[corner],
        ]
    return driven((0.0, 0.0, rng.uniform(-math.pi, math.pi)), [*moves, (1.0, 0.0)])
