"""QPRL's asymmetric grid world: a move sideways costs 1, up 2 and down 0.5."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from .terraces import MOVES

COSTS = np.array([1.0, 1.0, 2.0, 0.5])  # of each of MOVES, even into a wall
UP, DOWN = 2, 3


class Outcome(NamedTuple):
    reached: bool
    cost: float
    falls: int


class GridWorld:
    """A cell of `ledges` has a cliff below it, which can be jumped but not climbed."""

    def __init__(self, is_open: np.ndarray, ledges: np.ndarray | None = None) -> None:
        labels = ndimage.label(is_open)[0]
        self.cells = np.argwhere(labels == 1 + np.bincount(labels.ravel())[1:].argmax())
        numbers = np.full(np.add(is_open.shape, 1), -1)
        numbers[tuple(self.cells.T)] = own = np.arange(len(self.cells))
        self.after = np.column_stack([numbers[tuple((self.cells + move).T)] for move in MOVES])
        self.after = np.where(self.after < 0, own[:, None], self.after)
        self._is_ledge = np.zeros(len(own), bool) if ledges is None else ledges[tuple(self.cells.T)]
        self.after[:, UP] = np.where(self._is_ledge[self.after[:, UP]], own, self.after[:, UP])
        moves = self.after != own[:, None]
        cell, action = np.nonzero(moves)
        self.optimum = dijkstra(
            csr_matrix((COSTS[action], (cell, self.after[moves])), (len(own),) * 2)
        )

    @classmethod
    def with_walls(cls, side: int, rng: np.random.Generator) -> "GridWorld":
        """Straight walls of random length, and scattered blocks."""
        is_open = rng.random((side, side)) > 0.08
        for number in range(side // 3):
            line, first = rng.integers(2, side - 2), rng.integers(side - 3)
            (is_open.T if number % 2 else is_open)[
                line, first : first + rng.integers(4, side // 2 + 1)
            ] = False
        return cls(is_open)

    @classmethod
    def with_cliffs(cls, side: int, rng: np.random.Generator) -> "GridWorld":
        """Three terraces. A walled ramp at one end joins each to the next."""
        is_open, ledges = rng.random((side, side)) > 0.04, np.zeros((side, side), bool)
        for y in side // 3, 2 * side // 3:
            ramp, rail = (0, 1) if rng.random() < 0.5 else (-1, -2)
            ledges[:, y] = True
            is_open[[ramp, rail], y - 3 : y + 3] = True
            ledges[ramp, y], is_open[rail, y - 2 : y + 2] = False, False
        return cls(is_open, ledges)

    def random_transitions(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        cells, actions = rng.integers(len(self.cells), size=count), rng.integers(4, size=count)
        return self.cells[cells], actions, self.cells[self.after[cells, actions]], COSTS[actions]

    def run(self, act: Callable[[np.ndarray, np.ndarray], Any], cell: int, goal: int) -> Outcome:
        """Between two of `cells`. A return to a cell is a failure: it would go round for ever."""
        cost, falls, visited = 0.0, 0, set()
        while cell != goal and cell not in visited:
            visited.add(cell)
            action = int(act(self.cells[cell], self.cells[goal]))
            falls += bool(
                self._is_ledge[cell] and action == DOWN and self.after[cell, DOWN] != cell
            )
            cell, cost = self.after[cell, action], cost + COSTS[action]
        return Outcome(bool(cell == goal), cost, falls)
