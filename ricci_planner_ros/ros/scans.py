"""Laser scans, placed where the laser was when it took them."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from ..core.errors import InputError
from ..core.scan import Scan
from ..core.schema import Checked, setting
from .messages import Pose2D, compose, frame_of, read_transform, seconds, unit_quaternion
from .poses import PoseSource

RETRY_PERIOD = 0.02  # s of wall time, while a scan waits for its pose


@dataclass(frozen=True)
class LaserSettings(Checked):
    laser_mounting: str = setting(
        "tf",
        "Where the laser's place on the robot comes from: tf2, or laser_x, laser_y, laser_yaw and "
        "laser_upside_down. A scan in robot_base_frame needs neither.",
        choices=("tf", "parameters"),
    )
    laser_x: float = setting(0.0, "The laser's place ahead of the centre.", "m", -10.0, 10.0)
    laser_y: float = setting(0.0, "The laser's place left of the centre.", "m", -10.0, 10.0)
    laser_yaw: float = setting(0.0, "The heading of the beam at angle 0.", "rad", -6.3, 6.3)
    laser_upside_down: bool = setting(False, "Whether the beams run clockwise, seen from above.")
    laser_max_tilt: float = setting(
        0.05,
        "A laser mounted further off level is refused: it would see over obstacles, or the floor.",
        "rad", 0.0, 0.5,
    )  # fmt: skip


class ScanSource:
    """Calls `on_scan` from the executor with each usable message of the `scan` topic.

    `heard` says whether any message has come; `problem` says why the last one was dropped.
    """

    def __init__(
        self,
        node: Node,
        settings: LaserSettings,
        poses: PoseSource,
        on_scan: Callable[[Scan], None],
    ) -> None:
        self.heard = False
        self.problem = ""
        self._node, self._settings, self._poses, self._on_scan = node, settings, poses, on_scan
        self._waiting: deque[tuple[LaserScan, float]] = deque(maxlen=50)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._retry = node.create_timer(RETRY_PERIOD, self._deliver, clock=steady)
        self._retry.cancel()
        self._subscription = node.create_subscription(
            LaserScan, "scan", self._receive, qos_profile_sensor_data
        )

    def destroy(self) -> None:
        self._waiting.clear()
        self._node.destroy_subscription(self._subscription)
        self._node.destroy_timer(self._retry)

    def _receive(self, message: LaserScan) -> None:
        self.heard = True
        self._waiting.append((message, self._poses.now()))
        self._deliver()

    def _deliver(self) -> None:
        while self._waiting:
            message, arrived = self._waiting[0]
            try:
                scan = self._place(message, arrived)
                if scan is None:
                    self._retry.reset()
                    return
                self.problem = ""
                self._on_scan(scan)
            except InputError as error:
                self.problem = str(error)
                self._node.get_logger().warning(f"Scan dropped: {error}", throttle_duration_sec=5.0)
            self._waiting.popleft()
        self._retry.cancel()

    def _place(self, message: LaserScan, arrived: float) -> Scan | None:
        """None if the pose may yet come."""
        time = seconds(message.header.stamp) or arrived
        if not len(message.ranges) or not message.range_min < message.range_max:
            raise InputError("the scan has no beams, or its range_max is not above its range_min")
        mounting, upside_down = self._mounting(frame_of(message.header))
        robot = self._poses.at(time)
        if robot is None:
            if abs(self._poses.now() - arrived) < self._poses.settings.transform_tolerance:
                return None
            raise InputError(f"the robot's pose at the scan's time, {time:.3f} s, is unknown")
        angles = message.angle_min + message.angle_increment * np.arange(len(message.ranges))
        return Scan(
            np.asarray(message.ranges),
            -angles if upside_down else angles,
            compose(robot.planar, mounting),
            time,
            message.range_min,
            message.range_max,
            (robot.x, robot.y),
        )

    def _mounting(self, frame: str) -> tuple[Pose2D, bool]:
        settings, base = self._settings, self._poses.settings.robot_base_frame
        if settings.laser_mounting == "parameters":
            place = settings.laser_x, settings.laser_y, settings.laser_yaw
            return place, settings.laser_upside_down
        if frame == base:
            return (0.0, 0.0, 0.0), False
        try:
            transform = self._poses.lookup(base, frame).transform
        except InputError as error:
            raise InputError(f"{error}; publish it, or set laser_mounting to parameters") from error
        x, y, _, _ = unit_quaternion(transform.rotation)
        upward = 1 - 2 * (x * x + y * y)  # The height of the laser's z axis.
        tilt = math.acos(min(abs(upward), 1.0))
        if tilt > settings.laser_max_tilt:
            raise InputError(
                f"the laser '{frame}' is tilted by {tilt:.2f} rad, over laser_max_tilt"
            )
        return read_transform(transform), upward < 0
