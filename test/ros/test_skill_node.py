"""The skill node, over DDS."""

from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, PoseStamped, Quaternion
from nav2_msgs.action import ComputePathToPose
from planner_client import link
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from ricci_planner_ros.ros.messages import LATCHED

FIXTURE = Path(__file__).parents[1] / "data" / "skill-v1.npz"


def pose(x, frame="base_link"):
    stamped = PoseStamped()
    stamped.header.frame_id, stamped.pose.position = frame, Point(x=x, y=0.0, z=0.15)
    stamped.pose.orientation = Quaternion(x=1.0, w=0.0)
    return stamped


def sphere(y, **fields):
    marker = Marker(**{"type": Marker.SPHERE} | fields)
    marker.header.frame_id, marker.pose.position = "base_link", Point(x=0.55, y=y, z=0.21)
    marker.scale.x = marker.scale.y = marker.scale.z = 0.16
    return marker


def ask(graph, goal, start=None):
    request = ComputePathToPose.Goal(goal=goal, start=start or goal, use_start=bool(start))
    action = graph.action(ComputePathToPose, "ricci_skill/compute_path_to_pose")
    result = graph.result(graph.result(action.send_goal_async(request)).get_result_async()).result
    places = [(p.pose.position.x, p.pose.position.y, p.pose.position.z) for p in result.path.poses]
    return np.array(places).reshape(-1, 3), getattr(result, "error_code", None)


def test_it_plans_round_markers_and_stops_for_one_that_it_cannot_read(graph):
    graph.start("skill_node", skill_file=FIXTURE)
    drawn = graph.record(MarkerArray, "ricci_skill/demonstrations", LATCHED)
    markers = graph.publisher(MarkerArray, "ricci_skill/obstacles")

    def after(marker, condition):
        markers.publish(MarkerArray(markers=[marker]))
        graph.until(lambda: condition(*ask(graph, pose(0.8), pose(0.3))), "the marker to count")

    after(sphere(0.16), lambda path, _: path[:, 1].min() < -0.1)
    after(sphere(-0.16), lambda path, _: path[:, 1].max() > 0.1)
    after(sphere(0.16, id=1), lambda path, code: not len(path) and code in (None, 208))
    after(Marker(action=Marker.DELETEALL), lambda path, _: len(path))
    after(sphere(9.0, type=Marker.CUBE), lambda path, _: not len(path))
    after(sphere(9.0, action=Marker.DELETE), lambda path, _: len(path))
    path, _ = ask(graph, pose(0.8), pose(0.3))
    np.testing.assert_allclose(path[[0, -1]], [(0.3, 0, 0.15), (0.8, 0, 0.15)])
    for goal, start, expected in [
        (pose(1.2), pose(0.3), 204), (pose(0.8, "map"), pose(0.3), 202), (pose(0.8), None, 202)
    ]:  # fmt: skip
        path, code = ask(graph, goal, start)
        assert not len(path) and code in (None, expected)
    assert len(graph.until(lambda: drawn)[0].markers) == 20


def test_tf_gives_the_tool_and_other_frames(graph):
    pytest.importorskip("tf2_ros")
    graph.start("skill_node", skill_file=FIXTURE, tool_frame="tool")
    frames = link("base_link", "tool", 0.3).transforms + link("base_link", "table", 0.5).transforms
    frames[0].transform.translation.z, frames[0].transform.rotation = 0.15, Quaternion(x=1.0, w=0.0)
    graph.publisher(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=frames))
    graph.until(lambda: len(ask(graph, pose(0.3, "table"))[0]), "tf")
    path, _ = ask(graph, pose(0.3, "table"))
    np.testing.assert_allclose(path[[0, -1]], [(0.3, 0, 0.15), (0.8, 0, 0.15)])
