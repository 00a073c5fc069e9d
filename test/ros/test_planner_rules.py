"""The node fails closed, survives a clock that goes back, and stops when it is told to."""

import array
import math
import threading

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import (
    PolygonStamped,
    PoseStamped,
    PoseWithCovarianceStamped,
)
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from planner_client import CORNER, Client, floor, link, stamped
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from std_msgs.msg import Empty
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from ricci_planner_ros import Planner
from ricci_planner_ros.ros.messages import LATCHED, read_path, to_stamp
from ricci_planner_ros.ros.parameter_file import without
from ricci_planner_ros.ros.parameters import Parameters
from ricci_planner_ros.ros.planner.heartbeat import Heartbeat
from ricci_planner_ros.ros.planner.session import Session
from ricci_planner_ros.ros.planner.settings import GROUPS
from ricci_planner_ros.ros.planner.worker import MOST_JOBS
from ricci_planner_ros.ros.poses import PoseSettings, PoseSource

ENDS = (3, 0), (0, 0)


def is_open(client):
    return bool(client.ask(*ENDS).path.poses)


def bin_at(x, y=0.0, ns="", **fields):
    place = stamped(x, y)
    marker = Marker(
        header=place.header, pose=place.pose, ns=ns, **{"type": Marker.CYLINDER} | fields
    )
    marker.scale.x = marker.scale.y = 0.3
    return marker


def mask_in(frame, x, y):
    mask = OccupancyGrid(header=stamped(0, 0, frame=frame).header, data=[100] * 25)
    mask.info.resolution, mask.info.width, mask.info.height = 0.1, 5, 5
    mask.info.origin = stamped(x, y).pose
    return mask


def test_a_mask_that_cannot_be_placed_stops_planning_until_it_is_mended(graph):
    client = Client(graph, track=CORNER)
    masks = graph.publisher(OccupancyGrid, "keepout_filter_mask", LATCHED)
    masks.publish(mask_in("site", 9, 9))
    graph.until(lambda: not is_open(client), "the refusal")
    client.refuses(*ENDS, code=200, says="keep-out mask cannot be obeyed")
    masks.publish(mask_in("map", 9, 9))
    graph.until(lambda: is_open(client), "the mended mask")


def test_a_mask_in_another_frame_is_used_once_tf_has_it(graph):
    pytest.importorskip("tf2_ros")
    client = Client(graph, track=CORNER)
    graph.publisher(OccupancyGrid, "keepout_filter_mask", LATCHED).publish(
        mask_in("site", -0.25, 8)
    )
    graph.until(lambda: not is_open(client), "the refusal")
    graph.publisher(TFMessage, "/tf_static", LATCHED).publish(link("map", "site", 10, math.pi / 2))
    graph.until(lambda: client.ask((1, 0), (0, 0)).path.poses, "the transform")
    client.refuses(*ENDS, code=208, says="obstacle")


def test_a_broken_marker_stops_planning_and_deleteall_keeps_to_its_namespace(graph):
    client = Client(graph, track=CORNER)
    markers = graph.publisher(MarkerArray, "obstacles")
    markers.publish(
        MarkerArray(markers=[bin_at(2, ns="bins"), bin_at(9, ns="odd", type=Marker.ARROW)])
    )
    graph.until(lambda: not is_open(client), "the markers")
    client.refuses((1, 0), (0, 0), code=200, says="marker odd/0 cannot be obeyed")
    markers.publish(MarkerArray(markers=[Marker(ns="odd", action=Marker.DELETEALL)]))
    graph.until(lambda: client.ask((1, 0), (0, 0)).path.poses, "the deletion")
    assert not is_open(client)


def test_a_marker_lapses_although_the_clock_goes_back(graph):
    client = Client(graph, track=CORNER, use_sim_time=True)
    clock, markers = graph.publisher(Clock, "/clock"), graph.publisher(MarkerArray, "obstacles")

    def at(time):
        clock.publish(Clock(clock=to_stamp(time)))
        client.diagnostics()
        return is_open(client)

    marker = bin_at(2)
    marker.lifetime.sec = 20
    assert at(5000) and at(5000)  # The first may be lost while the node is still matching.
    markers.publish(MarkerArray(markers=[marker]))
    assert [at(time) for time in (5000, 1, 15, 25)] == [False, False, False, True]


def test_tf_recovers_when_the_clock_goes_back_with_old_transforms_queued(graph):
    pytest.importorskip("tf2_ros")
    graph.node.set_parameters([Parameter("use_sim_time", value=True)])
    poses = PoseSource(graph.node, PoseSettings())
    clock, tf = graph.publisher(Clock, "/clock"), graph.publisher(TFMessage, "/tf")
    for time, x in (5000, 1), (3, 2):
        clock.publish(Clock(clock=to_stamp(time)))
        graph.until(lambda time=time: poses.now() == time and (poses.latest() or True))
        tf.publish(link("map", "base_link", 1, time=5000))
        tf.publish(link("map", "base_link", x, time=time))
        graph.until(lambda x=x: poses.latest() and poses.latest().x == x, "the pose")


def test_a_saved_memory_is_not_used_in_a_map_that_is_only_odometry(graph):
    pytest.importorskip("tf2_ros")
    client = Client(graph, track=CORNER, pose_source="tf")
    graph.publisher(TFMessage, "/tf_static", LATCHED).publish(link("map", "odom"))
    graph.until(lambda: not is_open(client), "the refusal")
    client.refuses(*ENDS, code=200, says="odometry_is_global")


def test_a_latched_pose_from_before_the_start_serves_a_robot_at_rest(graph):
    old = PoseWithCovarianceStamped(header=stamped(0, 0, time=1000.0).header)
    graph.node.create_publisher(PoseWithCovarianceStamped, "pose", LATCHED).publish(old)
    client = Client(graph, track=CORNER, pose_source="pose", pose_timeout=0.5)
    graph.until(lambda: client.ask((3, 0)).path.poses, "a path from the latched pose")
    known, header = client.sample_count(), stamped(0, 0, frame="base_link").header
    scans = graph.publisher(LaserScan, "scan")
    wall = LaserScan(header=header, range_max=9.0, angle_increment=0.02, ranges=[1.0] * 50)
    graph.until(lambda: scans.publish(wall) or not client.ask((3, 0)).path.poses, "the wall")
    assert client.sample_count() == known


def test_odometry_of_another_frame_is_not_taken_for_the_body(graph):
    poses = PoseSource(graph.node, PoseSettings(pose_source="odometry"))
    header = stamped(0, 0, time=poses.now()).header
    graph.publisher(Odometry, "odom").publish(Odometry(header=header, child_frame_id="camera"))
    graph.until(lambda: poses.latest() is None and "robot_base_frame to camera" in poses._problem)


def test_two_lasers_under_one_mounting_stop_planning(graph):
    client = Client(graph, track=CORNER, laser_mounting="parameters")
    scans = graph.publisher(LaserScan, "scan")
    client.drive([(0, 0)])
    for frame in ("front", "rear"):
        header = stamped(0, 0, frame=frame, time=client.last_stamp).header
        scans.publish(LaserScan(header=header, range_max=9.0, ranges=[5.0]))
    graph.until(lambda: not is_open(client), "the refusal")
    client.refuses(*ENDS, code=200, says="describes one laser")


def test_a_cloud_and_a_second_laser_topic_both_block(graph):
    client = Client(graph, track=CORNER, scan_topics="scan, rear", hit_lifetime=9000.0)
    clouds, rear = graph.publisher(PointCloud2, "cloud"), graph.publisher(LaserScan, "rear")
    client.drive([(0, 0)])
    header = stamped(0, 0, frame="base_link", time=client.last_stamp).header
    fields = [PointField(name=n, offset=4 * k, datatype=7, count=1) for k, n in enumerate("xyz")]
    data = array.array("B", np.float32([2.5, 0, 0.7]).tobytes())
    clouds.publish(
        PointCloud2(
            header=header, fields=fields, height=1, width=1, point_step=12, row_step=12, data=data
        )
    )
    graph.until(lambda: not is_open(client), "the cloud")
    assert client.path((2, 0), (0, 0)).size
    rear.publish(LaserScan(header=header, range_max=9.0, ranges=[1.0]))
    graph.until(lambda: not client.ask((2, 0), (0, 0)).path.poses, "the second laser")


def test_a_second_node_cannot_take_a_memory_file(graph, tmp_path):
    Planner(0.2).save(file := tmp_path / "memory")
    Client(graph, memory_file=file)
    second = graph.start("planner_node", robot_radius=0.2, pose_source="pose", memory_file=file)
    assert second.wait() == 1 and "in use by another node" in second.output


def test_a_result_stays_whole_however_many_follow_it(graph):
    client = Client(graph, samples=floor(40, 1))
    first = client.send((39, 0.45), (0.3, 0.45))
    for _ in range(12):
        client.path((0.3, 0.45), (39, 0.45))
    path = read_path(graph.result(first.get_result_async()).result.path)
    assert path[[0, -1], 0] == pytest.approx([0.3, 39], abs=0.1)


def test_a_busy_worker_delays_no_cancel_and_silences_the_heartbeat(graph):
    given = {"robot_radius": 0.2, "pose_source": "pose", "pose_timeout": 900.0}
    parameters = Parameters(graph.node, *GROUPS)
    graph.node.set_parameters([Parameter(name, value=value) for name, value in given.items()])
    session, release = Session(graph.node, parameters), threading.Event()
    worker, session.context.active = session.context.worker, True
    heartbeat = Heartbeat(graph.node, True, lambda: worker.busy_for)
    paths, beats = graph.record(Path, "waypoints"), graph.record(Empty, "planner_heartbeat")
    try:
        heartbeat.start()
        worker.post(lambda: session.context.planner.add_track(CORNER))
        graph.publisher(PoseStamped, "pose").publish(stamped(0, 0))
        graph.publisher(PoseStamped, "goal_pose").publish(stamped(3, 0))
        graph.until(lambda: beats and paths and paths[-1].poses, "the drive")
        worker.post(release.wait)
        graph.until(lambda: worker.busy_for > 2.5, "the worker to hang")
        assert session.cancel_goal("a test") == "cancelled"
        graph.until(lambda: not paths[-1].poses, "the stop")
        beats.clear()
        graph.spin(0.5)
        assert not beats
        assert not all(worker.post(lambda: None) for _ in range(MOST_JOBS + 1))
        release.set()
        graph.until(lambda: beats, "the heartbeat")
        graph.spin(0.5)
        assert not paths[-1].poses
    finally:
        release.set()
        heartbeat.stop()
        session.close()


@pytest.mark.parametrize("rest", ["", "    max_planning_time: 1e-6\n"])
def test_an_argument_overrules_a_section_for_one_node(graph, tmp_path, rest):
    file = tmp_path / "site.yaml"
    file.write_text(f"ricci_planner:\n  ros__parameters:\n    samples_are_track: false\n{rest}")
    copy = without(file, ["samples_are_track"])
    client = Client(graph, "--params-file", str(copy), track=CORNER)
    copy.unlink()
    assert int(client.diagnostics()["samples"]) > 50
    assert is_open(client) != bool(rest)


def test_a_mask_that_a_filter_info_names_is_obeyed_unless_it_is_a_speed_zone(graph):
    client = Client(graph, track=CORNER, keepout_info_topics="zones")
    infos = graph.publisher(CostmapFilterInfo, "zones", LATCHED)
    for kind, topic in ((1, "slow"), (0, "shut")):
        assert is_open(client)
        infos.publish(CostmapFilterInfo(type=kind, filter_mask_topic=topic))
        masks = graph.publisher(OccupancyGrid, topic, LATCHED, listeners=1 - kind)
        masks.publish(mask_in("map", 1.5, -0.25))
        client.diagnostics(fresh=2)
    client.refuses(*ENDS, code=208, says="keep-out mask on shut")


def test_in_nav2s_place_it_has_nav2s_tolerance_costmap_and_footprint(graph):
    client = Client(graph, track=CORNER, use_goal_pose=False)
    assert client.set("path_spacing", 0.04).successful
    assert np.allclose(client.path((3, 0.45), (0, 0))[-1, :2], (3, 0), atol=0.1)
    grids = graph.record(OccupancyGrid, "global_costmap/costmap", LATCHED)
    bodies = graph.record(PolygonStamped, "global_costmap/published_footprint")
    client.drive([(2, 0)])
    graph.until(lambda: grids and bodies)
    assert 0 <= max(grids[-1].data) <= 100
    assert np.allclose([math.dist((p.x, p.y), (2, 0)) for p in bodies[-1].polygon.points], 0.2)
