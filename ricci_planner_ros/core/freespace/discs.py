"""Which samples count as free discs. Unordered samples need their neighbours' support."""

import numpy as np

from ..arrays import distinct
from ..grid.tiles import (
    CELL_DIAGONAL,
    Offsets,
    as_points,
    batches,
    cells_where,
    disc,
    outermost_cells,
    slot_of,
)
from ..memory.borrowed import BorrowedFloor
from ..memory.samples import BORROWED, NONE, SCANNED, TRACKED, UNORDERED, Samples
from .outliers import Outliers

TIE_BREAK = 0.001  # Of equal discs, a track's beats a scan's, and that an unordered sample's.
COVER_SLACK = 0.3  # cells beyond the widest radius in which a covering disc is looked for


class Discs:
    """The one disc that each cell contributes to known ground."""

    def __init__(self, samples: Samples, borrowed: BorrowedFloor) -> None:
        self.samples, self.tiles, self._borrowed = samples, samples.tiles, borrowed
        self.source = self.tiles.cell_layer(np.uint8)
        self.outliers = Outliers(samples)

    def update(self, changed: np.ndarray) -> np.ndarray:
        """Choose again round changed cells. Returns the cells whose disc or support differs."""
        slots = distinct(slot_of(changed))
        ring = self.tiles.ring(slots)
        usual_before = self.outliers.usual(ring)
        self.outliers.update(slots)
        usual = self.outliers.usual(ring)
        differing = [outermost_cells(ring[usual != usual_before])]
        for batch in batches(distinct(slots, ring[usual > 0])):
            source = self._choose(batch)
            differing.append(cells_where(batch, source != self.source.data[batch]))
            self.source.data[batch] = source
        return distinct(*differing, changed)

    def at(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's disc: its centre's offset from the lattice point, and its radius or 0."""
        samples, source = self.samples, self.source.flat[index]
        scanned = source == SCANNED
        visited = (source > NONE) & (source < SCANNED)
        radius = np.minimum(samples.radius.flat[index], np.float32(samples.widest)) * visited
        radius += samples.scanned.flat[index] * np.float32(samples.scanned_step) * scanned
        offset = samples.offset.flat[index] * visited + samples.scanned_offset.flat[index] * scanned
        if self._borrowed.count:
            borrowed = source == BORROWED
            radius += self._borrowed.steps.flat[index] * np.float32(samples.scanned_step) * borrowed
            offset += self._borrowed.offset.flat[index] * borrowed
        return offset, radius

    def around(self, index: np.ndarray, offsets: Offsets) -> tuple[np.ndarray, np.ndarray]:
        """The discs at these offsets, with centres relative to each cell's lattice point."""
        centre, radius = self.at(self.tiles.shifted(index, offsets))
        return centre + (as_points(offsets) * self.tiles.pitch).astype(np.complex64), radius

    def depth(self, points: np.ndarray, index: np.ndarray, reach: float) -> np.ndarray:
        """How deep points lie in any disc centred within `reach`; negative outside them all."""
        offsets = ((0, 0), *disc(round(reach / self.tiles.pitch + CELL_DIAGONAL, 1)))
        others = self.tiles.shifted(index, offsets)
        point, other = np.nonzero(self.source.flat[others])
        centre, radius = self.at(others[point, other])
        centre = centre + self.tiles.point_of(others[point, other])
        depth = np.full(others.shape, -np.inf)
        depth[point, other] = radius - np.abs(centre - points[point])
        return depth.max(axis=1)

    def cover(self, index: np.ndarray) -> np.ndarray:
        """Which lattice points lie in some disc."""
        offset, radius = self.at(index)
        covered = np.abs(offset) < radius
        rest = np.flatnonzero(~covered)
        nearby = disc(round(self.samples.widest / self.tiles.pitch + COVER_SLACK, 1))
        used = self.source.flat[self.tiles.shifted(index[rest], nearby)].any(axis=1)
        offset, radius = self.around(index[rest[used]], nearby)
        covered[rest[used]] = (np.abs(offset) < radius).any(axis=1)
        return covered

    def low_support(self, index: np.ndarray) -> np.ndarray:
        return self.outliers.low_support(index, self.source)

    def _choose(self, slots: np.ndarray) -> np.ndarray:
        samples = self.samples
        radius, unordered = samples.radius.data[slots], samples.unordered.data[slots]
        source = np.where(unordered, UNORDERED, TRACKED * (radius > 0)).astype(np.uint8)
        if unordered.any():
            outlier = self.outliers.among(cells_where(slots, unordered))
            source[unordered] = np.where(outlier, NONE, UNORDERED)
        scanned, borrowed = samples.scanned.data[slots], self._borrowed.steps.data[slots]
        rival = radius * np.where(source == TRACKED, 1 + TIE_BREAK, 1 - TIE_BREAK).astype(
            np.float32
        )
        wider = np.maximum(scanned, borrowed) * samples.scanned_step > rival * (source != NONE)
        source[wider] = np.where(borrowed >= scanned, BORROWED, SCANNED)[wider]
        return source
