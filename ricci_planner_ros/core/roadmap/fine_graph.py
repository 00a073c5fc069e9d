"""The fine graph: proven straight steps between the nodes of neighbouring cells."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import distinct
from ..freespace.certificate import Certificate
from ..freespace.clearance import ClearanceField
from ..geometry import segment_clearance
from ..grid.layer import Layer
from ..grid.tiles import NEIGHBOURS, as_points, batches, cell_at, place_of, reached, slot_of
from ..memory.passes import nearest_axis
from ..metric.constraints import EDGE_MARGIN
from ..metric.metric import FloorMetric
from .nodes import Nodes

FORBIDDEN = 60_000.0  # the weight of a proven step that a rule of direction forbids
UNREACHED = 1e12  # as a search limit, this keeps scipy from following absent edges
LOW_SUPPORT_COST = 2000.0  # a detour this many times longer is better than a thinly supported step
SQUEEZE_COST = 8.0  # likewise, for a step that proves only min_clearance
HARMLESS_LACK = 0.2  # support that is lower by no more than this costs nothing
EDGE_HALVINGS = 1
ROUNDING = 1e-3  # of min_clearance, kept in hand so that any part of an edge passes too
LEAST_WEIGHT = 1e-3  # cells; scipy takes a weight of 0 for no edge

_TILE, _PLACE = (table.astype(np.int32) for table in reached(NEIGHBOURS))
_AXIS = nearest_axis(as_points(NEIGHBOURS))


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
        self.cost_per_metre = self.tiles.cell_layer(np.float16)  # 0 where there is no node
        self.weight = self.tiles.cell_layer(np.float16, np.inf, len(NEIGHBOURS))  # in cells

    def update(self, slots: np.ndarray) -> np.ndarray:
        """Returns the tiles whose costs or weights differ."""
        costs = [self._update_costs(batch) for batch in batches(slots)]
        weights = [self._update_weights(batch) for batch in batches(slots)]
        return distinct(slots[:0], *costs, *weights)

    def search(self, slots: np.ndarray, start: int, goal: int) -> np.ndarray | None:
        """The cheapest chain of cells from `start` to `goal` within some sorted tiles."""
        count = len(slots)
        around = self.tiles.around.data[slots]
        local = slots.searchsorted(around).clip(max=count - 1)
        local = cell_at(np.where(slots[local] == around, local, count).astype(np.int32), 0)
        # One more tile, with no way out, takes every edge that leaves the others.
        targets = np.zeros((count + 1, *_PLACE.shape), np.int32)
        np.add(local.take(_TILE, axis=1), _PLACE, out=targets[:count])
        weights = self.weight.data[np.append(slots, 0)].astype(float)
        if self.metric.rules:
            weights[weights >= FORBIDDEN] = np.inf
        ends = np.array([start, goal])
        source, sink = cell_at(slots.searchsorted(slot_of(ends)), place_of(ends)).tolist()
        graph = fixed_degree_graph(targets.reshape(-1, len(NEIGHBOURS)), weights)
        cost, previous = dijkstra(graph, indices=source, return_predecessors=True, limit=UNREACHED)
        if cost[sink] == np.inf:
            return None
        chain = np.array(backtrack(previous, sink))
        return cell_at(slots[slot_of(chain)], place_of(chain))

    def _update_costs(self, slots: np.ndarray) -> np.ndarray:
        index = self.nodes.within(slots)
        lack = self.nodes.low_support.flat[index].astype(float) - HARMLESS_LACK
        lack = np.maximum(lack / (1 - HARMLESS_LACK), 0)
        costs = self.metric.scale(self.nodes.at(index)) + LOW_SUPPORT_COST * lack**2
        return self._write(self.cost_per_metre, slots, costs)

    def _update_weights(self, slots: np.ndarray) -> np.ndarray:
        margins, pitch = self.margins, self.tiles.pitch
        here = self.nodes.within(slots)
        there = self.tiles.shifted(here, NEIGHBOURS)
        offset, clearance = self.nodes.offset.flat, self.nodes.clearance.flat
        steps = (
            offset[there]
            - offset[here, None]
            + (as_points(NEIGHBOURS) * pitch).astype(np.complex64)
        )
        lengths = np.abs(steps)
        proved = segment_clearance(clearance[here, None], clearance[there], lengths)
        rate = self.cost_per_metre.flat[there].astype(np.float32)
        starts = np.broadcast_to(self.nodes.at(here)[:, None], steps.shape)
        tight = (proved < margins.preferred) & (rate > 0)
        proved[tight] = Certificate(self._clearance).between(
            starts[tight], starts[tight] + steps[tight], clearance[here[np.nonzero(tight)[0]]],
            clearance[there[tight]], EDGE_HALVINGS,
        )  # fmt: skip
        proven = (proved >= margins.required * (1 + ROUNDING)) & (rate > 0)
        squeeze = np.maximum(margins.preferred - proved, 0) / (margins.preferred - margins.required)
        rate = (rate + self.cost_per_metre.flat[here, None]) / 2
        if self.metric.density.in_use:
            ours, theirs = (self.metric.density.of_cells(cells) for cells in (here, there))
            rate = (
                np.maximum(rate, 1) * (ours[:, _AXIS] + theirs[:, np.arange(len(_AXIS)), _AXIS]) / 2
            )
            proven &= rate < np.inf
        rate += SQUEEZE_COST * squeeze**2
        weights = np.minimum(rate * lengths / pitch + LEAST_WEIGHT, FORBIDDEN / 2)
        if self.metric.randers and self.metric.rules:
            starts, steps = starts[proven], steps[proven].astype(complex)
            factor = self.metric.randers.cost_factor(starts + steps / 2, steps)
            allowed = self.metric.rules.allows(starts, steps, EDGE_MARGIN)
            dearer = np.minimum(weights[proven] * factor, FORBIDDEN / 2)
            weights[proven] = np.where(allowed, dearer, FORBIDDEN)
        return self._write(self.weight, slots, np.where(proven, weights, np.inf))

    def _write(self, layer: Layer, slots: np.ndarray, by_node: np.ndarray) -> np.ndarray:
        """Give these tiles' nodes their values, and empty the rest. Returns those that differ."""
        rows = np.full_like(layer.data[slots], layer.fill)
        rows[self.nodes.clearance.data[slots] != 0] = by_node
        return slots[layer.write(slots, rows).reshape(len(slots), -1).any(axis=1)]
