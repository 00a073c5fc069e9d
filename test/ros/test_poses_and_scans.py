import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, Quaternion, TransformStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.ros.messages import LATCHED, to_pose, to_quaternion, to_stamp
from ricci_planner_ros.ros.poses import TOPICS, PoseSettings, PoseSource
from ricci_planner_ros.ros.scans import LaserSettings, ScanSource
from ricci_planner_ros.ros.transforms import TransformError

ODOMETRY = PoseSettings(pose_source="odometry", pose_timeout=30.0, transform_tolerance=10.0)


def header(time, frame="map"):
    return Header(stamp=to_stamp(time), frame_id=frame)


def odometry(time, x, y=0.0, yaw=0.0, frame="map"):
    message = Odometry(header=header(time, frame))
    message.pose.pose = to_pose(x, y, yaw)
    return message


def laser_scan(time, frame):
    """One beam ahead and one to the laser's left, of 1 and 2 m."""
    return LaserScan(
        header=header(time, frame), angle_increment=math.pi / 2, range_max=9.0, ranges=[1.0, 2.0]
    )


@pytest.mark.parametrize("source", TOPICS)
def test_every_kind_of_pose_topic_is_read_by_a_source_made_again(graph, source):
    kind, topic = TOPICS[source]
    settings, heard = PoseSettings(pose_source=source), []
    PoseSource(graph.node, settings, heard.append).destroy()
    assert not list(graph.node.timers)
    poses = PoseSource(graph.node, settings, heard.append)
    message = kind(header=header(poses.now()))
    if kind is PoseStamped:
        message.pose = to_pose(1, 2, 3)
    else:
        message.pose.pose = to_pose(1, 2, 3)
        message.pose.covariance[[0, 1, 6, 7]] = 2.0, 1.0, 1.0, 2.0
    graph.publisher(kind, topic).publish(message)
    graph.until(lambda: heard)
    assert [pose.planar for pose in heard] == [pytest.approx((1, 2, 3))]
    assert heard[0].stddev == (None if kind is PoseStamped else pytest.approx(3**0.5))


def test_broken_poses_are_ignored_and_named(graph):
    poses = PoseSource(graph.node, ODOMETRY)
    publisher = graph.publisher(Odometry, "odom")
    unturned = odometry(poses.now(), 0)
    unturned.pose.pose.orientation.w = 0.0

    def complaint():
        with pytest.raises(TransformError) as error:
            poses.current()
        return str(error.value)

    assert "nothing has arrived on /odom" in complaint()
    for message, cause in [
        (odometry(poses.now(), math.nan), "not a finite position"),
        (unturned, "no valid orientation"),
        (odometry(poses.now(), 0, frame="odom"), "in frame 'odom'"),
        (odometry(poses.now() - 100, 0), "stale"),
        (odometry(poses.now() + 1000, 0), "use_sim_time"),
    ]:
        publisher.publish(message)
        graph.until(lambda cause=cause: cause in complaint(), cause)
    publisher.publish(odometry(poses.now(), 7))
    graph.until(lambda: poses.latest().x == 7, "recovery from the pose in the future")


def test_past_poses_are_interpolated_but_never_across_a_silence(graph):
    poses = PoseSource(graph.node, PoseSettings(pose_source="odometry"))
    publisher = graph.publisher(Odometry, "odom")
    for message in odometry(10, 0, yaw=3), odometry(10.2, 1, yaw=-3), odometry(20, 5):
        publisher.publish(message)
    graph.until(lambda: poses.at(20))
    assert poses.at(10.1).planar == pytest.approx((0.5, 0, math.pi))
    assert [poses.at(time) for time in (9, 15, 21)] == [None] * 3


def test_a_goal_in_the_global_frame_needs_no_transform_and_others_do(graph):
    poses = PoseSource(graph.node, ODOMETRY)
    assert poses.to_global(PoseStamped(header=header(1), pose=to_pose(1, 2))) == (1, 2, 0)
    for frame in ("", "nowhere"):
        with pytest.raises(TransformError):
            poses.to_global(PoseStamped(header=header(1, frame)))
    with pytest.raises(InputError, match="the goal is not a finite"):
        poses.to_global(PoseStamped(header=header(1), pose=to_pose(math.inf, 0)), "the goal")


@pytest.mark.parametrize("upside_down", [False, True])
def test_a_scan_waits_for_the_pose_at_its_own_time(graph, upside_down):
    poses, scans = PoseSource(graph.node, ODOMETRY), []
    mounting = LaserSettings(
        laser_mounting="parameters", laser_x=0.1, laser_upside_down=upside_down
    )
    source = ScanSource(graph.node, mounting, poses, scans.append)
    publisher = graph.publisher(Odometry, "odom")
    publisher.publish(odometry(10, 0, yaw=math.pi / 2))
    graph.publisher(LaserScan, "scan").publish(laser_scan(10.1, "laser"))
    graph.until(lambda: not source.unheard)
    assert not scans
    publisher.publish(odometry(10.2, 1, yaw=math.pi / 2))
    graph.until(lambda: scans)
    side = 2 if upside_down else -2
    np.testing.assert_allclose(scans[0].hits(), [0.5 + 1.1j, 0.5 + side + 0.1j], atol=1e-6)
    assert scans[0].body == pytest.approx((0.5, 0, math.pi / 2))


@pytest.mark.parametrize(
    ("frame", "cause"), [("laser", "laser_mounting"), ("base_link", "unknown")]
)
def test_a_scan_that_cannot_be_placed_is_dropped_with_the_reason(graph, frame, cause):
    poses, scans = PoseSource(graph.node, PoseSettings(pose_source="odometry")), []
    source = ScanSource(graph.node, LaserSettings(), poses, scans.append)
    graph.publisher(LaserScan, "scan").publish(laser_scan(10, frame))
    assert cause in graph.until(lambda: source.problem)
    assert not scans


@pytest.fixture
def tree(graph):
    """A pose source on tf2, with the robot at (11, 0) and then (12, 0), and three lasers."""
    pytest.importorskip("tf2_ros")
    from tf2_msgs.msg import TFMessage

    def link(parent, child, time, x, rotation=None):
        message = TransformStamped(header=header(time, parent), child_frame_id=child)
        message.transform.translation.x = float(x)
        message.transform.rotation = rotation or to_quaternion(0)
        return message

    poses = PoseSource(graph.node, PoseSettings())
    fixed = [
        link("map", "odom", 0, 10),
        link("base_link", "upright", 0, 0.1),
        link("base_link", "hanging", 0, 0.1, Quaternion(x=1.0, w=0.0)),
        link("base_link", "tilted", 0, 0.1, Quaternion(y=math.sin(0.1), w=math.cos(0.1))),
    ]
    moving = [link("odom", "base_link", 100, 1), link("odom", "base_link", 101, 2)]
    graph.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=fixed))
    graph.publisher(TFMessage, "/tf").publish(TFMessage(transforms=moving))
    graph.until(poses.latest)
    return poses


def test_tf2_gives_the_pose_and_transforms_goals(tree):
    assert (tree.latest().x, tree.latest().time, tree.at(100.5).x) == (12, 101, 11.5)
    assert tree.at(102) is None
    assert tree.to_global(PoseStamped(header=header(40, "odom"), pose=to_pose(1, 2))) == (11, 2, 0)
    assert tree.to_global(PoseStamped(header=header(100, "base_link"))) == (11, 0, 0)
    with pytest.raises(TransformError):
        tree.to_global(PoseStamped(header=header(40, "base_link")))


def test_tf2_gives_the_mounting_and_a_tilted_laser_is_refused(graph, tree):
    scans = []
    source = ScanSource(graph.node, LaserSettings(), tree, scans.append)
    publisher = graph.publisher(LaserScan, "scan")
    for frame in ("upright", "hanging", "tilted"):
        publisher.publish(laser_scan(100.5, frame))
    assert "tilted by 0.20 rad" in graph.until(lambda: source.problem)
    expected = [[12.6, 11.6 + 2j], [12.6, 11.6 - 2j]]
    np.testing.assert_allclose([scan.hits() for scan in scans], expected, atol=1e-6)
