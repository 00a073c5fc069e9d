"""Where the laser has struck something."""

import numpy as np

from .fan import Fan
from .settings import Settings

PITCH = 0.125  # robot radii; hits nearer to each other than this are one
PERSISTS_AFTER = 1.5  # s; a walking person has left any one spot well before this


class Hits:
    """A hit *stands* until it is seen through, cleared or older than `hit_lifetime`.

    An old one *fades*: it blocks no proven ground, and only steers guesses across unknown ground.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._pitch = PITCH * settings.robot_radius
        self._at = np.empty(0, complex)  # sorted, on a lattice of `_pitch`
        self._first = np.empty(0)  # s, when it began to stand
        self._last = np.empty(0)  # s, when it was last struck; -inf once faded
        self._reported = self._at  # what stood at the last `take_changes`
        self.has_changes = False
        self.now = -np.inf

    def points(self, faded: bool = False) -> np.ndarray:
        return self._at if faded else self._at[self._last > -np.inf]

    def observe(self, fan: Fan) -> np.ndarray:
        """Take in a scan. Returns those of its hits that have persisted."""
        self.expire(fan.scan.time)
        struck = np.unique(np.round(fan.hits / self._pitch) * self._pitch + 0.0)
        keep = ~fan.sees_through(self._at)
        at = self._at.searchsorted(struck)
        known = at < len(self._at)
        known[known] = self._at[at[known]] == struck[known]
        again = at[known]
        keep[again] = True
        self._first[again[self._last[again] == -np.inf]] = self.now
        self._last[again] = self.now
        persistent = self._at[again[self.now - self._first[again] >= PERSISTS_AFTER]]
        self._keep(keep)
        new = struck[~known]
        at = self._at.searchsorted(new)
        self._at = np.insert(self._at, at, new)
        self._first = np.insert(self._first, at, self.now)
        self._last = np.insert(self._last, at, self.now)
        surplus = len(self._at) - self.settings.max_obstacle_points
        if surplus > 0:
            self._keep(np.sort(np.argpartition(self._last, surplus)[surplus:]))
        return persistent

    def expire(self, now: float) -> None:
        if now < self.now - self.settings.hit_lifetime:  # A bag looped or a simulation restarted.
            self._first, self._last = self._first + (now - self.now), self._last + (now - self.now)
            self.now = now
        self.now = max(self.now, now)
        old = (self._last < self.now - self.settings.hit_lifetime) & (self._last > -np.inf)
        self._last[old] = -np.inf
        self.has_changes |= bool(old.any())

    def clear(self) -> None:
        self._keep(np.zeros(len(self._at), bool))

    def take_changes(self) -> np.ndarray:
        before, self._reported = self._reported, self.points()
        self.has_changes = False
        both = np.sort(np.concatenate([before, self._reported]), kind="stable")
        differs = np.concatenate([[True], both[1:] != both[:-1], [True]])
        return both[(differs[1:] & differs[:-1])[: len(both)]]

    def _keep(self, which: np.ndarray) -> None:
        self._at, self._first, self._last = self._at[which], self._first[which], self._last[which]
        self.has_changes = True
