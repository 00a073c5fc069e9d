import math

import numpy as np
import pytest

from ricci_planner_ros.control.follower import Follower, State
from ricci_planner_ros.control.kinematics import STOP, wrap
from ricci_planner_ros.control.settings import ControlSettings
from ricci_planner_ros.sim.ground_truth import distance_to, length, walk
from ricci_planner_ros.sim.robot import Robot, RobotModel
from ricci_planner_ros.sim.worlds import floor

PERIOD = 0.05
HALL = floor(8, 8, resolution=0.05)
TURNS = np.linspace(0, math.tau, 200)
STRAIGHT = [(2, 4), (6, 4)]
PATHS = {
    "right angles": [(2, 2), (4, 2), (4, 4), (4.3, 4), (4.3, 2)],
    "acute": [(2, 2), (4, 2), (2, 2.5)],
    "there and back": [(2, 2), (4, 2), (2, 2)],
    "obtuse": [(2, 2), (3, 2), (4, 2.3), (5, 3.3), (6, 3.3)],
    "staircase": [(2 + 0.1 * ((i + 1) // 2), 2 + 0.1 * (i // 2)) for i in range(12)],
    "figure of eight": np.c_[4 + 1.5 * np.sin(TURNS), 4 + 0.7 * np.sin(2 * TURNS)],
    "loop": np.c_[4 + np.cos(TURNS), 4 + np.sin(TURNS)],
    "small loop": np.c_[4 + 0.1 * np.cos(TURNS), 4 + 0.1 * np.sin(TURNS)],
}


class Drive:
    """The follower on the simulated robot, whose motors get each command `lag` steps late."""

    def __init__(self, path, goal_yaw=0.0, start=None, world=HALL, lag=1, **settings):
        self.robot = Robot(world, start or (*path[0], 0.0), RobotModel(beams=180))
        self.follower = Follower(ControlSettings(robot_radius=0.2, **settings))
        self.follower.follow(path, goal_yaw, self.robot.pose, 0.0)
        self.lag, self.commands, self.trail = lag, [STOP] * lag, [self.robot.pose[:2]]

    def run(self, until=lambda: False, laser=False, noise=0.0):
        robot, follower, rng = self.robot, self.follower, np.random.default_rng(0)
        while follower.active and not until():
            assert robot.time < 120
            if laser and len(self.trail) % 2:
                follower.hits = robot.scan().hits()
            self.commands.append(follower.step(robot.pose + rng.normal(0, noise, 3), robot.time))
            robot.drive(self.commands[-1 - self.lag], PERIOD)
            self.trail.append(robot.pose[:2])
        return follower.state

    def shove(self, x, y):
        self.robot.pose = tuple(np.add(self.robot.pose, (x, y, 0)))


@pytest.mark.parametrize("lag", [0, 2])
@pytest.mark.parametrize("name", PATHS)
def test_the_whole_path_is_driven_in_order_and_closely(name, lag):
    path = PATHS[name]
    drive = Drive(path, goal_yaw=2.0, lag=lag)
    assert drive.run() is State.ARRIVED
    assert distance_to(path, drive.trail).max() < 0.02
    trail = np.array(drive.trail)
    for checkpoint in walk(path, 0.2):
        trail = trail[np.flatnonzero(np.linalg.norm(trail - checkpoint, axis=1) < 0.04)[0] :]
    assert drive.robot.driven == pytest.approx(length(path), abs=0.25)  # Corners are rounded.
    assert math.dist(drive.robot.pose[:2], path[-1]) < 0.02
    assert abs(wrap(drive.robot.pose[2] - 2.0)) < 0.04


@pytest.mark.parametrize("limits", [(0.4, 1.5, 0.8, 3.0), (1.5, 0.5, 0.4, 0.6), (0.1, 3, 2, 6)])
def test_speeds_and_accelerations_keep_to_their_limits(limits):
    names = "max_speed", "max_turn_rate", "max_acceleration", "max_turn_acceleration"
    drive = Drive(PATHS["obtuse"], 3.0, (2, 2, 3), **dict(zip(names, limits, strict=True)))
    assert drive.run() is State.ARRIVED
    assert (np.abs(drive.commands) <= np.add(limits[:2], 1e-9)).all()
    assert (np.abs(np.diff(drive.commands, axis=0)) / PERIOD <= np.add(limits[2:], 1e-9)).all()
    assert distance_to(PATHS["obtuse"], drive.trail).max() < 0.03


@pytest.mark.parametrize("name", ["right angles", "there and back", "figure of eight"])
def test_a_noisy_pose_does_no_harm(name):
    drive = Drive(PATHS[name])
    assert drive.run(noise=0.01) is State.ARRIVED
    assert distance_to(PATHS[name], drive.trail).max() < 0.04


def test_late_replans_do_not_slow_the_robot():
    drive = Drive(STRAIGHT)
    for second in range(2, 9):
        drive.run(lambda second=second: drive.robot.time >= second)
        assert drive.follower.follow([drive.trail[-20], (6, 4)], 0, drive.robot.pose, second)
    assert min(command.speed for command in drive.commands[40:]) == pytest.approx(0.4)


@pytest.mark.parametrize(
    "path", [[(4, 4)], [(4, 4), (4.001, 4)], [(4, 4), (4, 4.02)], [(4, 4)] * 3]
)
def test_a_very_short_path_is_a_turn_on_the_spot(path):
    drive = Drive(path, goal_yaw=3.0)
    assert drive.run() is State.ARRIVED
    assert drive.robot.driven == 0
    assert drive.robot.pose[2] == pytest.approx(3.0, abs=0.04)


def test_a_path_is_joined_from_nearby_and_rejected_from_afar():
    assert Drive(STRAIGHT, start=(2, 4.24, 1)).run() is State.ARRIVED
    for start in (2, 4.26, 0), (2.5, 4, 0):
        drive = Drive(STRAIGHT, start=start)
        assert drive.run() is State.REJECTED
        assert "m away" in drive.follower.reason


@pytest.mark.parametrize("path", [[(2, 4), (math.nan, 4)], [(2, 4), (1e12, 4)], [], [(7, 7)]])
def test_a_bad_path_stops_a_moving_robot(path):
    drive = Drive(STRAIGHT)
    drive.run(lambda: drive.robot.time > 1)
    assert not drive.follower.follow(path, 0, drive.robot.pose, 1)
    assert (drive.follower.state, drive.follower.step(drive.robot.pose, 1)) == (
        State.REJECTED,
        STOP,
    )


@pytest.mark.parametrize("drift", [0.03, 0.08])
def test_arrival_latches_through_drift_in_the_final_turn(drift):
    drive = Drive(STRAIGHT, goal_yaw=3.0)
    drive.run(lambda: drive.robot.pose[2] > 1)
    drive.shove(0, drift)
    driven = drive.robot.driven
    assert drive.run() is State.ARRIVED
    assert (drive.robot.driven, drive.commands[-1]) == (driven, STOP)


def test_an_overshoot_is_mended():
    drive = Drive(STRAIGHT)
    drive.run(lambda: drive.robot.pose[0] > 5.9)
    drive.shove(0.28, 0)
    assert drive.run() is State.ARRIVED
    assert math.dist(drive.robot.pose[:2], (6, 4)) < 0.05


def test_a_robot_thrown_off_the_path_stops():
    drive = Drive(STRAIGHT)
    drive.run(lambda: drive.robot.time > 2)
    drive.shove(0, 0.4)
    assert (drive.run(), drive.commands[-1]) == (State.FAILED, STOP)
    assert "0.40 m off the path" in drive.follower.reason


@pytest.mark.parametrize("path", [STRAIGHT, STRAIGHT[:1]])
def test_a_stuck_robot_gives_up_however_often_it_gets_a_new_path(path):
    follower = Follower(ControlSettings(robot_radius=0.2))
    for time in np.arange(0, 20, 0.5):
        follower.follow(path, 2.0, (2, 4, 0), time)
        command = follower.step((2, 4, 0), time)
        if not follower.active:
            break
    assert (follower.state, command) == (State.FAILED, STOP)
    assert "no progress" in follower.reason


@pytest.mark.parametrize("speed", [0.4, 1.2])
@pytest.mark.parametrize("box", [(5, 3, 5.2, 5), (5, 4.15, 5.05, 4.2)], ids=["wall", "post"])
def test_the_robot_stops_short_and_goes_on_when_the_way_clears(box, speed):
    drive = Drive(STRAIGHT, world=HALL.with_box(*box), max_speed=speed)
    assert drive.run(lambda: drive.follower.state is State.BLOCKED, laser=True) is State.BLOCKED
    assert 0.23 < drive.robot.world.clearance(drive.trail).min() < 0.4
    drive.robot.world = HALL
    assert drive.run(laser=True) is State.ARRIVED
    assert not drive.robot.contacts


def test_a_lasting_obstacle_fails_the_drive_and_the_robot_can_leave_it():
    drive = Drive(STRAIGHT, start=(2, 4, 0), world=HALL.with_box(2.2, 3, 3, 5))
    assert drive.run(laser=True) is State.FAILED
    assert "something in the way" in drive.follower.reason
    drive.follower.follow([(2, 4), (1, 4)], None, drive.robot.pose, drive.robot.time)
    assert drive.run(laser=True) is State.ARRIVED
    assert not drive.robot.contacts


def test_a_scan_that_misses_the_obstacle_lets_it_creep_no_nearer():
    drive, post = Drive(STRAIGHT), np.array([4 + 4.2j])
    for step in range(240):
        is_lucky = drive.follower.state is State.BLOCKED and step % 16 < 4
        drive.follower.hits = post + 0.02j * is_lucky
        drive.robot.drive(drive.follower.step(drive.robot.pose, drive.robot.time), PERIOD)
    assert drive.follower.state is State.BLOCKED
    assert abs(complex(*drive.robot.pose[:2]) - post[0]) > 0.25


def test_a_tight_door_is_passed():
    door = HALL.with_box(4, 0, 4.1, 3.75).with_box(4, 4.25, 4.1, 8)
    drive = Drive(STRAIGHT, world=door)
    assert drive.run(laser=True) is State.ARRIVED
    assert not drive.robot.contacts


def test_seeing_its_own_tail_does_not_blind_the_robot():
    drive = Drive(STRAIGHT)
    for _ in range(200):
        drive.follower.hits = np.array([complex(*drive.robot.pose[:2]) - 0.05, 4 + 4.15j])
        drive.robot.drive(drive.follower.step(drive.robot.pose, drive.robot.time), PERIOD)
    assert drive.follower.state is State.BLOCKED
    assert 3.6 < drive.robot.pose[0] < 3.85


def test_it_slows_for_a_post_that_it_passes_closely():
    drive = Drive(STRAIGHT, max_speed=1.0, max_acceleration=1.5)
    drive.follower.hits = np.array([4.5 + 4.22j])
    assert drive.run() == State.ARRIVED
    x = np.array(drive.trail)[:, 0]
    speeds = np.diff(x) / PERIOD
    assert speeds[np.abs(x[1:] - 4.5) < 0.02].max() < 0.25 and speeds.max() > 0.95


@pytest.mark.parametrize("corner_cut", [0.007, 0.05])
def test_beside_a_wall_it_turns_before_it_drives(corner_cut):
    drive = Drive([(2, 0.312), (5, 0.312)], start=(2, 0.312, -0.6), corner_cut=corner_cut)
    drive.follower.hits = np.arange(1, 6, 0.01) + 0.1j
    assert (drive.run(), drive.robot.contacts) == (State.ARRIVED, 0)
