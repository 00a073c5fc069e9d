"""Requests and refusals."""

import math

import numpy as np
import pytest
from scenery import R, lattice, sampled, tracked

from ricci_planner_ros import InputError, MemoryFullWarning, Planner, PlanningError
from ricci_planner_ros.core import errors
from ricci_planner_ros.core.geodesic import flow
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import distance_to, walk

LINE = [(0, 0), (5, 0)]


@pytest.mark.parametrize("away", [0.0, 0.001, 0.02])
@pytest.mark.parametrize("one_way", [False, True])
def test_a_goal_at_the_start(away, one_way):
    planner = tracked(LINE, LINE, LINE, one_way=one_way)
    for x, y in np.random.default_rng(0).uniform((1, -0.008), (4, 0.008), (20, 2)):
        plan = planner.plan((x, y), (x - away, y))
        assert plan.length == pytest.approx(away)
        assert plan.poses(math.pi)[-1] == pytest.approx((x - away, y, math.pi))


@pytest.mark.parametrize("tolerance", [0.1, 0.25, 0.5])
def test_a_path_ends_within_tolerance_or_is_refused(tolerance):
    planner = tracked(LINE, tolerance=tolerance)
    goal = (3, tolerance - 0.01)
    assert math.dist(planner.plan((0, 0), goal).points[-1], goal) <= tolerance
    with pytest.raises(errors.GoalUnknown, match="tolerance"):
        planner.plan((0, 0), (3, tolerance + 0.06))


def test_a_start_off_the_track_rejoins_it_or_is_told_how_far_it_is():
    planner = tracked(LINE)
    asked = planner.plan((1, 0.1), (5, 0))
    assert math.dist(asked.points[0], (1, 0.1)) <= 0.101
    assert np.abs(asked.points[:, 1]).max() <= 0.05 * R
    measured = planner.plan((1, 0.11), (5, 0), start_is_measured=True)
    assert tuple(measured.points[0]) == (1, 0.11)
    with pytest.raises(errors.StartUnknown):
        planner.plan((1, 0.26), (5, 0))
    with pytest.raises(errors.StartUnknown, match=r"is 5\.00 m from known ground"):
        planner.plan((1, 5), (5, 0))


def test_corridors_either_side_of_a_thin_wall_are_not_confused():
    world = worlds.floor(6, 1.2, [(0, 0.575, 5, 0.625)])
    lower, upper = [(0.4, 0.37), (5.5, 0.37)], [(5.5, 0.83), (0.4, 0.83)]
    with pytest.raises(errors.NoRoute, match=r"gap is 0\.\d\d m wide") as refusal:
        tracked(lower, upper, tolerance=0.5).plan((0.4, 0.37), (0.4, 0.83))
    assert [y < 0.6 for _, y in refusal.value.gap] == [True, False]
    plan = tracked(lower + upper).plan((0.4, 0.37), (0.4, 0.83))
    assert world.path_clearance(plan.points) >= plan.clearance >= 0.95 * R


def test_every_pair_is_answered_in_a_maze():
    rng = np.random.default_rng(0)
    world, planner = worlds.maze(5, rng), Planner(R)
    planner.add_map(world.free)
    for start, goal in world.sample(2000, R, rng).reshape(-1, 2, 2):
        assert world.path_clearance(planner.plan(start, goal).points) >= 0.95 * R


def test_every_pair_is_answered_on_a_winding_track_driven_once():
    rng = np.random.default_rng(0)
    headings = np.repeat(rng.uniform(-1.5, 1.5, 12), 8) + rng.normal(0, 0.2, 96)
    track = 0.11 * np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)
    planner, places = tracked(track), walk(track, 0.01)
    for start, goal in places[rng.integers(len(places), size=(1000, 2))]:
        plan = planner.plan(start, goal)
        assert distance_to(track, plan.points).max() < R
        assert math.dist(plan.points[-1], goal) < R / 2


def test_where_the_flow_goes_wrong_the_seed_is_returned(monkeypatch):
    monkeypatch.setattr(flow, "descend", lambda path, *_: np.linspace(path[0], path[-1], len(path)))
    world = worlds.two_rooms()
    plan = sampled(world).plan((3, 1), (5, 1))
    assert world.path_clearance(plan.points) >= plan.clearance >= 0.95 * R


def test_the_flow_straightens_open_floor():
    planner = Planner(R)
    planner.add_samples(lattice(20, 12))
    assert planner.plan((1, 1), (19, 9)).length < 1.005 * math.hypot(18, 8)


@pytest.mark.parametrize(
    ("density", "noise", "strays", "slit"),
    [(50, 0.05, 0, 0), (200, 0.05, 0, 0), (50, 0, 0.01, 0), (200, 0, 0.01, 0), (200, 0, 0, 0.35)],
)
def test_noise_strays_and_slits_do_not_open_a_wall(density, noise, strays, slit):
    world, rng, answered = worlds.two_rooms(slit=slit), np.random.default_rng(5), 0
    for _ in range(10):
        xy = world.sample(int(density * world.area(R)), R, rng)
        planner = Planner(R)
        planner.add_samples(xy + rng.normal(0, noise, xy.shape))
        planner.add_samples(rng.uniform((0, 0), (8, 6), (int(strays * len(xy)), 2)))
        try:
            points = planner.plan((3, 1.5), (5, 1.5)).points
        except PlanningError:
            continue
        answered += 1
        assert world.path_clearance(points) > 0 and points[:, 1].max() > 5
    assert answered >= 9


def test_a_stray_pair_in_dense_samples_does_not_bridge_a_sealed_wall():
    planner, left = Planner(R), np.random.default_rng(0).uniform((0, 0), (3.75, 4), (3000, 2))
    planner.add_samples(np.vstack([left, (8, 4) - left]))
    planner.add_samples([(3.89, 2.0), (4.11, 2.0)])
    with pytest.raises(errors.NoRoute):
        planner.plan((3, 2), (5, 2))


def test_a_refusal_names_the_widest_gap_of_the_best_chain_of_islands():
    pieces = [(0, 0), (3, 0)], [(3, 0.5), (3, 3)], [(2.2, 3), (0, 3)]
    with pytest.raises(errors.NoRoute, match=r"widest of 2 gaps is 0\.[78]"):
        tracked(*pieces).plan((0, 0), (0, 3))


def test_more_clearance_is_proved_or_refused():
    world = worlds.two_rooms(door=1.0)
    plan = sampled(world, 300, min_clearance=0.4).plan((2, 2), (6, 2))
    assert world.path_clearance(plan.points) >= plan.clearance >= 0.4
    with pytest.raises(errors.NoRoute):
        sampled(world, 300, min_clearance=0.55).plan((2, 2), (6, 2))


def test_a_smaller_bodys_track_proves_too_little():
    planner = Planner(R)
    planner.add_track(walk(LINE, 0.1), radius=0.12)
    with pytest.raises(errors.StartUnknown, match="smaller"):
        planner.plan(*LINE)
    planner.add_track(walk(LINE, 0.1), radius=0.3)
    assert planner.plan(*LINE).clearance > R


def test_a_replan_keeps_its_side_of_an_obstacle_until_the_other_is_clearly_better():
    world, planner = worlds.floor(12, 6, [(5, 2, 7, 4)]), Planner(R)
    planner.add_map(world.free)

    def goes_above(y):
        return planner.plan((1, y), (11, 3)).points[:, 1].max() > 4

    rising = [goes_above(y) for y in np.arange(1.5, 4.5, 0.05)]
    falling = [goes_above(y) for y in np.arange(1.5, 4.5, 0.05)[::-1]]
    assert rising == sorted(rising) and falling == sorted(falling, reverse=True)
    assert 0 < sum(rising) < sum(falling) - 5 < len(rising)


def test_parking_adds_nothing_and_a_jump_is_not_driven():
    planner = tracked(LINE)
    count = planner.sample_count
    planner.add_track(np.random.default_rng(0).normal((2, 0), 0.005, (50_000, 2)))
    planner.add_track([(5, 0), (5, 1.6)])
    assert planner.sample_count == count + 1


def test_at_the_cap_new_ground_is_declined_and_nothing_is_lost():
    planner = tracked(LINE, max_samples=60)
    known = set(map(tuple, planner.samples))
    with pytest.warns(MemoryFullWarning, match="max_samples"):
        planner.add_track(walk([(5, 0), (5, 5)], 0.1))
    assert planner.sample_count == len(planner.samples) == 60
    assert known <= set(map(tuple, planner.samples))
    assert planner.plan((0, 0), (5, 0.8)).certified


def test_scattered_points_cannot_outgrow_the_cap():
    planner = Planner(R, max_samples=20_000)
    with pytest.warns(MemoryFullWarning):
        planner.add_samples(np.random.default_rng(0).uniform(-1e5, 1e5, (20_000, 2)))
    assert planner.model.nbytes < 40e6


def test_memory_follows_the_ground_and_not_its_bounding_box():
    near, far = tracked(LINE), tracked(LINE)
    near.add_samples([(8.0, 8.0)])
    far.add_samples([(1e6, 1e6)])
    assert near.plan(*LINE).length == far.plan(*LINE).length
    assert near.model.nbytes == pytest.approx(far.model.nbytes, rel=0.01)


@pytest.mark.parametrize("bad", [[(1, math.nan)], [(math.inf, 0)], [(1e9, 0)], [1, 2], [("a", 1)]])
def test_bad_positions_change_nothing(bad):
    planner = tracked(LINE)
    before = planner.revision
    for add in (planner.add_samples, planner.add_track):
        with pytest.raises(InputError):
            add([(7, 7), *bad])
    with pytest.raises(PlanningError, match="finite"):
        planner.plan((0, 0), bad[0])
    assert planner.revision == before


def test_nothing_to_add_is_no_error():
    planner = Planner(R)
    planner.add_samples([])
    planner.add_track(np.empty((0, 2)))
    with pytest.raises(errors.StartUnknown, match="no samples"):
        planner.plan((0, 0), (1, 0))


@pytest.mark.parametrize(
    "settings",
    [{"robot_radius": 0}, {"robot_radius": math.nan}, {"robot_radius": R, "tolerance": -1}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=list(settings)[-1]):
        Planner(**settings)


def test_cancelling_and_running_out_of_time():
    polls = iter([False] * 4 + [True])
    with pytest.raises(errors.PlanningCancelled):
        tracked(LINE).plan(*LINE, cancelled=lambda: next(polls))
    with pytest.raises(errors.PlanningTimeout):
        tracked(LINE, max_planning_time=1e-6).plan(*LINE)
