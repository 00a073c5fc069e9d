"""Tell a jump of localisation from motion."""

import math

import numpy as np

from ..geometry import to_xy, tree_of
from ..memory.steps import STEADY
from ..scan import Cloud, Scan

JUMP = 1.5  # robot radii; a smaller error leaves the centre of a passing robot outside the wall
HARDEST_ACCELERATION = 3.0  # m/s²
SETTLED_STEPS = 10  # that show a robot's top speed
HEADING_JUMP = 0.3  # rad
SAME_RANGE = 0.5  # robot radii
MOSTLY = 0.7  # share of the beams whose ranges stay the same if the laser has not turned
HALF = 0.5  # share of the hits that stay in place if the heading has not jumped


class JumpDetector:
    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._last: tuple[complex, float] | None = None
        self._velocities: list[complex] = []  # m/s, that the robot may have
        self._top_speed, self._steps = 0.0, 0
        self._suspect: tuple[complex, float] | None = None  # the last move, and its duration

    def jump_to(self, place: complex, time: float) -> complex:
        """The part of the step to this place that motion cannot explain, or 0.

        Between slow poses a robot may really have sped up, so the next step has to decide.
        """
        last, self._last = self._last, (place, time)
        suspect, self._suspect = self._suspect, None
        if last is None or time < last[1]:
            self._velocities = []
            return 0j
        move, elapsed = place - last[0], max(time - last[1], 1e-6)
        surprise = min([move, *(move - v * elapsed for v in self._velocities)], key=abs)
        allowed = JUMP * self._radius + HARDEST_ACCELERATION * elapsed**2 / 2
        if self._velocities and abs(surprise) > allowed:
            self._velocities = [self._velocities[0], move / elapsed]
            return surprise
        self._velocities, self._steps = [move / elapsed], self._steps + 1
        if self._steps > SETTLED_STEPS and not suspect and self._is_too_long(move, elapsed):
            self._suspect = move, elapsed
            return 0j
        self._top_speed = max(self._top_speed, abs(move) / elapsed)
        return suspect[0] if suspect and self._is_too_long(*suspect) else 0j

    def _is_too_long(self, move: complex, elapsed: float) -> bool:
        return abs(move) > STEADY * self._top_speed * elapsed + JUMP * self._radius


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
