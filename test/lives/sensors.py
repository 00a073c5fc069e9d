"""What a laser and a depth camera make of the true world, in which everything is tall.

`read` takes the true pose and the reported one. It returns what the planner is given, and the
places that were really struck.
"""

import math
from dataclasses import dataclass

import numpy as np

from ricci_planner_ros import Scan
from ricci_planner_ros.core.scan import Cloud

RANGE_NOISE = 0.005  # m
BEAM_SPACING = math.radians(1.5)
CAMERA_FAN = math.radians(87)
CAMERA_HEIGHT = 0.3  # m
CAMERA_SLOPES = np.tan(np.radians(np.arange(-21, 22, 3)))  # of its rows of rays
LOWEST_OBSTACLE = 0.1  # m; lower points are floor
ROBOT_HEIGHT = 1.0  # m; higher points are no obstacle


@dataclass(frozen=True)
class Laser:
    fan: float  # rad
    reach: float  # m

    def __str__(self):
        return f"a {math.degrees(self.fan):.0f}° laser of {self.reach:g} m"

    def read(self, true_map, true, reported, time, rng):
        angles, ranges, struck = _cast(true_map, true, self.fan, self.reach)
        ranges = ranges + rng.normal(0, RANGE_NOISE, len(ranges))
        return Scan(ranges, angles, reported, time, range_max=self.reach, sensor="laser"), struck


@dataclass(frozen=True)
class Camera:
    reach: float = 4.0  # m

    def __str__(self):
        return "a depth camera"

    def read(self, true_map, true, reported, time, rng):
        angles, to_wall, struck = _cast(true_map, true, CAMERA_FAN, self.reach)
        slopes, angles = np.meshgrid(CAMERA_SLOPES, angles, indexing="ij")
        to_floor = np.where(slopes < 0, CAMERA_HEIGHT / np.maximum(-slopes, 1e-9), np.inf)
        ranges = np.minimum(to_wall, to_floor) + rng.normal(0, RANGE_NOISE, slopes.shape)
        echoes = ranges < self.reach
        heights = CAMERA_HEIGHT + ranges[echoes] * slopes[echoes]
        cloud = Cloud(
            ranges[echoes],
            angles[echoes],
            reported,
            time,
            body=reported,
            sensor="camera",
            height=CAMERA_HEIGHT,
            end_heights=heights,
            solid=(heights >= LOWEST_OBSTACLE) & (heights <= ROBOT_HEIGHT),
        )
        return cloud, struck


def _cast(true_map, pose, fan, reach):
    beams = round(fan / BEAM_SPACING)
    angles = ((np.arange(beams) + 0.5) / beams - 0.5) * fan
    bearings = angles + pose[2]
    ranges = true_map.cast(pose[:2], bearings, reach)
    echoes = np.isfinite(ranges)
    rays = np.column_stack([np.cos(bearings), np.sin(bearings)])
    return angles, ranges, pose[:2] + ranges[echoes, None] * rays[echoes]
