"""A small sorted table of places on a lattice, each with two times and a score."""

import numpy as np

from .geometry import distinct


class Marks:
    def __init__(self, pitch: float) -> None:
        self.pitch = pitch  # m
        self.at = np.empty(0, complex)
        self.first = np.empty(0)  # s
        self.last = np.empty(0)  # s
        self.score = np.empty(0)

    def strike(self, points: np.ndarray, now: float) -> np.ndarray:
        """Mark these points' lattice points as seen now, and return their rows."""
        struck = distinct(np.round(points / self.pitch) * self.pitch + 0.0)  # no negative zeros
        new = struck[~among(struck, self.at)]
        rows = self.at.searchsorted(new)
        self.at, self.score = np.insert(self.at, rows, new), np.insert(self.score, rows, 0)
        self.first, self.last = np.insert(self.first, rows, now), np.insert(self.last, rows, now)
        rows = self.at.searchsorted(struck)
        self.last[rows] = now
        return rows

    def keep(self, which: np.ndarray) -> None:
        self.at, self.score = self.at[which], self.score[which]
        self.first, self.last = self.first[which], self.last[which]

    def keep_newest(self, count: int) -> None:
        surplus = len(self.at) - count
        if surplus > 0:
            self.keep(np.sort(np.argpartition(self.last, surplus)[surplus:]))

    def shift_times(self, change: float) -> None:
        self.first, self.last = self.first + change, self.last + change


def among(points: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Which points occur in a sorted array."""
    if not len(ordered):
        return np.zeros(len(points), bool)
    return ordered[ordered.searchsorted(points).clip(max=len(ordered) - 1)] == points
