"""A wheeled robot's use of a policy: poses and commands in, commands out."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import InputError
from ..core.schema import Checked, setting
from .policy import Policy
from .transitions import MOST

LONGEST_SILENCE = 1.01  # periods between two rows of a log; what happened in more is unknown
JUMP = 3.0  # times the furthest that the fastest command could take the robot


@dataclass(frozen=True)
class DrivingSettings(Checked):
    period: float = setting(0.5, "How long the robot keeps each command.", "s", 0.02, 60.0)
    climb_cost: float = setting(
        20.0,
        "Where a log has no costs, a second costs 1, and each metre of ascent this much more.",
        "s/m", 0.0, 10_000.0,
    )  # fmt: skip


class Drive(NamedTuple):
    """One run. Each command holds from its row's time until the next row's."""

    times: np.ndarray  # s
    poses: np.ndarray  # (n, 3) x, y and yaw
    commands: np.ndarray  # (n, 2) m/s and rad/s
    heights: np.ndarray | None = None  # m
    spent: np.ndarray | None = None  # a running total of time or energy


def state_of(poses: Any) -> np.ndarray:
    x, y, yaw = np.moveaxis(np.asarray(poses, float), -1, 0)
    return np.stack([x, y, np.cos(yaw), np.sin(yaw)], -1)


def goal_at(x: float, y: float, yaw: float = math.nan) -> np.ndarray:
    """With no yaw, any heading will do."""
    return state_of((x, y, yaw))


def learn_to_drive(
    drives: Sequence[Drive], settings: DrivingSettings | None = None, **training: Any
) -> Policy:
    """`policy.act(state_of(pose), goal_at(x, y))` is then a speed and a turn rate."""
    settings = settings or DrivingSettings()
    if not (parts := [_transitions(drive, settings) for drive in drives if len(drive.times) > 1]):
        raise InputError("no run has two rows")
    states, actions, next_states, costs = map(np.concatenate, zip(*parts, strict=True))
    policy = Policy.learn(states, actions, next_states, costs, **training)
    policy.about["driving"] = asdict(settings)
    return policy


def _transitions(drive: Drive, settings: DrivingSettings) -> tuple[np.ndarray, ...]:
    """One from each row, to where the robot was a period later."""
    times, period = drive.times - drive.times[0], settings.period
    waits, steps = np.diff(times), np.diff(drive.poses[:, :2], axis=0)
    if waits.min() < 0:
        raise InputError(f"time goes back after row {waits.argmin() + 1} of a run")
    if drive.spent is not None and (falls := np.diff(drive.spent) < 0).any():
        raise InputError(
            f"cost is a running total, but falls after row {falls.argmax() + 1} of a run"
        )
    climbs = 0.0 if drive.heights is None else np.diff(drive.heights).clip(0)
    costs = waits + settings.climb_cost * climbs if drive.spent is None else np.diff(drive.spent)
    fastest = np.abs(drive.commands[:, 0]).max() * np.maximum(waits, period / 2)
    broken = (waits > LONGEST_SILENCE * period) | (np.hypot(*steps.T) > JUMP * fastest)
    sums = np.column_stack([drive.commands[:-1] * waits[:, None], costs, broken])
    table = np.column_stack(
        [
            drive.poses[:, :2],
            np.unwrap(drive.poses[:, 2]),
            np.vstack([np.zeros(4), sums.cumsum(axis=0)]),
        ]
    )
    # Rows much closer together than a period would only repeat one another.
    rows = np.unique(times // max(period / 5.01, times[-1] / MOST), return_index=True)[1]
    rows = rows[times[rows] + period <= times[-1] + 1e-9]
    before = table[rows]
    after = np.column_stack([np.interp(times[rows] + period, times, column) for column in table.T])
    change = after - before
    whole = change[:, 6] < 1e-6
    return (
        state_of(before[whole, :3]),
        change[whole, 3:5] / period,
        state_of(after[whole, :3]),
        change[whole, 5].clip(0),
    )
