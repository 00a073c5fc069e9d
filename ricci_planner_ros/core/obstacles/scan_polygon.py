"""The floor that one scan proves free."""

import math

import numpy as np

from ..arrays import percentile
from ..geometry import NO_POINTS, subdivide
from ..ridge import Measure, clearance_from
from ..scan import SAME_HEIGHT, Scan
from ..settings import Settings

MAX_DROPPED = 2  # beams in a row without a return that their neighbours may vouch for
WIDEST_POST = math.radians(12)  # of a shadow that may be one of the robot's own posts
BEHIND_POST = 2.5  # robot radii from the laser for which such a shadow counts as free
WIDEST_GAP = 0.5  # robot radii between two beams, beyond which they prove nothing
NEAR = 3.0  # robot radii; a door that the robot stands this near needs less margin
EASED_BY = 0.2  # robot radii less
EDGE_SPACING = 0.25  # robot radii between the points that stand for the polygon's edge


class ScanPolygon:
    """Wedges between neighbouring beams, each reaching as far as the shorter of the two."""

    def __init__(self, scan: Scan, settings: Settings) -> None:
        self.scan, self.settings = scan, settings
        # The extra lets the next scans' noise fall short of the ground, and so rebuild nothing.
        self.margin = max(settings.scan_margin, scan.blur) + settings.robot_radius / 8  # m
        self.hits = scan.hits(settings.scan_reach + settings.robot_radius)
        self.hit_heights = np.full(len(self.hits), scan.height)
        usable = scan.returned | (scan.no_echo & settings.scan_inf_is_free)
        furthest = min(scan.range_max, 2 * (settings.scan_reach + self.margin))
        ranges = np.where(scan.returned, scan.ranges, furthest * usable)
        beams = np.flatnonzero(usable | np.isneginf(scan.ranges))
        bearings = (scan.angles[beams] + scan.pose[2]) % math.tau
        order = np.argsort(bearings)
        beams, self._bearings = beams[order], bearings[order]
        # Wedge k runs from beam k to the next, and the last one round to the first.
        self._widths = np.diff(self._bearings, append=self._bearings[:1] + math.tau)
        beam_step = percentile(np.abs(np.diff(scan.angles)), 50) if len(scan.angles) > 1 else 0.0
        adjacent = self._widths < (MAX_DROPPED + 1.5) * beam_step
        shadow = (self._widths < WIDEST_POST) * BEHIND_POST * settings.robot_radius
        self._depths = np.minimum(ranges[beams], np.roll(ranges[beams], -1))
        self._depths = np.where(adjacent, self._depths, np.minimum(self._depths, shadow))
        resolved = WIDEST_GAP * settings.robot_radius / np.maximum(self._widths, 1e-9)
        self._reach = np.minimum(np.minimum(self._depths, resolved), settings.scan_reach)

    @property
    def proves_floor(self) -> bool:
        return bool((self._reach > self.settings.robot_radius).any())

    def sees_through(self, points: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Which points, at its own height, the beams on both sides pass beyond."""
        rays = points - self.scan.origin
        clear = (np.abs(rays) < self.settings.scan_reach) & (len(self._reach) > 0)
        clear &= np.abs(heights - self.scan.height) <= SAME_HEIGHT
        if clear.any():
            rays = rays[clear]
            clear[clear] = np.abs(rays) + self.margin < self._depths[self._wedge_of(rays)]
        return clear

    def beam_gap(self, points: np.ndarray) -> np.ndarray:
        """The distance between the two beams that pass each point."""
        rays = points - self.scan.origin
        return np.maximum(np.abs(rays) * self._widths[self._wedge_of(rays)], 1e-9)

    def lattice(self, pitch: float) -> np.ndarray:
        """The lattice points inside the polygon or the robot's body."""
        if not self._reach.any():
            return NO_POINTS
        radius = self.settings.robot_radius
        tips = self.scan.origin + self._reach * np.exp(1j * self._bearings)
        tips = np.append(tips, self.scan.centre + radius * np.array([1 + 1j, -1 - 1j])) / pitch
        x = np.arange(math.ceil(tips.real.min()), tips.real.max())
        y = np.arange(math.ceil(tips.imag.min()), tips.imag.max())
        points = (x[:, None] + 1j * y).ravel() * pitch
        return points[self._contains(points) | (np.abs(points - self.scan.centre) < radius)]

    def clearance(self) -> Measure:
        """Measures the free disc, of a robot radius at most, round points of `lattice`."""
        radius, margin = self.settings.robot_radius, self.margin
        spacing = EDGE_SPACING * radius
        edge = self._edge(spacing)
        # Round the robot itself nothing is uncertain, and its own disc joins the polygon. Without
        # that, a robot at rest could not prove its way into a half-turn polygon.
        from_body = np.abs(edge - self.scan.centre)
        turns = np.arange(0, math.tau, EDGE_SPACING / 2)
        hull = self.scan.centre + radius * np.exp(1j * turns)
        exposed = ~self._contains(hull)
        exposed |= np.roll(exposed, 1) | np.roll(exposed, -1)
        close = np.concatenate(
            [hull[exposed], edge[(from_body >= radius) & (from_body < 2 * radius)]]
        )
        far = np.concatenate([edge[from_body >= 2 * radius], self.hits])
        near = np.abs(far - self.scan.centre) < NEAR * radius
        eased = max(margin - EASED_BY * radius, radius / 8)
        outlines = [(far[~near], margin), (far[near], eased), (close, 0.0)]
        return clearance_from(outlines, spacing, radius)

    def _wedge_of(self, rays: np.ndarray) -> np.ndarray:
        return self._bearings.searchsorted(np.angle(rays) % math.tau, side="right") - 1

    def _contains(self, points: np.ndarray) -> np.ndarray:
        rays = points - self.scan.origin
        return np.abs(rays) < self._reach[self._wedge_of(rays)]

    def _edge(self, spacing: float) -> np.ndarray:
        """Points along the whole boundary: the far ends, the shadows and the field of view."""
        sides = np.column_stack([self._bearings, self._bearings + self._widths])
        corners = (self._reach[:, None] * np.exp(1j * sides)).ravel()
        return self.scan.origin + subdivide(np.append(corners, corners[0]), spacing)
