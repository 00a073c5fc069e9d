"""The coarse graph. A *cluster* is a connected set of nodes within one tile, round a *hub*."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from ..arrays import best_per_group, distinct, ragged
from ..grid.tiles import (
    FROM_MIDDLE,
    NEIGHBOURS,
    OWN_TILE,
    at_cells,
    batches,
    cell_at,
    place_of,
    reached,
    slot_of,
)
from ..metric.density import Density
from .fine_graph import FORBIDDEN, UNREACHED, FineGraph, fixed_degree_graph

_TILE, _PLACE = reached(NEIGHBOURS)
_INSIDE = _TILE == OWN_TILE
RIDGE_FACTOR = 3.0  # the density's cost factor up to which a node is on a ridge
BASIN_LEVELS = (RIDGE_FACTOR, 15.0, 75.0, 300.0)  # of that factor
HUB_COST_WEIGHT = 2  # cells off the middle that a hub may move for each unit of cost per metre
WRONG_WAY = 30.0  # cells; keeps the coarse graph hopeful, so that it never hides a legal route


class CoarseGraph:
    """Rows of a table that is edited in place. Row 0 is no cluster, and pads the rows of others."""

    def __init__(self, fine: FineGraph, density: Density) -> None:
        self.fine, self.tiles, self._density = fine, fine.tiles, density
        self.of_cell = self.tiles.cell_layer(np.int32)
        self._to_hub = self.tiles.cell_layer(np.float16)
        directed = fine.metric.is_directed
        self._from_hub = self.tiles.cell_layer(np.float16) if directed else self._to_hub
        self.hub = np.full(1, np.nan, complex)  # NaN in a row that is not in use
        self.slot = np.zeros(1, np.int64)
        self._targets = np.zeros((1, len(NEIGHBOURS)), np.int32)
        self._costs = np.full((1, len(NEIGHBOURS)), np.inf, np.float32)  # in cells
        self._spare: list[int] = []

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in (self.hub, self.slot, self._targets, self._costs))

    def update(self, slots: np.ndarray) -> None:
        for batch in batches(slots):
            self._split(batch)
        for batch in batches(self.tiles.ring(slots)):
            self._join(batch)

    def graph(self, rows: np.ndarray) -> csr_matrix:
        """The graph among some sorted rows, the first of them row 0, numbered by their order."""
        local = np.zeros(len(self.hub), np.int32)
        local[rows] = np.arange(len(rows))
        return fixed_degree_graph(local[self._targets[rows]], self._costs[rows].astype(float))

    def components(self) -> np.ndarray:
        """A label for each row, shared by the clusters that proven ground joins."""
        own = np.arange(len(self.hub), dtype=np.int32)[:, None]
        targets = np.where(self._targets > 0, self._targets, own)
        graph = fixed_degree_graph(targets, np.ones(targets.shape))
        return connected_components(graph, directed=False)[1]

    def _weights(self, weights: np.ndarray) -> np.ndarray:
        weights = weights.astype(float)
        if self.fine.metric.is_directed:
            weights[weights == FORBIDDEN] = WRONG_WAY
        return weights

    def _split(self, slots: np.ndarray) -> None:
        """Find the clusters of these tiles, and the cost between each node and its hub."""
        old = distinct(self.of_cell.data[slots])
        old = old[old > 0]
        self.hub[old], self._targets[old], self._costs[old] = np.nan, 0, np.inf
        self._spare += old.tolist()

        rate = self.fine.cost_per_metre.data[slots].astype(np.float32)
        weights = self._weights(self.fine.weight.data[slots])
        inside = _INSIDE & (weights < np.inf)
        first = cell_at(np.arange(len(slots), dtype=np.int32)[:, None, None], 0)
        targets = (first + _PLACE.astype(np.int32))[inside]
        starts = np.concatenate([[0], inside.sum(axis=2).cumsum()]).astype(np.int32)
        graph = csr_matrix((weights[inside], targets, starts), shape=(rate.size, rate.size))
        hubs = self._hubs(slots, graph)
        rows = self._allocate(len(hubs))
        self.slot[rows] = slots[slot_of(hubs)]
        self.hub[rows] = self.fine.nodes.at(cell_at(self.slot[rows], place_of(hubs)))
        self.of_cell.data[slots] = 0
        if not len(hubs):
            return
        cost, _, nearest = dijkstra(
            graph, indices=hubs, min_only=True, return_predecessors=True, limit=UNREACHED
        )
        row_of_hub = np.zeros(rate.size + 1, np.int32)
        row_of_hub[hubs] = rows
        self.of_cell.data[slots] = row_of_hub[nearest.clip(-1)].reshape(rate.shape)
        self._from_hub.data[slots] = np.minimum(cost, FORBIDDEN).reshape(rate.shape)
        if self._to_hub is not self._from_hub:
            cost = dijkstra(graph.T.tocsr(), indices=hubs, min_only=True, limit=UNREACHED)
            self._to_hub.data[slots] = np.minimum(cost, FORBIDDEN).reshape(rate.shape)

    def _hubs(self, slots: np.ndarray, graph: csr_matrix) -> np.ndarray:
        """One for each connected set of nodes, and for each basin of the density within it.

        With one hub for both sides of a valley, a route could cross it without paying.
        """
        rate = self.fine.cost_per_metre.data[slots].astype(np.float32).ravel()
        off_ridge = np.exp(at_cells(self._density.least.data[slots]).astype(np.float32)).ravel()
        badness = np.tile(FROM_MIDDLE, len(slots)) + HUB_COST_WEIGHT * rate * off_ridge
        nodes, labels = np.flatnonzero(rate), connected_components(graph, connection="strong")[1]
        hubs = nodes[best_per_group(labels[nodes], badness[nodes])]
        for level in BASIN_LEVELS:
            basin = nodes[off_ridge[nodes] <= level]
            if len(basin) in (0, len(nodes)):
                continue
            labels = connected_components(graph[basin][:, basin], connection="strong")[1]
            best = best_per_group(labels, badness[basin])
            has_hub = np.isin(labels[best], labels[np.isin(basin, hubs)])
            hubs = distinct(hubs, basin[best[~has_hub]])
        return hubs

    def _join(self, slots: np.ndarray) -> None:
        """Find the cheapest way from each hub in these tiles to each neighbouring hub."""
        weights, clusters = self.fine.weight.data[slots], self.of_cell.data[slots]
        several = clusters.max(axis=1) > np.where(clusters, clusters, len(self.hub)).min(axis=1)
        edges = np.flatnonzero(several[:, None, None] | ~_INSIDE)
        edges = edges[weights.take(edges) < np.inf]
        cell, step = np.divmod(edges, len(NEIGHBOURS))
        tile, place = slot_of(cell), place_of(cell)
        here = cell_at(slots[tile], place)
        there = cell_at(
            self.tiles.around.data[slots[tile], _TILE[place, step]], _PLACE[place, step]
        )
        costs = self._weights(weights.take(edges))
        costs += self._from_hub.flat[here]
        costs += self._to_hub.flat[there]
        source, target = self.of_cell.flat[here].astype(np.int64), self.of_cell.flat[there]
        leaves = source != target
        source, target, costs = source[leaves], target[leaves], costs[leaves]
        best = best_per_group(source * len(self.hub) + target, costs)
        degrees = np.unique(source[best], return_counts=True)[1]
        extra = degrees.max(initial=0) - self._targets.shape[1]
        if extra > 0:
            self._resize(0, extra)
        rows = distinct(self.of_cell.data[slots])
        self._targets[rows], self._costs[rows] = 0, np.inf
        column = ragged(degrees)[1]
        self._targets[source[best], column] = target[best]
        self._costs[source[best], column] = costs[best]

    def _allocate(self, count: int) -> np.ndarray:
        if count > len(self._spare):
            more = count + len(self.hub) // 8
            self._spare[:0] = range(len(self.hub) + more - 1, len(self.hub) - 1, -1)
            self._resize(more, 0)
        return np.array([self._spare.pop() for _ in range(count)], np.int64)

    def _resize(self, rows: int, columns: int) -> None:
        self.hub = np.pad(self.hub, (0, rows), constant_values=np.nan)
        self.slot = np.pad(self.slot, (0, rows))
        self._targets = np.pad(self._targets, ((0, rows), (0, columns)))
        self._costs = np.pad(self._costs, ((0, rows), (0, columns)), constant_values=np.inf)
