"""Where the robot has lately said it was."""

import math
from collections import deque

import numpy as np

PERIOD = 0.02  # s, at least, between the poses that are kept
MOST_POSES = 1500  # half a minute or more, which outlasts the delay of any graph
LONGEST_GAP = 0.5  # s without a pose, across which the robot's place is still known

TimedPose = tuple[float, float, float, float]  # s, x, y, yaw


class ReportedTrack:
    def __init__(self) -> None:
        self._poses: deque[TimedPose] = deque(maxlen=MOST_POSES)

    @property
    def end(self) -> float:
        """The time of the last pose."""
        return self._poses[-1][0] if self._poses else -math.inf

    def add(self, pose: TimedPose) -> None:
        if pose[0] >= self.end + PERIOD:
            self._poses.append(pose)

    def last_before(self, time: float) -> TimedPose | None:
        """The last pose at or shortly before a time."""
        pose = next((pose for pose in reversed(self._poses) if pose[0] <= time), None)
        return pose if pose and time - pose[0] <= LONGEST_GAP else None

    def pose_at(self, time: float) -> tuple[float, float, float] | None:
        """The interpolated x, y and yaw, if a pose came shortly before that time."""
        if self.last_before(time) is None:
            return None
        times, x, y, yaws = np.array(self._poses).T
        place, heading = (np.interp(time, times, v) for v in (x + 1j * y, np.exp(1j * yaws)))
        return float(place.real), float(place.imag), float(np.angle(heading))
