"""A small sorted table of places on a lattice, each with two times and a score."""

import numpy as np

from ..arrays import among, distinct


class HitTable:
    def __init__(self, pitch: float) -> None:
        self.pitch = pitch  # m
        self.at = np.empty(0, complex)
        self._first = np.empty(0)  # s, when each was first struck
        self.last = np.empty(0)  # s
        self.score = np.empty(0)

    def age(self, rows: np.ndarray) -> np.ndarray:
        """Seconds from the first strike to the last."""
        return self.last[rows] - self._first[rows]

    def mark(self, points: np.ndarray, now: float) -> np.ndarray:
        """Mark these points' lattice points as seen now, and return their rows."""
        struck = distinct(np.round(points / self.pitch) * self.pitch + 0.0)  # no negative zeros
        new = struck[~among(struck, self.at)]
        if len(new):
            is_old = np.ones(len(self.at) + len(new), bool)
            rows = self.at.searchsorted(new) + np.arange(len(new))
            is_old[rows] = False

            def merged(old: np.ndarray, added: np.ndarray | float) -> np.ndarray:
                column = np.empty(len(is_old), old.dtype)
                column[is_old], column[rows] = old, added
                return column

            self.at, self.score = merged(self.at, new), merged(self.score, 0.0)
            self._first, self.last = merged(self._first, now), merged(self.last, now)
        rows = self.at.searchsorted(struck)
        self.last[rows] = now
        return rows

    def drop(self, rows: np.ndarray) -> None:
        if len(rows):
            kept = np.ones(len(self.at), bool)
            kept[rows] = False
            self.at, self.score = self.at[kept], self.score[kept]
            self._first, self.last = self._first[kept], self.last[kept]

    def keep_newest(self, count: int) -> None:
        """Over `count`, drop the oldest tenth too, so that this is seldom needed."""
        surplus = len(self.at) - count
        if surplus > 0:
            surplus += count // 10
            self.drop(np.argpartition(self.last, surplus)[:surplus])

    def shift_times(self, change: float) -> None:
        self._first += change
        self.last += change
