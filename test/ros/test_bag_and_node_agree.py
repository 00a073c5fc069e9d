"""One recording gives the same ground as a bag and played to the node."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")

from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import LaserScan

from ricci_planner_ros import Planner
from ricci_planner_ros.demo.scenarios import tour
from ricci_planner_ros.demo.session import Session
from ricci_planner_ros.formats.learn import learn_file
from ricci_planner_ros.formats.options import ReadOptions
from ricci_planner_ros.ros.messages import nanoseconds
from ricci_planner_ros.views import survey


def test_a_sweeping_laser_teaches_the_same_true_floor_live_and_from_a_bag(graph, tmp_path):
    session = Session(graph, "home", speed=3.0, sweep_time=0.2)
    planner = session.start_planner(memory_file=tmp_path / "live")
    recorded = {
        "/odom": graph.record(Odometry, "odom", 1000),
        "/scan": graph.record(LaserScan, "scan"),
    }
    session.pause(1.0)
    there = tour()[:70]
    assert session.follow(np.vstack([there, there[:40:-1]])).succeeded
    planner.stop()

    with Writer(tmp_path / "bag", version=9) as bag:
        types = get_typestore(Stores.ROS2_HUMBLE)
        for (topic, messages), kind in zip(
            recorded.items(), ["nav_msgs/msg/Odometry", "sensor_msgs/msg/LaserScan"], strict=True
        ):
            connection = bag.add_connection(topic, kind, typestore=types)
            for message in messages:
                bag.write(connection, nanoseconds(message.header.stamp), serialize_message(message))
    live, replayed = Planner.load(tmp_path / "live"), Planner(0.2, scan_inf_is_free=True)
    learn_file(replayed, tmp_path / "bag", ReadOptions())
    assert survey(live).area == pytest.approx(survey(replayed).area, rel=0.02)
    assert session.world.clearance(survey(live).points).min() >= 0.19
