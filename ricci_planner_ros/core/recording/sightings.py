"""What a robot has sensed lately, and whether that shows its frame to have changed."""

import math
from collections import deque

from ..alignment.fit import Outcome, fit
from ..alignment.sketch import Sketch
from ..memory.known_map import KEPT, Map
from ..planner import Planner
from ..scan import Scan
from ..settings import Settings
from .jumps import GLITCH, JUMP, RECENT

SPACING = 2.5  # robot radii between the scans that are kept
TURN, PAUSE = 0.5, 5.0  # rad and s that count as much
MOST_SCANS = 100
FLOOR_KEPT = 0.75  # share of a growing map's floor that is left when a closure joins two copies


class Sightings:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scans: deque[Scan] = deque(maxlen=MOST_SCANS)
        self._last: dict[str, Scan] = {}  # that was kept, by sensor

    def add(self, scan: Scan) -> bool:
        """Returns whether it showed enough that was new to be kept."""
        last = self._last.get(scan.sensor)
        if last and abs(scan.origin - last.origin) < SPACING * self._settings.robot_radius:
            turn = math.remainder(scan.pose[2] - last.pose[2], math.tau)
            if abs(turn) < TURN and abs(scan.time - last.time) < PAUSE:
                return False
        self._last[scan.sensor] = scan
        self._scans.append(scan.packed())
        return True

    def __len__(self) -> int:
        return len(self._scans)

    @property
    def place(self) -> complex | None:
        """Where the robot was at the last."""
        return self._scans[-1].centre if self._scans else None

    def keep(self, latest: int) -> None:
        self._scans = deque(list(self._scans)[-latest:], MOST_SCANS)

    def sketch(self, latest: int = MOST_SCANS) -> Sketch:
        return Sketch.of_scans(list(self._scans)[-latest:], self._settings)


class AfterJump:
    """A localiser that jumps may have put itself right, or have started again with a new origin."""

    def __init__(self, planner: Planner, time: float) -> None:
        store, self._radius = planner.model.store, planner.settings.robot_radius
        walls = store.walls.points()
        self.is_open = bool(len(walls)) and not store.map.maps  # A map tells for itself.
        self._in_use = Sketch(walls, store.samples.points() if self.is_open else walls)
        self._scans, self._time, self._wait = Sightings(planner.settings), time, 2 * GLITCH

    def has_new_origin(self, scan: Scan) -> bool:
        """Whether the scans since the jump, up to this one, contradict what was then in use."""
        self._scans.add(scan)
        if abs(scan.time - self._time) < self._wait:
            return False
        sketch, slack = self._scans.sketch(), JUMP * self._radius
        outcome = fit(self._in_use, sketch, self._radius, slack=slack, search=False).outcome
        self._wait *= 2
        self.is_open = outcome is Outcome.APART and self._wait < RECENT
        return outcome in (Outcome.MOVED, Outcome.NOWHERE)


def sketch_of(grid: Map, radius: float) -> Sketch | None:
    """None for a map with no walls."""
    sketch = Sketch.of_map(grid.free, grid.occupied, radius)
    return sketch if len(sketch.walls) else None


def is_swap(old: Map, new: Map, is_growing: bool, radius: float) -> bool:
    """Whether a map is not the next version of another.

    A loop closure may bend a map that `is_growing` out of all shape, but keeps its floor.
    """
    before, after = (each.free.cells.sum() * each.free.resolution**2 for each in (old, new))
    if is_growing and after < FLOOR_KEPT * before:
        return True
    if old.occupied.share_in(new.occupied) >= KEPT:
        return False
    floor_kept = old.free.share_in(new.free)
    if is_growing:
        return floor_kept < KEPT**2
    known, sketch = sketch_of(old, radius), sketch_of(new, radius)
    if not (known and sketch):
        return False
    outcome = fit(known, sketch, radius, search=False).outcome
    return floor_kept < KEPT if outcome is Outcome.APART else outcome is not Outcome.AGREES
