"""Judge each scan by what is known, and learn as much from it as that allows."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry import Rigid, from_xy, to_xy, tree_of
from ..memory.ingest import ingest_floor
from ..memory.store import Store
from ..memory.walls import View
from ..obstacles.glass import GlassFinder
from ..obstacles.scan_polygon import ScanPolygon
from ..scan import Scan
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


class Examined(NamedTuple):
    """A scan where it is believed to have been taken, and how it compares with the walls."""

    report: ScanReport
    polygon: ScanPolygon
    view: View
    to_wall: np.ndarray  # m from each hit to the nearest remembered wall
    wall_cell: np.ndarray  # that wall's


class ScanIntake:
    def __init__(self, store: Store) -> None:
        self._store, self._radius = store, store.body_radius
        self._matcher = MapMatcher(store.map, store.body_radius)
        self._glass = GlassFinder(store.body_radius)
        self._scatter = 0.0  # m, the usual misfit
        self._counted_at: tuple[complex, float] | None = None  # the robot's centre, and the yaw
        self._parked = 0  # scans since then

    def examine(self, scan: Scan, settings: Settings) -> Examined:
        from_xy([scan.pose[:2]], "a scan's position")
        if abs(scan.centre - scan.origin) > FURTHEST_MOUNTING * self._radius:
            raise InputError(
                f"a laser at {scan.pose[:2]} cannot be mounted on a robot at {scan.body}"
            )
        match = self._matcher.match(scan) if self._store.map.maps else Match(Rigid(), 0.0, 0.0)
        polygon = ScanPolygon(scan.moved(match.correction), settings)
        view = self._store.walls.view(polygon, settings.scan_reach + SAME_WALL * self._radius)
        to_wall, wall = tree_of(view.points[view.is_wall]).query(to_xy(polygon.hits))
        wall_cell = np.append(view.cells[view.is_wall], 0)[wall]
        if match.holds:
            verdict = Verdict.MATCHES_MAP
        elif match.pierced > MANY_PIERCED and match.on_walls < ENOUGH:
            verdict = Verdict.CONTRADICTS_MAP
        else:
            verdict = self._compare(view, to_wall)
        return Examined(ScanReport(verdict, match.correction), polygon, view, to_wall, wall_cell)

    def learn(self, examined: Examined, sure: bool) -> None:
        """`sure` is the localiser's own word. Without it, only a map can vouch for a whole scan."""
        store, polygon, verdict = self._store, examined.polygon, examined.report.verdict
        if verdict is Verdict.CONTRADICTS_MAP or not (sure or verdict is Verdict.MATCHES_MAP):
            return
        if not store.has_room_for_walls:  # Floor without its walls would fail open.
            store.samples.decline(len(polygon.hits))
            return
        doubted = verdict.contradicts
        weight = self._weight_of(polygon.scan) * (DOUBTED_WEIGHT if doubted else 1)
        explained = math.inf if doubted else self._explained_by_error(examined.to_wall, weight)
        gone_beyond = max(explained, ON_WALL * self._radius)
        gone, witnessed = store.walls.count_passes(examined.view, polygon, weight, gone_beyond)
        if len(gone):
            store.passes.excuse(gone, witnessed)

        # A map's own walls need no remembering, and a misplaced copy would close its doorways.
        mapped = (ON_WALL if verdict is Verdict.MATCHES_MAP else SAME_WALL) * self._radius
        new = np.isinf(store.map.distance(polygon.hits, mapped)) & ~store.map.occupied(polygon.hits)
        like = examined.wall_cell * (examined.to_wall <= STRAYS_WITHIN * self._radius)
        is_new = examined.to_wall > explained
        store.walls.count_strikes(
            polygon.hits[new], like[new], is_new[new], weight, polygon.scan.time
        )
        if not doubted:
            store.walls.add_glass(*self._glass.observe(polygon.scan, polygon.settings.scan_reach))
            ingest_floor(store, polygon)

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
        misfit = float(np.percentile(near, SCATTER_PERCENTILE)) if len(near) >= LEAST_HITS else 0.0
        self._scatter += (misfit - self._scatter) * weight / (SCATTER_MEMORY * self._radius)
        fits = misfit <= ON_WALL * self._radius
        return EXPLAINED * max(misfit, self._scatter) if fits else math.inf

    def _weight_of(self, scan: Scan) -> float:
        """The metres of driving that a scan stands for. Parking must not outvote driving."""
        place, yaw = self._counted_at or (scan.centre, scan.pose[2])
        moved = abs(scan.centre - place) + self._radius * abs(
            math.remainder(scan.pose[2] - yaw, math.tau)
        )
        if self._counted_at is None or moved >= self._radius / 2:
            self._counted_at, self._parked = (scan.centre, scan.pose[2]), 0
            return min(max(moved, self._radius / 2), HEAVIEST * self._radius)
        self._parked += 1
        return PARKED_WEIGHT * self._radius * (1 if self._parked <= PARKED_SCANS else 1e-4)
