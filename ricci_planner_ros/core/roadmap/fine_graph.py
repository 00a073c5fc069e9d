"""The fine graph: proven straight steps between the nodes of neighbouring cells."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import distinct
from ..freespace.certificate import Certificate
from ..freespace.clearance import ClearanceField
from ..geometry import segment_clearance
from ..grid.layer import Layer
from ..grid.tiles import (
    NEIGHBOURS,
    as_points,
    batches,
    cell_at,
    cells_where,
    place_of,
    reached,
    slot_of,
)
from ..metric.cost_layer import SEARCH_MARGIN
from ..metric.metric import OPEN, FloorMetric
from .nodes import Nodes

FORBIDDEN = 60_000.0  # the weight of a proven step that a rule of direction forbids
UNREACHED = 1e12  # as a search limit, this keeps scipy from following absent edges
HIGHEST_COST = FORBIDDEN / 2  # of a metre, or of a step that is allowed
SQUEEZE_COST = 8.0  # added to the cost of a metre that proves only min_clearance
EDGE_HALVINGS = 1
ROUNDING = 1e-3  # of min_clearance, kept in hand so that any part of an edge passes too
LEAST_WEIGHT = 1e-3  # cells; scipy takes a weight of 0 for no edge

_TILE, _PLACE = (table.astype(np.int32) for table in reached(NEIGHBOURS))
_WAYS = as_points(NEIGHBOURS)


def fixed_degree_graph(targets: np.ndarray, weights: np.ndarray) -> csr_matrix:
    """A graph from (n, k) tables, without the sorting that scipy's other constructors do."""
    count, degree = targets.shape
    starts = np.arange(0, count * degree + 1, degree, dtype=np.int32)
    return csr_matrix((weights.ravel(), targets.ravel(), starts), shape=(count, count))


def backtrack(previous: np.ndarray, last: int) -> list[int]:
    """The path that ends at `last` in scipy's array of predecessors."""
    path = [last]
    while (last := previous.item(last)) >= 0:
        path.append(last)
    return path[::-1]


class FineGraph:
    def __init__(self, nodes: Nodes, metric: FloorMetric, clearance: ClearanceField) -> None:
        self.nodes, self.metric, self.margins, self.tiles = (
            nodes,
            metric,
            clearance.margins,
            nodes.tiles,
        )
        self._clearance = clearance
        self.cost_per_metre = self.tiles.cell_layer(np.float16)  # 0 where no node can be used
        self.weight = self.tiles.cell_layer(np.float16, np.inf, len(NEIGHBOURS))  # in cells

    def update(self, slots: np.ndarray) -> np.ndarray:
        """Returns the tiles whose costs or weights differ."""
        self.metric.update(slots)
        costs = [self._update_costs(batch) for batch in batches(slots)]
        weights = [self._update_weights(batch) for batch in batches(slots)]
        return distinct(slots[:0], *costs, *weights)

    def within(self, slots: np.ndarray) -> np.ndarray:
        """The cells of these tiles that have a node which no layer closes."""
        return cells_where(slots, self.cost_per_metre.data[slots])

    def rates(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """What a metre costs at each node, in the direction of each step."""
        at_place = self.cost_per_metre.flat[cells].astype(np.float32)
        at_place[at_place == 0] = np.inf
        return at_place * self.metric.heading_factors(cells, steps)

    def search(self, slots: np.ndarray, start: int, goal: int, lawful: bool) -> np.ndarray | None:
        """The cheapest chain of cells from `start` to `goal` within some sorted tiles.

        Unless it must be `lawful`, it breaks the rules of direction where it has to.
        """
        ends = np.array([start, goal])
        source, sink = cell_at(slots.searchsorted(slot_of(ends)), place_of(ends)).tolist()
        cost, previous = dijkstra(
            self.graph(slots, lawful), indices=source, return_predecessors=True, limit=UNREACHED
        )
        if cost[sink] == np.inf:
            return None
        chain = np.array(backtrack(previous, sink))
        return cell_at(slots[slot_of(chain)], place_of(chain))

    def graph(self, slots: np.ndarray, lawful: bool) -> csr_matrix:
        """Among the cells of some sorted tiles, numbered as if those were the only ones."""
        count = len(slots)
        around = self.tiles.around.data[slots]
        local = slots.searchsorted(around).clip(max=count - 1)
        local = cell_at(np.where(slots[local] == around, local, count).astype(np.int32), 0)
        # One more tile, with no way out, takes every edge that leaves the others.
        targets = np.zeros((count + 1, *_PLACE.shape), np.int32)
        np.add(local.take(_TILE, axis=1), _PLACE, out=targets[:count])
        weights = self.weight.data[np.append(slots, 0)].astype(float)
        if self.metric.is_directed and lawful:
            weights[weights >= FORBIDDEN] = np.inf
        return fixed_degree_graph(targets.reshape(-1, len(NEIGHBOURS)), weights)

    def _update_costs(self, slots: np.ndarray) -> np.ndarray:
        index = self.nodes.within(slots)
        places = self.nodes.at(index)
        rates = self.metric.place_rates(places, index)
        # A node may have moved out of its own cell, and into a closed one.
        near = np.flatnonzero(self.metric.is_near_closure(index))
        rates[near[self.metric.closing(places[near], np.zeros(len(near), complex)) != OPEN]] = (
            np.inf
        )
        least = np.min(rates[:, None] * self.metric.heading_factors(index[:, None], _WAYS), axis=1)
        costs = np.where(least < np.inf, rates.clip(max=HIGHEST_COST), 0)
        return self._write(self.cost_per_metre, slots, costs)

    def _update_weights(self, slots: np.ndarray) -> np.ndarray:
        margins, pitch = self.margins, self.tiles.pitch
        here = self.nodes.within(slots)
        there = self.tiles.shifted(here, NEIGHBOURS)
        offset, clearance = self.nodes.offset.flat, self.nodes.clearance.flat
        steps = offset[there] - offset[here, None] + (_WAYS * pitch).astype(np.complex64)
        lengths = np.abs(steps)
        proved = segment_clearance(clearance[here, None], clearance[there], lengths)
        rate = (self.rates(here[:, None], _WAYS) + self.rates(there, _WAYS)) / 2
        starts = np.broadcast_to(self.nodes.at(here)[:, None], steps.shape)
        tight = (proved < margins.preferred) & (rate < np.inf)
        proved[tight] = Certificate(self._clearance).between(
            starts[tight], starts[tight] + steps[tight], clearance[here[np.nonzero(tight)[0]]],
            clearance[there[tight]], EDGE_HALVINGS,
        )  # fmt: skip
        proven = (proved >= margins.required * (1 + ROUNDING)) & (rate < np.inf)
        squeeze = np.maximum(margins.preferred - proved, 0) / (margins.preferred - margins.required)
        rate = rate.clip(max=HIGHEST_COST) + SQUEEZE_COST * squeeze**2
        weights = np.minimum(rate * lengths / pitch + LEAST_WEIGHT, HIGHEST_COST)
        weights[~proven] = np.inf
        if (doubtful := proven & self.metric.is_near_closure(here)[:, None]).any():
            ends = self.nodes.at(there[doubtful])
            closing = self.metric.closing(starts[doubtful], ends - starts[doubtful], SEARCH_MARGIN)
            closed = np.where([one.is_directed for one in self.metric.layers], FORBIDDEN, np.inf)
            weights[doubtful] = np.where(closing == OPEN, weights[doubtful], closed[closing])
        return self._write(self.weight, slots, weights)

    def _write(self, layer: Layer, slots: np.ndarray, by_node: np.ndarray) -> np.ndarray:
        """Give these tiles' nodes their values, and empty the rest. Returns those that differ."""
        rows = np.full_like(layer.data[slots], layer.fill)
        rows[self.nodes.clearance.data[slots] != 0] = by_node
        return slots[layer.write(slots, rows).reshape(len(slots), -1).any(axis=1)]
