"""Footprints, headings and turning radii, judged by independent code on the true map."""

import math
from pathlib import Path

import numpy as np
import pytest
from scenery import restarted, scan_of

from ricci_planner_ros import Disc, InputError, Planner, PlanningError, Recorder
from ricci_planner_ros.core import errors
from ricci_planner_ros.core.body.flow import BodyFlow
from ricci_planner_ros.core.footprint import Footprint
from ricci_planner_ros.sim.bodies import RECTANGLE, TURNING_RADIUS
from ricci_planner_ros.sim.body_truth import (
    body_gaps,
    gears_of,
    sharpest_bend,
    signed_distance,
    swept_gap,
)
from ricci_planner_ros.sim.ground_truth import distance_to
from ricci_planner_ros.sim.laps import driven, lap
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error
from ricci_planner_ros.sim.scenes import home, yard
from ricci_planner_ros.sim.worlds import floor

FORKS = [[-0.3, -0.25], [0.7, -0.25], [0.7, -0.1], [0.3, -0.1]]
FORKS += [[x, -y] for x, y in FORKS[::-1]]
CAR = {"minimum_turning_radius": TURNING_RADIUS}
REVERSING = CAR | {"allow_reversing": True}
UP = math.pi / 2


def mapped(world, footprint=RECTANGLE, **settings):
    planner = Planner(footprint=footprint, **settings)
    planner.add_map(world.free)
    return planner


def taught(poses, **settings):
    planner = Planner(footprint=RECTANGLE, **settings)
    planner.add_track(poses[:, :2], yaw=poses[:, 2])
    return planner


def joins(plan, start, goal):
    off = plan.poses()[[0, -1]] - (start, goal)
    return np.abs(off[:, :2]).max() < 0.003 and np.abs(np.sin(off[:, 2] / 2)).max() < 0.005


@pytest.mark.parametrize("corners", [RECTANGLE, RECTANGLE[::-1], FORKS])
def test_a_footprints_gap_agrees_with_the_judges(corners):
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 2000))
    assert np.allclose(
        Footprint.parse(corners).gap(x + 1j * y), signed_distance(np.array(corners), x, y)
    )


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({}, "robot_radius must be set, or else footprint"),
        ({"footprint": RECTANGLE, "robot_radius": 0.3}, "not both"),
        ({"footprint": "0.8 x 0.4"}, "must be like"),
        ({"footprint": [(0, 0), (1, 1)]}, "3 to 64 corners"),
        ({"footprint": [(-1, -1), (1, 1), (1, -1), (-1, 1)]}, "sides cross"),
        ({"footprint": [(1, 1), (2, 1), (2, 2)]}, "origin must lie"),
        ({"footprint": [(-1, math.nan), (1, 1), (1, -1)]}, "finite"),
        ({"footprint": [(-0.05, -1), (1, -1), (1, 1), (-0.05, 1)]}, "furthest corner"),
        ({"robot_radius": 0.2, "minimum_turning_radius": 50}, "minimum_turning_radius may be"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(settings, says):
    with pytest.raises(InputError, match=says):
        Planner(**settings)


def test_nav2s_text_and_a_list_are_one_footprint():
    text = Planner(footprint=" [ [-.2, -.2], [.6, -.2], [.6, .2], [-.2, .2], [-.2, -.2] ]").settings
    assert text.robot_radius == 0.2 and len(text.shape.corners) == 4
    assert not Planner(0.2, footprint="[]").settings.heading_matters


@pytest.mark.parametrize(
    ("corners", "settings"), [(RECTANGLE, {}), (RECTANGLE, REVERSING), (FORKS, {})]
)
def test_random_paths_keep_the_whole_body_clear_and_can_be_driven(corners, settings):
    world, rng = home(), np.random.default_rng(1)
    planner, answered = mapped(world, corners, **settings), 0
    poses = np.column_stack([world.sample(80, 0.3, rng), rng.uniform(-3, 3, 80)])
    for start, goal in poses[body_gaps(world, corners, poses) > 0.1][:16].reshape(-1, 2, 3):
        try:
            plan = planner.plan(start, goal)
        except errors.NoRoom:
            continue
        answered += 1
        assert joins(plan, start, goal) and swept_gap(world, corners, plan.poses()) > 0
        assert np.hypot(*np.diff(plan.points, axis=0).T).max() <= 0.05
        assert not len(planner.invalid_points(plan.poses()))
        if settings:
            assert sharpest_bend(plan.poses()) <= 1 / TURNING_RADIUS
            assert np.count_nonzero(np.diff(gears_of(plan.poses()))) <= 4
        else:
            assert (gears_of(plan.poses()) > 0).all()
    assert answered >= 6


def test_a_turn_on_the_spot_is_a_run_of_points_and_is_refused_where_the_nose_would_strike():
    plan = mapped(floor(4, 4)).plan((2, 2, 0), (2, 2, 3))
    assert np.ptp(plan.points, axis=0).max() < 0.003 and np.abs(np.diff(plan.headings)).max() <= 0.1
    with pytest.raises(errors.NoRoom, match=r"cannot turn.*\(\d"):
        mapped(floor(6, 0.9)).plan((3, 0.45, 0), (2, 0.45, math.pi))


def test_the_refusal_names_the_corner_that_only_the_disc_gets_round():
    world = floor(5, 5, [(0, 0.65, 4.35, 5)])
    with pytest.raises(errors.NoRoom, match="cannot turn at") as refusal:
        mapped(world).plan((1, 0.375, 0), (4.625, 4, UP))
    assert math.dist(refusal.value.gap[1], (4.6, 0.4)) < 0.8


def test_a_goal_that_does_not_fit_is_approached_within_tolerance_or_refused():
    world = floor(5, 3)
    poses = mapped(world).plan((1, 1.5, 0), (4.4, 1.5, 0)).poses()
    assert (
        np.allclose(poses[-1], (4.25, 1.5, 0), atol=0.05) and swept_gap(world, RECTANGLE, poses) > 0
    )
    with pytest.raises(errors.GoalBlocked, match="heading 0°, the body does not fit"):
        mapped(world, tolerance=0.05).plan((1, 1.5, 0), (4.6, 1.5, 0))


def test_a_car_turns_in_a_lane_only_if_it_may_reverse():
    world, start, goal = floor(8, 1.95), (3, 0.9, 0), (3, 0.9, math.pi)
    with pytest.raises(errors.NoRoom, match="allow_reversing is off"):
        mapped(world, **CAR).plan(start, goal)
    poses = mapped(world, **REVERSING).plan(start, goal).poses()
    assert 1 <= np.count_nonzero(np.diff(gears_of(poses))) <= 2
    assert sharpest_bend(poses) <= 1 / TURNING_RADIUS and swept_gap(world, RECTANGLE, poses) > 0


def test_a_round_robot_can_have_a_turning_radius():
    planner = Planner(0.2, minimum_turning_radius=1.0)
    planner.add_map(floor(8, 6).free)
    plan = planner.plan((3, 3, 0), (3, 3.3, 0))
    assert joins(plan, (3, 3, 0), (3, 3.3, 0)) and 6 < plan.length < 8.5
    assert sharpest_bend(plan.poses()) <= 1.0


def test_a_replan_in_mid_manoeuvre_carries_on_with_it():
    planner, goal = mapped(yard(), **REVERSING), (3, 2.8, -UP)
    poses = planner.plan((1.2, 0.9, 0), goal).poses()
    for row in range(10, len(poses) - 5, 12):
        rest = planner.plan(poses[row] + (0.005, -0.005, 0.01), goal)
        assert distance_to(poses[row:, :2], rest.points).max() < 0.15


def test_a_post_beside_the_axles_way_stops_the_path_that_the_nose_would_sweep_it_with():
    planner = mapped(floor(4, 4))
    spin = planner.plan((2, 2, 0), (2, 2, UP)).poses()
    planner.set_obstacle("post", Disc((2.42, 2.42), 0.01))
    assert len(planner.invalid_points(spin[[0, -1]])) == 2
    assert (
        swept_gap(
            floor(4, 4, [(2.4, 2.4, 2.425, 2.425)]),
            RECTANGLE,
            planner.plan((2, 2, 0), (2, 2, UP)).poses(),
        )
        > 0
    )


def test_a_flow_that_ignores_the_walls_is_caught_by_the_certificate(monkeypatch):
    monkeypatch.setattr(BodyFlow, "_clearing", lambda self, wishing: [])
    monkeypatch.setattr(BodyFlow, "_metric_pull", lambda self, level: 0 * self.curve.places)
    with pytest.raises(errors.NoRoom):
        mapped(yard()).plan((5.5, 0.9, 0), (6.0, 2.6, math.pi))


@pytest.mark.parametrize("settings", [{}, REVERSING])
@pytest.mark.parametrize("rough", [False, True])
def test_one_lap_with_pose_error_is_repeated_after_a_restart(settings, rough, tmp_path):
    rng = np.random.default_rng(3)
    poses = lap(settings.get("minimum_turning_radius", 0.0), rng)
    poses[:, :2] += wandering_error(poses[:, :2], ErrorModel(0.03), rng, rough)
    planner = restarted(taught(poses, **settings), tmp_path)
    planner.configure(allow_reversing=bool(settings))
    for first, last in ((0, len(poses) // 2), (len(poses) // 3, -60)):
        plan = planner.plan(poses[first], poses[last])
        assert distance_to(poses[:, :2], plan.points).max() < 0.2
        assert math.dist(plan.points[-1], poses[last, :2]) < 0.06
        assert not len(planner.invalid_points(plan.poses()))
        assert not settings or sharpest_bend(plan.poses()) <= 1 / TURNING_RADIUS


@pytest.mark.parametrize(("seed", "first", "last"), [(3, 107, 459), (4, 250, 496)])
def test_a_taught_shunt_is_kept_where_no_curve_can_do_without_it(seed, first, last):
    poses = lap(TURNING_RADIUS, np.random.default_rng(seed))
    plan = taught(poses, **REVERSING).plan(poses[first], poses[last])
    assert (gears_of(plan.poses()) < 0).any()
    assert distance_to(poses[:, :2], plan.points).max() < 0.2
    assert sharpest_bend(plan.poses()) <= 1 / TURNING_RADIUS


@pytest.mark.parametrize("seed", range(3))
def test_asking_for_less_clearance_loses_no_taught_route(seed):
    poses = lap(0.0, np.random.default_rng(seed))
    plan = taught(poses, min_clearance=0.12).plan(poses[0], poses[len(poses) // 2])
    assert plan.clearance >= 0.12 and distance_to(poses[:, :2], plan.points).max() < 0.2


def test_a_taught_strip_proves_no_turn_that_was_not_made():
    poses = driven((0, 0, 0), [(4, 0)])
    with pytest.raises(PlanningError):
        taught(poses).plan((1, 0, 0), (3, 0, math.pi))
    with pytest.raises(errors.NoRoom, match="allow_reversing"):
        taught(poses).plan((3, 0, 0), (1, 0, 0))
    assert (
        gears_of(taught(poses, allow_reversing=True).plan((3, 0, 0), (1, 0, 0)).poses()) < 0
    ).all()


def test_a_track_without_headings_or_of_something_else_proves_no_footprint():
    poses = driven((0, 0, 0), [(2, 0), (0, UP), (2, 0)])
    for extra in ({}, {"yaw": poses[:, 2], "radius": 0.25}):
        planner = Planner(footprint=RECTANGLE)
        planner.add_track(poses[:, :2], **extra)
        with pytest.raises(PlanningError, match="without headings"):
            planner.plan(poses[10], poses[-20])


def test_swept_ground_is_taken_back_with_a_wrong_pose_and_can_be_forgotten():
    poses = driven((0, 0, 0), [(2, 0), (0, UP), (2, 0)])
    for undo in (lambda r: r.take_back(), lambda r: r.planner.forget(Disc((2.4, 0.4), 0.3))):
        recorder = Recorder(Planner(footprint=RECTANGLE))
        for time, pose in enumerate(poses):
            recorder.add_pose(time / 5, *pose)
        recorder.flush()
        assert recorder.planner.plan(poses[0], poses[-1]).certified
        undo(recorder)
        recorder.planner.add_track(poses[:, :2])
        with pytest.raises(PlanningError):
            recorder.planner.plan(poses[0], poses[-1])


def test_swept_ground_serves_a_smaller_body_but_not_a_longer_one(tmp_path):
    poses = driven((0, 0, 0), [(2, 0), (0, UP), (2, 0)])
    taught(poses).save(tmp_path / "memory")
    smaller = Planner.load(tmp_path / "memory", footprint=0.8 * np.array(RECTANGLE))
    assert smaller.plan(poses[5], poses[-5]).certified
    with pytest.raises(PlanningError):
        Planner.load(tmp_path / "memory", footprint=np.array(RECTANGLE) * (1.3, 1)).plan(
            poses[5], poses[-10]
        )
    assert Planner.load(tmp_path / "memory", robot_radius=0.2).plan((0, 0), (2, 2)).certified


def test_a_memory_of_version_3_opens_whole():
    planner = Planner.load(
        Path(__file__).parents[1] / "data" / "memory-v3.npz", allow_reversing=True
    )
    assert planner.settings.minimum_turning_radius == TURNING_RADIUS
    assert joins(planner.plan((0, 0, 0), (2, 2, UP)), (0, 0, 0), (2, 2, UP))


def test_the_lasers_view_of_the_robots_own_nose_is_no_obstacle():
    world = floor(6, 4)
    planner, scan = Planner(footprint=RECTANGLE), scan_of(world, (2, 2, UP))
    scan.ranges[179:181] = 0.5
    planner.add_scan(scan)
    assert planner.plan((2, 2, UP), (4, 2, 0), start_is_measured=True).certified


def test_a_body_keeps_to_one_way_lanes():
    planner = mapped(floor(8, 1), allow_reversing=True, one_way=True)
    for _ in range(4):
        planner.add_track(driven((0.5, 0.5, 0), [(6.5, 0)])[:, :2])
    assert planner.plan((1, 0.5, 0), (6, 0.5, 0)).certified
    with pytest.raises(errors.Forbidden):
        planner.plan((6, 0.5, 0), (1, 0.5, 0))


def test_require_return_refuses_a_dead_end_that_a_car_could_not_leave():
    planner = mapped(floor(8, 1), require_return=True, **CAR)
    with pytest.raises(errors.Forbidden, match="could not return"):
        planner.plan((1, 0.5, 0), (6, 0.5, 0))


def test_a_guess_is_proven_for_the_whole_body_as_far_as_it_says():
    world = floor(12, 3)
    planner = Planner(footprint=RECTANGLE, allow_unknown=True, scan_inf_is_free=True)
    planner.add_scan(scan_of(world, (1, 1.5, 3)))
    plan = planner.plan((1, 1.5, 3), (11, 1.5, 0), start_is_measured=True)
    proven = plan.poses()[: len(plan.proven_points)]
    assert not plan.certified and proven[-1, 0] > 3 and not len(planner.invalid_points(proven))
