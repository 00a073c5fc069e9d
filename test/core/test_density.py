"""Counting passes: pose error averages out, and what was taught outranks what was only seen."""

import numpy as np
import pytest
from scenery import R, clearance_or_refused, restarted, scan_of, tracked

from ricci_planner_ros import Disc, Planner
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import distance_to, walk
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error

HAIRPIN = worlds.floor(7, 4, [(0, 1.95, 5, 2.05)])
THERE = [(0.5, 1.6), (5.35, 1.6), (5.35, 2.4), (0.5, 2.4)]
ROOM = worlds.floor(8, 6)
DETOUR = [(1, 3), (2.5, 3), (3, 4.2), (5, 4.2), (5.5, 3), (7, 3)]


@pytest.mark.parametrize("seed", range(3))
def test_pose_error_opens_no_wall(seed, tmp_path):
    true, planner = walk([*THERE, *THERE[::-1]] * 60, 0.05), Planner(R)
    planner.add_track(true + wandering_error(true, ErrorModel(0.15), np.random.default_rng(seed)))
    assert (HAIRPIN.clearance(planner.samples) == 0).any()
    plan = restarted(planner, tmp_path).plan(THERE[0], THERE[-1])
    assert HAIRPIN.path_clearance(plan.points) >= R


def test_a_padded_radius_opens_no_wall():
    planner = Planner(1.25 * R)
    planner.add_track(walk([(0.5, 1.74), (5.3, 1.74), (5.3, 2.26), (0.5, 2.26)], 0.05))
    assert HAIRPIN.path_clearance(planner.plan((0.5, 1.74), (0.5, 2.26)).points) > 0.15


def test_parking_raises_no_density():
    planner = tracked([(0, 0), (4, 0)])
    before = planner.model.store.passes.metres.data.sum()
    planner.add_track(np.random.default_rng(0).normal((2, 0), 0.01, (5000, 2)))
    assert planner.model.store.passes.metres.data.sum() == pytest.approx(before)


def test_a_new_door_is_taken_beside_a_busy_lap(tmp_path):
    planner = tracked([(0, 0), (8, 0), (8, 1), (0, 1)] * 200, *[[(4, 0), (4, 1)]] * 5)
    assert restarted(planner, tmp_path).plan((3.5, 0), (3.5, 1)).length < 2.2


def test_a_memory_serves_a_much_smaller_robot(tmp_path):
    tracked([(0, 0), (3, 0), (3, 2)]).save(tmp_path / "memory")
    assert Planner.load(tmp_path / "memory", robot_radius=0.05).plan((0, 0), (3, 2)).length < 5.1


def led(laps, taught=True, obstacle=None):
    planner = Planner(R)
    for pose in [(2, 3, 0), (4, 3, 0), (6, 3, 0)]:
        planner.add_scan(scan_of(ROOM, pose))
    if obstacle:
        planner.set_obstacle("cart", obstacle)
    for _ in range(laps):
        planner.add_track(walk(DETOUR, 0.05), taught=taught)
    return planner


def test_a_taught_route_outranks_scanned_floor(tmp_path):
    plan = restarted(led(20), tmp_path).plan(DETOUR[0], DETOUR[-1])
    assert distance_to(DETOUR, plan.points).max() < 0.25


@pytest.mark.parametrize(("laps", "taught"), [(1, True), (20, False)])
def test_one_pass_or_the_planners_own_driving_makes_no_habit(laps, taught):
    assert led(laps, taught).plan(DETOUR[0], DETOUR[-1]).length < 6.1


def test_a_detour_ends_with_its_obstacle(tmp_path):
    planner = led(20, obstacle=Disc((4, 3), 0.8))
    planner.remove_obstacle("cart")
    assert restarted(planner, tmp_path).plan(DETOUR[0], DETOUR[-1]).length < 6.1


def test_two_track_ends_either_side_of_a_wall_are_not_joined():
    planner = tracked([(1, 0.5), (1, 1.83)], [(1, 2.17), (1, 3.5)])
    assert clearance_or_refused(planner, HAIRPIN, (1, 0.5), (1, 3.5)) == np.inf
