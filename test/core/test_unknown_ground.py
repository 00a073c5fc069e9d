"""allow_unknown, and goals that advance as the laser confirms the way."""

import numpy as np
import pytest
from scenery import R, tracked

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.control.navigator import Navigator, Outcome
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.closed_loop import drive_to_goal
from ricci_planner_ros.sim.robot import Robot, RobotModel

PIECES = [(0, 0), (2, 0)], [(3, 0), (5, 0)]


def test_a_gap_is_refused_with_a_hint_or_bridged_and_named():
    with pytest.raises(PlanningError, match="allow_unknown"):
        tracked(*PIECES).plan((0, 0), (5, 0))
    planner = tracked(*PIECES, allow_unknown=True)
    plan = planner.plan((0, 0), (5, 0))
    assert not plan.certified and plan.clearance == 0
    ((first, last),) = plan.unproven
    assert plan.points[[first, last], 0] == pytest.approx((2, 3), abs=0.1)
    assert plan.unproven_length == pytest.approx(1, abs=0.15)
    assert not len(planner.invalid_points(plan.proven_points))
    assert planner.plan((0, 0), (2, 0)).certified


def test_with_no_samples_nothing_is_proven():
    planner = Planner(R, allow_unknown=True)
    for goal in [(3, 4), (0, 0)]:
        plan = planner.plan((0, 0), goal)
        assert not plan.certified and not len(plan.proven_points)
        assert plan.length == pytest.approx(np.hypot(*goal), rel=0.1)
    with pytest.raises(PlanningError, match="at most"):
        planner.plan((0, 0), (1e6, 0))


def test_sparse_samples_steer_the_guess_round_a_wall():
    world, planner = worlds.two_rooms(door=1.2), Planner(R, allow_unknown=True)
    planner.add_samples(world.sample(600, R, np.random.default_rng(0)))
    plan = planner.plan((3, 3), (5, 3))
    assert not plan.certified and world.path_clearance(plan.points) > 0


@pytest.mark.parametrize("samples", [0, 300])
def test_a_robot_crosses_a_maze_that_it_has_never_driven(samples):
    rng = np.random.default_rng(2)
    world, planner = worlds.maze(4, rng), Planner(R, allow_unknown=True)
    planner.add_samples(world.sample(samples, R, rng))
    robot = Robot(world, (*worlds.maze_centre(0, 0), 0), RobotModel(beams=240, field_of_view=4.2))
    navigator = drive_to_goal(planner, robot, (*worlds.maze_centre(3, 3), 1.0))
    assert (navigator.state, robot.contacts) == (Outcome.REACHED, 0)
    assert robot.pose == pytest.approx(navigator.goal, abs=0.06)


def test_a_goal_behind_a_sealed_wall_is_given_up():
    robot = Robot(worlds.floor(5, 3, [(3, 0, 3.1, 3)]), (1, 1, 0))
    navigator = drive_to_goal(Planner(R, allow_unknown=True), robot, (4, 1, 0), patience=5.0)
    assert (navigator.state, robot.contacts) == (Outcome.REFUSED, 0)
    assert "obstacles close every way" in navigator.reason


@pytest.mark.parametrize("goal", [(2, 0, 0), (2, 0.2, 0)])
def test_the_controller_decides_what_is_near_enough(goal):
    navigator = Navigator(tracked(*PIECES), goal, patience=5.0)
    assert len(navigator.update(0.0, (0, 0))) > 30
    assert navigator.update(3.0, (1.85, 0), arrived=True) is None
    assert navigator.state is Outcome.REACHED
