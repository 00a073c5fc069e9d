"""Goals with a real localiser's faults, in the closed loop."""

import math

import numpy as np
import pytest

from ricci_planner_ros import Planner, Recorder
from ricci_planner_ros.control import recovery
from ricci_planner_ros.control.navigator import Outcome
from ricci_planner_ros.control.pilot import Pilot
from ricci_planner_ros.core import errors
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.closed_loop import Pace, drive_to_goal
from ricci_planner_ros.sim.ground_truth import length, walk
from ricci_planner_ros.sim.localisation import ErrorModel, Localiser
from ricci_planner_ros.sim.robot import Robot

R = 0.2
ROOMS = worlds.floor(9, 4, [(6, 0, 6.1, 1.7), (6, 2.3, 6.1, 4), (2, 1, 2.1, 4)])
ROUTE = [(1, 3), (1, 0.5), (3, 0.5), (5, 2), (8, 2)]
START, GOAL = (1.0, 3.0, 0.0), (8.0, 2.0, 0.0)


class SettlesByMoving(Localiser):
    """Like AMCL, it reports less doubt only as the robot moves."""

    def __init__(self, start, rate):
        super().__init__(start, ErrorModel())
        self.stddev, self._rate = 1.5, rate

    def follow(self, true):
        moved = math.dist(true[:2], self.pose[:2]) + abs(true[2] - self.pose[2]) % 6
        super().follow(true)
        self.stddev = max(self.stddev - self._rate * moved, 0.1)


def knowing_the_route():
    planner = Planner(R)
    planner.add_track(walk(ROUTE, 0.05))
    return planner


def test_with_a_map_the_robot_passes_a_door_narrower_than_its_pose_error():
    planner, robot = Planner(R), Robot(ROOMS, START)
    planner.add_map(ROOMS.free)
    localiser = Localiser(START, ErrorModel(pose_error=0.25), seed=1)
    navigator = drive_to_goal(planner, robot, GOAL, localiser=localiser)
    assert math.dist(localiser.pose[:2], robot.pose[:2]) > 0.15
    assert (navigator.state, robot.contacts) == (Outcome.REACHED, 0)
    assert robot.pose[:2] == pytest.approx(GOAL[:2], abs=0.08)


def test_it_moves_to_settle_localisation():
    robot = Robot(ROOMS, START)
    navigator = drive_to_goal(knowing_the_route(), robot, GOAL, 45, SettlesByMoving(START, 0.2))
    assert (navigator.state, robot.contacts) == (Outcome.REACHED, 0)


def test_it_gives_up_with_the_reason_if_moving_does_not_help():
    robot = Robot(ROOMS, START)
    navigator = drive_to_goal(knowing_the_route(), robot, GOAL, 12, SettlesByMoving(START, 0.0))
    assert (navigator.state, robot.contacts) == (Outcome.REFUSED, 0)
    assert "unsure by 1.50 m" in navigator.reason and robot.driven == 0
    assert robot.pose[2] != START[2]


@pytest.mark.parametrize(("still_shut", "outcome"), [(0, Outcome.REACHED), (1, Outcome.REFUSED)])
def test_it_goes_to_look_at_a_door_that_it_remembers_shut(still_shut, outcome):
    planner, shut = knowing_the_route(), ROOMS.with_box(6, 1.7, 6.1, 2.3)
    witness = Robot(shut, (5, 2, 0))
    for witness.time in np.arange(-20, -15, 0.5):
        planner.add_scan(witness.scan())
    robot = Robot(shut if still_shut else ROOMS, START)
    navigator = drive_to_goal(Recorder(planner), robot, GOAL, patience=12)
    assert (navigator.state, robot.contacts) == (outcome, 0)
    assert robot.pose[0] > 4


def with_two_doors_remembered_shut():
    """A wall at x = 12, with doors at y = 1.5 and 6.5. A screen hides each from the other."""
    walls = [(12, 0, 12.1, 1), (12, 2, 12.1, 6), (12, 7, 12.1, 8), (9, 4, 12, 4.1)]
    hall, planner = worlds.floor(15, 8, walls), Planner(R)
    planner.add_map(worlds.floor(15, 8, walls[3:]).free)  # Floor lies under the wall, too.
    for y in 1.5, 6.5:
        planner.add_track(walk([(7, y), (14, y)], 0.05))
    witness = Robot(hall.with_box(12, 0, 12.1, 8), (11, 1, 0))
    for number, y in enumerate([1.5] * 8 + [3] * 8 + [5] * 8 + [6.5] * 8):
        witness.pose, witness.time = (11, y, 0), number / 2 - 30
        planner.add_scan(witness.scan())
    planner.clear_hits()
    return planner, hall


def test_a_refusal_names_the_doors_and_not_the_wall_between_them():
    planner, _ = with_two_doors_remembered_shut()
    with pytest.raises(errors.Obstructed, match="every other is blocked too") as refusal:
        planner.plan((1, 3), (13, 3))
    middles = np.mean(refusal.value.gaps, axis=1)
    assert middles == pytest.approx(np.array([(12, 1.5), (12, 6.5)]), abs=0.2)
    assert refusal.value.gap == refusal.value.gaps[0]


def test_it_looks_at_each_door_in_turn_however_far_away():
    planner, hall = with_two_doors_remembered_shut()
    robot = Robot(hall.with_box(12, 1, 12.1, 2), (1, 3, 0))
    navigator = drive_to_goal(planner, robot, (13, 3, 0), pace=Pace(step=0.1, steps_per_scan=5))
    assert (navigator.state, robot.contacts) == (Outcome.REACHED, 0)


def test_it_recovers_when_the_controller_gives_up_on_a_proven_path():
    recorder, robot = Recorder(knowing_the_route()), Robot(ROOMS, START)
    pilot = Pilot(recorder, GOAL, patience=45)
    for robot.time, ended, recovers in (0, "", False), (1, "a glitch", False), (15, "stuck", True):
        recorder.add_pose(robot.time, *START)
        recorder.add_scan(robot.scan())
        poses = pilot.update(robot.time, START, drive_ended=ended)
        assert (length(poses[:, :2]) < 1) == recovers == ("to recover" in pilot.reason)


def test_a_robot_that_is_wedged_against_a_wall_moves_away_from_it():
    planner, pose = Planner(R), (2.302, 3.0, 1.57)
    planner.add_map(ROOMS.free)
    assert len(planner.invalid_points([pose[:2]]))
    poses = recovery.sidestep(planner, pose, Robot(ROOMS, pose).scan())
    assert ROOMS.clearance(poses[:, :2])[[0, -1]] == pytest.approx([0.2, 0.7], abs=0.03)
