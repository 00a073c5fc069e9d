"""The likeliest way across ground that is not proven, for `allow_unknown`."""

import math

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from .atlas import Atlas
from .flow import guard, relax
from .geometry import dot, resample, subdivide, to_xy, tree_of, unit, within_box
from .links import STEPS, UNREACHED, backtrack, fixed_degree_graph
from .tiles import as_points

MAX_CELLS = 200_000  # a larger window is searched at a coarser pitch
GAP_PRICE = 1000.0  # per metre of emptiness, if samples were a robot radius apart
BLIND_PRICE = 1000.0  # per metre far from any sample
WALL_PRICE = 50_000.0  # per metre where the laser once struck, or left barely room
ANNEALING = (0.7, 0.5)  # bandwidths, in sample spacings


class Guesswork:
    """A raster round two points, priced by the distance to the nearest sample."""

    def __init__(self, atlas: Atlas, start: complex, goal: complex, margin: float) -> None:
        self._atlas, self._radius = atlas, atlas.ground.radius
        ends = np.array([start, goal])
        known = np.concatenate([ends, atlas.tiles.origin.data[atlas.tiles.slots]])
        known = known[within_box(known, ends, margin)]
        border = 15 * self._radius * (1 + 1j)
        low = complex(known.real.min(), known.imag.min()) - border
        size = complex(known.real.max(), known.imag.max()) + border - low
        cells = size.real * size.imag / atlas.tiles.pitch**2
        self._pitch = atlas.tiles.pitch * math.ceil(math.sqrt(cells / MAX_CELLS))
        self._low = np.round(low / self._pitch) * self._pitch
        self._shape = (math.ceil(size.real / self._pitch), math.ceil(size.imag / self._pitch))
        i, j = np.indices(self._shape)
        self._points = (self._low + self._pitch * (i + 1j * j)).ravel()

        samples = atlas.samples.visited()[0]
        self._samples = samples[within_box(samples, self._points[[0, -1]], 0)]
        self._tree = tree_of(self._samples)
        self._spacing = 1.25 * self._radius  # m; the median distance to the fourth neighbour
        if len(self._samples) > 4:
            some = self._tree.data[:: len(self._samples) // 2000 + 1]
            self._spacing = max(np.median(self._tree.query(some, k=5)[0][:, 4]), self._spacing)
        # Samples too sparse to tell a wall from chance are worth little detour.
        self._gap_price = GAP_PRICE * (self._radius / self._spacing) ** 3
        corners = self._points[[0, -1]]
        self._standing = tree_of(atlas.obstacles.near(corners, self._radius))
        self._ever = tree_of(
            atlas.obstacles.near(corners, self._radius, atlas.obstacles.hits.points(faded=True))
        )

    def route(self, start: complex, goal: complex) -> np.ndarray | None:
        """The cheapest chain of raster points, or None if obstacles enclose either end."""
        source, sink = (int(np.abs(self._points - end).argmin()) for end in (start, goal))
        price = self._prices()
        price[[source, sink]] = 1
        price = price.reshape(self._shape)
        price[[0, -1]] = price[:, [0, -1]] = np.inf  # so that no step wraps round
        price = price.ravel()
        steps = (np.array(STEPS) @ [self._shape[1], 1]).astype(np.int32)
        targets = (np.arange(len(price), dtype=np.int32)[:, None] + steps).clip(0, len(price) - 1)
        weights = (price[targets] + price[:, None]) * np.abs(as_points(STEPS))
        cost, previous = dijkstra(
            fixed_degree_graph(targets, weights),
            indices=source,
            return_predecessors=True,
            limit=UNREACHED,
        )
        return self._points[backtrack(previous, sink)] if cost[sink] < np.inf else None

    def smooth(self, route: np.ndarray) -> np.ndarray:
        """Anneal on the samples' own density, never further from them than the route was."""
        path = subdivide(route, self._pitch)
        if len(path) < 3 or abs(path[-1] - path[0]) < self._pitch:
            return path
        path = resample(path, self._pitch)
        furthest = ndimage.maximum_filter1d(self._gap(path), 9).clip(min=0.6 * self._spacing)
        nearest = ndimage.minimum_filter1d(self._room(self._ever, path), 9)

        def holds(blend: np.ndarray) -> np.ndarray:
            fine = (self._gap(blend) <= furthest) & (self._room(self._ever, blend) >= nearest)
            return fine[:-1] & fine[1:]

        for bandwidth in ANNEALING:
            sigma, moved = bandwidth * self._spacing, path.copy()
            slopes = np.gradient(self._omega(sigma), self._pitch)
            for _ in range(4):
                at = to_xy((moved[1:-1] - self._low) / self._pitch).T
                east, north = (ndimage.map_coordinates(slope, at, order=1) for slope in slopes)
                normal = 1j * unit(moved[2:] - moved[:-2])
                push = -dot(east + 1j * north, normal).clip(-1 / sigma, 1 / sigma) * normal
                moved[1:-1] += relax(moved, push, np.full(len(push), 2 / sigma**2))
            path = guard(path, moved, holds)
        return path

    def _prices(self) -> np.ndarray:
        atlas, points, radius = self._atlas, self._points, self._radius
        # No wall comes within a radius of a sample. Beyond that, the more samples an empty patch
        # should have held, the likelier it hides one.
        emptiness = np.maximum(self._gap(points) ** 2 - radius**2, 0) / self._spacing**2
        price = np.minimum(1 + self._gap_price * emptiness, BLIND_PRICE)
        room = self._room(self._ever, points)
        price = price * np.maximum(2.5 - room / radius, 1) + WALL_PRICE * (room < 1.05 * radius)
        # Some point of a cell may fit although its middle does not, so this test is lenient.
        closed = max(0.8 * radius, 0.75 * self._pitch)
        near = np.flatnonzero(room < closed)
        price[near[self._room(self._standing, points[near]) < closed]] = np.inf
        price[atlas.obstacles.contain(points)] = np.inf
        if self._pitch == atlas.tiles.pitch:
            price[atlas.links.price.flat[atlas.tiles.index_of(points)] > 0] = 1
        return price

    def _gap(self, points: np.ndarray) -> np.ndarray:
        limit = self._radius + self._spacing * math.sqrt(BLIND_PRICE / self._gap_price)
        return self._tree.query(to_xy(points), distance_upper_bound=limit)[0].clip(max=limit)

    def _room(self, obstacles: cKDTree, points: np.ndarray) -> np.ndarray:
        limit = max(1.5 * self._radius, self._pitch)
        room = obstacles.query(to_xy(points), distance_upper_bound=limit)[0]
        return room.clip(max=limit)

    def _omega(self, sigma: float) -> np.ndarray:
        at = np.rint(to_xy((self._samples - self._low) / self._pitch)).astype(int).T
        density = np.zeros(self._shape)
        np.add.at(density, tuple(at), 1)
        density = ndimage.gaussian_filter(density, sigma / self._pitch)
        density /= np.median(density[tuple(at)]) if len(self._samples) else 1
        return -3 * np.log(density / (1 + density) + 0.02)
