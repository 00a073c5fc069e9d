"""The seed: Dijkstra on a grid of the latent plane, under the pull-back metric."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from ..core.roadmap.fine_graph import backtrack
from ..learning.networks import Network, forward
from .manifold import Manifold
from .obstacles import Spheres
from .points import as_points, norms, thinned
from .tube import Tube, deviation_along

CELLS = 10_000
MARGIN = 0.15  # of the codes' extent, on each side
STEPS = (1, 0), (0, 1), (1, 1), (1, -1)
PLATEAU = 0.7  # of the widest σ. Beyond it σ is flat, so that leaving the data would be cheap.
LINKS, BRIDGE_LINKS = 12, 3  # nearest nodes that an end, and a demonstrated pose, are joined to
OFF_MANIFOLD, BRIDGING = 4.0, 12.0  # times as costly as a metre on it: to an end, and over a tear
INSIDE = 30.0  # times costlier still in an obstacle, from which the motion must then be bent away

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # one end, the other, and the cost


class Roadmap:
    """The first `on_manifold` nodes are cells. The rest are demonstrated poses, which bridge the
    places where a plane cannot follow the data, as round a helix."""

    def __init__(
        self, manifold: Manifold, encoder: Network, tube: Tube, shown: list[np.ndarray]
    ) -> None:
        runs = [as_points(thinned(poses, tube.radius / 2)) for poses in shown]
        bridges = np.vstack(runs)
        codes = forward(encoder, bridges)
        size = np.ptp(codes, axis=0)
        size = size + 2 * MARGIN * size.max()
        corner = (codes.min(axis=0) + codes.max(axis=0) - size) / 2
        self.corners, self.pitch = (corner, corner + size), float(np.sqrt(size.prod() / CELLS))
        cells, lifted, grid = self._grid(manifold, tube, (size / self.pitch).astype(int) + 1)
        self.on_manifold, self._reach = len(cells), tube.radius
        self.codes = np.vstack([corner + self.pitch * cells, codes])
        self.points = np.vstack([lifted[:, :-1], bridges])
        self._spreads = np.append(lifted[:, -1], np.full(len(bridges), OFF_MANIFOLD * tube.radius))
        parts = np.split(self.points, [self.on_manifold])
        self._trees = {n: [cKDTree(part[:, :n]) for part in parts] for n in {3, bridges.shape[1]}}
        here, there, costs = map(np.concatenate, zip(grid, self._bridges(runs), strict=True))
        edges = csr_matrix((costs + 1e-9, (here, there)), shape=(len(self.codes),) * 2)
        self._edges = edges.maximum(edges.T).tocsr()
        self._degrees = np.diff(self._edges.indptr)

    def route(self, start: np.ndarray, goal: np.ndarray, spheres: Spheres) -> np.ndarray | None:
        """The nodes between two points, either of which may be a position alone."""
        edges, count = self._edges, len(self.codes)
        distances = spheres.distances(self.points[:, :3])
        rates = np.sqrt(1 + spheres.bumps(distances).sum(axis=1))
        rates[(distances < spheres.radii).any(axis=1)] *= INSIDE
        (firsts, to_first), (lasts, from_last) = (self._links(end, rates) for end in (start, goal))
        costs = edges.data * (rates.repeat(self._degrees) + rates[edges.indices]) / 2
        graph = csr_matrix(
            (
                np.append(costs, to_first),
                np.append(edges.indices, firsts.astype(edges.indices.dtype)),
                np.append(edges.indptr, np.int32(edges.nnz + len(firsts))),
            ),
            shape=(count + 1,) * 2,
        )
        cost, previous = dijkstra(graph, indices=count, return_predecessors=True)
        if not np.isfinite(totals := cost[lasts] + from_last).any():
            return None
        return np.array(backtrack(previous, int(lasts[totals.argmin()]))[1:])

    def _grid(
        self, manifold: Manifold, tube: Tube, shape: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Edges]:
        """The cells that decode near the data, their images, and the edges between them."""
        cells = np.indices(tuple(shape)).reshape(2, -1).T
        lifted = manifold.lift(self.corners[0] + self.pitch * cells)
        offsets = tube.offsets(lifted[:, :3])
        kept = (norms(offsets) < tube.radius) & (lifted[:, -1] < PLATEAU * manifold.widest_spread)
        cells, lifted, offsets = cells[kept], lifted[kept], offsets[kept]
        numbers = np.full(shape + 1, -1)  # An index of -1 meets the spare row or column.
        numbers[tuple(cells.T)] = np.arange(len(cells))
        there = np.concatenate([numbers[tuple((cells + step).T)] for step in STEPS])
        here, there = np.tile(np.arange(len(cells)), len(STEPS))[there >= 0], there[there >= 0]
        moves = lifted[there] - lifted[here]
        sound = deviation_along(offsets[here], offsets[there], moves[:, :3]) < tube.radius
        return cells, lifted, (here[sound], there[sound], norms(moves[sound]))

    def _bridges(self, runs: list[np.ndarray]) -> Edges:
        """Along each demonstration, and from each of its poses to the nodes nearby."""
        own = np.arange(self.on_manifold, len(self.points))
        away, near = self._nearest(self.points[own], BRIDGE_LINKS)
        row, column = np.nonzero((away < self._reach) & (near != own[:, None]))
        followed = np.delete(own, np.cumsum([len(run) for run in runs]) - 1)
        pairs = np.append(own[row], followed), np.append(near[row, column], followed + 1)
        here, there = np.unique(pairs, axis=1)
        return here, there, BRIDGING * norms(self.points[there] - self.points[here])

    def _nearest(self, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The distances and numbers of that many cells and demonstrated poses; inf for none."""
        cells, poses = (tree.query(points, count) for tree in self._trees[points.shape[1]])
        return np.hstack([cells[0], poses[0]]), np.hstack([cells[1], poses[1] + self.on_manifold])

    def _links(self, end: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        away, nodes = self._nearest(end[None], LINKS)
        near = away <= away.min() + self._reach
        away, nodes = away[near], nodes[near]
        return nodes, (OFF_MANIFOLD * away + self._spreads[nodes]) * rates[nodes]
