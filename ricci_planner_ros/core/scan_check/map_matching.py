"""Lay a scan on a map's walls, which shows how far off the localiser is."""

import cmath
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import distinct, ragged
from ..geometry import Rigid, as_complex, dot, pair, to_xy, tree_of, unit
from ..memory.known_map import KnownMap
from ..scan import Scan
from .map_faces import MapFaces

BEAMS = 120  # at most, that are matched
# In robot radii:
RANGE = 40.0  # of those beams
ON_WALL = 0.4  # a hit this near a face lies on it
THROUGH_WALL = 1.5  # a beam that goes on this far beyond a wall has pierced it
NEAR_SHIFT = 4.0  # Beyond this, only a good, sole fit counts.
FURTHEST_SHIFT = 12.0
CLOSE_ENOUGH = 0.12  # a smaller correction, within `CLOSE_RANGE`, is only the map's own coarseness
CLOSE_RANGE = 10.0
SCALES = (2.0, 2.0, 1.5, 1.0, 1.0, 0.6, 0.6, 0.4, 0.3, 0.25, 0.25)  # of the Cauchy weight, by round
TRIAL_SHIFT = 2.0
FAR_TRIALS = np.outer([4.0, 6.5, 9.0], np.exp(2j * np.pi * np.arange(8) / 8)).reshape(-1, 4)

TRIAL_TURN = 0.25  # rad
FURTHEST_TURN = 0.75  # rad
PRIOR = 0.2  # beams' worth of pull towards the localiser's pose, for where the walls do not decide
SETTLED = 0.05  # of its scale; a round that moves no hit further is not repeated
MISSES = 10  # scans that fit nowhere, after which the last correction is given up
LEAST_HITS = 15
# Shares of the hits that lie on walls:
BEYOND_DOUBT = 0.9
GOOD = 0.8
ENOUGH = 0.6

FEW_PIERCED = 0.15  # share of the beams


class Match(NamedTuple):
    correction: Rigid  # from the localiser's frame to the map's
    on_walls: float  # share of the hits, after the correction
    pierced: float  # share of the beams

    @property
    def holds(self) -> bool:
        """Beams do go through a map's glass, and through its doors that have since opened."""
        return self.on_walls >= (ENOUGH if self.pierced <= FEW_PIERCED else BEYOND_DOUBT)


class MapMatcher:
    """Robust point-to-line ICP, from the last correction, then from none, then a few trials."""

    def __init__(self, known: KnownMap, body_radius: float) -> None:
        self._known, self._radius = known, body_radius
        self._last, self._misses = Rigid(), 0
        self._far_trials = cycle(FAR_TRIALS.tolist())  # a few for each scan, to bound its cost
        self._faces = MapFaces(known, body_radius)

    def match(self, scan: Scan) -> Match:
        """The best fit that holds, or else how the scan fits where the localiser put it."""
        hits = scan.hits(RANGE * self._radius)
        hits = hits[:: len(hits) // (BEAMS + 1) + 1]
        reach = np.abs(hits - scan.origin).max(initial=0) + FURTHEST_SHIFT * self._radius
        faces, normals = self._faces.facing(scan.origin, reach)
        if len(hits) < LEAST_HITS or not len(faces):
            return Match(Rigid(), 0.0, 0.0)
        tree = tree_of(faces)
        unmoved = self._score(tree, scan.origin, hits, Rigid())
        best = unmoved if unmoved.holds else None
        for number, start in enumerate(self._starts(scan.origin)):
            found = self._score(
                tree, scan.origin, hits, self._fit(tree, normals, scan.origin, hits, start)
            )
            is_better = found.on_walls >= (best or unmoved).on_walls
            if is_better and found.holds and self._is_credible(found, unmoved, scan.origin):
                best = found
            if best and (best.on_walls >= GOOD or number == 1):
                break
        self._misses = 0 if best else self._misses + 1
        self._last = best.correction if best else self._last if self._misses < MISSES else Rigid()
        if best and self._matters(best.correction, scan.origin):
            return best
        return best._replace(correction=Rigid()) if best else unmoved

    def _starts(self, origin: complex) -> Iterator[Rigid]:
        yield self._last
        yield Rigid()
        last, placed = self._last, self._last.of_points(origin)
        for turn in (last.turn * np.exp([1j * TRIAL_TURN, -1j * TRIAL_TURN])).tolist():
            yield Rigid(turn, placed - turn * origin)
        for way in (1, 1j, -1, -1j):
            yield Rigid(last.turn, last.shift + way * TRIAL_SHIFT * self._radius)
        for shift in next(self._far_trials):
            yield Rigid(1, shift * self._radius)

    def _fit(
        self, tree: cKDTree, normals: np.ndarray, origin: complex, hits: np.ndarray, start: Rigid
    ) -> Rigid:
        faces, rays = as_complex(tree.data), hits - origin
        state = np.array([*pair(start.of_points(origin) - origin), cmath.phase(start.turn)])
        settled_at = 0.0
        for scale in SCALES:
            if scale == settled_at:
                continue
            turned = rays * cmath.exp(1j * state[2])
            placed = origin + complex(*state[:2]) + turned
            distance, face = tree.query(to_xy(placed))
            normal = normals[face]
            slopes = np.array([normal.real, normal.imag, dot(1j * turned, normal)])
            weighted = slopes / (1 + (distance / (scale * self._radius)) ** 2)
            pull = weighted @ dot(placed - faces[face], normal) + PRIOR * state
            state -= (step := np.linalg.solve(weighted @ slopes.T + PRIOR * np.eye(3), pull))
            settled_at = (
                scale if np.abs(step @ slopes).max() < SETTLED * scale * self._radius else 0
            )
        turn = cmath.exp(1j * state[2])
        return Rigid(turn, origin + complex(*state[:2]) - turn * origin)

    def _score(self, tree: cKDTree, origin: complex, hits: np.ndarray, correction: Rigid) -> Match:
        origin, hits = correction.of_points(origin), correction.of_points(hits)
        cell = max(each.free.resolution for each in self._known.maps)
        on_wall = tree.query(to_xy(hits))[0] <= max(ON_WALL * self._radius, 1.5 * cell)
        stride, rays = max(cell, self._radius / 4), hits - origin
        beam, probe = ragged(
            ((np.abs(rays) - THROUGH_WALL * self._radius) / stride).clip(0).astype(int)
        )
        inside = self._known.occupied(origin + unit(rays)[beam] * stride * probe)
        return Match(correction, float(on_wall.mean()), len(distinct(beam[inside])) / len(hits))

    def _is_credible(self, match: Match, unmoved: Match, origin: complex) -> bool:
        correction = match.correction
        furthest = FURTHEST_SHIFT if match.on_walls >= GOOD and not unmoved.holds else NEAR_SHIFT
        shift, turn = abs(correction.of_points(origin) - origin), abs(cmath.phase(correction.turn))
        return shift <= furthest * self._radius and turn <= FURTHEST_TURN

    def _matters(self, correction: Rigid, origin: complex) -> bool:
        shift, swing = abs(correction.of_points(origin) - origin), abs(correction.turn - 1)
        return max(shift / self._radius, swing * CLOSE_RANGE) > CLOSE_ENOUGH
