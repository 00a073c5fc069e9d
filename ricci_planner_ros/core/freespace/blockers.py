"""All that overrules known ground: obstacles, remembered walls, and the walls of a map."""

import numpy as np

from ..memory.known_map import KnownMap
from ..memory.walls import Walls
from ..obstacles.obstacle_set import ObstacleSet


class Blockers:
    def __init__(self, obstacles: ObstacleSet, walls: Walls, known: KnownMap) -> None:
        self.hits, self._obstacles, self._walls, self._map = obstacles.hits, obstacles, walls, known

    def near(
        self, points: np.ndarray, distance: float, hits: np.ndarray | None = None
    ) -> np.ndarray:
        """Points that include every one within `distance`. `hits` replaces those that stand."""
        lasting = self._walls.near(points, distance), self._map.near(points, distance)
        return np.concatenate([self._obstacles.near(points, distance, hits), *lasting])

    def distance(self, point: complex, most: float) -> float:
        """From a point to the nearest; exact up to `most`."""
        return float(np.abs(self.near(np.array([point]), most) - point).min(initial=np.inf))

    def contain(self, points: np.ndarray) -> np.ndarray:
        return self._obstacles.contain(points) | self._map.occupied(points)

    def name_at(self, point: complex, reach: float) -> str:
        """For a message: the most lasting kind of thing that is within `reach` of a point."""
        here = np.array([point])
        if self._map.occupied(here)[0] or self._map.distance(here, reach)[0] <= reach:
            return "a wall of the map"
        remembered = (np.abs(self._walls.near(here, reach) - point) <= reach).any()
        if mask := self._obstacles.mask_at(point, reach):
            return f"an obstacle ({mask})"
        return "a remembered obstacle" if remembered else "an obstacle"
