"""All of the Nav2 plugin that needs no Nav2: the C++ that keeps the process, and the process."""

import itertools
import os
import signal
import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.srv import GetState
from planner_client import stamped
from plugin_host import Host, circle, compile_driver, is_running, open_floor
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan
from std_srvs.srv import SetBool
from visualization_msgs.msg import Marker, MarkerArray

from ricci_planner_ros import Planner
from ricci_planner_ros.ros.messages import status_values
from ricci_planner_ros.ros.plugin.link import LETHAL, Kind
from ricci_planner_ros.sim.ground_truth import distance_to

WEST, EAST = (1, 2), (7, 2)
BEGAN, TICKS = time.time() - 600, itertools.count()


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return compile_driver(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def start(driver, tmp_path):
    hosts = []

    def start(**how):
        hosts.append(Host(driver, tmp_path, **how))
        return hosts[-1]

    yield start
    for host in hosts:
        if host.process.poll() is None:
            host.close()


def parameter(graph, name):
    reply = graph.call(
        GetParameters, "ricci_planner/get_parameters", GetParameters.Request(names=[name])
    )
    value = reply.values[0]
    return value.double_value or value.string_value


def activate(graph, host, active=True):
    host.tell(Kind.ACTIVE, [active])
    wanted = "active" if active else "inactive"
    graph.until(
        lambda: graph.call(GetState, "ricci_planner/get_state").current_state.label == wanted
    )


def drive(graph, poses, places):
    """Returns once the node has had them. The first is repeated until one gets through."""
    reports = graph.record(DiagnosticArray, "/diagnostics")

    def report(place):
        poses.publish(stamped(*place, time=BEGAN + next(TICKS) / 5))
        graph.spin(0.005)
        return reports and status_values(reports[-1].status[0])["pose age (s)"] != "inf"

    graph.until(lambda: graph.spin(0.2) or report(places[0]))
    for place in places:
        report(place)
    count = len(reports)
    graph.until(lambda: len(reports) > count + 1)


def test_the_costmap_is_floor_and_obstacles_from_the_first_request(start):
    host = start(use_astar=False)
    assert "use_astar is not a parameter" in host.log
    assert host.ask(WEST, EAST)[::2] == (200, "the costmap has not been updated yet")
    host.costmap(cells := open_floor())
    code, poses, _ = host.ask(WEST, (*EAST, 1.0))
    assert code == 0 and np.allclose(poses[[0, -1]], [(*WEST, 0), (*EAST, 1.0)], atol=0.01)
    cells[:60, 80] |= LETHAL
    host.costmap(cells)
    poses = host.ask(WEST, EAST)[1]
    assert distance_to([(4.025, 0), (4.025, 3)], poses[:, :2]).min() >= 0.2
    cells[60:, 80] = 0
    host.costmap(cells)
    assert host.ask(WEST, EAST)[0] == 208


def test_refusals_have_nav2s_codes_and_tolerance_is_nav2s(start):
    host, cells = start(), open_floor()
    cells[20:60, 60:100] |= LETHAL
    host.costmap(cells)
    for stops, code in {
        (WEST, (4, 2)): 208,
        ((4, 2), WEST): 205,
        (WEST, (20, 2)): 204,
        ((20, 2), WEST): 203,
    }.items():
        assert host.ask(*stops)[0] == code
    assert host.ask((4, 2), WEST, at_robot=True)[0] == 208  # Nav2 tries to recover from this.
    assert np.linalg.norm(host.ask(WEST, (3.15, 2))[1][-1, :2] - (3.15, 2)) <= 0.5
    assert distance_to(host.ask(WEST, (4, 3.5), EAST)[1][:, :2], [(4, 3.5)]) < 0.01
    assert host.tell(Kind.REQUEST, [0] * 15).startswith("202 |the pose has no valid orientation")


def test_a_taught_route_is_planned_far_beyond_a_rolling_window(graph, start):
    host = start(use_scan=False)
    activate(graph, host)
    route = [(x, 2) for x in np.arange(1, 30, 0.2)]
    drive(graph, graph.publisher(PoseStamped, "pose", 200), route)
    host.costmap(open_floor(), origin=(26, 0))
    code, poses, _ = host.ask((32, 3), (2, 2))
    assert code == 0 and np.abs(poses[poses[:, 0] < 25, 1] - 2).max() < 0.05


def test_the_costmap_stands_in_for_a_laser_whose_scans_are_dropped(graph, start):
    host = start(dropped_scan_patience=0.1)
    host.costmap(open_floor())
    activate(graph, host)
    scans = graph.publisher(LaserScan, "scan")
    graph.node.create_timer(0.02, lambda: scans.publish(LaserScan()))
    reports = graph.record(DiagnosticArray, "/diagnostics")
    graph.until(lambda: sum("Scans are dropped" in r.status[0].message for r in reports) > 1)
    assert host.ask(WEST, EAST)[0] == 0


def test_a_cancelled_request_is_dropped_and_never_answers_the_next(start):
    host = start()
    host.costmap(open_floor())
    os.kill(host.child, signal.SIGSTOP)
    assert host.ask(WEST, EAST, cancel_after=0.05) is None
    os.kill(host.child, signal.SIGCONT)
    assert np.allclose(host.ask(WEST, (5, 3))[1][-1, :2], (5, 3))


def test_a_killed_planner_comes_back_with_the_rules_that_it_was_given(graph, start):
    host = start()
    host.costmap(open_floor())
    activate(graph, host)
    change = SetParameters.Request(
        parameters=[Parameter("tolerance", value=0.1).to_parameter_msg()]
    )
    assert graph.call(SetParameters, "ricci_planner/set_parameters", change).results[0].successful
    graph.call(SetBool, "ricci_planner/collect", SetBool.Request(data=False))
    place = stamped(4, 2)
    marker = Marker(header=place.header, pose=place.pose, type=Marker.CYLINDER)
    marker.scale.x = 1.0
    graph.publisher(MarkerArray, "obstacles").publish(MarkerArray(markers=[marker]))
    graph.until(lambda: host.ask(WEST, (4, 2))[0] == 206)
    graph.spin(3)  # two handovers
    os.kill(first := host.child, signal.SIGKILL)
    code, poses, _ = host.ask(WEST, EAST)
    assert code == 0 and distance_to(poses[:, :2], [(4, 2)]) >= 0.69
    assert host.child != first and "signal 9; starting it again" in host.log
    assert host.ask(WEST, (3.55, 2))[0] == 206


@pytest.mark.parametrize("killed", [False, True])
def test_it_saves_and_ends_with_the_plugin_and_learns_nothing_while_paused(
    graph, start, tmp_path, killed
):
    file = tmp_path / "it's $HOME; a: file.ricci"
    host = start(memory_file=str(file), use_scan=False)
    child, poses = host.child, graph.publisher(PoseStamped, "pose", 200)
    activate(graph, host)
    drive(graph, poses, [(x, 2) for x in np.arange(1, 5, 0.1)])
    activate(graph, host, False)
    drive(graph, poses, [(x, 2) for x in np.arange(5, 9, 0.1)])
    if killed:
        host.process.kill()
    host.close()
    graph.until(lambda: not is_running(child), "the node to end", timeout=60 if killed else 0)
    assert 4.5 < Planner.load(file).samples[:, 0].max() < 5


def test_the_body_comes_from_the_costmap_and_follows_it(graph, start):
    host, cells = start(footprint=circle(0.22)), open_floor()
    assert parameter(graph, "robot_radius") == 0.22
    cells[:32, 80] = cells[48:, 80] = LETHAL  # a door of 0.8 m
    host.costmap(cells)
    assert host.ask(WEST, EAST)[0] == 0
    host.set_footprint([-0.5, -0.45, 0.5, -0.45, 0.5, 0.45, -0.5, 0.45])
    assert host.ask(WEST, EAST)[0] == 208


@pytest.mark.parametrize(
    ("how", "says"),
    [
        ({"tolerance": "wide"}, "tolerance must be of type float"),
        ({"global_frame": "odom"}, "GridBased.global_frame must be left out"),
        ({"samples_file": "/no/such.csv"}, "such.csv"),
        ({"command": ["/no/such/program"]}, "could not be started: No such file"),
    ],
)
def test_a_bad_start_fails_with_its_reason(start, how, says):
    host = start(**how)
    assert says in host.greeting
    assert host.process.wait(60) == 1
