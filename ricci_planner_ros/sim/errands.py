"""What a working robot drives: shortest routes between stations, on the true map."""

import math

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import cKDTree

from .ground_truth import TrueMap, length, walk

PITCH = 0.035  # m, or one cell of a coarser map, of the grid that routes are found on


class Errands:
    """Routes hug every corner at `clearance`, which is the hardest case for pose error."""

    def __init__(
        self, world: TrueMap, clearance: float, rng: np.random.Generator, stations: int = 40
    ) -> None:
        self._world, self._clearance, self._rng = world, clearance, rng
        stride = max(int(PITCH / world.resolution), 1)
        grid = np.zeros(world.to_wall.shape, bool)
        grid[::stride, ::stride] = world.to_wall[::stride, ::stride] >= clearance
        points = world.centres(grid)
        tree = cKDTree(points)
        self._graph = tree.sparse_distance_matrix(
            tree, 1.5 * stride * world.resolution, output_type="coo_matrix"
        ).tocsr()
        labels = connected_components(self._graph)[1]
        self._points = points
        self._cells = rng.choice(
            np.flatnonzero(labels == np.bincount(labels).argmax()), stations, replace=False
        )
        self._previous = dijkstra(self._graph, indices=self._cells, return_predecessors=True)[1]
        self._routes: dict[tuple[int, int], np.ndarray] = {}
        self.stations = points[self._cells]
        self.visited = {0}
        self._at = 0

    def drive(self, distance: float, step: float) -> np.ndarray:
        """(n, 2) true positions, `step` apart or less, for at least this many more metres."""
        corners, driven = [self.stations[[self._at]]], 0.0
        while driven < distance:
            goal = int(self._rng.choice(np.delete(np.arange(len(self.stations)), self._at)))
            route = self.route(self._at, goal)
            corners.append(route[1:])
            driven, self._at = driven + length(route), goal
            self.visited.add(goal)
        path = np.vstack(corners)
        along = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
        marks = np.linspace(0, along[-1], math.ceil(along[-1] / step) + 1)
        return np.column_stack([np.interp(marks, along, axis) for axis in path.T])

    def route(self, start: int, goal: int) -> np.ndarray:
        """The corners of the route between two stations."""
        if start > goal:
            return self.route(goal, start)[::-1]
        if (start, goal) not in self._routes:
            chain = [self._cells[goal]]
            while (before := self._previous[start, chain[-1]]) >= 0:
                chain.append(before)
            self._routes[start, goal] = self._pull_taut(self._points[chain[::-1]])
        return self._routes[start, goal]

    def _pull_taut(self, chain: np.ndarray) -> np.ndarray:
        kept = [0]
        while kept[-1] < len(chain) - 1:
            low, high = kept[-1] + 1, len(chain)
            while high - low > 1:  # Bisect for the furthest point in sight.
                middle = (low + high) // 2
                low, high = (
                    (middle, high) if self._is_clear(chain[[kept[-1], middle]]) else (low, middle)
                )
            kept.append(low)
        return chain[kept]

    def _is_clear(self, segment: np.ndarray) -> bool:
        world = self._world
        columns, rows = (
            ((walk(segment, world.resolution) - world.free.origin) // world.resolution)
            .astype(int)
            .T
        )
        return bool(world.to_wall[rows, columns].min() >= self._clearance)
