"""Discs, polygons and keep-out masks."""

import numpy as np
import pytest
from scenery import R, lattice, tracked

from ricci_planner_ros import Disc, InputError, Mask, Planner, Polygon
from ricci_planner_ros.core import errors
from ricci_planner_ros.sim import worlds

ENDS = (0.5, 2), (7.5, 2)
BOX = (3, 1, 5, 2.5)


@pytest.fixture
def hall():
    planner = Planner(R)
    planner.add_samples(lattice(8, 4))
    return planner


def test_a_disc_is_passed_at_a_distance_and_leaves_no_trace(hall):
    before = hall.plan(*ENDS).points
    hall.set_obstacle("bin", Disc((4, 2), 0.3))
    assert np.abs(before[hall.invalid_points(before), 0] - 4).max() == pytest.approx(0.5, abs=0.1)
    detour = hall.plan(*ENDS).points
    assert np.hypot(*(detour - (4, 2)).T).min() > 0.3 + 1.3 * R
    assert not len(hall.invalid_points(detour))
    hall.remove_obstacle("bin")
    np.testing.assert_allclose(hall.plan(*ENDS).points, before)


@pytest.mark.parametrize("kind", ["polygon", "mask"])
def test_the_whole_body_stays_out_of_an_area(hall, kind):
    world = worlds.floor(8, 4, [BOX])
    corners = [(3, 1), (5, 1), (5, 2.5), (3, 2.5)]
    block = Mask(np.ones((3, 4), bool), 0.5, (3, 1))
    hall.set_obstacle("area", Polygon(corners) if kind == "polygon" else block)
    assert world.path_clearance(hall.plan(*ENDS).points) >= R
    with pytest.raises(errors.GoalBlocked, match="inside"):
        hall.plan(ENDS[0], (4, 1.75))
    with pytest.raises(errors.StartBlocked):
        hall.plan((4, 1.75), ENDS[0])


@pytest.mark.parametrize("allow_unknown", [False, True])
def test_a_goal_that_is_fenced_in_is_refused(hall, allow_unknown):
    hall.configure(allow_unknown=allow_unknown)
    corners = [(6, 1), (8, 1), (8, 3), (6, 3)]
    for i in range(4):
        hall.set_obstacle(f"fence {i}", Polygon([corners[i - 1], corners[i]]))
    with pytest.raises(errors.Obstructed):
        hall.plan(*ENDS)


def test_the_smallest_disc_seals_a_track():
    planner = tracked(ENDS)
    planner.set_obstacle("pin", Disc((4, 2.1), 0.001))
    with pytest.raises(errors.Obstructed, match=r"obstacle \(pin\) at \(4\.00, 2\.10\)"):
        planner.plan(*ENDS)


def test_an_obstacle_placed_before_the_ground_is_learned_counts():
    planner = Planner(R)
    planner.set_obstacle("bin", Disc((4, 2), 1.0))
    planner.refresh()
    planner.add_samples(lattice(8, 4))
    assert np.hypot(*(planner.plan(*ENDS).points - (4, 2)).T).min() >= 1 + R


def test_too_much_outline_is_refused_and_the_rest_kept(hall):
    hall.set_obstacle("bin", Disc((4, 2), 0.3))
    with pytest.raises(InputError, match="max_obstacle_points"):
        hall.set_obstacle("bin", Disc((0, 0), 1e7))
    assert hall.plan(*ENDS).length > 7.05
