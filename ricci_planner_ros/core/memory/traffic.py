"""What tracks say besides where they went: which way, how high, and at what cost."""

import numpy as np

from ..grid.layer import Layer
from ..grid.tiles import slot_of
from ..grid.window import Window
from .samples import Samples

HEADINGS = np.exp(2j * np.pi * np.arange(8) / 8)
# Each record is a row of sums for one cell, and keeps no more weight than this, so that it
# follows a site whose habits change.
MEMORY_PASSES = 200
TRAFFIC_COLUMNS = {
    "travel": 3,  # metres driven, and the sum of the steps in x and in y
    "height": 4,  # readings, and the sums of their x and y offsets and of their heights
    "effort": 2 * len(HEADINGS),  # metres driven in each heading, then the cost of each
}
PRECISION = {"travel": np.float16, "height": np.float64, "effort": np.float32}


class Traffic:
    """Sums for the cells that were driven. A table that is never fed takes no memory."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.tiles = samples, samples.tiles
        self.tables: dict[str, Layer] = {}
        self.revision = 0
        self.effort_revision = 0
        self._changed = self.tiles.tile_layer(bool)

    def record(
        self, places: np.ndarray, steps: np.ndarray, heights: np.ndarray, costs: np.ndarray
    ) -> None:
        """Add short steps that begin at `places`. Heights or costs are NaN if not known."""
        moving = steps != 0
        metres = np.abs(steps)
        self.add(
            "travel", places[moving], np.column_stack([metres, steps.real, steps.imag])[moving]
        )
        if (known := np.isfinite(heights)).any():
            rows = np.zeros((len(places), TRAFFIC_COLUMNS["height"]))
            rows[:, 0], rows[:, 3] = 1, heights
            self.add("height", places[known], rows[known])
        if (known := np.isfinite(costs) & moving).any():
            heading = np.rint(np.angle(steps) * len(HEADINGS) / (2 * np.pi)).astype(int)
            rows = np.zeros((len(places), 2, len(HEADINGS)))
            rows[np.arange(len(places)), :, heading] = np.column_stack([metres, costs])
            self.add("effort", places[known], rows.reshape(len(places), -1)[known])

    def add(self, name: str, places: np.ndarray, rows: np.ndarray) -> None:
        index = self.tiles.index_of(places)
        kept = slot_of(index) > 0
        if not kept.any():
            return
        index, places, rows = index[kept], places[kept], rows[kept].astype(float)
        if name not in self.tables:
            self.tables[name] = self.tiles.cell_layer(
                PRECISION[name], columns=TRAFFIC_COLUMNS[name]
            )
        if name == "height":
            offset = (places - self.tiles.point_of(index)) * rows[:, 0]
            rows[:, 1:3] += np.column_stack([offset.real, offset.imag])
        cells, cell = np.unique(index, return_inverse=True)
        table = self.tables[name].data.reshape(-1, TRAFFIC_COLUMNS[name])
        sums = table[cells] + np.column_stack([np.bincount(cell, column) for column in rows.T])
        weight = sums[:, : len(HEADINGS) if name == "effort" else 1].sum(axis=1, keepdims=True)
        limit = MEMORY_PASSES * (2 if name == "height" else self.tiles.pitch)
        table[cells] = sums * np.minimum(limit / np.maximum(weight, 1e-12), 1)
        self._changed.data[slot_of(cells)] = True
        self.revision += 1
        self.effort_revision += name == "effort"

    def forget(self, cells: np.ndarray) -> None:
        for name, layer in self.tables.items():
            table = layer.data.reshape(-1, TRAFFIC_COLUMNS[name])
            if len(used := cells[table[cells].any(axis=1)]):
                table[used], self._changed.data[slot_of(used)] = 0, True
                self.revision += 1
                self.effort_revision += name == "effort"

    def export(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each table's places and rows, as `add` takes them."""
        exported = {}
        for name, layer in self.tables.items():
            table = layer.data[: self.tiles.count].reshape(-1, TRAFFIC_COLUMNS[name])
            index = np.flatnonzero(table.any(axis=1))
            exported[name] = self.tiles.point_of(index), table[index].astype(float)
        return exported

    def take_changes(self) -> np.ndarray:
        """The tiles changed since the last call."""
        return self._changed.take_flagged()

    def window(self, name: str, slots: np.ndarray, window: Window) -> np.ndarray:
        """(columns, tiles, side, side) sums."""
        table = self.tables[name].data.reshape(-1, TRAFFIC_COLUMNS[name])
        return np.moveaxis(table[window.cells(self.tiles, slots)].astype(float), -1, 0)
