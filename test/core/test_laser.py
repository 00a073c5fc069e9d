"""Scans as samples and as obstacles."""

import dataclasses
import math

import numpy as np
import pytest
from scenery import R, scan_of, tracked

from ricci_planner_ros import Planner, PlanningError, Scan
from ricci_planner_ros.core import errors
from ricci_planner_ros.sim import worlds

HALF_TURN = {"beams": 181, "field_of_view": math.pi}
ROOM = worlds.floor(6, 4)


@pytest.mark.parametrize("seed", range(5))
def test_every_disc_that_scans_prove_is_truly_free(seed):
    rng = np.random.default_rng(seed)
    world, planner = worlds.clutter(9, rng), Planner(R)
    for i, place in enumerate(world.sample(8, R, rng)):
        model = {"field_of_view": rng.choice([1.5, math.pi, math.tau]), "dropout": 0.02}
        planner.add_scan(scan_of(world, (*place, rng.uniform(-3, 3)), seed=i, **model))
    points, radii = planner.model.samples.scanned_discs()
    assert len(points) > 1000
    assert (world.clearance(np.column_stack([points.real, points.imag])) >= radii - 0.005).all()


@pytest.mark.parametrize("ahead", [0.0, 0.1])
@pytest.mark.parametrize("seed", range(8))
def test_a_robot_at_rest_plans_into_what_its_patchy_half_turn_laser_sees(seed, ahead):
    rng = np.random.default_rng(seed)
    body, yaw = rng.uniform((1.5, 1.8), (2, 2.2)), rng.uniform(-0.5, 0.5)
    forward = np.array([math.cos(yaw), math.sin(yaw)])
    planner = Planner(R)
    # A laser ahead of the centre must turn a little to see the floor beside the body.
    for heading in yaw + np.array([0, -0.8, 0.8] if ahead else [0]):
        laser = body + ahead * np.array([math.cos(heading), math.sin(heading)])
        scan = scan_of(ROOM, (*laser, heading), seed=seed, dropout=0.02, **HALF_TURN)
        planner.add_scan(dataclasses.replace(scan, body=tuple(body)))
    assert planner.plan(body, body + 1.5 * forward, start_is_measured=True).length < 1.7
    with pytest.raises(errors.GoalUnknown):
        planner.plan(body, body - 0.8 * forward, start_is_measured=True)


@pytest.mark.parametrize("reading", [math.nan, 0.0, math.inf, -math.inf, 0.01, 9.0, -1.0])
def test_beams_that_measured_nothing_prove_nothing(reading):
    angles = np.linspace(-1.5, 1.5, 181)
    ranges = np.where(np.abs(angles) < 0.3, reading, 3.0)
    planner = Planner(R)
    planner.add_scan(Scan(ranges, angles, (0, 0, 0), range_min=0.05, range_max=8.0))
    places = planner.samples @ [1, 1j]
    places = places[np.abs(places) > 2 * R]
    assert len(places) > 300 and np.abs(np.angle(places)).min() > 0.3


def test_inf_is_open_space_only_on_request():
    scan = Scan(np.full(360, np.inf), np.radians(np.arange(360)), (0, 0, 0), range_max=3.0)
    wary, trusting = Planner(R), Planner(R, scan_inf_is_free=True)
    for planner in (wary, trusting):
        planner.add_scan(scan)
    assert wary.sample_count == 0
    assert 2.7 < np.hypot(*trusting.samples.T).max() < 3.0


def test_the_order_of_the_beams_does_not_matter():
    scan, planners = scan_of(worlds.two_rooms(), (3, 5, 0.4), **HALF_TURN), [Planner(R), Planner(R)]
    planners[0].add_scan(scan)
    planners[1].add_scan(Scan(scan.ranges[::-1], scan.angles[::-1], scan.pose))
    assert planners[0].sample_count > 100
    np.testing.assert_array_equal(*(planner.samples for planner in planners))


def test_a_person_walking_past_leaves_no_mark():
    planner = Planner(R)
    for seed in range(3):
        planner.add_scan(scan_of(ROOM, (1, 2, 0), seed=seed))
    before, count = planner.plan((1, 2), (4.4, 2)).length, planner.sample_count
    for step, y in enumerate(np.arange(0.5, 3.5, 0.07)):
        person = ROOM.with_box(2.8, y - 0.2, 3.2, y + 0.2)
        planner.add_scan(scan_of(person, (1, 2, 0), time=step / 10, seed=step))
        if step == 21:
            assert planner.plan((1, 2), (4.4, 2)).length > before + 0.05
    planner.add_scan(scan_of(ROOM, (1, 2, 0), time=5.0))
    assert planner.plan((1, 2), (4.4, 2)).length == pytest.approx(before, abs=0.01)
    assert planner.sample_count >= count


@pytest.mark.parametrize("ending", ["clear", "lapse", "restart"])
def test_what_has_stood_a_while_stays_off_the_floor_until_seen_gone(ending, tmp_path):
    planner, shut = Planner(R), ROOM.with_box(3, 0, 3.1, 4)
    planner.add_scan(scan_of(ROOM, (1.5, 2, 0)))
    for step in range(25):
        planner.add_scan(scan_of(shut, (1.5, 2, 0), time=1 + step / 10, seed=step))
    if ending == "clear":
        planner.clear_hits()
    elif ending == "lapse":
        planner.expire_hits(100.0)
    else:
        planner.save(tmp_path / "memory")
        planner = Planner.load(tmp_path / "memory")
    with pytest.raises(PlanningError):
        planner.plan((1.5, 2), (4.5, 2))
    for step in range(15):
        planner.add_scan(scan_of(ROOM, (1.5, 2, 0), time=101 + step / 10, seed=step))
    assert planner.plan((1.5, 2), (4.5, 2)).length < 3.02


def test_one_scan_that_misses_a_table_leg_does_not_prove_the_floor_under_it():
    planner, with_leg = Planner(R), ROOM.with_box(2.97, 1.97, 3.03, 2.03)
    for step in range(25):
        planner.add_scan(scan_of(with_leg, (2, 2, 0), time=step / 10, seed=step))
    planner.add_scan(scan_of(ROOM, (5, 2.5, 0), time=3.0))
    planner.clear_hits()
    assert with_leg.path_clearance(planner.plan((2, 2), (4.5, 2)).points) >= R


def test_driven_ground_returns_when_a_hit_grows_old():
    planner = tracked([(1, 2), (5, 2)], hit_lifetime=10.0)
    planner.add_scan(scan_of(ROOM.with_box(3, 0, 3.1, 4), (1, 2, 0), time=50.0))
    planner.expire_hits(59.0)
    with pytest.raises(errors.Obstructed, match="obstacle that a sensor sees at"):
        planner.plan((1, 2), (5, 2))
    planner.expire_hits(61.0)
    assert planner.plan((1, 2), (5, 2)).length < 4.02


def test_a_laser_closes_an_opening_narrower_than_the_body():
    world = worlds.floor(6, 4, [(3, 0, 3.05, 1.825), (3, 2.175, 3.05, 4)])
    planner = tracked([(1, 2), (5, 2)], min_clearance=0.15)
    assert planner.plan((1, 2), (5, 2)).clearance < R
    planner.add_scan(scan_of(world, (2, 2, 0)))
    with pytest.raises(errors.NoRoute):
        planner.plan((1, 2), (5, 2))


def test_hits_are_bounded_and_the_newest_stay():
    planner = Planner(R, max_obstacle_points=500)
    for step in range(10):
        ranges, angles = np.full(200, 2.0), np.linspace(-1.5, 1.5, 200)
        planner.add_scan(Scan(ranges, angles, (10.0 * step, 0, 0), time=float(step)))
    hits = planner.model.obstacles.hits.points(faded=True)
    assert 400 <= len(hits) <= 500 and hits.real.min() > 69


def test_a_scan_that_was_packed_for_keeping_gains_no_echo():
    ranges = np.array([1.23, 12.7, 0, np.nan, np.inf, -np.inf])  # float32 rounds 12.7 down.
    scan = Scan(ranges, np.linspace(0, 3, 6), (5e6, 4e5, 0.3), range_min=0.1, range_max=12.7)
    packed = scan.packed()
    assert packed.ranges.nbytes + packed.angles.nbytes == scan.ranges.nbytes
    assert packed.unpacked().hits() == pytest.approx(scan.hits(), abs=1e-5, rel=0)
    assert packed.unpacked().no_echo.tolist() == scan.no_echo.tolist()
