"""The cells that straight steps meet. The tests are exact, so dividing a step changes nothing."""

import numpy as np

from ..arrays import ragged
from .tiles import Tiles, as_points, square

GRAZE = 0.01  # cells; a step that goes no further than this past an edge has not crossed it
_BLOCK = square(-1, 2)


def squares_met(
    tiles: Tiles, starts: np.ndarray, steps: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of steps, and (1, n) cells whose squares they meet.

    Each square extends `reach` cells, 1 at most, from its lattice point.
    """
    row, middles, moves = _pieces(tiles, starts, steps)
    nearest = np.rint(middles)
    offsets = as_points(_BLOCK) + (nearest - middles)[:, None]
    x, y, half = moves.real[:, None], moves.imag[:, None], reach - GRAZE
    # A segment and a square meet unless x, y or the segment's normal separates them.
    meets = np.abs(offsets.real) <= half + np.abs(x) / 2
    meets &= np.abs(offsets.imag) <= half + np.abs(y) / 2
    meets &= np.abs(offsets.real * y - offsets.imag * x) <= half * (np.abs(x) + np.abs(y))
    cells = tiles.shifted(tiles.index_of(nearest * tiles.pitch), _BLOCK)
    return row[np.nonzero(meets)[0]], cells[meets][None]


def pairs_parted(
    tiles: Tiles, starts: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of steps, and (2, n) cells side by side between whose lattice points they pass.

    A step that passes over a lattice point has that cell twice.
    """
    row, middles, moves = _pieces(tiles, starts, steps)
    # The second half is mirrored, so that the lattice's rows can be treated as its columns are.
    mirrored = np.arange(2 * len(row)) >= len(row)
    middles, moves = (np.append(part, 1j * part.conj()) for part in (middles, moves))
    column = np.rint(middles.real)
    crosses = np.flatnonzero(np.abs(column - middles.real) < np.abs(moves.real) / 2 + 1e-9)
    crosses = crosses[moves.real[crosses] != 0]
    column, middles, moves = column[crosses], middles[crosses], moves[crosses]
    height = middles.imag + moves.imag * ((column - middles.real) / moves.real).clip(-0.5, 0.5)
    beside = column + 1j * np.array([np.floor(height + GRAZE), np.ceil(height - GRAZE)])
    beside = np.where(mirrored[crosses], 1j * beside.conj(), beside)
    return np.tile(row, 2)[crosses], tiles.index_of(beside * tiles.pitch)


def _pieces(
    tiles: Tiles, starts: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Parts at most a cell long along either axis: each one's row, middle and move, in cells."""
    steps = steps / tiles.pitch
    pieces = np.ceil(np.maximum(np.abs(steps.real), np.abs(steps.imag)) + 1e-6).astype(int)
    row, piece = ragged(pieces)
    moves = (steps / pieces)[row]
    return row, starts[row] / tiles.pitch + moves * (piece + 0.5), moves
