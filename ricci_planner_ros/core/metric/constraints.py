"""The hard rules of direction: one-way lanes and the limit on slope."""

import numpy as np

from ..geometry import unit
from .randers import Randers

ONE_WAY = 0.8  # length of the mean direction when nine passes in ten go one way
CROSSING = 0.2  # a step across a one-way lane may go against it by this much per metre
EDGE_MARGIN = 0.9  # edges obey tighter rules than the flow, so that any part of one passes too
SLOPE_RESERVE = 0.02  # of max_slope, for the slope between probes
MIDDLE = np.array([[0.5]])  # shares of a step at which it is probed
THROUGHOUT = np.array([[0.1], [0.5], [0.9]])


class DirectionRules:
    """Judges steps by the lanes and slopes that `fits` has fitted."""

    def __init__(self, fits: Randers, one_way: bool, max_slope: float | None) -> None:
        self._fits, self.one_way, self.max_slope = fits, one_way, max_slope

    def allows(self, starts: np.ndarray, steps: np.ndarray, margin: float = 1.0) -> np.ndarray:
        """Whether steps of about a robot radius or less obey `one_way` and `max_slope`."""
        if not self.one_way and self.max_slope is None:
            return np.ones(len(starts), bool)
        # Lanes are smooth enough for one probe; a step in the ground is not.
        probes = np.array([[0.5]] if self.max_slope is None else [[0.1], [0.5], [0.9]])
        index = self._fits.tiles.patch((starts + probes * steps).ravel())[0].reshape(
            4 * len(probes), -1
        )
        backward = unit(steps).conj().astype(np.complex64)
        allowed = np.ones(index.shape, bool)
        if self.one_way:
            lane = self._fits.lane.flat[index]
            allowed &= (np.abs(lane) < ONE_WAY) | ((lane * backward).real >= -CROSSING * margin)
        if self.max_slope is not None:
            rise = (self._fits.slope.flat[index] * backward).real / self.max_slope
            allowed &= rise + self._fits.reserve.flat[index] <= (1 + margin) / 2 - SLOPE_RESERVE
        return np.logical_and.reduce(allowed)
