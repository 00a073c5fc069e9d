"""Laser scans and point clouds, placed where the sensor was when it took them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, PointCloud2

from ..core.errors import InputError
from ..core.scan import Scan
from ..core.schema import setting
from ..sensors.cloud import place_cloud
from ..sensors.laser import place_scan, sweep_times
from ..sensors.mounting import Mounting, SensorSettings
from .error_codes import reason_of
from .messages import frame_of, read_transform_3d, seconds
from .poses import PoseSource

RETRY_PERIOD = 0.02  # s of wall time, while a scan waits for its pose
MOST_WAITING = 50


@dataclass(frozen=True)
class LaserSettings(SensorSettings):
    scan_topics: str = setting("scan", "The LaserScan topics, with commas between.")
    laser_mounting: str = setting(
        "tf",
        "Where the laser's place on the robot comes from: tf2, or laser_x, laser_y, laser_yaw and "
        "laser_upside_down, which describe one laser. A scan in robot_base_frame needs neither.",
        choices=("tf", "parameters"),
    )
    laser_x: float = setting(0.0, "The laser's place ahead of the centre.", "m", -10.0, 10.0)
    laser_y: float = setting(0.0, "The laser's place left of the centre.", "m", -10.0, 10.0)
    laser_yaw: float = setting(0.0, "The heading of the beam at angle 0.", "rad", -6.3, 6.3)
    laser_upside_down: bool = setting(False, "Whether the beams run clockwise, seen from above.")


class ScanSource:
    """Calls `on_scan` from the executor with each usable message of some topics, and `on_drop`
    with the sensor's name and the reason for each of the others.

    `unheard` holds the laser topics that have had no message, and `lasers` every sensor that has
    been heard on them, usable or not. `problem` says why the last message was dropped, and
    `conflict` why no scan can be trusted any more.
    """

    def __init__(
        self,
        node: Node,
        settings: LaserSettings,
        poses: PoseSource,
        on_scan: Callable[[Scan], None],
        lasers: bool = True,
        cloud_topics: str = "",
        on_drop: Callable[[str, str], None] = lambda sensor, reason: None,
    ) -> None:
        self._node, self._settings, self._poses, self._on_scan = node, settings, poses, on_scan
        self._on_drop = on_drop
        self.problem = self.conflict = ""
        self.lasers: set[str] = set()
        self._frames: set[str] = set()  # of the lasers that the parameters have placed
        self._waiting: deque[tuple[str, Any, float]] = deque()
        topics = {
            **dict.fromkeys(topic_names(settings.scan_topics if lasers else ""), LaserScan),
            **dict.fromkeys(topic_names(cloud_topics), PointCloud2),
        }
        self.unheard = {topic for topic, kind in topics.items() if kind is LaserScan}
        if lasers and not self.unheard:
            raise InputError("scan_topics is empty; a robot with no laser sets use_scan to false")
        try:
            self._subscriptions = [
                node.create_subscription(
                    kind, topic, partial(self._receive, topic), qos_profile_sensor_data
                )
                for topic, kind in topics.items()
            ]
        except InvalidTopicNameException as error:
            raise InputError(f"not all of {list(topics)} are topic names") from error
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._retry = node.create_timer(RETRY_PERIOD, self._deliver, clock=steady)
        self._retry.cancel()

    def destroy(self) -> None:
        self._waiting.clear()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._node.destroy_timer(self._retry)

    def _receive(self, topic: str, message: Any) -> None:
        self.unheard.discard(topic)
        sensor = f"{frame_of(message.header)} on {topic}"
        if isinstance(message, LaserScan):
            self.lasers.add(sensor)
        if len(self._waiting) >= MOST_WAITING:
            self._drop(
                self._waiting.popleft()[0], "too many scans are waiting for the robot's pose"
            )
        self._waiting.append((sensor, message, self._poses.now()))
        self._deliver()

    def _deliver(self) -> None:
        while self._waiting:
            sensor, message, arrived = self._waiting[0]
            try:
                scan = self._place(message, arrived)
                if scan is None:
                    self._retry.reset()
                    return
                self.problem = ""
                self._on_scan(replace(scan, sensor=sensor))
            except Exception as error:  # A fault in one message must not end the executor.
                self._drop(sensor, reason_of(error))
            self._waiting.popleft()
        self._retry.cancel()

    def _drop(self, sensor: str, reason: str) -> None:
        self.problem = reason
        self._node.get_logger().warning(f"Scan dropped: {reason}", throttle_duration_sec=5.0)
        self._on_drop(sensor, reason)

    def _place(self, message: Any, arrived: float) -> Scan | None:
        """The message in the global frame, or None while the pose at its time may yet come."""
        stamp, is_laser = seconds(message.header.stamp) or arrived, isinstance(message, LaserScan)
        times = sweep_times(message, stamp) if is_laser else np.array([stamp])
        mounting = self._mounting(frame_of(message.header), is_laser)
        poses = [pose for pose in map(self._poses.at, times.tolist()) if pose]
        if len(poses) < len(times):
            limits = self._poses.settings
            patience = limits.transform_tolerance + np.ptp(times)
            if abs(self._poses.now() - arrived) < patience:
                return None
            resting = self._poses.latest() if self._poses.may_be_silent else None
            # A silent localiser's last pose holds from then on, but not for a much older scan.
            if resting is None or resting.time - stamp > patience + limits.pose_timeout:
                raise InputError(f"the robot's pose at the scan's time, {stamp:.3f} s, is unknown")
            poses = [resting] * len(times)
        bodies = np.array([(*pose.planar, pose.tilt) for pose in poses])
        if is_laser:
            return place_scan(message, mounting, times, bodies, self._settings)
        return place_cloud(message, mounting, stamp, bodies[0], self._settings)

    def _mounting(self, frame: str, is_laser: bool) -> Mounting:
        settings, base = self._settings, self._poses.settings.robot_base_frame
        if is_laser and settings.laser_mounting == "parameters":
            if not self.conflict and len(frames := self._frames | {frame}) > 1:
                self.conflict = (
                    f"scans come in the frames {sorted(frames)}, but laser_mounting: parameters "
                    "describes one laser; publish their places on tf"
                )
            if self.conflict:
                raise InputError(self.conflict)
            self._frames = frames
            place = settings.laser_x, settings.laser_y, settings.laser_yaw
            return Mounting.level(*place, settings.laser_upside_down)
        if frame == base:
            return Mounting.level(0.0, 0.0, 0.0)
        try:
            transform = self._poses.lookup(base, frame).transform
        except InputError as error:
            other_way = ", or set laser_mounting to parameters" if is_laser else ""
            raise InputError(f"{error}; publish it{other_way}") from error
        sensor = read_transform_3d(transform)
        return Mounting(sensor.position, sensor.rotation.as_matrix())


def topic_of(sensor: str) -> str:
    """The topic in the name that a `ScanSource` gives a sensor."""
    return sensor.rpartition(" on ")[2]


def topic_names(topics: str) -> list[str]:
    return topics.replace(",", " ").split()
