"""Whether the robot is only driving this planner's own path, which teaches no preference."""

import numpy as np

from ..geometry import NO_POINTS

ON_OWN_PATH = 2.5  # robot radii


class OwnPath:
    def __init__(self, radius: float) -> None:
        self.points, self._radius = NO_POINTS, radius

    def is_followed(self, places: np.ndarray) -> bool:
        """It is over once the last of the robot's places is off it, or at its end."""
        if len(places) and len(self.points):
            away = np.abs(self.points - places[-1])
            if away.min() > ON_OWN_PATH * self._radius or away[-1] < self._radius:
                self.points = NO_POINTS
        return bool(len(self.points))
