"""What every way of driving a path shares: its states, and knowing when to give up."""

import math
from abc import ABC, abstractmethod
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from .kinematics import STOP, Command, Pose
from .reference_path import STEP
from .settings import ControlSettings

PROGRESS = 0.02  # m nearer to the goal that count as progress
PLANNING_DELAY = 2.0  # s that the robot may have driven on since a new path's start was taken
BLOCKED_AFTER = 0.5  # s at an obstacle; one noisy scan is no news
CLEAR_FOR = 1.0  # s after a hit has stopped it; else it would creep on at each lucky scan
LONGEST_STEP = 0.25  # s; a late call must not permit a jump in speed


class State(str, Enum):
    IDLE = "idle"
    FOLLOWING = "following"
    BLOCKED = "blocked"
    ARRIVED = "arrived"
    REJECTED = "rejected"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Driver(ABC):
    """Give it a path with `follow`, keep `hits` current, and call `step` at a steady rate."""

    def __init__(self, settings: ControlSettings) -> None:
        self.settings = settings
        self.state, self.reason = State.IDLE, "no path yet"
        self.command = STOP
        self.hits = np.empty(0, complex)  # What the laser sees, as x + iy: `Scan.hits()`.
        self._least_remaining = math.inf
        self._stepped = self._progressed = self._unblocked = 0.0
        self._stopped_by_hit = -math.inf  # s

    @property
    def active(self) -> bool:
        return self.state in (State.FOLLOWING, State.BLOCKED)

    @abstractmethod
    def follow(self, path: ArrayLike, goal_yaw: float | None, pose: Pose, time: float) -> bool:
        """Take a path in place of the present one, or reject it and stop."""

    @abstractmethod
    def step(self, pose: Pose, time: float) -> Command:
        """What to send the base now."""

    def stop(self, state: State, reason: str) -> Command:
        """Drop the path and stop at once."""
        self.state, self.reason, self.command = state, reason, STOP
        return STOP

    def hold(self, reason: str, time: float) -> Command:
        """Call in place of `step` while it is unsafe to move. Stops at once and keeps the path."""
        self._stepped = time
        if self.active:
            self.stop(State.BLOCKED, reason)
            self._give_up_if_stuck(time)
        return STOP

    def _begin(self, time: float, remaining: float) -> None:
        if not self.active:  # Else the clocks run on, or replanning would hide a stuck robot.
            self._stepped = self._progressed = self._unblocked = time
            self.state, self.reason = State.FOLLOWING, "following the path"
        self._least_remaining = remaining

    def _elapsed(self, time: float) -> float:
        before, self._stepped = self._stepped, time
        return min(max(time - before, 0.0), LONGEST_STEP)

    def _note_progress(self, remaining: float, time: float) -> None:
        if remaining < self._least_remaining - PROGRESS:
            self._least_remaining, self._progressed = remaining, time

    def _trusted_distance(self, free_distance: float, time: float) -> float:
        """Of the metres that the last scan allows, those that may be driven."""
        if free_distance <= 0:
            self._stopped_by_hit = time
        return (
            min(free_distance, 0.0)
            if 0 <= time - self._stopped_by_hit <= CLEAR_FOR
            else free_distance
        )

    def _report(self, free_distance: float, time: float) -> None:
        if free_distance > STEP:
            self._unblocked = time
            self.state, self.reason = State.FOLLOWING, "following the path"
        elif time - self._unblocked >= BLOCKED_AFTER:
            self.state, self.reason = State.BLOCKED, "the laser sees something in the way"
        self._give_up_if_stuck(time)

    def _give_up_if_stuck(self, time: float) -> None:
        self._progressed = min(self._progressed, time)  # The clock may have been set back.
        stuck = time - self._progressed
        if stuck > self.settings.progress_timeout + math.tau / self.settings.max_turn_rate:
            cause = f": {self.reason}" if self.state is State.BLOCKED else ""
            self.stop(State.FAILED, f"no progress for {stuck:.0f} s{cause}")
