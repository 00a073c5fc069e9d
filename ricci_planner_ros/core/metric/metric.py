"""The length that the seed and the flow both minimise."""

import numpy as np

from ..freespace.clearance import ClearanceField
from ..geometry import as_complex, dot, to_xy
from ..grid.interpolation import gradient
from .conformal import BANDWIDTHS, GAIN, ConformalField
from .constraints import DirectionRules
from .density import Density
from .randers import Randers

FINEST = len(BANDWIDTHS) - 1
LEAST_ROOM = 0.25  # robot radii that a vertex may move in a step, however tight the way


class FloorMetric:
    """A step from a to b costs λ(x) · |b − a|, times the factors of `density` and of any `randers`.

    It is a `geodesic.metric.Metric`, so the flow can shorten paths in it.
    """

    def __init__(
        self,
        field: ConformalField,
        density: Density,
        clearance: ClearanceField,
        randers: Randers | None,
        rules: DirectionRules | None,
    ) -> None:
        self.field, self.randers, self.rules, self.tiles = field, randers, rules, field.tiles
        self.density = density
        self._clearance, self._margins = clearance, clearance.margins

    def scale(self, points: np.ndarray) -> np.ndarray:
        """λ at the narrowest bandwidth."""
        return np.exp(GAIN * self.field.omega(FINEST, self.tiles.patch(points)))

    def permits(self, path: np.ndarray) -> np.ndarray:
        """Which segments break no rule of direction."""
        if self.rules is None:
            return np.ones(len(path) - 1, bool)
        return self.rules.allows(path[:-1], path[1:] - path[:-1])

    def length(self, path: np.ndarray) -> float:
        steps = path[1:] - path[:-1]
        costs = np.abs(steps) * self.scale(path[:-1] + steps / 2)
        costs *= self.density.along(path[:-1], steps)
        if self.randers:
            costs *= self.randers.cost_factor(path[:-1] + steps / 2, steps)
        return float(costs.sum())

    def geodesic_curvature(
        self, points: np.ndarray, tangents: np.ndarray, level: int
    ) -> tuple[np.ndarray, np.ndarray]:
        patch, heading = self.tiles.patch(as_complex(points)), as_complex(tangents)
        normal = 1j * heading
        slope = GAIN * dot(self.field.gradient(level, patch), normal)
        if self.density.in_use:
            along_x, along_y = gradient(self.density.least.flat[patch[0]].astype(float), *patch[1:])
            slope += dot(along_x + 1j * along_y, normal) / self.tiles.pitch
        if self.randers:
            slope += self.randers.bend(patch, heading)
        spare = self._clearance.lower_bound(patch) - self._margins.preferred
        return to_xy(slope * normal), np.maximum(spare, LEAST_ROOM * self._margins.body_radius)
