"""Turn a stream of poses into tracks, without believing a jump of localisation."""

import math
from dataclasses import dataclass

import numpy as np

from ..schema import Checked, setting
from .ingest import LONGEST_STEP

LEAST_STEP = 0.1  # robot radii; a parked robot's jitter is not travel
STEADY = 1.5  # a long step may be this many times as fast as the one before it
LONGEST_SILENCE = 2.0  # s


@dataclass(frozen=True)
class TrustSettings(Checked):
    jump_speed: float = setting(
        3.0, "A faster step is a jump of localisation, and proves no ground.", "m/s", 0.01, 100.0
    )
    max_pose_stddev: float = setting(
        1.0,
        "Nothing is learned while localisation reports a larger standard deviation of position.",
        "m", 0.001, 1000.0,
    )  # fmt: skip


class JumpFilter:
    """Feed it poses with `add`, and collect (n, 3) stretches of x, y and z with `take`."""

    def __init__(self, robot_radius: float, settings: TrustSettings) -> None:
        self.settings, self._radius = settings, robot_radius
        self.jumps = 0
        self._last: tuple[float, float, float] | None = None  # x, y and time
        self._speed = 0.0  # m/s over the last step
        self._stretches: list[list[tuple[float, float, float]]] = []
        self._taken = 0  # points at the head of the first stretch that were handed out before

    def add(self, x: float, y: float, z: float, time: float) -> None:
        if self._last is None or self._jumped(x, y, time):
            self.jumps += self._last is not None
            self._stretches.append([(x, y, z)])
        elif math.dist(self._stretches[-1][-1][:2], (x, y)) >= LEAST_STEP * self._radius:
            self._stretches[-1].append((x, y, z))
        self._last = x, y, time

    def interrupt(self) -> None:
        """The next pose starts a new stretch."""
        self._last, self._speed = None, 0.0

    def take(self) -> list[np.ndarray]:
        fresh = [s for i, s in enumerate(self._stretches) if len(s) > self._taken * (i == 0)]
        self._stretches = [stretch[-1:] for stretch in self._stretches[-1:]]
        self._taken = len(self._stretches)
        return [np.array(stretch) for stretch in fresh]

    def _jumped(self, x: float, y: float, time: float) -> bool:
        assert self._last is not None
        step, elapsed = math.dist(self._last[:2], (x, y)), time - self._last[2]
        before, self._speed = self._speed, step / max(elapsed, 1e-6)
        if step <= self._radius / 2:
            return False
        if self._speed > self.settings.jump_speed:
            return True
        # No wall fits between two true poses under a body's width apart. A longer step could
        # hide one, so it counts only as part of steady motion.
        steady = self._speed <= STEADY * before <= STEADY * self.settings.jump_speed
        steady &= step <= LONGEST_STEP and elapsed <= LONGEST_SILENCE
        return step >= 2 * self._radius and not steady
