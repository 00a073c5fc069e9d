"""The planning actions, over real DDS."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import ComputePathToPose
from nav2_msgs.srv import IsPathValid
from nav_msgs.msg import Path
from planner_client import CORNER, Client, floor, stamped

from ricci_planner_ros.ros import messages
from ricci_planner_ros.sim.bodies import ROBOTS
from ricci_planner_ros.sim.body_truth import gears_of, sharpest_bend


def test_paths_are_even_tangent_and_end_with_the_goals_yaw(graph):
    client = Client(graph, samples=floor(4, 4))
    plans, waypoints = graph.record(Path, "plan"), graph.record(Path, "waypoints")
    for start in [(0.5, 2), (3.5, 2), (2, 0.5), (2, 3.5)]:
        path = client.ask((2, 2, 2.0), start).path
        poses = messages.read_path(path)
        steps = np.diff(poses[:, :2], axis=0)
        assert np.hypot(*steps.T) == pytest.approx(0.05, abs=0.003)
        assert np.exp(1j * poses[:-1, 2]) == pytest.approx(steps @ [1, 1j] / 0.05, abs=0.06)
        assert poses[-1] == pytest.approx((2, 2, 2.0))
        for pose in path.poses:
            q = pose.pose.orientation
            assert math.hypot(q.x, q.y, q.z, q.w) == pytest.approx(1)
            assert pose.header.frame_id == "map"
    for offset in (0.0, 0.001, 0.02):
        poses = client.path((2 + offset, 2, math.pi / 2), (2, 2, -math.pi / 2))
        assert poses[-1] == pytest.approx((2 + offset, 2, math.pi / 2))
    graph.until(lambda: plans, "the plan topic")
    assert not waypoints


def test_each_refusal_has_its_code_and_changes_nothing(graph):
    client = Client(graph, track=[*CORNER, (8, 0), (9, 0)])
    before = client.sample_count()
    no_heading = stamped(1, 0)
    no_heading.pose.orientation.w = 0.0
    client.refuses((1, 0), (0, 0), planner_id="Other", code=201, says="GridBased")
    client.refuses((1, 0), code=202, says="pose is unknown")
    client.refuses((math.nan, 0), (0, 0), code=202, says="finite")
    client.refuses((1, 0), (math.inf, 0), code=202, says="finite")
    client.refuses((1e300, 0), (0, 0), code=202, says="finite")
    client.refuses(no_heading, (0, 0), code=202, says="quaternion")
    client.refuses(stamped(1, 0, frame=""), (0, 0), code=202, says="empty frame")
    client.refuses(stamped(1, 0, frame="nowhere"), (0, 0), code=202, says="nowhere")
    client.refuses((1, 0), (1, -5), code=203, says="is 5.0")
    client.refuses((1, -2), (1, 0), code=204, says="is 2.0")
    client.refuses((9, 0), (0, 0), code=208, says="gap")
    client.refuses([(1, 0), (9, 0)], (0, 0), code=308)
    assert "gap" in client.diagnostics()["last refusal"]
    assert client.sample_count() == before
    for planner_id in ("", "GridBased"):
        assert len(client.path((4, 3), (0, 0), planner_id=planner_id)) > 100
    assert client.set("max_planning_time", 1e-6).successful
    client.refuses((4, 3), (0, 0), code=207, says="max_planning_time")


def test_with_no_samples_it_says_so_and_then_uses_what_it_is_sent(graph):
    client = Client(graph)
    client.refuses((1, 1), (0, 0), code=203, says="no samples")
    client.give([(math.nan, 0), (1, 1)])
    assert client.sample_count() == 0
    client.give(floor(12, 12))
    graph.until(client.sample_count, "samples")
    assert client.path((11, 11), (1, 1))[-1, :2] == pytest.approx((11, 11))


def test_through_poses_make_one_continuous_path(graph):
    client = Client(graph, track=CORNER)
    poses = client.path([(4, 2), (4, 2), (1, 0, 1.0)], (0, 0))
    steps = np.hypot(*np.diff(poses[:, :2], axis=0).T)
    assert steps.min() > 0.02 and steps.max() <= 0.0501
    assert np.hypot(*(poses[:, :2] - (4, 2)).T).min() < 1e-6
    assert poses[-1] == pytest.approx((1, 0, 1.0))
    client.refuses([], (0, 0), code=309)


def test_a_goal_in_the_global_frame_needs_no_transform_whatever_its_stamp(graph):
    client = Client(graph, track=CORNER, use_sim_time=True)
    assert len(client.path(stamped(4, 3, time=client.now()), (0, 0))) > 100


def test_an_old_goal_in_odom_is_transformed_with_the_latest_transform(graph):
    tf2_ros = pytest.importorskip("tf2_ros")
    from geometry_msgs.msg import TransformStamped

    client = Client(graph, track=CORNER)
    broadcaster = tf2_ros.TransformBroadcaster(graph.node)
    graph.until(broadcaster.pub_tf.get_subscription_count, "a listener on /tf")
    shift = TransformStamped(header=stamped(0, 0, time=client.now()).header, child_frame_id="odom")
    shift.transform.translation.x = 3.0
    broadcaster.sendTransform(shift)
    client.diagnostics()
    goal = stamped(1, 2, frame="odom", time=client.now() - 60)
    assert client.path(goal, (0, 0))[-1, :2] == pytest.approx((4, 2))


def slow_goal():
    return [(4, 3), (0, 0)] * 2000


def test_a_waiting_plan_starts_where_the_robot_is_by_then(graph):
    client = Client(graph, track=CORNER)
    client.drive([(0, 0)])
    graph.action(ComputePathToPose, "/compute_path_to_pose")
    slow = client.send(slow_goal(), (0, 0))
    waiting = client.send((4, 3))
    client.drive([(2, 0)], wait=False)
    graph.spin(0.5)
    graph.result(slow.cancel_goal_async())
    assert graph.result(slow.get_result_async()).status == GoalStatus.STATUS_CANCELED
    path = graph.result(waiting.get_result_async()).result.path
    assert messages.read_path(path)[0, :2] == pytest.approx((2, 0))


def test_a_third_goal_displaces_the_second_and_cancelling_ends_the_rest(graph):
    client = Client(graph, track=CORNER)
    running = client.send(slow_goal(), (0, 0))
    displaced, waiting = (client.send([(1, 0)], (0, 0)) for _ in range(2))
    assert graph.result(displaced.get_result_async()).status == GoalStatus.STATUS_ABORTED
    graph.result(running.cancel_goal_async())
    assert graph.result(running.get_result_async()).status == GoalStatus.STATUS_CANCELED
    assert graph.result(waiting.get_result_async()).status == GoalStatus.STATUS_ABORTED
    assert len(client.path([(1, 0)], (0, 0))) > 20


def test_memory_levels_off_over_many_long_plans(graph):
    client = Client(graph, track=[(x, 0) for x in range(41)])

    def resident_after(plans):
        for _ in range(plans):
            assert len(client.ask((40, 0), (0, 0)).path.poses) > 790
        with open(f"/proc/{client.process.pid}/statm") as file:  # noqa: PTH123
            return int(file.read().split()[1])

    warm = resident_after(30)
    assert resident_after(120) < 1.05 * warm  # Keeping each result would add half as much again.


def test_unproven_paths_need_both_settings(graph):
    client = Client(graph, track=[(0, 0), (1, 0), (3, 0), (4, 0)], allow_unknown=True)
    client.refuses((4, 0), (0, 0), code=208, says="return_unproven_paths")
    assert client.set("return_unproven_paths", True).successful
    assert client.path((4, 0), (0, 0))[-1, :2] == pytest.approx((4, 0))


def test_beside_nav2_it_leaves_the_usual_names_free(graph):
    client = Client(graph, track=CORNER, beside_nav2=True, use_goal_pose=False, namespace="/one")
    action = graph.action(ComputePathToPose, "/one/ricci_planner/compute_path_to_pose")
    request = ComputePathToPose.Goal(goal=stamped(4, 3), start=stamped(0, 0), use_start=True)
    handle = graph.result(action.send_goal_async(request))
    assert graph.result(handle.get_result_async()).result.path.poses
    offered = graph.node.get_service_names_and_types_by_node("ricci_planner", "/one")
    assert all(name.startswith(f"{client.name}/") for name, _ in offered)
    assert not graph.node.create_publisher(
        PoseStamped, "/one/goal_pose", 1
    ).get_subscription_count()


def test_a_body_is_planned_through_poses_and_its_path_is_checked_with_its_headings(graph):
    body = {"robot_radius": -1.0, **ROBOTS["car"], "allow_reversing": True}
    client = Client(graph, samples=floor(7, 5, 0.1), **body)
    stops = [(4, 2.5, 0.0), (3, 2.5, 0.0), (5.8, 4.3, 0.0)]
    result = client.ask(stops, (1, 2.5, 0.5))
    poses = messages.read_path(result.path)
    assert np.allclose(poses[[0, -1]], [(1, 2.5, 0.5), stops[-1]], atol=0.01)
    assert set(gears_of(poses)) == {1, -1} and sharpest_bend(poses) <= 1 / 0.8
    assert graph.call(IsPathValid, "is_path_valid", IsPathValid.Request(path=result.path)).is_valid
    sideways = messages.to_path([(5.8, 4.8, 1.57)], result.path.header)
    assert not graph.call(IsPathValid, "is_path_valid", IsPathValid.Request(path=sideways)).is_valid
