"""A small sorted table of places on a lattice, and when each was last struck."""

import numpy as np

from ..arrays import among, distinct


class HitTable:
    def __init__(self, pitch: float) -> None:
        self.pitch = pitch  # m
        self.at = np.empty(0, complex)
        self.last = np.empty(0)  # s
        self.stands = np.empty(0, bool)
        self.span = np.empty((0, 2))  # m, the heights of the lowest and the highest strike

    def mark(self, points: np.ndarray, heights: np.ndarray, now: float) -> None:
        points = np.round(points / self.pitch) * self.pitch + 0.0  # no negative zeros
        struck = distinct(points)
        new = struck[~among(struck, self.at)]
        if len(new):
            rows = self.at.searchsorted(new)
            self.at, self.last = np.insert(self.at, rows, new), np.insert(self.last, rows, now)
            self.stands = np.insert(self.stands, rows, True)
            self.span = np.insert(self.span, rows, (np.inf, -np.inf), axis=0)
        rows = self.at.searchsorted(points)
        np.minimum.at(self.span[:, 0], rows, heights)
        np.maximum.at(self.span[:, 1], rows, heights)
        rows = self.at.searchsorted(struck)
        self.last[rows], self.stands[rows] = now, True

    def drop(self, rows: np.ndarray) -> None:
        if len(rows):
            kept = np.ones(len(self.at), bool)
            kept[rows] = False
            self.at, self.last, self.stands = self.at[kept], self.last[kept], self.stands[kept]
            self.span = self.span[kept]

    def keep_newest(self, count: int) -> None:
        """Over `count`, drop the oldest tenth too, so that this is seldom needed."""
        surplus = len(self.at) - count
        if surplus > 0:
            surplus += count // 10
            self.drop(np.argpartition(self.last, surplus)[:surplus])
