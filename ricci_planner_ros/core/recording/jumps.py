"""Tell a jump of localisation from motion."""

JUMP = 1.5  # robot radii; a smaller error leaves the centre of a passing robot outside the wall
HARDEST_ACCELERATION = 3.0  # m/s²


class JumpDetector:
    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._last: tuple[complex, float] | None = None
        self._velocities: list[complex] = []  # m/s, that the robot may have

    def jump_to(self, place: complex, time: float) -> complex:
        """The part of the step to this place that motion cannot explain, or 0."""
        last, self._last = self._last, (place, time)
        if last is None or time < last[1]:
            self._velocities = []
            return 0j
        move, elapsed = place - last[0], max(time - last[1], 1e-6)
        surprise = min([move, *(move - v * elapsed for v in self._velocities)], key=abs)
        allowed = JUMP * self._radius + HARDEST_ACCELERATION * elapsed**2 / 2
        if self._velocities and abs(surprise) > allowed:
            self._velocities = [self._velocities[0], move / elapsed]
            return surprise
        self._velocities = [move / elapsed]
        return 0j
