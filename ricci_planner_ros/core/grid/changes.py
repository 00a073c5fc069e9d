"""Where one mask differs from another, so that work can follow the change."""

import math

import numpy as np
from scipy import ndimage

from ..shapes import NEGLIGIBLE, Mask


def changed_boxes(old: Mask | None, new: Mask, side: float) -> list[np.ndarray]:
    """The lowest and highest corner of boxes, up to `side` across, round all cells that differ.

    Beyond a mask's edge its cells are false, so a window that has rolled differs only at its rim.
    """
    if old is None:
        return _boxes(new, new.cells, side)
    shift = np.subtract(new.origin, old.origin)[::-1] / new.resolution
    if old.resolution != new.resolution or np.abs(shift - shift.round()).max() > NEGLIGIBLE**2:
        return _boxes(old, old.cells, side) + _boxes(new, new.cells, side)
    shift = shift.round().astype(int)
    first = np.maximum(shift, 0)
    last = np.maximum(np.minimum(shift + new.cells.shape, old.cells.shape), first)
    in_old, in_new = (tuple(map(slice, first - by, last - by)) for by in (0, shift))
    left_behind, differing = old.cells.copy(), new.cells.copy()
    left_behind[in_old] = False
    differing[in_new] ^= old.cells[in_old]
    return _boxes(old, left_behind, side) + _boxes(new, differing, side)


def _boxes(mask: Mask, chosen: np.ndarray, side: float) -> list[np.ndarray]:
    rows = np.flatnonzero(chosen.any(axis=1))
    if not len(rows):
        return []
    band, block = chosen[rows[0] : rows[-1] + 1], math.ceil(side / mask.resolution)
    row, column = (np.arange(count, dtype=np.int32) // block for count in band.shape)
    labels = (row[:, None] * (column[-1] + 1) + column + 1) * band
    corner = complex(*mask.origin) + 1j * rows[0] * mask.resolution
    return [
        corner + mask.resolution * np.array([x.start + 1j * y.start, x.stop + 1j * y.stop])
        for y, x in filter(None, ndimage.find_objects(labels))
    ]
