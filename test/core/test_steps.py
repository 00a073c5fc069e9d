"""Which steps between the rows of a log are believed."""

import numpy as np
import pytest
from scenery import R, clearance_or_refused

from ricci_planner_ros import Planner
from ricci_planner_ros.core.memory.steps import StepFilter, steps_between
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import walk


def steps_of(xs, period):
    unknown = np.full(len(xs), np.nan)
    return steps_between(np.array(xs, complex), period * np.arange(len(xs)), *[unknown] * 3)


@pytest.mark.parametrize(
    ("xs", "period", "ends"),
    [
        ([0, 0.25, 0.85, 1.1], 1.0, [0.25, 1.1]),  # slow, but through a wall
        ([0, 0.05, 0.3], 0.02, [0.05]),  # short, but too fast
        ([0, 0.35, 0.8, 1.3], 0.5, [0.35, 0.8, 1.3]),  # long, but steady
    ],
)
def test_only_supported_steps_are_believed(xs, period, ends):
    judge = StepFilter(R)
    assert judge.believed(steps_of(xs, period))["end"].tolist() == ends
    assert judge.left_out == len(xs) - 1 - len(ends)


def test_a_log_that_comes_a_step_at_a_time_loses_none():
    judge, steps = StepFilter(R), steps_of(np.arange(6.0), 1.0)
    believed = np.concatenate([judge.believed(steps[k : k + 1]) for k in range(len(steps))])
    assert (believed["end"].tolist(), judge.left_out) == ([1, 2, 3, 4, 5], 0)


@pytest.mark.parametrize("every", [60, 100, 140])
def test_a_sparse_log_cuts_no_corner(every):
    world = worlds.floor(7, 4, [(0, 1.95, 5, 2.05)])
    true = walk([(0.5, 1.65), (5.3, 1.65), (5.3, 2.35), (0.5, 2.35)], 0.01)
    for phase in range(0, every, 15):
        rows, planner = true[phase::every], Planner(R)
        planner.add_track(rows)
        assert clearance_or_refused(planner, world, rows[0], rows[-1]) >= 0.95 * R


def test_a_cars_log_stays_whole():
    turn = np.arange(0, 3, 0.1)  # 5 m between rows, on a bend of radius 50 m
    rows, planner = 50 * np.column_stack([np.cos(turn), np.sin(turn)]), Planner(1.0)
    planner.add_track(rows, times=turn * 5)
    assert planner.plan(rows[0], rows[-1]).length == pytest.approx(145, rel=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_a_single_pass_is_drivable_for_the_whole_body(seed):
    rng = np.random.default_rng(seed)
    legs = rng.uniform(0.3, 2, 6) * np.exp(1j * rng.uniform(0, 2 * np.pi, 6))
    corners, planner = legs.cumsum().view(float).reshape(-1, 2), Planner(R)
    planner.add_track(walk(corners, 0.05))
    assert all(planner.plan(corners[0], goal).clearance >= 0.95 * R for goal in corners[1:])
