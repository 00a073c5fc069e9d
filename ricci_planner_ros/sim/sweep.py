"""A spinning laser takes its beams one after another, while the robot moves on."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ..control.kinematics import Pose
from ..core.scan import Scan
from ..core.schema import Checked, setting

KEPT_POSES = 1000


@dataclass(frozen=True)
class SweepModel(Checked):
    sweep_time: float = setting(0.0, "From a scan's first beam to its last.", "s", 0.0, 1.0)


class Sweeper:
    def __init__(self, model: SweepModel) -> None:
        self.duration = model.sweep_time
        self._trail: deque[tuple[float, ...]] = deque(maxlen=KEPT_POSES)

    def follow(self, time: float, true: Pose) -> None:
        self._trail.append((time, *true))

    def ranges(self, instant: Scan) -> np.ndarray:
        """Those of a sweep that ends when a centred laser took all of `instant` at once."""
        if not (self.duration and self._trail):
            return instant.ranges
        times, x, y, yaw = np.array(list(self._trail)).T
        when = instant.time - self.duration * np.linspace(1, 0, len(instant.ranges))
        origins, yaws = np.interp(when, times, x + 1j * y), np.interp(when, times, np.unwrap(yaw))
        echoed = instant.returned
        ends = origins[-1] + np.where(echoed, instant.ranges, instant.range_max) * np.exp(
            1j * (instant.angles + yaws[-1])
        )
        rays = (ends - origins[:, None]) * np.exp(-1j * (instant.angles + yaws))[:, None]
        nearest = np.abs(np.angle(rays)).argmin(axis=1)
        ranges = np.abs(rays[np.arange(len(rays)), nearest])
        return np.where(echoed[nearest], ranges, instant.ranges[nearest])
