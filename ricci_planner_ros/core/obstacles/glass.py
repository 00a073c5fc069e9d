"""Find glass, which echoes only where a beam meets it head-on."""

import cmath
import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from ..geometry import NO_POINTS
from ..scan import Scan

WIDEST_GLINT = math.radians(12)
STEEPEST = math.radians(2.5)  # between a pane's normal and the middle of one of its glints
FLATNESS = 0.15  # robot radii that a glint may lie off its pane
LONGEST_SLIDE = 2.0  # robot radii along the pane between two scans
SHORTEST_PANE = 3.0  # robot radii
STANDS_OUT = 2.0  # robot radii by which the beams beside a glint reach further
MOST_GLINTS = 16  # the nearest ones are followed


@dataclass
class _Pane:
    normal: complex  # from the laser towards it
    first: complex
    last: complex
    unreported: deque[complex]


class GlassFinder:
    """A *glint* is a few beams that echo while their neighbours pass. A post's stays in place, and
    a person's wanders. That of glass slides along a straight line, exactly abreast of the laser.
    """

    def __init__(self, body_radius: float) -> None:
        self._radius = body_radius
        self._panes: list[_Pane] = []

    def observe(self, scan: Scan, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """Points newly known to be glass, and the bearing in radians from which each echoes."""
        panes, points, bearings = [], list[complex](), list[float]()
        for glint in self._glints(scan, reach).tolist():
            normal = (glint - scan.origin) / abs(glint - scan.origin)
            pane = next((p for p in self._panes if self._continues(p, glint, normal)), None)
            pane = pane or _Pane(normal, glint, glint, deque([glint], maxlen=100))
            if abs(glint - pane.last) > FLATNESS * self._radius:
                pane.unreported.append(glint)
                pane.last = glint
            if abs(pane.last - pane.first) >= SHORTEST_PANE * self._radius:
                points += pane.unreported
                bearings += [cmath.phase(pane.normal)] * len(pane.unreported)
                pane.unreported.clear()
                # Measured from the far end, the pane's direction is known better than from a beam.
                along = (pane.last - pane.first) / abs(pane.last - pane.first)
                pane.normal = 1j * along * math.copysign(1, (pane.normal / (1j * along)).real)
            panes.append(pane)
        self._panes = panes
        return np.array(points, complex), np.array(bearings)

    def _continues(self, pane: _Pane, glint: complex, normal: complex) -> bool:
        offset = (glint - pane.first) / pane.normal
        allowed = FLATNESS * self._radius + abs(offset.imag) * STEEPEST / 2
        return (
            abs(cmath.phase(normal / pane.normal)) <= STEEPEST
            and abs(offset.real) <= allowed
            and abs(glint - pane.last) <= LONGEST_SLIDE * self._radius
        )

    def _glints(self, scan: Scan, reach: float) -> np.ndarray:
        """The middle of each."""
        ranges = np.where(scan.returned, scan.ranges, np.finfo(np.float32).max)
        if len(ranges) < 3:
            return NO_POINTS
        rise = np.roll(ranges, -1) - ranges
        edges = np.flatnonzero(np.abs(rise) > STANDS_OUT * self._radius)
        before, last = edges, np.roll(edges, -1)  # Rolled, so that one may straddle a scan's seam.
        first = (before + 1) % len(ranges)
        width = np.abs(np.angle(np.exp(1j * (scan.angles[last] - scan.angles[first]))))
        few = (last - first) % len(ranges) < len(ranges) / 4
        is_glint = (rise[before] < 0) & (rise[last] > 0) & (width <= WIDEST_GLINT) & few
        is_glint &= (ranges[first] < reach) & (
            np.abs(ranges[first] - ranges[last]) < self._radius / 2
        )
        ends = np.array([first[is_glint], last[is_glint]])
        middles = (ranges[ends] * np.exp(1j * (scan.angles[ends] + scan.pose[2]))).mean(axis=0)
        return scan.origin + middles[np.argsort(np.abs(middles))[:MOST_GLINTS]]
