"""Where the laser has struck something."""

import numpy as np

from ..geometry import to_xy, tree_of
from ..settings import Settings
from .hit_table import HitTable
from .scan_polygon import ScanPolygon

HIT_PITCH = 0.125  # robot radii; hits nearer to each other than this are one
PERSISTENT_PITCH = 0.25  # robot radii
PERSISTS_AFTER = 1.5  # s; a walking person has left any one spot well before this
MOST_EVIDENCE = 10.0  # scans
THINNEST = 0.1  # robot radii; beams further apart than this can pass either side of a table leg


class LaserHits:
    """A hit *stands* until it is seen through, cleared or older than `hit_lifetime`. An old one
    *fades*: it blocks no proven ground, and only steers guesses across unknown ground.

    A place that is struck again and again is a *persistent hit*. It keeps scans from proving the
    floor under it until as many have seen through it, because one scan often misses a thin leg.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.now = -np.inf  # s
        self.has_changes = False
        self._hits = HitTable(HIT_PITCH * settings.robot_radius)  # score: 1 while it stands
        self._persistent = HitTable(PERSISTENT_PITCH * settings.robot_radius)  # score: the evidence

    def points(self, faded: bool = False) -> np.ndarray:
        """Sorted."""
        return self._hits.at if faded else self._hits.at[self._hits.score > 0]

    def observe(self, polygon: ScanPolygon) -> None:
        self.expire(polygon.scan.time)
        hits = self._hits
        hits.drop(polygon.raytrace_clear(hits.at))
        rows = hits.mark(polygon.hits, self.now)
        hits.score[rows] = 1
        hits.keep_newest(self.settings.max_obstacle_points)
        self.has_changes = True

    def weigh_persistent(self, polygon: ScanPolygon) -> tuple[np.ndarray, np.ndarray]:
        """Returns the persistent hits that this scan struck, and those that it passed through."""
        table, radius = self._persistent, self.settings.robot_radius
        passed = polygon.raytrace_clear(table.at)
        # Pose error scatters the hits on one object, so a hit nearby speaks for this place too.
        nearby = tree_of(polygon.hits).query(
            to_xy(table.at[passed]), distance_upper_bound=radius / 2
        )
        doubted = passed[np.isinf(nearby[0])]
        table.score[doubted] -= np.minimum(
            THINNEST * radius / polygon.beam_gap(table.at[doubted]), 1
        )
        gone, lasting = table.score[passed] <= 0, table.age(passed) >= PERSISTS_AFTER
        remaining = table.at[passed[lasting & ~gone]]
        table.drop(passed[gone])
        rows = table.mark(polygon.hits, self.now)
        table.score[rows] = np.minimum(table.score[rows] + 1, MOST_EVIDENCE)
        struck = table.at[rows[table.age(rows) >= PERSISTS_AFTER]]
        table.keep_newest(self.settings.max_obstacle_points)
        return struck, remaining

    def expire(self, now: float) -> None:
        if -np.inf < now < self.now - self.settings.hit_lifetime:  # A bag looped, or a clock reset.
            for table in (self._hits, self._persistent):
                table.shift_times(now - self.now)
            self.now = now
        self.now = max(self.now, now)
        old = (self._hits.last < self.now - self.settings.hit_lifetime) & (self._hits.score > 0)
        self._hits.score[old] = 0
        self.has_changes |= bool(old.any())

    def clear(self) -> None:
        self._hits = HitTable(self._hits.pitch)
        self.has_changes = True
