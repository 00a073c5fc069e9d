"""Spells in which a localiser is unsure, and there is no laser to judge it by."""

from collections import deque

import numpy as np

from .legs import Leg

USUAL_DOUBT = 2.5  # times the usual stddev, up to which two sure poses vouch for those between
USUAL_OVER = 500  # poses
LONGEST_SPELL = 3000  # legs


class UnsureSpell:
    """A localiser that always overstates its error crosses the limit in the ordinary way.

    If it is sure again without having had to jump, the poses in between were sound.
    """

    def __init__(self) -> None:
        self.legs: deque[Leg] = deque(maxlen=LONGEST_SPELL)  # Clear them at a jump.
        self._usual, self._count = 0.0, 0

    def end(self, sure_stddevs: np.ndarray) -> list[Leg]:
        """Sure poses have come. Returns the legs that they vouch for."""
        self._count = min(self._count, USUAL_OVER) + len(sure_stddevs)
        self._usual += (sure_stddevs - self._usual).sum() / self._count
        sound = [leg for leg in self.legs if leg.stddev <= USUAL_DOUBT * self._usual]
        self.legs.clear()
        return sound
