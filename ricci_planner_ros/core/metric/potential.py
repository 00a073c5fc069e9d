"""The potential Φ whose rises best explain why going one way costs more than coming back."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ..grid.tiles import Tiles


def fit_potential(
    tiles: Tiles, cells: np.ndarray, drift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Φ and ∇Φ at some sorted cells, by sparse least squares on ∇Φ = drift.

    Whatever no potential can explain, such as a current round a loop, stays in the residual.
    """
    differences, targets = [], []
    for step, along in (((1, 0), drift.real), ((0, 1), drift.imag)):
        beside = tiles.shifted(cells, (step,))[:, 0]
        other = cells.searchsorted(beside).clip(max=len(cells) - 1)
        here = np.flatnonzero(cells[other] == beside)
        rows = np.tile(np.arange(len(here)), 2)
        signs, columns = np.repeat([1.0, -1.0], len(here)), np.concatenate([other[here], here])
        differences.append(sparse.csr_matrix((signs, (rows, columns)), (len(here), len(cells))))
        targets.append((along[here] + along[other[here]]) / 2 * tiles.pitch)
    system = sparse.vstack(differences)
    anchor = 1e-10 * sparse.identity(len(cells))  # fixes the free constant of each component
    normal = (system.T @ system + anchor).tocsc()
    potential = spsolve(normal, system.T @ np.concatenate(targets), permc_spec="MMD_AT_PLUS_A")
    east, north = (
        abs(d).T @ (d @ potential) / np.maximum(abs(d).T @ np.ones(d.shape[0]), 1) / tiles.pitch
        for d in differences
    )
    return potential, east + 1j * north
