"""A fixed set of points, sorted by tile so that those near a place are found quickly."""

import math

import numpy as np

from ..arrays import distinct, ragged
from ..geometry import NO_POINTS
from .tiles import Tiles


class PointIndex:
    def __init__(self, tiles: Tiles, points: np.ndarray) -> None:
        keys = tiles.key_of(*tiles.cell_of(points))
        order = np.argsort(keys, kind="stable")
        self._tiles, self._keys, self.points = tiles, keys[order], points[order]

    def near(self, places: np.ndarray, distance: float) -> np.ndarray:
        """Points that include every one within `distance` of the places."""
        if not len(self.points) or not len(places):
            return NO_POINTS
        keys = distinct(
            self._tiles.keys_near(places, math.ceil(distance / self._tiles.pitch) + 1)[0]
        )
        first = self._keys.searchsorted(keys)
        tile, within = ragged(self._keys.searchsorted(keys, "right") - first)
        return self.points[first[tile] + within]
