"""The fine graph: proven straight steps between the nodes of neighbouring cells."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from .direction import LINK_MARGIN
from .geometry import segment_clearance
from .metric import Metric
from .tiles import CELLS, as_points, batches, disc, reached

STEPS = disc(1.5)  # to the eight neighbours
FORBIDDEN = 60_000.0  # the weight of a proven step that a rule of direction forbids
UNREACHED = 1e12  # as a search limit, this keeps scipy from following absent links
DOUBT_PRICE = 2000.0  # a detour this many times longer is better than a thinly supported step
SQUEEZE_PRICE = 8.0  # likewise, for a step that proves only min_clearance

_TILE, _PLACE = (table.astype(np.int32) for table in reached(STEPS))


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


class Links:
    def __init__(self, metric: Metric) -> None:
        self.metric, self.ground, self.tiles = metric, metric.field.ground, metric.field.tiles
        self.price = self.tiles.layer((CELLS,), np.float16)  # per metre; 0 where there is no node
        self.weight = self.tiles.layer((CELLS, len(STEPS)), np.float16, np.inf)  # in cells

    def update(self, slots: np.ndarray) -> None:
        for batch in batches(slots):
            self._update_prices(batch)
        for batch in batches(slots):
            self._update_weights(batch)

    def cells_in(self, slots: np.ndarray) -> np.ndarray:
        """The cells of these tiles that have a node."""
        tile, place = np.nonzero(self.ground.node_clearance.data[slots])
        return slots[tile] * CELLS + place

    def search(self, slots: np.ndarray, start: int, goal: int) -> np.ndarray | None:
        """The cheapest chain of cells from `start` to `goal` within some sorted tiles."""
        count = len(slots)
        around = self.tiles.around.data[slots]
        local = slots.searchsorted(around).clip(max=count - 1)
        local = np.where(slots[local] == around, local, count).astype(np.int32) * CELLS
        # One more tile, with no way out, takes every link that leaves the others.
        targets = np.zeros((count + 1, CELLS, len(STEPS)), np.int32)
        np.add(local.take(_TILE, axis=1), _PLACE, out=targets[:count])
        weights = self.weight.data[np.append(slots, 0)].astype(float)
        if self.metric.direction:
            weights[weights >= FORBIDDEN] = np.inf
        source, sink = (int(slots.searchsorted(c >> 6)) * CELLS + (c & 63) for c in (start, goal))
        graph = fixed_degree_graph(targets.reshape(-1, len(STEPS)), weights)
        cost, previous = dijkstra(graph, indices=source, return_predecessors=True, limit=UNREACHED)
        if cost[sink] == np.inf:
            return None
        chain = np.array(backtrack(previous, sink))
        return slots[chain >> 6] * CELLS + (chain & 63)

    def _update_prices(self, slots: np.ndarray) -> None:
        ground = self.ground
        index = self.cells_in(slots)
        doubt = np.maximum(ground.doubt.flat[index].astype(float) * 1.25 - 0.25, 0) ** 2
        self.price.data[slots] = 0
        self.price.flat[index] = self.metric.scale(ground.nodes(index)) + DOUBT_PRICE * doubt

    def _update_weights(self, slots: np.ndarray) -> None:
        ground, pitch = self.ground, self.tiles.pitch
        here = self.cells_in(slots)
        there = self.tiles.shifted(here, STEPS)
        offset, clearance = ground.node_offset.flat, ground.node_clearance.flat
        steps = offset[there] - offset[here, None] + (as_points(STEPS) * pitch).astype(np.complex64)
        lengths = np.abs(steps)
        proved = segment_clearance(clearance[here, None], clearance[there], lengths)
        price = self.price.flat[there].astype(np.float32)
        linked = (proved >= ground.required * (1 + 1e-4)) & (price > 0)
        squeeze = np.maximum(ground.preferred - proved, 0) / (ground.preferred - ground.required)
        price = (price + self.price.flat[here, None]) / 2 + SQUEEZE_PRICE * squeeze**2
        weights = np.minimum(price * lengths / pitch + 1e-3, FORBIDDEN / 2)
        if self.metric.direction:
            node, step = np.nonzero(linked)
            starts, steps = ground.nodes(here)[node], steps[node, step].astype(complex)
            toll = self.metric.direction.toll(starts + steps / 2, steps)
            allowed = self.metric.direction.allows(starts, steps, LINK_MARGIN)
            tolled = np.minimum(weights[node, step] * toll, FORBIDDEN / 2)
            weights[node, step] = np.where(allowed, tolled, FORBIDDEN)
        self.weight.data[slots] = np.inf
        self.weight.data[here >> 6, here & 63] = np.where(linked, weights, np.inf)
