"""Judge each scan by what is known, and learn as much from it as that allows."""

import math
from collections import defaultdict
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..arrays import percentile
from ..errors import InputError
from ..geometry import Rigid, from_xy, to_xy, tree_of
from ..memory.ingest import ingest_floor
from ..memory.store import Store
from ..memory.walls import View
from ..obstacles.glass import GlassFinder
from ..obstacles.heights import Beams, beams_of
from ..obstacles.scan_polygon import ScanPolygon
from ..scan import SAME_HEIGHT, Cloud, Scan
from ..settings import Settings
from .map_matching import ENOUGH, LEAST_HITS, MapMatcher, Match

# In robot radii:
FURTHEST_MOUNTING = 20.0  # between a laser and the centre of its robot
HEAVIEST = 2.0  # of driving that one scan can stand for
PARKED_WEIGHT = 0.1  # that a scan from rest stands for
ON_WALL = 0.5  # a hit this near a wall is that wall
SAME_WALL = 3.0  # a hit further than this from every wall says nothing of pose error
STRAYS_WITHIN = 4.0  # of a wall, a hit in a cell never struck before is taken for that wall's
MISPLACED = 2.0  # a wall and a scan that differ by more than this contradict each other
SCATTER_MEMORY = 250.0  # of driving, over which the usual misfit of scans is averaged

VERDICT_LASTS = 2.0  # s for which the lowest laser's verdict holds for the other sensors
PARKED_SCANS = 50  # that count at one place
SCATTER_PERCENTILE = 80  # of the distances from a scan's hits to the walls: its misfit
EXPLAINED = 2.5  # times the misfit; pose error can explain a difference smaller than this
CONTRADICTS = 0.35  # share of the hits, and also of the walls in view, that are misplaced
CONFIRMS = 0.7  # share of the hits that lie on remembered walls
MANY_PIERCED = 0.25  # share of the beams that go through a map's walls
DOUBTED_WEIGHT = 0.2  # Else walls that were learned in the wrong place could never be corrected.


class Verdict(Enum):
    MATCHES_MAP = "it lies on the map's walls"
    MATCHES_WALLS = "it lies on the remembered walls"
    UNCONFIRMED = "nothing known confirms or contradicts it"
    CONTRADICTS_MAP = "scans go through the map's walls"
    CONTRADICTS_WALLS = "scans contradict the remembered walls"

    @property
    def confirms(self) -> bool:
        return self in (Verdict.MATCHES_MAP, Verdict.MATCHES_WALLS)

    @property
    def contradicts(self) -> bool:
        return self in (Verdict.CONTRADICTS_MAP, Verdict.CONTRADICTS_WALLS)


class ScanReport(NamedTuple):
    verdict: Verdict
    correction: Rigid  # that laid the scan on the map; none without a match
    is_blind: bool = False  # whether it should have proved floor, but had no echoes to do so


class Examined(NamedTuple):
    """A scan where it is believed to have been taken, and how it compares with the walls."""

    report: ScanReport
    polygon: Beams
    leads: bool  # Only the lowest laser proves floor and judges the pose; the rest add obstacles.
    view: View
    to_wall: np.ndarray  # m from each hit to the nearest remembered wall
    wall_cell: np.ndarray  # that wall's


class ScanIntake:
    def __init__(self, store: Store) -> None:
        self._store, self._radius = store, store.body_radius
        self._matcher = MapMatcher(store.map, store.body_radius)
        self._glass: dict[str, GlassFinder] = defaultdict(lambda: GlassFinder(store.body_radius))
        self.lowest = math.inf  # m, the height of the lowest laser so far
        self._led = -math.inf, ScanReport(Verdict.UNCONFIRMED, Rigid())  # its last time and report
        self._scatter = 0.0  # m, the usual misfit
        # By sensor: the robot's centre and the yaw when it last counted in full, and scans since.
        self._counted_at: dict[str, tuple[complex, float]] = {}
        self._parked: dict[str, int] = {}

    def examine(self, scan: Scan, settings: Settings) -> Examined:
        from_xy([scan.pose[:2]], "a scan's position")
        if abs(scan.centre - scan.origin) > FURTHEST_MOUNTING * self._radius:
            raise InputError(
                f"a laser at {scan.pose[:2]} cannot be mounted on a robot at {scan.body}"
            )
        scan, is_laser = scan.without_body(settings), not isinstance(scan, Cloud)
        self.lowest = min(self.lowest, scan.height) if is_laser else self.lowest
        leads = is_laser and scan.height <= self.lowest + SAME_HEIGHT
        report = ScanReport(Verdict.UNCONFIRMED, Rigid())
        match = (
            self._matcher.match(scan) if leads and self._store.map.maps else Match(Rigid(), 0, 0)
        )
        if not leads and abs(scan.time - self._led[0]) < VERDICT_LASTS:
            report = self._led[1]._replace(is_blind=False)
        scan = scan.moved(match.correction if leads else report.correction)
        polygon = beams_of(scan, settings)
        view = self._store.walls.view(polygon, settings.scan_reach + SAME_WALL * self._radius)
        to_wall, wall = tree_of(view.points[view.is_wall]).query(to_xy(polygon.hits))
        wall_cell = np.append(view.cells[view.is_wall], 0)[wall]
        if leads and isinstance(polygon, ScanPolygon):
            verdict = self._judge(match, view, to_wall)
            report = ScanReport(verdict, match.correction, not polygon.proves_floor)
            self._led = scan.time, report
        return Examined(report, polygon, leads, view, to_wall, wall_cell)

    def learn(self, examined: Examined, sure: bool) -> None:
        """`sure` is the localiser's own word. Without it, only a map can vouch for a whole scan."""
        store, polygon, verdict = self._store, examined.polygon, examined.report.verdict
        if verdict is Verdict.CONTRADICTS_MAP or not (sure or verdict is Verdict.MATCHES_MAP):
            return
        if not store.can_hold_more_walls:  # Floor without its walls would fail open.
            store.samples.decline(len(polygon.hits))
            return
        doubted = verdict.contradicts
        weight = self._weight_of(polygon.scan) * (DOUBTED_WEIGHT if doubted else 1)
        explained = math.inf if doubted else self._explained_by_error(examined.to_wall, weight)
        gone_beyond = max(explained, ON_WALL * self._radius)
        gone, metres_observed = store.walls.count_passes(
            examined.view, polygon, weight, gone_beyond
        )
        if len(gone):
            store.discount_detours(gone, metres_observed)

        # A map's own walls need no remembering, and a misplaced copy would close its doorways.
        mapped = (ON_WALL if verdict is Verdict.MATCHES_MAP else SAME_WALL) * self._radius
        new = np.isinf(store.map.distance(polygon.hits, mapped)) & ~store.map.occupied(polygon.hits)
        like = examined.wall_cell * (examined.to_wall <= STRAYS_WITHIN * self._radius)
        is_new = examined.to_wall > explained
        store.walls.count_strikes(
            polygon.hits[new],
            polygon.hit_heights[new],
            like[new],
            is_new[new],
            weight,
            polygon.scan.time,
        )
        if not doubted and isinstance(polygon, ScanPolygon):
            scan, reach = polygon.scan, polygon.settings.scan_reach
            store.walls.add_glass(*self._glass[scan.sensor].observe(scan, reach), scan.height)
            if examined.leads:
                ingest_floor(store, polygon)

    def _judge(self, match: Match, view: View, to_wall: np.ndarray) -> Verdict:
        if match.holds:
            return Verdict.MATCHES_MAP
        if match.pierced > MANY_PIERCED and match.on_walls < ENOUGH:
            return Verdict.CONTRADICTS_MAP
        return self._compare(view, to_wall)

    def _compare(self, view: View, to_wall: np.ndarray) -> Verdict:
        """A new obstacle only adds hits, and one that has gone only leaves walls unstruck. A wrong
        pose does both."""
        if len(to_wall) < LEAST_HITS:
            return Verdict.UNCONFIRMED
        misplaced = MISPLACED * self._radius
        unstruck = view.is_wall & view.passed & (view.to_hit > misplaced)
        struck = int(np.count_nonzero(to_wall <= misplaced))
        vanished = int(np.count_nonzero(unstruck))
        if (
            min(float(np.mean(to_wall > misplaced)), vanished / max(vanished + struck, 1))
            > CONTRADICTS
        ):
            return Verdict.CONTRADICTS_WALLS
        agrees = np.mean(to_wall <= ON_WALL * self._radius) >= CONFIRMS
        return Verdict.MATCHES_WALLS if agrees else Verdict.UNCONFIRMED

    def _explained_by_error(self, to_wall: np.ndarray, weight: float) -> float:
        """How far a hit may lie from its wall. Only a scan that fits well can show a real change,
        and even that by more than the usual misfit, since a corridor hides error along itself."""
        near = to_wall[to_wall < SAME_WALL * self._radius]
        misfit = percentile(near, SCATTER_PERCENTILE) if len(near) >= LEAST_HITS else 0.0
        self._scatter += (misfit - self._scatter) * weight / (SCATTER_MEMORY * self._radius)
        fits = misfit <= ON_WALL * self._radius
        return EXPLAINED * max(misfit, self._scatter) if fits else math.inf

    def _weight_of(self, scan: Scan) -> float:
        """The metres of driving that a scan stands for. Parking must not outvote driving."""
        name = scan.sensor
        place, yaw = self._counted_at.get(name, (scan.centre, scan.pose[2]))
        moved = abs(scan.centre - place) + self._radius * abs(
            math.remainder(scan.pose[2] - yaw, math.tau)
        )
        if name not in self._counted_at or moved >= self._radius / 2:
            self._counted_at[name], self._parked[name] = (scan.centre, scan.pose[2]), 0
            return min(max(moved, self._radius / 2), HEAVIEST * self._radius)
        self._parked[name] += 1
        return PARKED_WEIGHT * self._radius * (1 if self._parked[name] <= PARKED_SCANS else 1e-4)
