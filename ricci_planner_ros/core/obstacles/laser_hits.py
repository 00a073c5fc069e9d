"""Where the laser has struck something lately."""

import numpy as np

from ..settings import Settings
from .heights import Beams, look_through
from .hit_table import HitTable

HIT_PITCH = 0.125  # robot radii; hits nearer to each other than this are one


class LaserHits:
    """A hit *stands* until it is seen through, cleared or older than `hit_lifetime`. An old one
    *fades*: it blocks no proven ground, and only steers guesses across unknown ground.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.now = -np.inf  # s
        self.has_changes = False
        self._table = HitTable(HIT_PITCH * settings.robot_radius)

    def points(self, faded: bool = False) -> np.ndarray:
        """Sorted."""
        return self._table.at if faded else self._table.at[self._table.stands]

    def observe(self, polygon: Beams) -> None:
        self.expire(polygon.scan.time)
        table, origin, reach = self._table, polygon.scan.origin, self.settings.scan_reach
        first, last = table.at.searchsorted([origin - reach, origin + reach])
        gone, table.span[first:last] = look_through(
            polygon, table.at[first:last], table.span[first:last]
        )
        table.drop(first + np.flatnonzero(gone))
        table.mark(polygon.hits, polygon.hit_heights, self.now)
        table.keep_newest(self.settings.max_obstacle_points)
        self.has_changes = True

    def expire(self, now: float) -> None:
        table = self._table
        if -np.inf < now < self.now - self.settings.hit_lifetime:  # A bag looped, or a clock reset.
            table.last += now - self.now
            self.now = now
        self.now = max(self.now, now)
        old = (table.last < self.now - self.settings.hit_lifetime) & table.stands
        table.stands[old] = False
        if not self.settings.allow_unknown:  # Else a month of them would slow every scan.
            table.drop(np.flatnonzero(~table.stands))
        self.has_changes |= bool(old.any())

    def clear(self) -> None:
        self._table, self.now = HitTable(self._table.pitch), -np.inf
        self.has_changes = True
