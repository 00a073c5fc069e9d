"""The real nodes in Gazebo, judged by the true pose and the contact sensor."""

import math
import signal

import numpy as np
import pytest

from ricci_planner_ros import Planner
from ricci_planner_ros.sim.ground_truth import distance_to, length

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist

from ricci_planner_ros.demo import scenarios
from ricci_planner_ros.demo.session import Session
from ricci_planner_ros.ros.messages import status_values
from ricci_planner_ros.sim.bodies import ROBOTS
from ricci_planner_ros.sim.body_truth import gears_of
from ricci_planner_ros.sim.scenes import KITCHEN_DOOR, YARD_DOOR

pytestmark = pytest.mark.gazebo


def test_the_contact_sensor_reports_a_wall(graph):
    session = Session(graph, "home", (0.7, 0.7, math.pi), gazebo=True)
    assert not session.contacts
    wheels, forward = graph.publisher(Twist, "cmd_vel"), Twist()
    forward.linear.x = 0.2
    graph.until(lambda: wheels.publish(forward) or session.contacts, "a contact")
    session.pause(1.0)
    assert session.poses[-1][0] == pytest.approx(0.3, abs=0.02)


def test_a_sweeping_laser_leaves_no_floor_behind_a_wall(graph, tmp_path):
    session = Session(graph, "home", (7.5, 4.0, 0.0), gazebo=True, sweep_time=0.2)
    planner = session.start_planner(memory_file=tmp_path / "memory")
    wheels, turn = graph.publisher(Twist, "cmd_vel"), Twist()
    turn.angular.z = 1.5
    wheels.publish(turn)
    session.pause(8.0)
    planner.stop()
    samples = Planner.load(tmp_path / "memory").samples
    assert np.ptp(np.unwrap([pose[2] for pose in session.poses])) > 9
    assert len(samples) > 500 and session.world.clearance(samples).all()


def test_led_around_once_it_reaches_five_goals(graph):
    session = Session(graph, "home", gazebo=True, speed=3.0)
    session.start_planner(use_scan=False)
    tour, drives = scenarios.teach_and_repeat(session)
    for drive in (tour, *drives):
        assert drive.succeeded, drive
        assert drive.path_error < 0.05
    assert not session.contacts


def test_it_takes_the_other_door_and_stops_when_both_are_blocked(graph):
    session = Session(graph, "home", scenarios.GOALS[-1], gazebo=True)
    scenarios.remember_tour(session, goal_patience=15.0)
    detour = scenarios.closed_door(session)
    assert detour.succeeded, detour
    assert distance_to(detour.paths[0], [(5.05, 4.0)]) < 0.5
    assert distance_to(detour.trail[:, :2], [(5.05, sum(KITCHEN_DOOR[1::2]) / 2)]) < 0.5

    trapped = scenarios.shut_in(session)
    assert trapped.state == "refused", trapped
    assert "obstacle" in trapped.reason
    session.pause(2.0)
    assert math.dist(session.poses[-1][:2], session.poses[-20][:2]) < 0.005
    assert not session.contacts


def test_it_crosses_a_maze_that_it_has_never_driven(graph):
    drive = scenarios.explore(Session(graph, "maze", gazebo=True), scenarios.MAZE_EXIT)
    assert drive.succeeded, drive


def test_it_stands_while_the_planner_is_dead_and_goes_on_from_the_saved_memory(graph):
    session = Session(graph, "home", gazebo=True)
    memory, goal = graph.folder / "home.npz", scenarios.GOALS[-1]
    planner = scenarios.remember_tour(session, memory_file=memory, save_period=1.0)
    graph.until(memory.exists, "a periodic save")
    first = session.go(goal, until=lambda: session.poses[-1][0] > 2)
    planner.stop(signal.SIGKILL)
    killed = len(session.poses)
    graph.until(lambda: status_values(session.controller[-1])["state"] == "failed")
    assert "heartbeat" in session.controller[-1].message
    session.pause(1.0)
    stopped = len(session.poses)
    session.pause(3.0)
    session.start_planner(memory_file=memory)
    positions = [pose[:2] for pose in session.poses]
    assert distance_to(first.paths[-1], positions[killed:]).max() < 0.05
    assert length(positions[stopped:]) < 0.01

    second = session.go(goal)
    assert second.succeeded, second
    assert not session.contacts


def test_the_rectangle_passes_a_door_15_cm_wider_than_itself(graph, tmp_path):
    session = in_the_yard(graph, tmp_path, "rectangle", (5.5, 0.9, 0.0))
    for goal in (7.0, 4.0, math.pi / 2), (5.5, 0.9, math.pi):
        assert (drive := session.go(goal)).succeeded, drive
        assert distance_to(drive.trail[:, :2], [YARD_DOOR]) < 0.075


def test_the_car_makes_a_three_point_turn_and_backs_into_a_bay(graph, tmp_path):
    session = in_the_yard(graph, tmp_path, "car", (2.0, 0.9, 0.0), allow_reversing=True)
    turn, parking = session.go((2.0, 0.9, math.pi)), session.go((3.0, 2.8, -math.pi / 2))
    assert turn.succeeded and parking.succeeded, (turn, parking)
    gears = [gears_of(drive.trail[::10].round(2)) for drive in (turn, parking)]
    assert np.count_nonzero(np.diff(gears[0])) >= 2 and np.median(gears[1][-5:]) == -1


def in_the_yard(graph, folder, robot, start, **parameters):
    session = Session(graph, "yard", start, gazebo=True, robot=robot)
    planner = Planner(**ROBOTS[robot])
    planner.add_map(session.world.free)
    planner.save(folder / "yard")
    session.start_planner(memory_file=folder / "yard", **parameters)
    return session
