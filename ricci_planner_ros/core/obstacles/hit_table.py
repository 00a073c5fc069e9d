"""A small sorted table of places on a lattice, and when each was last struck."""

import numpy as np

from ..arrays import among, firsts


class HitTable:
    def __init__(self, pitch: float) -> None:
        self.pitch = pitch  # m
        self._empty(0)

    def mark(self, points: np.ndarray, heights: np.ndarray, now: float) -> None:
        points = np.round(points / self.pitch) * self.pitch + 0.0  # no negative zeros
        order = np.argsort(points)
        first = np.flatnonzero(firsts(points[order]))
        struck, heights = points[order[first]], heights[order]
        rows, new = self.at.searchsorted(struck), ~among(struck, self.at)
        rows += new.cumsum() - new
        self._insert(rows[new])
        self.at[rows], self.last[rows], self.stands[rows] = struck, now, True
        self.span[rows, 0] = np.minimum(self.span[rows, 0], np.minimum.reduceat(heights, first))
        self.span[rows, 1] = np.maximum(self.span[rows, 1], np.maximum.reduceat(heights, first))

    def drop(self, rows: np.ndarray) -> None:
        if len(rows):
            kept = np.ones(len(self.at), bool)
            kept[rows] = False
            self._keep(np.flatnonzero(kept))

    def keep_newest(self, count: int) -> None:
        """Over `count`, drop the oldest tenth too, so that this is seldom needed."""
        surplus = len(self.at) - count
        if surplus > 0:
            surplus += count // 10
            self.drop(np.argpartition(self.last, surplus)[:surplus])

    def _insert(self, rows: np.ndarray) -> None:
        """Put in rows with no span, which will have these sorted numbers."""
        old = np.ones(len(self.at) + len(rows), bool)
        old[rows] = False
        if len(self.at):
            self._keep(old.cumsum() - 1)
        else:
            self._empty(len(rows))
        self.span[rows] = np.inf, -np.inf

    def _empty(self, count: int) -> None:
        self.at = np.empty(count, complex)
        self.last = np.empty(count)  # s
        self.stands = np.empty(count, bool)
        self.span = np.empty((count, 2))  # m, the heights of the lowest and the highest strike

    def _keep(self, rows: np.ndarray) -> None:
        self.at, self.last, self.stands = self.at[rows], self.last[rows], self.stands[rows]
        self.span = self.span.take(rows, axis=0)
