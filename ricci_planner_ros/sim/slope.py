"""The simulated robot on a slope, where driving uphill costs more than driving down."""

import math
from typing import NamedTuple

import numpy as np

from ..control.kinematics import Command, Pose, advance
from ..qprl import Policy, StateUnknown
from ..qprl.driving import Drive, goal_at, state_of
from .robot import Robot
from .worlds import floor

WORLD = floor(6, 5, [(2.6, 1.7, 3.4, 3.3)])
GRADE = 0.15  # m up for each metre along y
STEP = 0.1  # s
SPEED, TURN_RATE = 0.5, 1.2  # m/s and rad/s at most
KEPT_CLEAR = 0.5  # m from walls, while it wanders
NEAR_ENOUGH = 0.25  # m


class Trip(NamedTuple):
    reached: bool
    contacts: int
    poses: np.ndarray


def wander(duration: float, seed: int = 0) -> Drive:
    """A log of random commands, each kept for a second or two, that keep off the walls."""
    rng, robot, rows = np.random.default_rng(seed), Robot(WORLD, (1.0, 1.0, 0.0)), []
    while robot.time < duration:
        speed = np.clip(rng.uniform(-0.3, 1.4), 0, 1) * SPEED
        command = Command(speed, np.clip(rng.normal(0, 0.7), -1, 1) * TURN_RATE)
        steps = rng.integers(5, 20)
        ahead = [advance(robot.pose, command, share * steps * STEP)[:2] for share in (0.3, 0.6, 1)]
        if speed and WORLD.clearance(ahead).min() < KEPT_CLEAR:
            continue
        for _ in range(steps):
            rows.append((robot.time, *robot.pose, *command))
            robot.drive(command, STEP)
    table = np.array(rows)
    return Drive(table[:, 0], table[:, 1:4], table[:, 4:], GRADE * table[:, 2])


def drive_by(
    policy: Policy, start: Pose, goal: tuple[float, float], patience: float = 60.0
) -> Trip:
    robot, poses = Robot(WORLD, start), [start]
    while robot.time < patience:
        try:
            command = Command(*policy.act(state_of(robot.pose), goal_at(*goal)))
        except StateUnknown:
            break
        for _ in range(round(policy.about["driving"]["period"] / STEP)):
            robot.drive(command, STEP)
            poses.append(robot.pose)
            if math.dist(robot.pose[:2], goal) < NEAR_ENOUGH:
                return Trip(True, robot.contacts, np.array(poses))
    return Trip(False, robot.contacts, np.array(poses))
