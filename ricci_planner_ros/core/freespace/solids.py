"""All that overrules known ground: a map's walls, placed obstacles, remembered walls and hits."""

from typing import NamedTuple

import numpy as np

from ..geometry import NO_POINTS, format_point, to_xy, tree_of, within_box
from ..memory.known_map import KnownMap
from ..memory.walls import Walls
from ..obstacles.obstacle_set import ObstacleSet

MAP_WALL = "a wall of the map"
SAME_THING = 0.25  # robot radii between the points by which two layers show one obstacle


class Culprit(NamedTuple):
    name: str  # for a message
    point: complex  # on it, or in it
    distance: float  # m from the nearest of the places asked about; 0 if one is inside

    def __str__(self) -> str:
        return f"{self.name} at {format_point(self.point)}"


class Solids:
    """Each layer gives points that a path must keep away from. Some also fill an area."""

    def __init__(self, obstacles: ObstacleSet, walls: Walls, known: KnownMap) -> None:
        self.hits, self._obstacles, self._walls, self._map = obstacles.hits, obstacles, walls, known

    def near(
        self, places: np.ndarray, distance: float, hits: np.ndarray | None = None
    ) -> np.ndarray:
        """Points that include every one within `distance`. `hits` replaces those that stand."""
        lasting = self._walls.near(places, distance), self._map.near(places, distance)
        return np.concatenate([self._obstacles.near(places, distance, hits), *lasting])

    def in_box(self, corners: np.ndarray) -> np.ndarray:
        """All the points from the lowest corner to the highest."""
        layers = self._obstacles.points(), self._walls.points(), self._map.points
        return np.concatenate([points[within_box(points, corners, 0)] for points in layers])

    def distances(self, places: np.ndarray, most: float) -> np.ndarray:
        """From each place to the nearest point: 0 inside an obstacle, and inf beyond `most`."""
        found = tree_of(self.near(places, most)).query(to_xy(places), distance_upper_bound=most)[0]
        return np.where(self.contain(places), 0, found)

    def contain(self, places: np.ndarray) -> np.ndarray:
        return self._obstacles.contain(places) | self._map.occupied(places)

    def nearest(self, places: np.ndarray, most: float) -> Culprit | None:
        """What comes nearest to some places, within `most` metres."""
        return next(iter(self.around(places, most)), None)

    def around(self, places: np.ndarray, most: float) -> list[Culprit]:
        """The nearest point of each layer and named shape within `most` metres, nearest first.

        If several layers show the same thing, only the one that will last longest is named.
        """
        obstacles, tree = self._obstacles, tree_of(places)
        unfilled = np.zeros(len(places), bool)
        layers = [
            (MAP_WALL, self._map.near(places, most), self._map.occupied(places)),
            *(
                (f"an obstacle ({name})", outline, obstacles.inside(name, places))
                for name, outline in obstacles.outlines_near(places, most).items()
            ),
            ("a remembered obstacle", self._walls.near(places, most), unfilled),
            ("an obstacle that a sensor sees", self.hits.points(), unfilled),
        ]
        same, lasting, found = SAME_THING * obstacles.settings.robot_radius, NO_POINTS, []
        for name, points, inside in layers:
            apart = tree.query(to_xy(points), distance_upper_bound=most)[0]
            points, apart = points[apart <= most], apart[apart <= most]
            is_new = tree_of(lasting).query(to_xy(points), distance_upper_bound=same)[0] == np.inf
            lasting, apart = np.append(lasting, points), np.where(is_new, apart, np.inf)
            if inside.any():
                found.append(Culprit(name, complex(places[inside.argmax()]), 0.0))
            elif is_new.any():
                found.append(Culprit(name, complex(points[apart.argmin()]), float(apart.min())))
        return sorted(found, key=lambda culprit: culprit.distance)
