"""Costs that a user lays over the floor."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError, Point
from .shapes import Mask


class CostSource(Protocol):
    """What `Planner.set_cost_layer` takes.

    It may also have a `resolution`, the width in metres of the finest detail that it holds, and an
    `extent` of (left, right, bottom, top), beyond which its factor is 1.
    """

    def factors(self, xy: np.ndarray) -> ArrayLike:
        """For each of (n, 2) positions, how many times as much a metre costs there.

        A factor is at least 1. Infinity closes the place to the robot's centre.
        """


class CostGrid:
    """`factors[row, column]`, laid out like a `Mask`. Beyond its edges the factor is 1."""

    def __init__(self, factors: ArrayLike, resolution: float, origin: Point = (0.0, 0.0)) -> None:
        self._factors = checked_factors(factors, "a cost grid's factors")
        if self._factors.ndim != 2 or not self._factors.size:
            raise InputError(
                f"a cost grid's factors must have rows and columns, not shape {self._factors.shape}"
            )
        if not (0 < resolution < math.inf and np.shape(origin) == (2,)):
            raise InputError(
                "a cost grid needs a positive resolution and an origin (x, y), "
                f"not {resolution} and {origin}"
            )
        self.resolution = resolution  # m
        self._costly = Mask(self._factors > 1, resolution, origin)
        self.extent = self._costly.extent

    def factors(self, xy: np.ndarray) -> np.ndarray:
        found, costly = np.ones(len(xy)), self._costly.at(*xy.T)
        column, row = np.floor((xy[costly] - self._costly.origin) / self.resolution).astype(int).T
        found[costly] = self._factors[row, column]
        return found


def checked_factors(given: ArrayLike, what: str) -> np.ndarray:
    """A copy as floats. Raises InputError unless each is 1 or more."""
    try:
        factors = np.array(given, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers: {error}") from error
    if (wrong := ~(factors >= 1)).any():
        raise InputError(f"{what} must be 1 or more, but one is {factors[wrong].flat[0]:g}")
    return factors
