"""Where a sensor sits on the robot."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.errors import InputError
from ..core.schema import Checked, setting


@dataclass(frozen=True)
class SensorSettings(Checked):
    laser_max_tilt: float = setting(
        0.05,
        "A laser mounted further off level is refused: it would see over obstacles, or the floor.",
        "rad", 0.0, 0.5,
    )  # fmt: skip
    cloud_min_height: float = setting(
        0.1, "A cloud's lower points are floor. Measured from the robot's frame.", "m", -10.0, 10.0
    )
    cloud_max_height: float = setting(
        1.5, "The robot passes under a cloud's higher points.", "m", -10.0, 20.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cloud_min_height >= self.cloud_max_height:
            raise InputError("cloud_min_height must be below cloud_max_height")


@dataclass(frozen=True, eq=False)
class Mounting:
    """A sensor's position and axes in the robot's frame."""

    position: np.ndarray  # x, y, z in m
    axes: np.ndarray  # (3, 3); its columns are the sensor's x, y and z

    @classmethod
    def level(cls, x: float, y: float, yaw: float, upside_down: bool = False) -> "Mounting":
        turn = Rotation.from_euler("xz", [math.pi if upside_down else 0.0, yaw])
        return cls(np.array([x, y, 0.0]), turn.as_matrix())

    @property
    def offset(self) -> complex:
        return complex(*self.position[:2])

    @property
    def yaw(self) -> float:
        return math.atan2(self.axes[1, 0], self.axes[0, 0])

    @property
    def tilt(self) -> float:
        return math.acos(min(abs(self.axes[2, 2]), 1.0))

    @property
    def upside_down(self) -> bool:
        return bool(self.axes[2, 2] < 0)
