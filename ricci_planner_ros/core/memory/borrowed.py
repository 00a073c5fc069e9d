"""Floor that something else vouches for just now, such as Nav2's costmap."""

from functools import cached_property

import numpy as np

from ..arrays import distinct
from ..grid.changes import changed_boxes
from ..grid.layer import Layer
from ..shapes import Mask
from .ingest import discs_on_floor, lattice_within
from .samples import Samples

BLOCK = 40  # robot radii: the side of the squares that are measured at once


class BorrowedFloor:
    """Free discs, as a map would give. They go when the word is withdrawn, and are never saved:
    such floor comes with walls that the memory does not keep."""

    def __init__(self, samples: Samples) -> None:
        self._samples, self._tiles = samples, samples.tiles
        self.steps = self._tiles.cell_layer(np.uint8)  # as `Samples.scanned`
        self.count = 0  # cells that hold a disc
        self.floor: Mask | None = None
        self._built: Mask | None = None

    @cached_property
    def offset(self) -> Layer:
        return self._tiles.cell_layer(np.complex64)

    @property
    def has_changes(self) -> bool:
        return self.floor is not self._built

    def update(self) -> np.ndarray:
        """Follow `floor`. Returns the cells whose disc differs."""
        changed = [np.empty(0, int)]
        if self.floor and self.has_changes:
            radius = self._samples.body_radius
            reach = (radius + self._tiles.pitch) * np.array([-1 - 1j, 1 + 1j])
            for box in changed_boxes(self._built, self.floor, BLOCK * radius):
                low, high = box + reach
                near = self.floor.cropped(*(box + 2 * reach))
                changed.append(self._measure(lattice_within(low, high, self._tiles.pitch), near))
        self._built = self.floor
        return distinct(*changed)

    def _measure(self, lattice: np.ndarray, floor: Mask | None) -> np.ndarray:
        samples, tiles = self._samples, self._tiles
        index = tiles.index_of(lattice)
        before = self.steps.flat[index], self.offset.flat[index]
        self.count -= int(np.count_nonzero(before[0]))
        self.steps.flat[index] = self.offset.flat[index] = 0
        if floor:
            points, radii = next(discs_on_floor(floor, [lattice], samples))
            fits = np.arange(len(points)) < samples.max_samples - self.count
            fits = samples.make_tiles(points, fits, samples.body_radius, spared=0)
            points, kept = points[fits], tiles.index_of(points[fits])
            self.steps.flat[kept] = samples.steps_of(radii[fits])
            self.offset.flat[kept] = points - tiles.point_of(kept)
            self.count += len(kept)
        index = tiles.index_of(lattice)
        return index[(self.steps.flat[index] != before[0]) | (self.offset.flat[index] != before[1])]
