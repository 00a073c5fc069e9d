"""A robot with a laser, and a differential drive or steered wheels, on a true map."""

import math
from dataclasses import dataclass

import numpy as np

from ..control.kinematics import STOP, Command, Pose, advance, clamp, ramp
from ..core.body_settings import BodySettings
from ..core.geometry import to_xy
from ..core.scan import Scan
from ..core.schema import setting
from .bodies import ROBOTS
from .body_truth import body_gaps
from .ground_truth import TrueMap


@dataclass(frozen=True)
class RobotModel(BodySettings):
    """Round, with a radius of 0.2 m, unless it is given another body."""

    acceleration: float = setting(2.0, "What the motors manage.", "m/s²", 0.01, 1000.0)
    turn_acceleration: float = setting(6.0, "The same for turning.", "rad/s²", 0.01, 1000.0)
    beams: int = setting(360, "Beams in a scan, from the middle of the axle.", "", 2, 10_000)
    field_of_view: float = setting(math.tau, "The laser's fan.", "rad", 0.01, math.tau)
    laser_range: float = setting(8.0, "Beyond this a beam reports +inf.", "m", 0.1, 100.0)
    range_noise: float = setting(0.01, "Standard deviation of a range.", "m", 0.0, 1.0)
    dropout: float = setting(0.0, "Share of beams that report NaN.", "", 0.0, 1.0)

    def __post_init__(self) -> None:
        if self.robot_radius is None and self.footprint is None:
            object.__setattr__(self, "robot_radius", ROBOTS["round"]["robot_radius"])
        super().__post_init__()


class Robot:
    """`world` may be replaced at any time. A step that would enter a wall is a contact."""

    def __init__(
        self, world: TrueMap, pose: Pose, model: RobotModel | None = None, seed: int = 0
    ) -> None:
        self.world, self.pose, self.model = world, pose, model or RobotModel()
        self.velocity = STOP
        self.time = 0.0  # s
        self.driven = 0.0  # m
        self.contacts = 0  # steps that were stopped by a wall
        self._rng = np.random.default_rng(seed)

    def drive(self, command: Command, duration: float) -> None:
        """Obey a command for one step, short enough not to leap a wall."""
        model = self.model
        self.time += duration
        self.velocity = ramp(
            self.velocity,
            command,
            model.acceleration * duration,
            model.turn_acceleration * duration,
        )
        if radius := model.minimum_turning_radius:
            speed, turn_rate = self.velocity
            self.velocity = Command(speed, clamp(turn_rate, abs(speed) / radius))
        pose = advance(self.pose, self.velocity, duration)
        if self._touches(pose):
            self.contacts += 1
            self.velocity = STOP
        else:
            self.pose = pose
            self.driven += abs(self.velocity.speed) * duration

    def _touches(self, pose: Pose) -> bool:
        if self.model.footprint and self.velocity != STOP:
            return bool(body_gaps(self.world, to_xy(self.model.shape.corners), pose)[0] < 0)
        return bool(
            self.velocity.speed and self.world.clearance(pose[:2])[0] < self.model.robot_radius
        )

    def scan(self) -> Scan:
        model = self.model
        angles = ((np.arange(model.beams) + 0.5) / model.beams - 0.5) * model.field_of_view
        ranges = self.world.cast(self.pose[:2], angles + self.pose[2], model.laser_range)
        ranges += self._rng.normal(0, model.range_noise, model.beams)
        ranges[self._rng.random(model.beams) < model.dropout] = np.nan
        return Scan(ranges, angles, self.pose, self.time, range_max=model.laser_range)
