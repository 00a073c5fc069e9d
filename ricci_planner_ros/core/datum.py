"""Where a frame's origin lies on the Earth."""

import math
from dataclasses import dataclass

from .errors import InputError


@dataclass(frozen=True)
class Datum:
    """As robot_localization's navsat_transform has it."""

    latitude: float  # degrees
    longitude: float
    yaw: float = 0.0  # rad from east to the frame's x axis, anticlockwise
    local_cartesian: bool = False  # a tangent plane, and not UTM

    def __post_init__(self) -> None:
        if not (
            abs(self.latitude) <= 90 and abs(self.longitude) <= 180 and math.isfinite(self.yaw)
        ):
            raise InputError(f"({self.latitude}, {self.longitude}) is no latitude and longitude")

    def __repr__(self) -> str:
        return f"{self.latitude!r},{self.longitude!r},{self.yaw:g}" + (
            " (local)" if self.local_cartesian else ""
        )
