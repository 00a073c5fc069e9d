"""A small sorted table of places on a lattice, each with two times and a score."""

import numpy as np

from .geometry import distinct

_ROW = np.dtype([("first", float), ("last", float), ("score", float)])


class Marks:
    def __init__(self, pitch: float) -> None:
        self.pitch = pitch  # m
        self.at = np.empty(0, complex)
        self._rows = np.empty(0, _ROW)

    @property
    def last(self) -> np.ndarray:
        """When each was last struck, in seconds."""
        return self._rows["last"]

    @property
    def score(self) -> np.ndarray:
        return self._rows["score"]

    def age(self, rows: np.ndarray) -> np.ndarray:
        """Seconds from the first strike to the last."""
        return self.last[rows] - self._rows["first"][rows]

    def strike(self, points: np.ndarray, now: float) -> np.ndarray:
        """Mark these points' lattice points as seen now, and return their rows."""
        struck = distinct(np.round(points / self.pitch) * self.pitch + 0.0)  # no negative zeros
        new = struck[~among(struck, self.at)]
        if len(new):
            rows = self.at.searchsorted(new)
            self.at = np.insert(self.at, rows, new)
            self._rows = np.insert(self._rows, rows, (now, now, 0))
        rows = self.at.searchsorted(struck)
        self.last[rows] = now
        return rows

    def drop(self, rows: np.ndarray) -> None:
        if len(rows):
            self.at, self._rows = np.delete(self.at, rows), np.delete(self._rows, rows)

    def keep_newest(self, count: int) -> None:
        """Over `count`, drop the oldest tenth too, so that this is seldom needed."""
        surplus = len(self.at) - count
        if surplus > 0:
            surplus += count // 10
            self.drop(np.argpartition(self.last, surplus)[:surplus])

    def shift_times(self, change: float) -> None:
        self._rows["first"] += change
        self._rows["last"] += change


def among(points: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Which points occur in a sorted array."""
    if not len(ordered):
        return np.zeros(len(points), bool)
    return ordered[np.minimum(ordered.searchsorted(points), len(ordered) - 1)] == points
