"""The cells that straight steps meet. The tests are exact, so dividing a step changes nothing."""

import numpy as np

from ..arrays import ragged
from .tiles import Tiles, as_points, square

GRAZE = 0.01  # cells; a step that goes no further than this past an edge has not crossed it
ROUNDING = 1e-7  # cells
_BLOCK = square(-1, 2)
_STEPS = np.array([[-1], [0], [1]])
_BELOW_AND_ABOVE = np.array([[GRAZE], [1 - GRAZE]])


def squares_met(
    tiles: Tiles, starts: np.ndarray, steps: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of steps, and (1, n) cells whose squares they meet.

    Each square extends `reach` cells, 1 at most, from its lattice point.
    """
    steps = steps / tiles.pitch
    pieces = np.ceil(np.maximum(np.abs(steps.real), np.abs(steps.imag)) - GRAZE).clip(1).astype(int)
    row, piece = ragged(pieces)
    moves = (steps / pieces)[row]
    middles = starts[row] / tiles.pitch + moves * (piece + 0.5)
    nearest = np.rint(middles)
    # (3, n) offsets of the columns and of the rows round each piece, from its middle.
    across, up = _STEPS + (nearest - middles).real, _STEPS + (nearest - middles).imag
    x, y, half = np.abs(moves.real), np.abs(moves.imag), reach - GRAZE
    # A segment and a square meet unless x, y or the segment's normal separates them.
    meets = (np.abs(across) <= half + x / 2)[:, None] & (np.abs(up) <= half + y / 2)
    meets &= np.abs((across * moves.imag)[:, None] - up * moves.real) <= half * (x + y)
    offset, piece = np.divmod(np.flatnonzero(meets), len(row))
    met = nearest[piece] + as_points(_BLOCK)[offset]
    return row[piece], tiles.index_at(met.real.astype(np.int64), met.imag.astype(np.int64))[None]


def pairs_parted(
    tiles: Tiles, starts: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of steps, and (2, n) cells side by side between whose lattice points they pass.

    A step that passes over a lattice point has that cell twice.
    """
    # Each step is taken twice: across the lattice's columns and, mirrored, across its rows.
    both = [part for z in (starts, steps) for part in (z.real, z.imag, z.imag, z.real)]
    x, y, dx, dy = np.concatenate(both).reshape(4, -1) / tiles.pitch
    first = np.ceil(x + np.minimum(dx, 0) - ROUNDING)
    counts = (np.floor(x + np.maximum(dx, 0) + ROUNDING) - first + 1).astype(int)
    counts[dx == 0] = 0
    row, k = ragged(counts)
    column = first[row] + k
    height = y[row] + dy[row] * ((column - x[row]) / dx[row]).clip(0, 1)
    beside = np.floor(height + _BELOW_AND_ABOVE).astype(np.int64)
    column, is_mirrored = column.astype(np.int64), row >= len(steps)
    i, j = np.where(is_mirrored, beside, column), np.where(is_mirrored, column, beside)
    return row % len(steps), tiles.index_at(i, j)
