"""People who stroll about a simulated robot. They keep out of its way, and its laser sees them."""

from dataclasses import replace

import numpy as np

from ..control.kinematics import Command, Pose
from ..core.geometry import unit
from ..core.scan import Scan
from .ground_truth import TrueMap
from .robot import Robot, RobotModel

PERSON = 0.2  # m, the radius
PACE = 0.8  # m/s
SHY = 1.2  # m from the robot's centre, within which people step straight away from it
ASIDE = 1.4  # rad from that way, where a wall is in it


class RobotAmongPeople(Robot):
    def __init__(
        self, world: TrueMap, pose: Pose, people: np.ndarray, model: RobotModel, seed: int = 0
    ) -> None:
        """`people` are their (n, 2) places."""
        super().__init__(world, pose, model, seed)
        self.people = people @ np.array([1, 1j])
        self._ways = np.exp(2j * np.pi * self._rng.random(len(people)))
        self._blocked = np.zeros(len(people), bool)

    def drive(self, command: Command, duration: float) -> None:
        super().drive(command, duration)
        away = self.people - complex(*self.pose[:2])
        aside = np.exp(1j * self._rng.uniform(-ASIDE, ASIDE, len(away)) * self._blocked)
        self._ways = np.where(np.abs(away) < SHY, unit(away) * aside, self._ways)
        ahead = self.people + self._ways * PACE * duration
        cells = (ahead - complex(*self.world.free.origin)) / self.world.resolution
        free = self.world.to_wall[cells.imag.astype(int), cells.real.astype(int)] > PERSON
        self.people, self._blocked = np.where(free, ahead, self.people), ~free
        self._ways[~free] = np.exp(2j * np.pi * self._rng.random(np.count_nonzero(~free)))

    def scan(self) -> Scan:
        scan = super().scan()
        local = (self.people[:, None] - scan.origin) * np.exp(-1j * (scan.angles + self.pose[2]))
        half_chords = np.sqrt((PERSON**2 - local.imag**2).clip(0))
        struck = np.where((half_chords > 0) & (local.real > 0), local.real - half_chords, np.inf)
        return replace(scan, ranges=np.minimum(scan.ranges, struck.min(axis=0, initial=np.inf)))

    def _touches(self, pose: Pose) -> bool:
        near = np.abs(self.people - complex(*pose[:2])) < PERSON + self.model.robot_radius
        return bool(self.velocity.speed and near.any()) or super()._touches(pose)
