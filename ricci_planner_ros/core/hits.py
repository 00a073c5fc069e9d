"""Where the laser has struck something."""

import numpy as np

from .fan import Fan
from .geometry import to_xy, tree_of
from .marks import Marks
from .settings import Settings

HIT_PITCH = 0.125  # robot radii; hits nearer to each other than this are one
FIXTURE_PITCH = 0.25  # robot radii
PERSISTS_AFTER = 1.5  # s; a walking person has left any one spot well before this
MOST_EVIDENCE = 10.0  # scans
THINNEST = 0.1  # robot radii; beams further apart than this can pass either side of a table leg


class Hits:
    """A hit *stands* until it is seen through, cleared or older than `hit_lifetime`. An old one
    *fades*: it blocks no proven ground, and only steers guesses across unknown ground.

    A place that is struck again and again is a *fixture*. It keeps scans from proving the floor
    under it until as many have seen through it, because a single scan often misses a thin leg.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.now = -np.inf  # s
        self.has_changes = False
        self._hits = Marks(HIT_PITCH * settings.robot_radius)  # score: 1 while it stands
        self._fixtures = Marks(FIXTURE_PITCH * settings.robot_radius)  # score: the evidence

    def points(self, faded: bool = False) -> np.ndarray:
        """Sorted."""
        return self._hits.at if faded else self._hits.at[self._hits.score > 0]

    def observe(self, fan: Fan) -> None:
        self.expire(fan.scan.time)
        hits = self._hits
        hits.drop(fan.sees_through(hits.at))
        rows = hits.strike(fan.hits, self.now)
        hits.score[rows] = 1
        hits.keep_newest(self.settings.max_obstacle_points)
        self.has_changes = True

    def weigh_fixtures(self, fan: Fan) -> tuple[np.ndarray, np.ndarray]:
        """Returns the fixtures that this scan struck, and those that it passed through."""
        marks, radius = self._fixtures, self.settings.robot_radius
        passed = fan.sees_through(marks.at)
        # Pose error scatters the hits on one object, so a hit nearby speaks for this place too.
        nearby = tree_of(fan.hits).query(to_xy(marks.at[passed]), distance_upper_bound=radius / 2)
        doubted = passed[np.isinf(nearby[0])]
        marks.score[doubted] -= np.minimum(THINNEST * radius / fan.beam_gap(marks.at[doubted]), 1)
        gone, lasting = marks.score[passed] <= 0, marks.age(passed) >= PERSISTS_AFTER
        remaining = marks.at[passed[lasting & ~gone]]
        marks.drop(passed[gone])
        rows = marks.strike(fan.hits, self.now)
        marks.score[rows] = np.minimum(marks.score[rows] + 1, MOST_EVIDENCE)
        struck = marks.at[rows[marks.age(rows) >= PERSISTS_AFTER]]
        marks.keep_newest(self.settings.max_obstacle_points)
        return struck, remaining

    def expire(self, now: float) -> None:
        if -np.inf < now < self.now - self.settings.hit_lifetime:  # A bag looped, or a clock reset.
            for marks in (self._hits, self._fixtures):
                marks.shift_times(now - self.now)
            self.now = now
        self.now = max(self.now, now)
        old = (self._hits.last < self.now - self.settings.hit_lifetime) & (self._hits.score > 0)
        self._hits.score[old] = 0
        self.has_changes |= bool(old.any())

    def clear(self) -> None:
        self._hits = Marks(self._hits.pitch)
        self.has_changes = True
