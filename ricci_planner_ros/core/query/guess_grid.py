"""The likeliest way across ground that is not proven, for `allow_unknown`."""

import math

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from ..geodesic.flow import Stage, anneal
from ..geometry import as_complex, dot, subdivide, to_xy, tree_of, within_box
from ..grid.tiles import NEIGHBOURS, as_points, batches
from ..judge.base import GUESS_CLEARANCE
from ..metric.user_layer import WIDENED
from ..poses import Poses
from ..roadmap.fine_graph import UNREACHED, backtrack, fixed_degree_graph
from .request import Request

MAX_CELLS = 200_000  # a larger window is searched at a coarser pitch
AT_ONCE = 20_000  # cells that are priced between two polls
GAP_COST = 1000.0  # per metre of emptiness, if samples were a robot radius apart
BLIND_COST = 1000.0  # per metre far from any sample
WALL_COST = 50_000.0  # per metre in a valley, where the laser once struck, or beside an obstacle
ANNEALING = (0.7, 0.5)  # bandwidths, in sample spacings
FLOW_STEPS = 4  # at each
FLOW_DURATION = 0.5  # see `Stage`
CONTRAST_GAIN = 3  # ω = −this · log(saturated density + EMPTY_DENSITY)
EMPTY_DENSITY = 0.02
SPACING_SAMPLES = 2000  # whose neighbours give the spacing
SMOOTHED_OVER = 9  # points of the route that bound how far the flow may stray near each
NEAR_SAMPLE = 0.6  # sample spacings that it may always stray
# In robot radii:
BORDER = 15  # of raster beyond the ends and all known ground
LEAST_SPACING = 1.25  # of the samples
TIGHT_CLEARANCE = 1.05  # from an obstacle; nearer costs as much as a wall
AMPLE_CLEARANCE = 1.5  # further costs nothing


class GuessGrid:
    """A raster round two points, with a cost that grows with the distance to the nearest sample."""

    def __init__(self, request: Request, start: complex, goal: complex, margin: float) -> None:
        self._request, self._model = request, (model := request.model)
        self._radius = model.margins.body_radius
        ends = np.array([start, goal])
        known = np.concatenate([ends, model.tiles.origin.data[model.tiles.slots]])
        known = known[within_box(known, ends, margin)]
        border = BORDER * self._radius * (1 + 1j)
        low = complex(known.real.min(), known.imag.min()) - border
        size = complex(known.real.max(), known.imag.max()) + border - low
        cells = size.real * size.imag / model.tiles.pitch**2
        self._pitch = model.tiles.pitch * math.ceil(math.sqrt(cells / MAX_CELLS))
        self._low = np.round(low / self._pitch) * self._pitch
        self._shape = (math.ceil(size.real / self._pitch), math.ceil(size.imag / self._pitch))
        i, j = np.indices(self._shape)
        self._points = (self._low + self._pitch * (i + 1j * j)).ravel()

        samples = model.samples.visited()[0]
        self._samples = samples[within_box(samples, self._points[[0, -1]], 0)]
        self._tree = tree_of(self._samples)
        # In metres: the median distance to the fourth neighbour.
        self._spacing = LEAST_SPACING * self._radius
        if len(self._samples) > 4:
            some = self._tree.data[:: len(self._samples) // SPACING_SAMPLES + 1]
            self._spacing = max(np.median(self._tree.query(some, k=5)[0][:, 4]), self._spacing)
        # Samples too sparse to tell a wall from chance are worth little detour.
        self._gap_cost = GAP_COST * (self._radius / self._spacing) ** 3
        corners = self._points[[0, -1]]
        standing, faded = model.solids.in_box(corners), model.solids.hits.points(faded=True)
        self._standing = tree_of(standing)
        self._ever = tree_of(np.append(standing, faded[within_box(faded, corners, 0)]))
        self._rates = self._costs_per_metre()

    def close(self, places: np.ndarray) -> None:
        """Keep later routes away from these places."""
        away = tree_of(places).query(to_xy(self._points), distance_upper_bound=self._pitch)[0]
        self._rates[away < np.inf] = np.inf

    def route(self, start: complex, goal: complex) -> np.ndarray | None:
        """The cheapest chain of raster points, or None if obstacles enclose either end."""
        self._request.poll()
        rate = self._rates
        source, sink = (
            int(np.where(rate < np.inf, np.abs(self._points - end), np.inf).argmin())
            for end in (start, goal)
        )
        steps = (np.array(NEIGHBOURS) @ [self._shape[1], 1]).astype(np.int32)
        targets = (np.arange(len(rate), dtype=np.int32)[:, None] + steps).clip(0, len(rate) - 1)
        weights = (rate[targets] + rate[:, None]) * np.abs(as_points(NEIGHBOURS))
        self._request.poll()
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
        furthest = ndimage.maximum_filter1d(self._gap(path), SMOOTHED_OVER).clip(
            min=NEAR_SAMPLE * self._spacing
        )
        nearest = ndimage.minimum_filter1d(self._clearance(self._ever, path), SMOOTHED_OVER)
        judge, pieces = self._request.judge, round(self._pitch / self._model.tiles.pitch)

        def accept(xy: np.ndarray) -> np.ndarray:
            blend = as_complex(xy)
            self._request.poll()
            fine = (self._gap(blend) <= furthest) & (self._clearance(self._ever, blend) >= nearest)
            dense = Poses(blend, np.zeros(len(blend))).divided(np.full(len(blend) - 1, pieces))
            return fine[:-1] & fine[1:] & judge.unobstructed(dense).reshape(-1, pieces).all(axis=1)

        xy = to_xy(path)
        for bandwidth in ANNEALING:
            sigma = bandwidth * self._spacing
            metric = _RasterMetric(self._omega(sigma), self._low, self._pitch, 1 / sigma)
            xy = anneal(xy, metric, [Stage(0, sigma, FLOW_STEPS, FLOW_DURATION)], accept)
        return as_complex(xy)

    def _costs_per_metre(self) -> np.ndarray:
        rates = np.concatenate([self._rates_at(part) for part in batches(self._points, AT_ONCE)])
        rates = rates.reshape(self._shape)
        rates[[0, -1]] = rates[:, [0, -1]] = np.inf  # so that no step wraps round
        return rates.ravel()

    def _rates_at(self, points: np.ndarray) -> np.ndarray:
        """Any of the points that has a node is moved onto it."""
        self._request.poll()
        model, radius = self._model, self._radius
        # No wall comes within a radius of a sample. Beyond that, the more samples an empty patch
        # should have held, the likelier it hides one.
        emptiness = np.maximum(self._gap(points) ** 2 - radius**2, 0) / self._spacing**2
        rate = np.minimum(1 + self._gap_cost * emptiness, BLIND_COST)
        clearance = self._clearance(self._ever, points)
        rate *= np.maximum(1 + AMPLE_CLEARANCE - clearance / radius, 1)
        rate[clearance < TIGHT_CLEARANCE * radius] += WALL_COST
        # Two neighbours this far from every obstacle have a clear step between them.
        least = math.hypot(GUESS_CLEARANCE * radius, self._pitch / math.sqrt(2))
        near = np.flatnonzero(clearance < least)
        rate[near[self._clearance(self._standing, points[near]) < least]] = np.inf
        rate[model.solids.contain(points)] = np.inf
        cells = model.tiles.index_of(points)
        if self._pitch == model.tiles.pitch:
            has_node = model.fine.cost_per_metre.flat[cells] > 0
            rate[has_node], points[has_node] = 1, model.nodes.at(cells[has_node])
        rate[model.density.may_close(cells)] += WALL_COST
        for layer in model.user_layers.values():
            rate *= layer.highest(points, WIDENED * self._pitch)
        return rate

    def _gap(self, points: np.ndarray) -> np.ndarray:
        limit = self._radius + self._spacing * math.sqrt(BLIND_COST / self._gap_cost)
        return self._tree.query(to_xy(points), distance_upper_bound=limit)[0].clip(max=limit)

    def _clearance(self, obstacles: cKDTree, points: np.ndarray) -> np.ndarray:
        limit = max(AMPLE_CLEARANCE * self._radius, 2 * self._pitch)
        return obstacles.query(to_xy(points), distance_upper_bound=limit)[0].clip(max=limit)

    def _omega(self, sigma: float) -> np.ndarray:
        at = np.rint(to_xy((self._samples - self._low) / self._pitch)).astype(int).T
        density = np.zeros(self._shape)
        np.add.at(density, tuple(at), 1)
        density = ndimage.gaussian_filter(density, sigma / self._pitch)
        density /= np.median(density[tuple(at)]) if len(self._samples) else 1
        return -CONTRAST_GAIN * np.log(density / (1 + density) + EMPTY_DENSITY)


class _RasterMetric:
    """The conformal metric exp(ω) of a raster, as the flow asks for it."""

    def __init__(self, omega: np.ndarray, origin: complex, pitch: float, sharpest: float) -> None:
        self._slopes = np.gradient(omega, pitch)
        self._origin, self._pitch, self._sharpest = origin, pitch, sharpest  # the last in 1/m

    def geodesic_curvature(
        self, points: np.ndarray, tangents: np.ndarray, level: int
    ) -> tuple[np.ndarray, np.ndarray]:
        at = to_xy((as_complex(points) - self._origin) / self._pitch).T
        east, north = (ndimage.map_coordinates(slope, at, order=1) for slope in self._slopes)
        normal = 1j * as_complex(tangents)
        bend = dot(east + 1j * north, normal).clip(-self._sharpest, self._sharpest)
        return to_xy(bend * normal), np.full(len(points), np.inf)
