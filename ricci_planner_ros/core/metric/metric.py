"""The one cost of a step, which the searches and the flow all minimise."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import maximum_filter

from ..arrays import ragged
from ..freespace.clearance import ClearanceField
from ..geometry import as_complex, dot, to_xy
from ..grid.layer import Layer
from ..grid.tiles import batches
from ..grid.window import Window
from .conformal import BANDWIDTHS, GAIN, ConformalField
from .cost_layer import CostLayer

FINEST = len(BANDWIDTHS) - 1
LEAST_MOVE = 0.25  # robot radii that a vertex may move in a step of the flow, however tight the way
OPEN = -1  # in place of the number of a layer that closes a step
STILL = 1e-6  # m; a shorter step has no heading
_NEAR = Window(2, corners=False)
_ANY_WAY = np.ones(1, complex)


class FloorMetric:
    """A metre costs λ times the factor of every layer. Any layer may close a step instead.

    It is a `geodesic.metric.Metric`, so the flow can shorten paths in it.
    """

    def __init__(self, field: ConformalField, clearance: ClearanceField) -> None:
        self.field, self.tiles = field, field.tiles
        self._clearance, self._margins = clearance, clearance.margins
        # For each layer that has closed anything: 3 in a cell that it may close, 2 beside one, and
        # 1 beside that. Most steps are nowhere near a closure, and one look at this shows it.
        self._nearness: dict[CostLayer, Layer] = {}
        self.use(())

    def use(self, layers: Iterable[CostLayer]) -> None:
        """Directed layers go last, so that one is blamed only for a step that is otherwise open."""
        self.layers = sorted((one for one in layers if one.in_use), key=lambda one: one.is_directed)
        self.is_directed = any(layer.is_directed for layer in self.layers)
        self.is_sharp = any(layer.is_sharp for layer in self.layers)
        for gone in self._nearness.keys() - set(self.layers):
            self.tiles.drop_layers(self._nearness.pop(gone))

    def update(self, slots: np.ndarray) -> None:
        """Call for the tiles in and beside which a layer has changed."""
        for batch in batches(slots):
            cells = _NEAR.cells(self.tiles, batch)
            for layer in self.layers:
                if (closed := layer.may_close(cells)).any() and layer not in self._nearness:
                    self._nearness[layer] = self.tiles.cell_layer(np.uint8)
                if layer in self._nearness:
                    self._nearness[layer].write(batch, _nearness_to(closed))

    def is_near_closure(self, cells: np.ndarray) -> np.ndarray:
        """If not, every step from the cell's node to a neighbour's is open."""
        near = np.zeros(cells.shape, bool)
        for nearness in self._nearness.values():
            near |= nearness.flat[cells] > 0
        return near

    def place_rates(self, points: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """The part of a metre's cost that is the same in every heading."""
        rates = np.exp(GAIN * self.field.omega(FINEST, self.tiles.patch(points)))
        return rates * _product((one for one in self.layers if not one.by_heading), cells, _ANY_WAY)

    def heading_factors(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray | float:
        """The rest of it."""
        return _product((one for one in self.layers if one.by_heading), cells, steps)

    def sharp_factors(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Each step's mean factor from the layers whose detail the flow can miss."""
        steps = ends - starts
        if not self.is_sharp or not len(steps):
            return np.ones(len(steps))
        probes = np.ceil(np.abs(steps) / (self.tiles.pitch / 2)).clip(1).astype(int)
        step, probe = ragged(probes)
        cells = self.tiles.index_of(starts[step] + steps[step] * (probe + 0.5) / probes[step])
        factors = _product((one for one in self.layers if one.is_sharp), cells, steps[step])
        return np.bincount(step, factors) / probes

    def length(self, path: np.ndarray) -> float:
        """The cost of a path whose segments are about a cell long."""
        steps = path[1:] - path[:-1]
        cells = self.tiles.index_of(middles := path[:-1] + steps / 2)
        rates = self.place_rates(middles, cells) * self.heading_factors(cells, steps)
        return float((np.abs(steps) * rates)[steps != 0].sum())

    def closing(self, starts: np.ndarray, steps: np.ndarray, margin: float = 1.0) -> np.ndarray:
        """For each step, the number in `layers` of the first that closes it, or `OPEN`."""
        closing = np.full(len(steps), OPEN)
        if not self._nearness:
            return closing
        lengths, middles = np.abs(steps), self.tiles.index_of(starts + steps / 2)
        # A step meets no cell this many from its middle's, or half a cell more in a directed layer.
        beyond = lengths * (0.5 / self.tiles.pitch) + 1
        for number, layer in reversed(list(enumerate(self.layers))):
            if layer not in self._nearness or (layer.by_heading and not lengths.any()):
                continue
            apart = _NEAR.border + 1 - self._nearness[layer].flat[middles]
            if len(
                rows := np.flatnonzero(apart <= (beyond + 0.5 if layer.is_directed else beyond))
            ):
                row, cells = layer.cells_met(self.tiles, starts[rows], steps[rows])
                closed = rows[row[layer.closes(cells, steps[rows[row]], margin).all(axis=0)]]
                closing[closed[lengths[closed] >= STILL] if layer.by_heading else closed] = number
        return closing

    def geodesic_curvature(
        self, points: np.ndarray, tangents: np.ndarray, level: int
    ) -> tuple[np.ndarray, np.ndarray]:
        patch, heading = self.tiles.patch(as_complex(points)), as_complex(tangents)
        normal = 1j * heading
        slope = GAIN * dot(self.field.gradient(level, patch), normal)
        for layer in self.layers:
            slope += layer.bend(patch, heading)
        spare = self._clearance.lower_bound(patch) - self._margins.preferred
        return to_xy(slope * normal), np.maximum(spare, LEAST_MOVE * self._margins.body_radius)


def _nearness_to(closed: np.ndarray) -> np.ndarray:
    """Rows of a cell layer, from `_NEAR` windows."""
    nearness = closed.astype(np.uint8)
    for _ in range(_NEAR.border if closed.any() else 0):
        nearness += (closed := maximum_filter(closed, (1, 3, 3)))
    return nearness[(..., *_NEAR.inner)].reshape(len(closed), -1)


def _product(
    layers: Iterable[CostLayer], cells: np.ndarray, steps: np.ndarray
) -> np.ndarray | float:
    product: np.ndarray | float = 1.0
    for layer in layers:
        product = product * layer.factors(cells, steps)
    return product
