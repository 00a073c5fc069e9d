"""The length that the seed and the flow both minimise."""

import numpy as np

from .direction import Direction
from .field import BANDWIDTHS, Field

GAIN = 0.4  # λ = exp(GAIN · ω); more buys clearance with detours
FINEST = len(BANDWIDTHS) - 1


class Metric:
    """A step from a to b costs λ(x) · toll(a, b) · |b − a|; the toll is 1 without `direction`."""

    def __init__(self, field: Field, direction: Direction | None) -> None:
        self.field, self.direction = field, direction

    def scale(self, points: np.ndarray) -> np.ndarray:
        """λ at the narrowest bandwidth."""
        return np.exp(GAIN * self.field.omega(FINEST, self.field.tiles.patch(points)))

    def permits(self, path: np.ndarray) -> np.ndarray:
        """Which segments break no rule of direction."""
        if self.direction is None:
            return np.ones(len(path) - 1, bool)
        return self.direction.allows(path[:-1], path[1:] - path[:-1])

    def length(self, path: np.ndarray) -> float:
        steps = path[1:] - path[:-1]
        costs = np.abs(steps) * self.scale(path[:-1] + steps / 2)
        if self.direction:
            costs *= self.direction.toll(path[:-1] + steps / 2, steps)
        return float(costs.sum())
