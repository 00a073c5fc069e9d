"""The hard rules of direction: one-way lanes and the limit on slope."""

import numpy as np

from ..geometry import dot, unit
from ..grid.tiles import Tiles, corner_of
from ..grid.traversal import squares_met
from .cost_layer import SEARCH_MARGIN, CostLayer
from .randers import Randers

ONE_WAY = 0.8  # length of the mean direction when nine passes in ten go one way
CROSSING = 0.2  # a step across a one-way lane may go against it by this much per metre
SLOPE_RESERVE = 0.02  # of max_slope, for the slope between lattice points


class DirectionRule(CostLayer):
    """Judges steps by the lanes and slopes that `fits` has fitted."""

    by_heading = is_directed = True

    def __init__(self, fits: Randers) -> None:
        self._fits = fits

    def cells_met(
        self, tiles: Tiles, starts: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The fits are interpolated, so each lattice point bears on the cells round it."""
        return squares_met(tiles, starts, steps, reach=1.0)


class OneWay(DirectionRule):
    breach = "goes against a one-way lane"

    def closes(self, cells: np.ndarray, steps: np.ndarray, margin: float) -> np.ndarray:
        lane = self._fits.lane.flat[corner_of(cells)]
        return (np.abs(lane) >= ONE_WAY) & (dot(lane, unit(steps)) < -CROSSING * margin)

    def may_close(self, cells: np.ndarray) -> np.ndarray:
        return np.abs(self._fits.lane.flat[corner_of(cells)]) >= ONE_WAY


class SlopeLimit(DirectionRule):
    def __init__(self, fits: Randers, max_slope: float) -> None:
        super().__init__(fits)
        self._max_slope = max_slope
        self.breach = f"has an unknown slope or a climb over max_slope ({max_slope:g})"

    def closes(self, cells: np.ndarray, steps: np.ndarray, margin: float) -> np.ndarray:
        corners = corner_of(cells)
        rise = dot(self._fits.slope.flat[corners], unit(steps)) / self._max_slope
        return ~(rise + self._fits.reserve.flat[corners] <= (1 + margin) / 2 - SLOPE_RESERVE)

    def may_close(self, cells: np.ndarray) -> np.ndarray:
        uphill = self._fits.slope.flat[corner_of(cells)]
        return self.closes(cells, uphill, SEARCH_MARGIN)
