"""The seed: Dijkstra on a grid of the latent plane, under the pull-back metric."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from .manifold import Manifold
from .obstacles import Spheres
from .points import norms
from .tube import Tube, deviation_along

CELLS = 10_000
MARGIN = 0.15  # of the codes' extent, on each side
STEPS = (1, 0), (0, 1), (1, 1), (1, -1)
PLATEAU = 0.7  # of the widest σ. Beyond it σ is flat, so that leaving the data would be cheap.
LINKS = 12  # nodes that each end may be joined to
OFF_MANIFOLD = 4.0  # times as dear as a metre on it
INSIDE = 30.0  # times dearer still in an obstacle, from which the motion must then be bent away


class Roadmap:
    def __init__(self, manifold: Manifold, tube: Tube, shown: np.ndarray) -> None:
        """`shown` are the demonstrations' codes."""
        size = np.ptp(shown, axis=0)
        size = size + 2 * MARGIN * size.max()
        self.pitch = float(np.sqrt(size.prod() / CELLS))
        shape = (size / self.pitch).astype(int) + 1
        corner = (shown.min(axis=0) + shown.max(axis=0) - size) / 2
        cells = np.indices(shape).reshape(2, -1).T
        lifted = manifold.lift(corner + self.pitch * cells)
        offsets = tube.offsets(lifted[:, :3])
        kept = (norms(offsets) < tube.radius) & (lifted[:, -1] < PLATEAU * manifold.widest_spread)
        cells, lifted, offsets = cells[kept], lifted[kept], offsets[kept]
        self.codes, self.points, self._spreads = (
            corner + self.pitch * cells,
            lifted[:, :-1],
            lifted[:, -1],
        )
        self.corners = corner, corner + size

        numbers = np.full(shape + 1, -1)  # An index of -1 meets the spare row or column.
        numbers[tuple(cells.T)] = np.arange(len(cells))
        there = np.concatenate([numbers[tuple((cells + step).T)] for step in STEPS])
        here, there = np.tile(np.arange(len(cells)), len(STEPS))[there >= 0], there[there >= 0]
        moves = lifted[there] - lifted[here]
        sound = deviation_along(offsets[here], offsets[there], moves[:, :3]) < tube.radius
        edges = csr_matrix(
            (norms(moves[sound]) + 1e-9, (here[sound], there[sound])), shape=(len(cells),) * 2
        )
        self._edges = (edges + edges.T).tocsr()
        self._degrees = np.diff(self._edges.indptr)
        self._trees = {
            width: cKDTree(self.points[:, :width]) for width in {3, self.points.shape[1]}
        }

    def route(self, start: np.ndarray, goal: np.ndarray, spheres: Spheres) -> np.ndarray | None:
        """The nodes between two points, either of which may be a position alone."""
        edges, count = self._edges, len(self.codes)
        if count < LINKS:
            return None
        rates = np.ones(count)
        if len(spheres.radii):
            distances = spheres.distances(self.points[:, :3])
            rates = np.sqrt(1 + spheres.bumps(distances).sum(axis=1))
            rates[(distances < spheres.radii).any(axis=1)] *= INSIDE
        (firsts, to_first), (lasts, from_last) = (self._links(end, rates) for end in (start, goal))
        costs = edges.data * (rates.repeat(self._degrees) + rates[edges.indices]) / 2
        graph = csr_matrix(
            (
                np.append(costs, to_first),
                np.append(edges.indices, firsts.astype(edges.indices.dtype)),
                np.append(edges.indptr, np.int32(edges.nnz + LINKS)),
            ),
            shape=(count + 1,) * 2,
        )
        cost, previous = dijkstra(graph, indices=count, return_predecessors=True)
        if not np.isfinite(totals := cost[lasts] + from_last).any():
            return None
        nodes = [lasts[totals.argmin()]]
        while (node := previous[nodes[-1]]) != count:
            nodes.append(node)
        return np.array(nodes[::-1])

    def _links(self, end: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        away, nodes = self._trees[len(end)].query(end, LINKS)
        return nodes, (OFF_MANIFOLD * away + self._spreads[nodes]) * rates[nodes]
