"""One sweep of a planar laser, or one point cloud, placed in the global frame."""

import math
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from .body_settings import BodySettings
from .errors import InputError
from .geometry import Rigid, pair

# A scan shows nothing new unless the laser has moved half a robot radius or passed one of these.
NEWS_TURN = 0.1  # rad
NEWS_PAUSE = 0.5  # s
SAME_HEIGHT = 0.05  # m between lasers that see the same things
CLOUD_BIN = math.radians(1.5)

S = TypeVar("S", bound="Scan")


@dataclass(frozen=True, eq=False)
class Scan:
    """Ranges follow REP 117: NaN is an error, -inf is too close, +inf is no echo."""

    ranges: np.ndarray  # m
    angles: np.ndarray  # rad from the laser's heading; negate them if it hangs upside down
    pose: tuple[float, float, float]  # the laser's x, y and yaw when it scanned
    time: float = 0.0  # s, on any clock that all scans share
    range_min: float = 0.0  # m
    range_max: float = math.inf  # m
    body: tuple[float, ...] | None = None  # the robot's x, y and perhaps yaw, if not the laser's
    sensor: str = ""  # tells a robot's lasers apart
    height: float = 0.0  # m; only a laser at the same height can clear what this one strikes
    blur: float = 0.0  # m that the laser was from `pose` at most, during the sweep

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
        if len(self.pose) != 3 or len(body) not in (2, 3):
            raise InputError(
                f"a scan's pose is (x, y, yaw) and its body the same or (x, y), not {self.pose}"
            )
        if not np.isfinite([*self.pose, *body, self.time, self.height, self.blur]).all():
            raise InputError(f"a scan needs a finite pose and time, not {self.pose}, {self.time}")
        if not np.isfinite(self.angles).all():
            raise InputError("a scan's angles must be finite")

    @property
    def origin(self) -> complex:
        return complex(*self.pose[:2])

    @property
    def centre(self) -> complex:
        """The robot's."""
        return complex(*self.body[:2]) if self.body else self.origin

    @property
    def body_yaw(self) -> float:
        """The robot's; NaN if it is not known."""
        return (*(self.body or self.pose), math.nan)[2]

    def moved(self: S, motion: Rigid) -> S:
        body = self.body and motion.of_pose((*pair(self.centre), self.body_yaw))[: len(self.body)]
        return replace(self, pose=motion.of_pose(self.pose), body=body)

    def packed(self: S) -> S:
        """Half the size, for keeping. Call `unpacked` before using its beams."""
        small = copy(self)
        # A range that stands for no echo must not be rounded down to an echo.
        ranges = np.where(self.ranges >= self.range_max, np.inf, self.ranges)
        with np.errstate(over="ignore"):
            vars(small).update(ranges=np.float32(ranges), angles=np.float32(self.angles))
        return small

    def unpacked(self: S) -> S:
        return self if self.ranges.dtype == float else replace(self)

    def is_news(self, last: "Scan | None", robot_radius: float) -> bool:
        return (
            last is None
            or abs(self.origin - last.origin) >= robot_radius / 2
            or abs(math.remainder(self.pose[2] - last.pose[2], math.tau)) >= NEWS_TURN
            or abs(self.time - last.time) >= NEWS_PAUSE
        )

    @property
    def returned(self) -> np.ndarray:
        """Which beams measured a surface."""
        return (self.ranges > 0) & (self.ranges >= self.range_min) & (self.ranges < self.range_max)

    @property
    def no_echo(self) -> np.ndarray:
        """Drivers write it as +inf, as `range_max` or more, or as 0."""
        return (self.ranges >= self.range_max) | (self.ranges == 0)

    def ends(self) -> np.ndarray:
        """Of each beam, as x + iy. -inf is a surface at `range_min`."""
        ranges = np.nan_to_num(self.ranges, nan=0.0, posinf=0.0, neginf=self.range_min)
        return self.origin + ranges * np.exp(1j * (self.angles + self.pose[2]))

    def hits(self, reach: float = math.inf) -> np.ndarray:
        """The surfaces measured within `reach`."""
        return self.ends()[(self.returned | np.isneginf(self.ranges)) & (self.ranges <= reach)]

    def without_body(self: S, body: BodySettings) -> S:
        """Beams that strike the robot's own posts and cables say nothing of the world."""
        rays = self.ends() - self.centre
        own = np.abs(rays) < body.robot_radius
        if body.footprint and not math.isnan(self.body_yaw):
            own = body.shape.gap(rays * np.exp(-1j * self.body_yaw)) < 0
        own &= self.returned | np.isneginf(self.ranges)
        return replace(self, ranges=np.where(own, np.nan, self.ranges)) if own.any() else self


@dataclass(frozen=True, eq=False)
class Cloud(Scan):
    """Its rays, seen from above, and how high each ends."""

    end_heights: np.ndarray = field(kw_only=True)  # m
    solid: np.ndarray = field(kw_only=True)  # whether each ends within the band of obstacles

    @property
    def returned(self) -> np.ndarray:
        return self.solid & np.isfinite(self.ranges)
