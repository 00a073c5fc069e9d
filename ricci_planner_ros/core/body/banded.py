"""Least squares with bounds along a chain of poses, where each term ties two neighbours."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbsv
from scipy.sparse import csc_matrix

FIRST_BARRIER = 0.02  # the weight that keeps the first solve inside the bounds
BARRIER_FALL = 0.15  # the share of it that each solve leaves
MOST_FALL = 0.05  # the least share of a multiplier or a slack that one solve leaves
_ROW, _COLUMN = np.tril_indices(6)


class Terms(NamedTuple):
    """Each costs half its weight times the square of value + slopes · move."""

    step: np.ndarray  # which pair of neighbours
    values: np.ndarray
    slopes: np.ndarray  # (n, 6)
    weights: np.ndarray

    @classmethod
    def joined(cls, *parts: "Terms") -> "Terms":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class _Sums:
    """Terms as matrices, so that new weights cost only a product."""

    def __init__(self, terms: Terms, count: int) -> None:
        first, slopes = 3 * terms.step.astype(np.int32)[:, None], terms.slopes
        bands = (first + _COLUMN.astype(np.int32)) * 6 + (_ROW - _COLUMN).astype(np.int32)
        self.matrix = _columns(bands, slopes[:, _ROW] * slopes[:, _COLUMN], 6 * count)
        self.force = _columns(first + np.arange(6, dtype=np.int32), slopes, count)


def _columns(rows: np.ndarray, values: np.ndarray, height: int) -> csc_matrix:
    starts = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    return csc_matrix((values.ravel(), rows.ravel(), starts), shape=(height, len(rows)))


def solve(
    terms: Terms, bounds: Terms, stiffness: np.ndarray, force: np.ndarray, solves: int
) -> np.ndarray:
    """The (n, 3) move of least cost, by interior points. `bounds` cost only while negative.

    `stiffness` and `force` act on each pose alone. Fewer `solves` stop further inside the bounds.
    """
    always, sums = _Sums(terms, force.size), _Sums(bounds, force.size)
    matrix = (always.matrix @ terms.weights).reshape(-1, 6)
    matrix[:, 0] += stiffness.ravel()
    pull = force.ravel() - always.force @ (terms.weights * terms.values)
    barrier, give, slopes = FIRST_BARRIER, 1 / bounds.weights, sums.force.T
    slack = np.maximum(bounds.values, barrier)
    multiplier = barrier / slack
    for _ in range(solves):
        barrier *= BARRIER_FALL
        weights = 1 / (slack / multiplier + give)
        aim = barrier / multiplier + slack - bounds.values
        bands = matrix + (sums.matrix @ weights).reshape(-1, 6)
        _, move, failed = dpbsv(bands.T, pull + sums.force @ (weights * aim), lower=True)
        if failed:
            return np.zeros_like(force)
        moved = slopes @ move
        pushes = weights * (aim - moved)
        slack = np.maximum(bounds.values + moved + pushes * give, MOST_FALL * slack)
        multiplier = np.maximum(pushes, MOST_FALL * multiplier)
    return move.reshape(-1, 3)
