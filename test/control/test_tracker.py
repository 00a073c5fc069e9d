"""The controller for a robot with a footprint or a turning radius, on the kinematic robot."""

import math

import numpy as np
import pytest

from ricci_planner_ros import Planner
from ricci_planner_ros.control.follower import State, driver_for
from ricci_planner_ros.control.settings import ControlSettings
from ricci_planner_ros.sim.bodies import ROBOTS, TURNING_RADIUS
from ricci_planner_ros.sim.closed_loop import drive_to_goal
from ricci_planner_ros.sim.ground_truth import distance_to
from ricci_planner_ros.sim.laps import driven
from ricci_planner_ros.sim.robot import Robot, RobotModel
from ricci_planner_ros.sim.scenes import yard
from ricci_planner_ros.sim.worlds import floor

START = (3.0, 3.0, 0.0)
SHUNTS = [(1, 0), (0.9, 1), (-0.9, 1), (0.9, 1), (1, 0)]


def drive(name, path, start=START, world=None, laser=False, lag=0):
    robot = Robot(world or floor(8, 8), start, RobotModel(**ROBOTS[name]))
    driver, trail, commands = driver_for(ControlSettings(**ROBOTS[name])), [start], []
    driver.follow(path, None, start, 0.0)
    while driver.active:
        driver.hits = robot.scan().hits() if laser and len(trail) % 4 == 1 else driver.hits
        commands.append(driver.step(robot.pose, robot.time))
        robot.drive(commands[max(len(commands) - 1 - lag, 0)], 0.05)
        trail.append(robot.pose)
    return driver, robot, np.array(trail), np.array(commands).reshape(-1, 2)


@pytest.mark.parametrize("lag", [0, 2])
def test_a_car_stops_at_each_cusp_and_keeps_its_steering_limit(lag):
    path = driven(START, SHUNTS)
    driver, robot, trail, commands = drive("car", path, lag=lag)
    speeds, turn_rates = commands.T
    assert driver.state is State.ARRIVED and np.allclose(robot.pose, path[-1], atol=0.03)
    assert distance_to(path[:, :2], trail[:, :2]).max() < 0.02
    assert (np.abs(turn_rates) <= np.abs(speeds) / TURNING_RADIUS + 1e-9).all()
    assert speeds.min() < -0.2 and (speeds[1:] * speeds[:-1] >= 0).all()
    assert np.abs(np.diff(speeds)).max() <= 0.8 * 0.05 + 1e-9


@pytest.mark.parametrize("gear", [1, -1])
def test_an_error_dies_away_in_either_gear(gear):
    path = driven(START, [(2.2 * gear, 0)])
    assert np.allclose(drive("car", path, (3, 3.08, 0.1))[1].pose, path[-1], atol=0.01)


def test_a_rectangle_turns_on_the_spot_the_way_that_the_path_does():
    path = driven(START, [(1, 0), (0, 4), (1, 0), (0.1, -1), (0, -1)])
    driver, robot, trail, _ = drive("rectangle", path)
    assert driver.state is State.ARRIVED and np.allclose(robot.pose, path[-1], atol=0.03)
    assert np.unwrap(trail[:, 2]).max() == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize(
    ("moves", "box"),
    [([(0, math.pi)], (2.95, 3.45, 3.05, 3.55)), ([(-2, 0)], (1.5, 3.1, 1.7, 3.5))],
)
def test_the_laser_stops_a_corner_that_would_strike(moves, box):
    driver, robot, _, _ = drive(
        "rectangle", driven(START, moves), world=floor(8, 8, [box]), laser=True
    )
    assert driver.state is State.FAILED and "in the way" in driver.reason
    assert not robot.contacts and robot.pose != START


@pytest.mark.parametrize(
    ("path", "says"),
    [
        (driven(START, [(0.5, 1)]), "minimum_turning_radius"),
        ([START, (3, 4, 0)], "sideways"),
        ([(3, 3), (4, 3)], "x, y and yaw"),
        (driven((3, 3, 2), [(1, 0)]), "off the path"),
    ],
)
def test_a_path_that_the_car_cannot_drive_is_rejected(path, says):
    driver = drive("car", path)[0]
    assert driver.state is State.REJECTED and says in driver.reason


@pytest.mark.parametrize(
    ("name", "start", "goal"),
    [
        ("rectangle", (6.2, 0.9, 0), (7, 3, math.pi / 2)),
        ("car", (2.2, 0.9, 0), (3, 2.8, -math.pi / 2)),
    ],
)
def test_the_whole_loop_takes_the_door_and_the_bay(name, start, goal):
    planner = Planner(**ROBOTS[name], allow_reversing=name == "car")
    planner.add_map((world := yard()).free)
    robot = Robot(world, start, RobotModel(**ROBOTS[name]))
    assert drive_to_goal(planner, robot, goal).state == "reached"
    assert np.allclose(robot.pose, goal, atol=0.05) and not robot.contacts
