"""A round robot with a differential drive and a laser, on a true map."""

import math
from dataclasses import dataclass

import numpy as np

from ..control.kinematics import STOP, Command, Pose, advance, ramp
from ..core.scan import Scan
from ..core.schema import Checked, setting
from .ground_truth import TrueMap


@dataclass(frozen=True)
class RobotModel(Checked):
    robot_radius: float = setting(0.2, "Radius of the body.", "m", 0.02, 5.0)
    acceleration: float = setting(2.0, "What the motors manage.", "m/s²", 0.01, 1000.0)
    turn_acceleration: float = setting(6.0, "The same for turning.", "rad/s²", 0.01, 1000.0)
    beams: int = setting(360, "Beams in a scan, from the body's centre.", "", 2, 10_000)
    field_of_view: float = setting(math.tau, "The laser's fan.", "rad", 0.01, math.tau)
    laser_range: float = setting(8.0, "Beyond this a beam reports +inf.", "m", 0.1, 100.0)
    range_noise: float = setting(0.01, "Standard deviation of a range.", "m", 0.0, 1.0)
    dropout: float = setting(0.0, "Share of beams that report NaN.", "", 0.0, 1.0)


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
        pose = advance(self.pose, self.velocity, duration)
        if self.velocity.speed and self.world.clearance(pose[:2])[0] < model.robot_radius:
            self.contacts += 1
            self.velocity = STOP
        else:
            self.pose = pose
            self.driven += abs(self.velocity.speed) * duration

    def scan(self) -> Scan:
        model = self.model
        angles = ((np.arange(model.beams) + 0.5) / model.beams - 0.5) * model.field_of_view
        ranges = self.world.cast(self.pose[:2], angles + self.pose[2], model.laser_range)
        ranges += self._rng.normal(0, model.range_noise, model.beams)
        ranges[self._rng.random(model.beams) < model.dropout] = np.nan
        return Scan(ranges, angles, self.pose, self.time, range_max=model.laser_range)
