"""Intervals in which a localiser is unsure, and there is no laser to judge it by."""

from collections import deque

import numpy as np

from .keyframes import Keyframe

USUAL_DOUBT = 2.5  # times the usual stddev, up to which two sure poses vouch for those between
USUAL_OVER = 500  # poses
LONGEST_INTERVAL = 3000  # keyframes


class HighCovarianceInterval:
    """The keyframes since the localiser's stated error went over `sure_pose_stddev`.

    Some localisers always overstate it. If one is sure again without having had to jump, the
    poses in between were sound.
    """

    def __init__(self) -> None:
        self.keyframes: deque[Keyframe] = deque(maxlen=LONGEST_INTERVAL)  # Clear them at a jump.
        self._usual, self._count = 0.0, 0

    def end(self, sure_stddevs: np.ndarray) -> list[Keyframe]:
        """Sure poses have come. Returns the keyframes that they vouch for."""
        self._count = min(self._count, USUAL_OVER) + len(sure_stddevs)
        self._usual += (sure_stddevs - self._usual).sum() / self._count
        sound = [
            keyframe for keyframe in self.keyframes if keyframe.stddev <= USUAL_DOUBT * self._usual
        ]
        self.keyframes.clear()
        return sound
