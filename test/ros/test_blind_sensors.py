"""A sensor whose every scan is dropped stops planning, until its scans are usable again."""

import math
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, Quaternion
from local_planner import out_of_memory
from planner_client import stamped
from sensor_msgs.msg import LaserScan, PointCloud2

from ricci_planner_ros.ros.messages import LATCHED

PATIENCE = 0.2  # s
HASTY = {"dropped_scan_patience": PATIENCE, "transform_tolerance": 0.05}


class Robot:
    """Stands off the floor's west end, and sends a pose and a scan 50 times a second."""

    def __init__(self, graph, topic="scan"):
        self.frame, self.ranges, self.pitch, self.lag = "base_link", [math.inf], 0.0, 0.0
        self._clock, self._poses = graph.node.get_clock(), graph.publisher(PoseStamped, "pose")
        self._scans = graph.publisher(LaserScan, topic)
        self.timer = graph.node.create_timer(0.02, self._send)

    def _send(self):
        now = self._clock.now().nanoseconds / 1e9
        pose = stamped(0, 1, time=now)
        pose.pose.orientation = Quaternion(y=math.sin(self.pitch / 2), w=math.cos(self.pitch / 2))
        header = stamped(0, 0, frame=self.frame, time=now - self.lag).header
        self._poses.publish(pose)
        self._scans.publish(LaserScan(header=header, range_max=9.0, ranges=self.ranges))


def stays(planner, answer):
    """The answer holds for several times the patience."""
    end = time.monotonic() + 3 * PATIENCE
    while time.monotonic() < end:
        assert answer in planner.answer()


@pytest.mark.parametrize(
    ("part", "fault", "reason"),
    [
        ("frame", "laser", "no transform from 'laser'"),
        ("ranges", [], "it has no beams"),
        ("pitch", 0.3, "the robot was not level"),
        ("lag", 1000.0, "pose at the scan's time"),
    ],
)
def test_planning_stops_with_the_sensor_and_the_reason_and_resumes(
    graph, local, part, fault, reason
):
    planner = local(**HASTY)
    assert planner.answer() == "open"  # No laser has been heard.
    robot = Robot(graph)
    graph.until(lambda: planner.context.recorder.scan, "a usable scan")
    sound = getattr(robot, part)
    setattr(robot, part, fault)
    planner.until(f"every scan is dropped from {robot.frame} on scan", reason)
    setattr(robot, part, sound)
    planner.until("open")


def test_scans_that_the_recorder_rejects_count_as_dropped(graph, local, monkeypatch):
    planner = local(**HASTY)
    with monkeypatch.context() as patch:
        patch.setattr(planner.context.recorder, "add_scan", out_of_memory)
        Robot(graph)
        planner.until("every scan is dropped from base_link on scan (MemoryError")
    planner.until("open")


def test_scans_that_wait_for_a_pose_until_they_overflow_count_as_dropped(graph, local):
    planner = local(dropped_scan_patience=PATIENCE, transform_tolerance=10.0)
    Robot(graph).lag = -1000.0
    planner.until("too many scans are waiting")


def test_a_good_laser_hides_neither_a_second_laser_nor_a_cloud(graph, local):
    planner, clouds = (
        local(scan_topics="scan, rear", **HASTY),
        graph.publisher(PointCloud2, "cloud"),
    )
    Robot(graph)
    Robot(graph, "rear").ranges = []
    no_fields = PointCloud2(header=stamped(0, 0, frame="base_link").header)
    graph.node.create_timer(0.02, lambda: clouds.publish(no_fields))
    assert "on scan" not in planner.until("base_link on rear", "base_link on cloud")
    stays(planner, "on rear")


def test_odd_drops_and_a_brief_ramp_do_not_stop_planning(graph, local):
    planner, robot = local(), Robot(graph)
    for _ in range(3):
        robot.pitch = 0.3
        graph.until(lambda: "not level" in planner.warnings, "a dropped scan")
        assert planner.answer() == "open"
        robot.pitch = 0.0
        graph.until(lambda: not planner.warnings, "a usable scan")


def test_a_blind_laser_that_falls_silent_counts_until_its_hits_would_have_lapsed(graph, local):
    planner, robot = local(hit_lifetime=3.0, **HASTY), Robot(graph)
    robot.ranges = []
    planner.until("every scan is dropped")
    robot.timer.cancel()
    assert "every scan is dropped" in planner.answer()
    planner.until("open")


def test_scans_that_become_usable_while_the_node_is_inactive_lift_the_stop(graph, local):
    planner, robot = local(hit_lifetime=9000.0, **HASTY), Robot(graph)
    planner.context.active, robot.ranges = False, []
    planner.until("every scan is dropped")
    robot.ranges = [math.inf]
    planner.until("open")


def test_a_latched_pose_places_new_scans_but_not_those_from_long_before_it(graph, local):
    planner, scans = local(**HASTY), graph.publisher(LaserScan, "scan")
    graph.publisher(PoseStamped, "pose", LATCHED).publish(stamped(0, 1, time=1000.0))
    graph.until(lambda: planner.context.poses.may_be_silent and planner.context.poses.latest())
    header = stamped(0, 0, frame="base_link", time=5.0).header
    scan = LaserScan(header=header, range_max=9.0, ranges=[math.inf])
    graph.node.create_timer(0.02, lambda: scans.publish(scan))
    planner.until("pose at the scan's time, 5.000 s")
    scan.header.stamp = graph.node.get_clock().now().to_msg()
    planner.until("open")


def test_beside_a_costmap_it_is_only_a_warning(graph, local):
    planner = local(has_costmap=True, **HASTY)
    Robot(graph).ranges = []
    graph.until(lambda: "dropped from base_link on scan (it has no beams" in planner.warnings)
    stays(planner, "open")
