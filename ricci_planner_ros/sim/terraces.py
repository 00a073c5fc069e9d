"""A grid world like QPRL's: a level move costs 1, a move up 2, a move down 0.5, and walls."""

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from .ground_truth import walk

MOVES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
COSTS = np.array([1.0, 2.0, 0.5])  # by the sign of the change of level
ROWS_A_MOVE = 4


class Terraces:
    """Cells are 1 m apart, and cell (i, j) is at x = i, y = j."""

    def __init__(self, side: int, rng: np.random.Generator) -> None:
        hills = ndimage.gaussian_filter(rng.normal(size=(side, side)), 2)
        self.level = np.rint(1.5 * hills / hills.std()).astype(int)
        labels, _ = ndimage.label(rng.random((side, side)) > 0.2)
        self.open = labels == 1 + np.bincount(labels.ravel())[1:].argmax()
        self.cells = np.argwhere(self.open)

    def move_costs(self, cells: np.ndarray) -> np.ndarray:
        return COSTS[np.sign(np.diff(self.level[tuple(cells.T)]))]

    def wander(self, steps: int, rng: np.random.Generator) -> np.ndarray:
        """(n, 2) cells of a random walk."""
        cells = [rng.choice(self.cells)]
        for move in rng.choice(MOVES, steps):
            if self._is_open(cells[-1] + move):
                cells.append(cells[-1] + move)
        return np.array(cells)

    def log_of(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions along a walk, close enough to show its corners, and the cost up to each."""
        rows = np.column_stack([cells, np.r_[0, self.move_costs(cells).cumsum()]])
        moments = np.arange((len(rows) - 1) * ROWS_A_MOVE + 1) / ROWS_A_MOVE
        x, y, cost = (np.interp(moments, np.arange(len(rows)), column) for column in rows.T)
        return np.column_stack([x, y]), cost

    def optimum(self, start: np.ndarray, goal: np.ndarray) -> float:
        moves = np.array([(c, c + m) for c in self.cells for m in MOVES if self._is_open(c + m)])
        number = np.array([len(self.open), 1])
        costs = [self.move_costs(move)[0] for move in moves]
        graph = csr_matrix((costs, tuple((moves @ number).T)), (self.open.size,) * 2)
        return float(dijkstra(graph, indices=start @ number)[goal @ number])

    def cost_of(self, path: np.ndarray) -> float:
        """What the moves that a path makes truly cost; inf if one is not a legal move."""
        cells = np.rint(walk(path, 0.02)).astype(int)
        cells = cells[np.r_[True, np.diff(cells, axis=0).any(axis=1)]]
        straight = np.abs(np.diff(cells, axis=0)).sum(axis=1) == 1
        legal = self.open[tuple(cells.T)].all() and straight.all()
        return float(self.move_costs(cells).sum()) if legal else np.inf

    def _is_open(self, cell: np.ndarray) -> bool:
        return bool(cell.min() >= 0 and cell.max() < len(self.open) and self.open[tuple(cell)])
