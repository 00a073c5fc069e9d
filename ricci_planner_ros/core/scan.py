"""One sweep of a planar laser, placed in the global frame."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .errors import InputError
from .geometry import Rigid, pair

# A scan shows nothing new unless the laser has moved half a robot radius or passed one of these.
NEWS_TURN = 0.1  # rad
NEWS_PAUSE = 0.5  # s


@dataclass(frozen=True, eq=False)
class Scan:
    """Ranges follow REP 117: NaN is an error, -inf is too close, +inf is no return."""

    ranges: np.ndarray  # m
    angles: np.ndarray  # rad from the laser's heading; negate them if it hangs upside down
    pose: tuple[float, float, float]  # the laser's x, y and yaw when it scanned
    time: float = 0.0  # s, on any clock that all scans share
    range_min: float = 0.0  # m
    range_max: float = math.inf  # m
    body: tuple[float, float] | None = None  # the robot's centre, if not the laser's

    def __post_init__(self) -> None:
        for name in ("ranges", "angles"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), float))
        if self.ranges.ndim != 1 or self.ranges.shape != self.angles.shape:
            raise InputError(
                f"a scan needs one angle for each range, not shapes {self.angles.shape} "
                f"and {self.ranges.shape}"
            )
        object.__setattr__(self, "pose", tuple(self.pose))
        object.__setattr__(self, "body", None if self.body is None else tuple(self.body))
        body = (0, 0) if self.body is None else self.body
        if (len(self.pose), len(body)) != (3, 2):
            raise InputError(f"a scan's pose is (x, y, yaw) and its body (x, y), not {self.pose}")
        if not np.isfinite([*self.pose, *body, self.time]).all():
            raise InputError(f"a scan needs a finite pose and time, not {self.pose}, {self.time}")
        if not np.isfinite(self.angles).all():
            raise InputError("a scan's angles must be finite")

    @property
    def origin(self) -> complex:
        return complex(*self.pose[:2])

    @property
    def centre(self) -> complex:
        """The robot's."""
        return complex(*self.body) if self.body else self.origin

    def moved(self, motion: Rigid) -> "Scan":
        body = pair(motion.of_points(self.centre)) if self.body else None
        return replace(self, pose=motion.of_pose(self.pose), body=body)

    def is_news(self, last: "Scan | None", robot_radius: float) -> bool:
        return (
            last is None
            or abs(self.origin - last.origin) >= robot_radius / 2
            or abs(math.remainder(self.pose[2] - last.pose[2], math.tau)) >= NEWS_TURN
            or abs(self.time - last.time) >= NEWS_PAUSE
        )

    @property
    def returned(self) -> np.ndarray:
        """Which beams measured a surface. Drivers also mark no return by 0 or by `range_max`."""
        return (self.ranges > 0) & (self.ranges >= self.range_min) & (self.ranges < self.range_max)

    def hits(self, reach: float = math.inf) -> np.ndarray:
        """The surfaces measured within `reach`, as x + iy. -inf is a surface at `range_min`."""
        too_close = np.isneginf(self.ranges)
        ranges = np.where(too_close, self.range_min, self.ranges)
        struck = (self.returned | too_close) & (ranges <= reach)
        return self.origin + ranges[struck] * np.exp(1j * (self.angles[struck] + self.pose[2]))
