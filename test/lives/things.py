"""What comes and goes: doors, people and boxes, which are seen, and keep-outs, which are told."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ricci_planner_ros import Disc, Mask, Polygon

from .geometry import NO_POINTS, box, circle, pick, placed, to_points, to_polygon
from .world import RESOLUTION

LASTING = 2.0  # s of strikes; docs/laser.md says that 1.5 s are remembered
LASTING_STRIKES = 3  # scans
SAME_PLACE = 0.02  # m between two strikes


class Sighting(NamedTuple):
    time: float  # s, on the true clock
    points: np.ndarray  # true places on the thing that beams struck


@dataclass(eq=False)
class Thing:
    name: str
    corners: np.ndarray
    sightings: list = field(default_factory=list)
    was_struck: bool = False  # by any robot at any range, even if that is since forgotten

    def covers(self, points):
        """Which points lie on it. Beams strike its cells, which stand a little proud of it."""
        return to_polygon(self.corners, points) < RESOLUTION

    def struck_since(self, time):
        return np.vstack([NO_POINTS, *(s.points for s in self.sightings if s.time > time)])

    def struck_for_long(self):
        """The places that were struck again and again, for long enough to be remembered."""
        points = self.struck_since(-math.inf)
        if not len(points):
            return points
        times = np.array([[sighting.time] for sighting in self.sightings])
        struck = np.array([to_points(s.points, points) < SAME_PLACE for s in self.sightings])
        first = np.where(struck, times, np.inf).min(axis=0)
        last = np.where(struck, times, -np.inf).max(axis=0)
        return points[(last - first >= LASTING) & (struck.sum(axis=0) >= LASTING_STRIKES)]

    def forget(self, corners, margin):
        kept = [(s.time, s.points[to_polygon(corners, s.points) > margin]) for s in self.sightings]
        self.sightings = [Sighting(time, points) for time, points in kept if len(points)]


class KeepOut(NamedTuple):
    shape: Disc | Polygon | Mask  # as the planner is told it
    corners: np.ndarray  # as it is judged


def draw_thing(rng, pose):
    """A person or a box, about a pose."""
    centre = pose[:2] + rng.normal(0, 0.1, 2)
    if rng.random() < 0.5:
        return Thing("a person", circle(centre, rng.uniform(0.15, 0.25)))
    x, y = rng.uniform(0.1, 0.4, 2)
    return Thing("a box", placed(box(-x, -y, x, y), (*centre, rng.uniform(0, math.pi))))


def disc_keep_out(rng, pose):
    centre, radius = pose[:2] + rng.normal(0, 0.1, 2), rng.uniform(0.05, 0.6)
    return KeepOut(Disc(tuple(centre), radius), circle(centre, radius))


def polygon_keep_out(rng, pose):
    """A bar across the pose's heading."""
    x, y = rng.uniform(0.02, 0.3), rng.uniform(0.3, 2.0)
    corners = placed(box(-x, -y, x, y), pose + rng.normal(0, 0.1, 3))
    return KeepOut(Polygon(corners), corners)


def mask_keep_out(rng, pose):
    """A fence one cell thick, along whichever axis is more nearly across the pose's heading."""
    resolution = pick(rng, [0.02, 0.05, 0.1])
    cells = np.zeros((round(rng.uniform(1, 6) / resolution), 5), bool)
    cells[:, 2] = True
    half = np.array([1, len(cells)]) * resolution / 2
    if abs(math.sin(pose[2])) > abs(math.cos(pose[2])):
        cells, half = cells.T, half[::-1]
    centre = pose[:2] + rng.normal(0, 0.1, 2)
    origin = centre - np.array(cells.shape[::-1]) * resolution / 2
    return KeepOut(Mask(cells, resolution, tuple(origin)), box(*centre - half, *centre + half))


KEEP_OUTS = [disc_keep_out, polygon_keep_out, mask_keep_out]
