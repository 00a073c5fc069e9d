"""Alignment finds the true motion or refuses. It never finds another."""

import cmath
import math
from functools import cache

import numpy as np
import pytest

from ricci_planner_ros.core.alignment.fit import Outcome, fit
from ricci_planner_ros.core.alignment.overlay import distance
from ricci_planner_ros.core.alignment.sketch import Sketch, thinned
from ricci_planner_ros.core.alignment.track_offset import steady_offset
from ricci_planner_ros.core.geometry import NO_POINTS, Rigid, as_complex
from ricci_planner_ros.core.scan import Cloud, Scan
from ricci_planner_ros.core.settings import Settings
from ricci_planner_ros.core.shapes import Mask
from ricci_planner_ros.sim.ground_truth import walk
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error
from ricci_planner_ros.sim.worlds import floor

R = 0.2
SETTINGS = Settings(robot_radius=R)
ANGLES = np.linspace(-np.pi, np.pi, 360, endpoint=False)
FAR = Rigid(cmath.exp(2.1j), 7 - 6j)
REFUSALS = Outcome.APART, Outcome.NOWHERE, Outcome.AMBIGUOUS

ROOMS = [(4, 0, 4.1, 4.5), (4, 5.5, 4.1, 7), (4, 3, 7.5, 3.1), (8.5, 3, 10, 3.1)]
FLAT = floor(10, 7, [*ROOMS, (0, 0, 1.5, 2), (0, 5, 0.7, 7), (6, 6.2, 9, 7), (5, 0, 6, 1)], 0.05)
OTHER_FLAT = floor(10, 7, [(4, 2, 4.1, 7), (4, 4, 6, 4.1), (2.5, 0, 4, 0.8), (8, 2, 10, 4)], 0.05)
HALL = floor(14, 9, [(x, 2.5, x + 1, 6.5) for x in (3, 6.5, 10)], 0.05)
TOUR = (2.5, 1), (2.5, 5), (8, 5), (8, 1.5), (6.5, 2)


def wandering(corners, error, seed, step=0.05):
    true = walk(corners, step)
    return true, true + wandering_error(true, ErrorModel(error), np.random.default_rng(seed))


@cache
def ranges_at(world, place, yaw):
    return world.cast(place, ANGLES + yaw, 12)


def scan_at(world, true, told=None, view=math.tau, yaw=0.0):
    seen = np.abs(ANGLES) <= view / 2
    pose = *(true if told is None else told), yaw
    return Scan(ranges_at(world, tuple(true), yaw)[seen], ANGLES[seen], pose, range_max=12)


def parked(world, place):
    return Sketch.of_scans([scan_at(world, place)], SETTINGS)


@cache
def driven(world, corners=TOUR, error=0.0, seed=0, view=math.tau):
    true, told = wandering(corners, error, seed, 0.6)
    yaws = np.angle(np.gradient(as_complex(true)))
    scans = [scan_at(world, a, b, view, yaw) for a, b, yaw in zip(true, told, yaws, strict=True)]
    return Sketch.of_scans(scans, SETTINGS)


@cache
def mapped(world):
    return Sketch.of_map(world.free, Mask(~world.free.cells, world.resolution), R)


def assert_moved(known, new, motion, **options):
    seen = new.moved(motion.inverse)
    found = fit(known, seen, R, **options)
    assert found.outcome is Outcome.MOVED
    assert distance(found.motion, motion, seen.walls) < 0.02
    assert abs(cmath.phase(found.motion.turn / motion.turn)) < math.radians(0.2)


def test_a_right_guess_agrees_and_is_returned_unchanged():
    found = fit(mapped(FLAT), driven(FLAT).moved(FAR.inverse), R, FAR)
    assert found == (Outcome.AGREES, FAR, pytest.approx(1, abs=0.01))


@pytest.mark.parametrize("view", [87, 180, 360])
@pytest.mark.parametrize("motion", [FAR, Rigid(-1j, 400 + 0j), Rigid(shift=5e5 + 5e6j)])
def test_a_new_origin_is_found(view, motion):
    assert_moved(mapped(FLAT), driven(FLAT, view=math.radians(view)), motion)


def test_one_decisive_scan_is_enough_but_one_corner_is_not():
    assert_moved(mapped(FLAT), parked(FLAT, (2.5, 4)), FAR)
    corner = Sketch.of_scans([scan_at(FLAT, (8, 2), view=1.5, yaw=-0.8)], SETTINGS)
    assert fit(mapped(FLAT), corner.moved(FAR), R).outcome in REFUSALS


def test_a_memory_of_one_part_is_enough():
    assert_moved(driven(FLAT, TOUR[:2]), driven(FLAT), FAR)


def test_without_a_search_only_the_guess_is_tried():
    turned = driven(FLAT).moved(Rigid(-1, 10 + 7j))
    assert fit(mapped(FLAT), turned, R, search=False).outcome is Outcome.NOWHERE
    assert fit(mapped(FLAT), turned, R).outcome is Outcome.MOVED


def test_a_symmetric_hall_agrees_and_takes_a_nudge_but_no_leap():
    known, new = mapped(HALL), driven(HALL, ((1.5, 1), (5, 1), (5, 8)))
    assert fit(known, new, R).outcome is Outcome.AGREES
    assert_moved(known, new, Rigid(shift=0.2 + 0.22j), search=False)
    assert fit(known, new.moved(Rigid(shift=0.3)), R, slack=0.3).outcome is Outcome.AGREES
    assert fit(known, new.moved(Rigid(1j, 10 + 0j)), R).outcome is Outcome.AMBIGUOUS


def test_the_unseen_end_of_a_symmetric_hall_is_not_taken_for_the_seen_one():
    hall = mapped(HALL)
    known = hall.cropped(np.array([0, 10.5 + 9j]), 0)
    assert fit(known, parked(HALL, (12.5, 4)).moved(FAR), R).outcome in REFUSALS


def test_another_home_fits_nowhere():
    assert fit(mapped(OTHER_FLAT), driven(FLAT), R).outcome is Outcome.NOWHERE
    for place in TOUR:
        assert fit(mapped(OTHER_FLAT), parked(FLAT, place).moved(FAR), R).outcome in REFUSALS


def test_a_bare_corridor_says_nothing_of_the_place_along_it():
    corridor = floor(60, 2, [], 0.05)
    found = fit(mapped(corridor), driven(corridor, ((28, 1), (32, 1)), 0.03), R)
    assert found.outcome is Outcome.APART
    assert math.isnan(found.share)


def test_boxes_and_a_shut_door_still_agree():
    changed = FLAT.with_box(1, 3, 1.5, 3.5).with_box(6, 3.6, 6.5, 4.1).with_box(7.5, 3, 8.5, 3.1)
    found = fit(mapped(FLAT), driven(changed, TOUR[:3]), R)
    assert found.outcome is Outcome.AGREES
    assert 0.8 < found.share < 0.98


def test_a_passer_by_leaves_no_wall():
    worlds = [FLAT.with_box(1, y, 1.3, y + 0.3) for y in np.arange(2.2, 4.6, 0.2)]
    sketch = Sketch.of_scans([scan_at(world, (3, 3)) for world in worlds], SETTINGS)
    assert fit(mapped(FLAT), sketch, R).share > 0.99


@pytest.mark.parametrize("error", [0.07, 0.15])
@pytest.mark.parametrize("seed", range(3))
def test_pose_error_in_both_still_agrees(error, seed):
    known, new = (driven(FLAT, TOUR + TOUR[-2::-1], error, 2 * seed + k) for k in range(2))
    assert fit(known, new, R, slack=error).outcome is Outcome.AGREES


def test_a_cloud_shows_no_floor_behind_a_thing_that_it_sees_over():
    ranges, angles = np.array([1.0, 3.0, 2.0]), np.array([0.0, 0.0, 1.0])
    solid = np.array([True, True, False])
    cloud = Cloud(ranges, angles, (0, 0, 0), end_heights=np.array([0.2, 1, 0]), solid=solid)
    sketch = Sketch.of_scans([cloud], SETTINGS)
    assert sketch.walls == pytest.approx([1, 3])
    assert 0.7 < np.abs(sketch.floor).max() < 1


def test_tracks_alone_can_only_be_refuted():
    tracks = Sketch(NO_POINTS, as_complex(walk([*TOUR, (9.5, 1), (9.5, 2.5)], 0.1)))
    shut = mapped(FLAT.with_box(4, 4.5, 4.1, 5.5))
    zigzag = Sketch(NO_POINTS, as_complex(walk([(2, 1), (5, 2), (2, 3), (6, 4), (7, 1)], 0.1)))
    for known, new in (tracks, shut), (shut, tracks), (tracks, tracks):
        assert fit(known, new, R).outcome is Outcome.AGREES
    assert fit(zigzag, mapped(FLAT), R).outcome is Outcome.NOWHERE
    assert fit(mapped(FLAT), zigzag, R).outcome is Outcome.NOWHERE
    assert fit(tracks, shut, R, Rigid(shift=50)).outcome is Outcome.APART


def test_next_to_nothing_is_apart():
    dot = np.array([2 + 3j])
    for little in Sketch.joined(), Sketch.of_scans([], SETTINGS), Sketch(dot, NO_POINTS):
        for known, new in (little, mapped(FLAT)), (mapped(FLAT), little), (little, little):
            assert fit(known, new, R).outcome is Outcome.APART


def test_a_site_too_large_to_search_is_refused_but_still_checked():
    site = Sketch.joined(mapped(FLAT), mapped(HALL).moved(Rigid(shift=5000 + 5000j)))
    assert fit(site, driven(FLAT), R).outcome is Outcome.AGREES
    assert fit(site, driven(FLAT).moved(FAR), R).outcome in REFUSALS


def offset_of(known, new, shift=0j):
    places = np.concatenate(
        [as_complex(wandering(trip, 0.07, k)[1]) for k, trip in enumerate(known)]
    )
    track = as_complex(wandering(new, 0.07, 99)[1]) + shift
    return steady_offset(thinned(places, R / 2), track[:-1], track[1:], R)


def stripes(count, pitch, first=0.0):
    return [(first + k * pitch, y) for k in range(count) for y in (0, 10)[:: (-1) ** k]]


def laps(first, pitch):
    insets = np.arange(first, 3.5, pitch)
    return [p for d in insets for p in [(d, d), (12 - d, d), (12 - d, 8 - d), (d, 8 - d), (d, d)]]


ROUND = [(0, 0), (8, 0), (8, 5), (13, 7), (13, 12), (5, 12), (3, 8), (-2, 9)]
BLOCK = [(0, 0), (3.5, 0), (3.5, 10), (0, 10), (0, 0)]
BEND = [(0, 0), (10, 0), (10, 7)]


@pytest.mark.parametrize("shift", [0.4j, 1.2 - 1.2j, -5])
def test_a_repeated_shape_gives_its_offset(shift):
    assert abs(offset_of([ROUND, ROUND[::-1], ROUND[:4]], ROUND, shift) + shift) < 0.15


@pytest.mark.parametrize("shape", [BEND, [(0, 0), (9, 0), (9, 6), (0, 6), (0, 0)]])
def test_a_plain_shape_gives_an_offset_that_is_askew(shape):
    assert abs(offset_of([shape, shape], shape, 1.5 + 0.8j) + 1.5 + 0.8j) < 0.15


def test_segments_may_be_long():
    corners = as_complex(np.array(ROUND, float)) + 1.7
    known = as_complex(walk(ROUND, R / 2))
    assert steady_offset(known, corners[:-1], corners[1:], R) == pytest.approx(-1.7, abs=0.02)
    assert steady_offset(known, NO_POINTS, NO_POINTS, R) == 0
    assert steady_offset(NO_POINTS, corners[:-1], corners[1:], R) == 0


NO_OFFSETS = {
    "the same place": ([ROUND], ROUND, 0),
    "far away": ([ROUND], ROUND, 100),
    "half a stripe over": ([stripes(12, 0.6)], stripes(12, 0.6), 0.3),
    "wide stripes": ([stripes(5, 2)], stripes(5, 2), 1),
    "the next aisles": ([stripes(4, 3.5)], stripes(4, 3.5), 3.5),
    "the next two aisles": ([stripes(2, 2.5)], stripes(2, 2.5), 5),
    "laps between laps": ([laps(0, 1)], laps(0.5, 1), 0),
    "the next block": ([BLOCK], BLOCK, 3.5),
    "a straight line": ([BEND[:2]], BEND[:2], 1j),
    "one bend": ([BEND], BEND, 3.5),
    "inside a mown lawn": ([stripes(60, 0.2)], np.array(ROUND) / 2 + 2, 0),
    "half off a mown lawn": ([stripes(60, 0.2)], np.array(ROUND) / 2, -2),
}


@pytest.mark.parametrize("name", NO_OFFSETS)
def test_a_regular_pattern_is_no_offset(name):
    assert offset_of(*NO_OFFSETS[name]) == 0
