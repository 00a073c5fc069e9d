"""Tell a jump of localisation from motion."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ..geometry import to_xy, tree_of
from ..memory.steps import STEADY
from ..scan import Cloud, Scan
from ..trust import TrustSettings

JUMP = 1.5  # robot radii; a smaller error leaves the centre of a passing robot outside the wall
HARDEST_ACCELERATION = 5.0  # m/s², of braking or cornering
NOISE = 5.0  # times the usual surprise, which noise alone reaches once in millions of steps
USUAL_OVER = 20  # steps
GLITCH = 1.0  # s within which jumps are one event
RECENT = 30.0  # s of driving that are doubted after a jump within the localiser's stated error
LONGEST_TICK = 2.0  # s between two poses that count as driving; the rest was a wait
SETTLED_STEPS = 10  # that show a robot's top speed
HEADING_JUMP = 0.3  # rad
SAME_RANGE = 0.5  # robot radii
MOSTLY = 0.7  # share of the beams whose ranges stay the same if the laser has not turned
HALF = 0.5  # share of the hits that stay in place if the heading has not jumped


class _Glitch(NamedTuple):
    """Where the robot was heading before a jump, in case its pose comes back there."""

    place: complex
    time: float
    velocity: complex
    jumped: complex  # since, in all


class JumpDetector:
    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._place, self._time = complex(math.nan), math.inf  # the last; s
        self._moved_at, self._period = math.inf, math.inf  # s: the last new place, and its wait
        self._velocities: list[complex] = []  # m/s, that the robot may have
        self._top_speed, self._steps = 0.0, 0
        self._usual = 0.0  # m of surprise
        self._suspect: tuple[complex, float] | None = None  # the last move, and its duration
        self._glitch: _Glitch | None = None

    def jump_to(self, place: complex, time: float) -> complex:
        """The part of the step to this place that motion cannot explain, or 0."""
        last, since, self._time = self._place, time - self._time, time
        if since < 0:
            self._place, self._moved_at, self._velocities, self._suspect = place, time, [], None
            return 0j
        if place == last and not self._suspect:
            if (
                not self._velocities and time - self._moved_at > LONGEST_TICK
            ):  # parked since it began
                self._velocities, self._period = [0j], since
            return 0j
        # A slow fix that is repeated in a fast log has had all its period to move in.
        self._period = max(since, min(time - self._moved_at, STEADY * self._period), 1e-6)
        self._place, self._moved_at, velocities = place, time, self._velocities
        jump, glitch = self._judge(place - last, self._period), self._glitch
        if glitch and time - glitch.time <= GLITCH:
            off = abs(place - glitch.place - glitch.velocity * (time - glitch.time))
            if off < min(self._least_jump, abs(glitch.jumped) / 4):
                self._glitch, self._velocities = None, [glitch.velocity]
                return -glitch.jumped
            self._glitch = glitch._replace(jumped=glitch.jumped + jump)
        elif jump and velocities:
            self._glitch = _Glitch(last, time - self._period, velocities[0], jump)
        return jump

    def _judge(self, move: complex, elapsed: float) -> complex:
        """Between slow poses a robot may really have sped up, so the next step has to decide."""
        suspect, self._suspect = self._suspect, None
        surprise = min([move, *(move - v * elapsed for v in self._velocities)], key=abs)
        allowed = self._least_jump + HARDEST_ACCELERATION * elapsed**2
        if self._velocities:
            self._usual += (min(abs(surprise), self._least_jump) - self._usual) / USUAL_OVER
            if abs(surprise) > allowed:
                self._velocities = [self._velocities[0], move / elapsed]
                return surprise
        self._velocities, self._steps = [move / elapsed], self._steps + 1
        if self._steps > SETTLED_STEPS and not suspect and self._is_too_long(move, elapsed):
            self._suspect = move, elapsed
            return 0j
        self._top_speed = max(self._top_speed, abs(move) / elapsed)
        return suspect[0] if suspect and self._is_too_long(*suspect) else 0j

    @property
    def _least_jump(self) -> float:
        return max(JUMP * self._radius, NOISE * self._usual)

    def _is_too_long(self, move: complex, elapsed: float) -> bool:
        return abs(move) > STEADY * self._top_speed * elapsed + self._least_jump


class DrivingClock:
    """Seconds of driving, so that parking lets nothing slip out of a jump's reach."""

    def __init__(self) -> None:
        self.now, self._stamp = 0.0, math.nan

    def at(self, stamps: np.ndarray) -> np.ndarray:
        """Run on through the stamps of some poses at which the robot had moved."""
        ticks = np.nan_to_num(np.diff(stamps, prepend=self._stamp)).clip(0, LONGEST_TICK)
        driven = self.now + ticks.cumsum()
        if len(stamps):
            self.now, self._stamp = float(driven[-1]), float(stamps[-1])
        return driven


class Doubt(NamedTuple):
    since: float  # s of driving, from which it is doubted
    is_new: bool = False  # whether it ends a belief that had lasted, and not a glitch
    came_back: bool = False  # whether what the last new doubt took is restored


class JumpRule:
    """What a jump puts in doubt. Live poses and a table's rows both follow it."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._last: tuple[complex, float] | None = None  # the last jump, and when it came
        self._believed_since = self._lasted = 0.0  # s of driving: this belief's start; the last's

    def judge(self, jump: complex, driven: float, whole: bool, trust: TrustSettings) -> Doubt:
        """If the pose has come straight back, the belief that lasted longer is the one to keep."""
        window = trust.correction_window
        reach, last = window if whole else min(RECENT, window), self._last
        if last and driven - last[1] < self._lasted:
            if abs(jump + last[0]) < self._radius:
                self._last, self._believed_since = None, last[1] - self._lasted
                return Doubt(last[1], came_back=True)
            if driven - last[1] <= GLITCH and cmath.isfinite(jump + last[0]):
                self._last = jump + last[0], last[1]
                return Doubt(last[1])
        self._lasted = min(driven - self._believed_since, reach)
        self._last, self._believed_since = (jump, driven), driven
        return Doubt(driven - reach, is_new=True)


def heading_jump(before: Scan, after: Scan, radius: float) -> float:
    """How far the heading turned between two scans of one laser, if the laser itself did not."""
    turn = abs(math.remainder(after.pose[2] - before.pose[2], math.tau))
    if turn < HEADING_JUMP or isinstance(after, Cloud) or len(before.ranges) != len(after.ranges):
        return 0.0
    if not (both := before.returned & after.returned).any():
        return 0.0
    near = SAME_RANGE * radius
    same_ranges = np.mean(np.abs(after.ranges[both] - before.ranges[both]) <= near)
    same_world = np.mean(tree_of(before.hits()).query(to_xy(after.hits()))[0] <= near)
    return turn if same_ranges >= MOSTLY and same_world < HALF else 0.0
