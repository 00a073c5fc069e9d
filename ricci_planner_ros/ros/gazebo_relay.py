"""Gives Gazebo Ionic the topics of `sim_node`, for tests where there is no ros_gz_bridge."""

import subprocess
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Polygon, Twist
from gz.msgs11 import (
    contacts_pb2,
    entity_factory_pb2,
    laserscan_pb2,
    odometry_pb2,
    twist_pb2,
)
from gz.transport14 import Node as GazeboNode
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty

from ..core.scan import Scan
from ..sim import sdf
from ..sim.localisation import ErrorModel
from ..sim.sweep import Sweeper, SweepModel
from .messages import bounding_box, read_pose, seconds
from .parameters import Parameters
from .running import run
from .sim_poses import SimulatedPoses


class GazeboRelay(Node):
    def __init__(self) -> None:
        super().__init__("gazebo_relay")
        self._clocks = self.create_publisher(Clock, "/clock", 10)
        given = Parameters(self, ErrorModel, SweepModel)
        self._poses = SimulatedPoses(
            self, given.get(ErrorModel), Sweeper(given.get(SweepModel)), "map"
        )
        self._scans = self.create_publisher(LaserScan, "scan", 5)
        self._contacts = self.create_publisher(Empty, "contact", 10)
        self._boxes = 0
        self._gazebo = GazeboNode()
        self._velocity = self._gazebo.advertise("/cmd_vel", twist_pb2.Twist)
        self._gazebo.subscribe(odometry_pb2.Odometry, "/odom", self._relay_pose)
        self._gazebo.subscribe(laserscan_pb2.LaserScan, "/scan", self._relay_scan)
        self._gazebo.subscribe(contacts_pb2.Contacts, "/contact", self._relay_contact)
        self.create_subscription(Twist, "cmd_vel", self._relay_command, 1)
        self.create_subscription(Polygon, "add_box", self._add_box, 10)

    def destroy_node(self) -> None:
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)
        super().destroy_node()

    def _relay_pose(self, message: Any) -> None:
        """The clock ticks with the poses; Gazebo's own would wake every node ten times as often."""
        stamp = _stamp(message)
        self._poses.publish(stamp, read_pose(message.pose))
        self._clocks.publish(Clock(clock=stamp))

    def _relay_scan(self, message: Any) -> None:
        angles = message.angle_min + message.angle_step * np.arange(len(message.ranges))
        time, limits = seconds(_stamp(message)), (message.range_min, message.range_max)
        instant = Scan(np.array(message.ranges), angles, (0, 0, 0), time, *limits)
        self._scans.publish(self._poses.scan_message(instant, message.frame))

    def _relay_contact(self, message: Any) -> None:
        if message.contact:
            self._contacts.publish(Empty())

    def _relay_command(self, twist: Twist) -> None:
        message = twist_pb2.Twist()
        message.linear.x, message.angular.z = twist.linear.x, twist.angular.z
        self._velocity.publish(message)

    def _add_box(self, corners: Polygon) -> None:
        self._boxes += 1
        model = sdf.box_model(f"box{self._boxes}", [bounding_box(corners)])
        request = entity_factory_pb2.EntityFactory(sdf=sdf.to_text(model))
        # `GazeboNode.request` holds the GIL, which the callbacks ahead of its reply wait for.
        command = [
            "gz", "service", "--service", f"/world/{sdf.WORLD_NAME}/create", "--timeout", "20000",
            "--reqtype", "gz.msgs.EntityFactory", "--reptype", "gz.msgs.Boolean",
            "--req", str(request),
        ]  # fmt: skip
        reply = subprocess.run(command, capture_output=True, text=True, check=True)
        if "data: true" not in reply.stdout:
            raise RuntimeError(f"Gazebo did not create the box: {reply.stdout}{reply.stderr}")


def _stamp(message: Any) -> Time:
    return Time(sec=message.header.stamp.sec, nanosec=message.header.stamp.nsec)


def main(args: list[str] | None = None) -> int:
    return run(GazeboRelay, args)
