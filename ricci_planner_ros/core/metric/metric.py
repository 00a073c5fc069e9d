"""The one cost of a step, which the searches and the flow all minimise."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import maximum_filter

from ..arrays import ragged
from ..freespace.clearance import ClearanceField
from ..geometry import as_complex, dot, to_xy
from ..grid.tiles import batches
from ..grid.window import Window
from .conformal import BANDWIDTHS, GAIN, ConformalField
from .cost_layer import CostLayer

FINEST = len(BANDWIDTHS) - 1
LEAST_MOVE = 0.25  # robot radii that a vertex may move in a step of the flow, however tight the way
SEARCH_MARGIN = 0.9  # A search obeys tighter limits than the judge, so that its seed can be moved.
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
        # 3 in a cell that may be closed, 2 beside one, and 1 beside that. Most steps are nowhere
        # near a closure, and one look at this shows it.
        self._nearness = self.tiles.cell_layer(np.uint8)
        self.use(())

    def use(self, layers: Iterable[CostLayer]) -> None:
        """Directed layers go last, so that one is blamed only for a step that is otherwise open."""
        self.layers = sorted((one for one in layers if one.in_use), key=lambda one: one.is_directed)
        self.is_directed = any(layer.is_directed for layer in self.layers)
        self.is_sharp = any(layer.is_sharp for layer in self.layers)

    def update(self, slots: np.ndarray) -> None:
        """Call for the tiles in and beside which a layer has changed."""
        for batch in batches(slots):
            cells = _NEAR.cells(self.tiles, batch)
            closed = np.zeros(cells.shape, bool)
            for layer in self.layers:
                closed |= (here := layer.may_close(cells))
                layer.has_closed |= bool(here.any())
            nearness = closed.astype(np.uint8)
            for _ in range(_NEAR.border if closed.any() else 0):
                nearness += (closed := maximum_filter(closed, (1, 3, 3)))
            self._nearness.write(batch, nearness[(..., *_NEAR.inner)].reshape(len(batch), -1))

    def is_near_closure(self, cells: np.ndarray) -> np.ndarray:
        """If not, every step from the cell's node to a neighbour's is open."""
        return self._nearness.flat[cells] > 0

    def place_rates(self, points: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """The part of a metre's cost that is the same in every heading."""
        rates = np.exp(GAIN * self.field.omega(FINEST, self.tiles.patch(points)))
        return rates * _product((one for one in self.layers if not one.by_heading), cells, _ANY_WAY)

    def heading_factors(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray | float:
        """The rest of it."""
        return _product((one for one in self.layers if one.by_heading), cells, steps)

    def sharp_factors(self, path: np.ndarray) -> np.ndarray:
        """Each segment's mean factor from the layers whose detail the flow can miss."""
        steps = path[1:] - path[:-1]
        if not self.is_sharp or not len(steps):
            return np.ones(len(steps))
        probes = np.ceil(np.abs(steps) / (self.tiles.pitch / 2)).clip(1).astype(int)
        step, probe = ragged(probes)
        cells = self.tiles.index_of(path[step] + steps[step] * (probe + 0.5) / probes[step])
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
        layers = [(number, layer) for number, layer in enumerate(self.layers) if layer.has_closed]
        if not layers:
            return closing
        # In cells from the lattice point nearest a step's middle, to the furthest that it can meet.
        lengths = np.abs(steps)
        furthest = lengths * (0.5 / self.tiles.pitch) + (1.5 if self.is_directed else 1.0)
        nearness = self._nearness.flat[self.tiles.index_of(starts + steps / 2)]
        rows = np.flatnonzero(nearness + furthest >= _NEAR.border + 1)
        for number, layer in reversed(layers) if len(rows) else ():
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


def _product(
    layers: Iterable[CostLayer], cells: np.ndarray, steps: np.ndarray
) -> np.ndarray | float:
    product: np.ndarray | float = 1.0
    for layer in layers:
        product = product * layer.factors(cells, steps)
    return product
