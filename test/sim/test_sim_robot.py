import math

import numpy as np
import pytest

from ricci_planner_ros.control.kinematics import Command
from ricci_planner_ros.sim.crowd import PERSON, SHY, RobotAmongPeople
from ricci_planner_ros.sim.robot import Robot, RobotModel
from ricci_planner_ros.sim.worlds import floor

ROOM = floor(4, 4)


def test_a_steady_command_drives_a_circle():
    robot = Robot(ROOM, (2, 1, 0), RobotModel(acceleration=1000, turn_acceleration=1000))
    for _ in range(50):
        robot.drive(Command(0.5, 0.5), math.tau / 50)
    assert robot.pose[:2] == pytest.approx((2, 3))
    assert (robot.driven, robot.contacts) == (pytest.approx(math.pi), 0)


def test_a_wall_stops_the_body_and_counts_as_contact():
    robot = Robot(ROOM, (3, 2, 0))
    for _ in range(60):
        robot.drive(Command(0.4, 0), 0.05)
    assert robot.contacts
    assert 3.68 < robot.pose[0] <= 3.7


def test_a_perfect_laser_measures_the_walls_exactly():
    scan = Robot(ROOM, (1.5, 2.2, 0.3), RobotModel(range_noise=0)).scan()
    from_centre = scan.hits() - (2 + 2j)
    assert len(from_centre) == 360
    np.testing.assert_allclose(np.abs([from_centre.real, from_centre.imag]).max(0), 1.9, atol=1e-4)


def test_the_laser_has_noise_dropouts_and_a_limited_range():
    model = RobotModel(beams=2000, laser_range=2.0, dropout=0.1)
    scan = Robot(ROOM, (2, 2, 0), model).scan()
    truth = ROOM.cast((2, 2), scan.angles, 9)
    assert np.isnan(scan.ranges).mean() == pytest.approx(0.1, abs=0.02)
    assert not np.isfinite(scan.ranges[truth > 2]).any()
    assert np.std((scan.ranges - truth)[scan.returned]) == pytest.approx(0.01, rel=0.2)


def test_people_are_seen_keep_their_distance_and_can_be_run_into():
    world, model = floor(6, 4), RobotModel(beams=361, range_noise=0.0)
    robot = RobotAmongPeople(world, (1.0, 2.0, 0.0), np.array([(3.0, 2.0)]), model)
    assert robot.scan().ranges[180] == pytest.approx(2 - PERSON)
    trail = []
    for _ in range(600):
        robot.drive(Command(), 0.1)
        trail.append(robot.people[0])
    assert np.abs(np.array(trail) - (1 + 2j)).min() > SHY - 0.1 and np.ptp(np.real(trail)) > 2
    robot.people = np.array([1.405 + 2j])
    robot.drive(Command(0.5, 0.0), 0.1)
    assert robot.contacts == 1
