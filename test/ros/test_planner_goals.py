"""goal_pose: the order to drive."""

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from planner_client import CORNER, Client, stamped
from std_srvs.srv import Trigger

from ricci_planner_ros.ros import messages


class Orders:
    def __init__(self, graph, **parameters):
        self.graph, self.client = graph, Client(graph, track=CORNER, **parameters)
        self.waypoints, self.answering = [], True
        self.controller = graph.publisher(DiagnosticStatus, "controller_status")
        graph.node.create_subscription(Path, "waypoints", self._take_path, 10)
        self._reports = graph.record(DiagnosticStatus, "goal_status", messages.LATCHED)
        self.goals = graph.publisher(PoseStamped, "goal_pose")
        self.client.drive([(0, 0)])

    def report(self, state):
        stamp = messages.nanoseconds(self.waypoints[-1].header.stamp)
        self.controller.publish(messages.to_status("", "", {"state": state, "path_stamp": stamp}))

    def _take_path(self, path):
        self.waypoints.append(path)
        if self.answering:
            self.report("following" if path.poses else "cancelled")

    @property
    def state(self):
        return self._reports and messages.status_values(self._reports[-1])["state"]

    def until(self, state):
        self.graph.until(lambda: self.state == state, state)
        self.graph.spin(0.3)
        return self._reports[-1].message


def test_a_goal_sends_waypoints_once_and_a_refused_one_stops_the_robot(graph):
    orders = Orders(graph)
    orders.goals.publish(stamped(4, 3, 1.0))
    orders.until("driving")
    assert [tuple(messages.read_path(p)[-1]) for p in orders.waypoints] == [
        pytest.approx((4, 3, 1))
    ]
    late = graph.record(Path, "waypoints", messages.LATCHED)
    orders.goals.publish(stamped(9, 9))
    assert "from known ground" in orders.until("refused")
    assert not orders.waypoints[-1].poses
    assert not late


@pytest.mark.parametrize("how", ["service", "controller", "deactivate"])
def test_a_cancelled_goal_is_not_taken_up_again(graph, how):
    orders = Orders(graph)
    orders.goals.publish(stamped(4, 3))
    orders.until("driving")
    if how == "service":
        assert orders.client.command("cancel_goal").message == "cancelled"
    elif how == "deactivate":
        assert orders.client.transition("deactivate")
    else:
        orders.report("cancelled")
    orders.until("cancelled")
    graph.spin(1.2)
    assert [bool(path.poses) for path in orders.waypoints] == [True, False]


def test_a_path_that_the_controller_missed_is_sent_again(graph):
    orders = Orders(graph)
    orders.answering = False
    orders.goals.publish(stamped(4, 3))
    graph.until(lambda: len(orders.waypoints) > 1, "a second path")
    assert orders.waypoints[1].poses


def test_it_waits_while_lost_and_cancel_drive_ends_even_a_waiting_goal(graph):
    orders = Orders(graph)
    orders.answering = False
    graph.start("controller_node", robot_radius=0.2, pose_source="pose")
    orders.client.drive([(0, 0)], stddev=5.0)
    orders.goals.publish(stamped(4, 3))
    assert "unsure" in orders.until("waiting")

    def cancelled():
        graph.call(Trigger, "cancel_drive")  # Again, if the nodes had not yet found each other.
        return orders.state == "cancelled"

    graph.until(cancelled, "the goal to end")
    orders.client.drive([(0, 0)])
    assert not any(path.poses for path in orders.waypoints)


def test_with_no_laser_it_stays_put_rather_than_guess(graph):
    orders = Orders(graph, allow_unknown=True)
    orders.goals.publish(stamped(6, 3))
    assert "no laser" in orders.until("refused")
    assert not any(path.poses for path in orders.waypoints)
