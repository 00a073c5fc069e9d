"""The cost of ground on which unordered samples are unusually few, and so may be strays."""

import numpy as np

from ..freespace.clearance import ClearanceField
from .cost_layer import CostLayer

HIGHEST_FACTOR = 2000.0  # just before the ground is closed
HARMLESS_LACK = 0.2  # of support; a lack up to this costs nothing


class Support(CostLayer):
    """The flow feels it through the conformal field, so it adds no bend of its own."""

    breach = "crosses ground with too few samples to be believed"

    def __init__(self, clearance: ClearanceField) -> None:
        self._lack = clearance.low_support

    def factors(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
        lack = self._lack.flat[cells].astype(float)
        harm = np.maximum(lack - HARMLESS_LACK, 0) / (1 - HARMLESS_LACK)
        return np.where(lack < 1, 1 + HIGHEST_FACTOR * harm**2, np.inf)

    def may_close(self, cells: np.ndarray) -> np.ndarray:
        return self._lack.flat[cells] >= 1
