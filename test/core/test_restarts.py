"""A saved memory is trusted only once the robot's senses fit it."""

import cmath

import numpy as np
import pytest
from scenery import R, clearance_or_refused, drive, restarted

from ricci_planner_ros import Disc, Planner, PlanningError, Recorder, Scan
from ricci_planner_ros.core.geometry import Rigid, from_xy, pair, to_xy
from ricci_planner_ros.core.trust import TrustSettings
from ricci_planner_ros.sim import worlds

HOME = worlds.floor(
    16, 7, [(6, 0, 6.1, 4.5), (6, 5.7, 6.1, 7), (11, 2, 11.1, 7), (0, 0, 1.5, 1), (3, 3, 3.6, 4),
            (2, 6.2, 4.5, 7), (8, 0, 9, 0.6), (13, 3, 14, 5)],
)  # fmt: skip
TOUR = [(2, 2), (5, 2), (5, 5.1), (8, 5.1), (10, 1.2), (15, 1.2), (15, 6)]
FAR = 15 + 6j
ELSEWHERE = worlds.floor(9, 9, [(4, 0, 4.1, 1), (0, 4, 3, 4.1), (6, 6, 8, 7), (7, 2, 7.3, 4)])
HALL = worlds.floor(10, 6, [(2.3, 2.8, 2.7, 3.2), (7.3, 2.8, 7.7, 3.2)])


def turned(degrees, x, y):
    return Rigid(cmath.exp(1j * np.radians(degrees)), complex(x, y))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    drive(Recorder(planner := Planner(R)), HOME, TOUR)
    planner.save(file := tmp_path_factory.mktemp("home") / "memory")
    return file


def true_clearance(planner, frame, start, goal, world=HOME):
    ends = (pair(frame.of_points(end)) for end in (start, goal))
    return world.path_clearance(to_xy(frame.inverse.of_points(from_xy(planner.plan(*ends).points))))


@pytest.mark.parametrize("frame", [turned(0, 0, 0.6), turned(130, 7, -5), turned(-20, -9, 2)])
def test_it_finds_a_new_origin_and_the_saved_memory_keeps_its_own(saved, frame, tmp_path):
    planner = Planner.load(saved)
    drive(Recorder(planner), HOME, TOUR[:4], frame=frame)
    assert true_clearance(planner, frame, 8 + 5.1j, FAR) >= 0.9 * R
    planner.forget(Disc(pair(frame.of_points(FAR)), 0.6))
    again = restarted(planner, tmp_path)
    assert again.recordings[-1].fit > 0.9 and HOME.clearance(again.samples).min() > 0
    assert np.abs(from_xy(again.samples) - FAR).min() > 0.5
    assert R <= clearance_or_refused(again, HOME, TOUR[0], TOUR[-2]) < np.inf


def test_what_a_turned_run_saw_gone_stays_gone_after_a_restart(tmp_path):
    drive(Recorder(planner := Planner(R)), HOME.with_box(4, 0.6, 4.6, 1.2), TOUR[:4], wait=3)
    drive(Recorder(planner), HOME, TOUR, frame=turned(20, 1, 1))
    assert HOME.clearance(restarted(planner, tmp_path).walls).max() < 0.06


@pytest.mark.parametrize("clock", [0.0, 100.0])
def test_a_localiser_that_starts_again_under_a_running_recorder_begins_a_new_run(clock):
    recorder = Recorder(planner := Planner(R), TrustSettings(correction_window=2.0))
    time, frame = drive(recorder, HOME, TOUR[::-1]), turned(40, -1, 2)
    drive(recorder, HOME, TOUR[:5], min(time, clock), frame)
    assert true_clearance(planner, frame, 10 + 1.2j, FAR) >= 0.9 * R
    assert HOME.clearance(to_xy(frame.inverse.of_points(from_xy(planner.samples)))).min() > 0


def test_in_its_own_frame_one_scan_is_enough_and_nothing_is_rebuilt(saved):
    planner = Planner.load(saved)
    model = planner.model
    drive(Recorder(planner), HOME, TOUR[:1])
    assert planner.model is model and true_clearance(planner, Rigid(), 2 + 2j, FAR) >= R


def test_another_homes_memory_is_set_aside_and_left_unspoiled(saved, tmp_path):
    planner = Planner.load(saved)
    count = planner.sample_count
    drive(Recorder(planner), ELSEWHERE, [(2, 2), (5, 2), (5, 7)])
    assert R <= clearance_or_refused(planner, ELSEWHERE, (2, 2), (5, 7)) < np.inf
    with pytest.raises(PlanningError, match="set aside, because what the robot sees contradicts"):
        planner.plan((5, 2), pair(FAR))
    again = restarted(planner, tmp_path)
    assert again.recordings[-1].held_back and again.sample_count == pytest.approx(count, rel=0.01)


@pytest.mark.parametrize("frame", [Rigid(), turned(70, 3, 1)])
def test_a_symmetric_hall_is_trusted_in_place_and_never_guessed(frame, tmp_path):
    lap = [(1, 1), (9, 1), (9, 5), (1, 5), (1, 1)]
    drive(Recorder(planner := Planner(R)), HALL, lap)
    planner = restarted(planner, tmp_path)
    drive(Recorder(planner), HALL, lap[:2], frame=frame)
    assert ("two other places" in planner.keeper.ledger.doubt) == (frame != Rigid())
    assert planner.keeper.ledger.view == Rigid()


def test_a_localisers_first_error_is_not_frozen_into_the_memory(tmp_path):
    planner = Planner(R)
    planner.add_map(HOME.free)
    recorder = Recorder(planner := restarted(planner, tmp_path))
    time = drive(recorder, HOME, TOUR[:3], frame=turned(0, 0.3, 1.9))
    assert planner.keeper.ledger.view.shift == pytest.approx(0.3 + 1.9j, abs=0.05)
    drive(recorder, HOME, TOUR[2:5], time)
    assert planner.keeper.ledger.view == Rigid() and HOME.clearance(planner.samples).min() > 0


def test_a_jump_takes_back_a_move_that_only_followed_a_drift(saved):
    recorder, time = Recorder(planner := Planner.load(saved)), 0.0
    for step in range(12):
        leg = [(2 + step / 4, 2), (2.25 + step / 4, 2)]
        time = drive(recorder, HOME, leg, time + 5, turned(0, 0, min(step, 4) * 0.12))
    assert planner.keeper.ledger.view != Rigid()
    recorder.add_pose(time + 0.1, 5, 1.9, 0)
    assert planner.keeper.ledger.view == Rigid()


def test_outer_walls_that_fit_half_a_turn_round_are_not_enough(tmp_path):
    rooms = worlds.floor(10, 6, [(4.95, 0, 5.05, 4.5), (0, 0, 1, 0.6), (7, 5.4, 8, 6)])
    tour, frame = [(1, 3), (4, 3), (4, 5.2), (6, 5.2), (6, 3), (9, 3)], turned(180, 10, 6)
    drive(Recorder(planner := Planner(R)), rooms, tour)
    planner = restarted(planner, tmp_path)
    drive(Recorder(planner), rooms, tour[::-1], frame=frame)
    assert rooms.clearance(to_xy(frame.inverse.of_points(from_xy(planner.samples)))).min() > 0
    assert rooms.clearance(restarted(planner, tmp_path).walls).max() < 0.1


def test_a_run_that_never_met_the_memory_is_held_back_until_one_joins_the_two(tmp_path):
    drive(Recorder(planner := Planner(R)), HOME, TOUR[:1], wait=3)
    for corners in TOUR[:-3:-1], TOUR[::-1]:
        planner = restarted(planner, tmp_path)
        drive(Recorder(planner), HOME, corners)
        assert bool(planner.recordings[1].held_back) == (len(corners) == 2)
    assert R <= clearance_or_refused(restarted(planner, tmp_path), HOME, TOUR[0], TOUR[-1]) < np.inf


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_scan_that_strikes_nothing_confirms_nothing(saved, is_fixed):
    recorder = Recorder(planner := Planner.load(saved), TrustSettings(frame_is_fixed=is_fixed))
    recorder.add_pose(0, 2, 2, 0)
    recorder.add_scan(Scan(np.full(90, np.inf), np.linspace(-1, 1, 90), (2, 2, 0)))
    assert (clearance_or_refused(planner, HOME, TOUR[0], TOUR[-1]) < np.inf) == is_fixed


def test_a_memory_that_is_merged_after_the_first_pose_must_fit_too(saved):
    frame, recorder = turned(25, 1, -1), Recorder(planner := Planner(R))
    recorder.add_pose(0, *frame.of_pose((*TOUR[0], 0)))
    planner.merge(Planner.load(saved))
    drive(recorder, HOME, TOUR[:4], frame=frame)
    planner.drop_recording(planner.recordings[-1].name)
    assert true_clearance(planner, frame, 8 + 5.1j, FAR) >= 0.9 * R


def test_a_run_that_begins_paused_is_fitted_at_its_first_scan(saved):
    recorder = Recorder(planner := Planner.load(saved))
    recorder.add_pose(0, 42, 2, 0, learn=False)
    drive(recorder, ELSEWHERE, [(2, 2)], frame=turned(0, 40, 0))
    assert clearance_or_refused(planner, HOME, TOUR[0], TOUR[-1]) == np.inf


def test_people_in_an_open_hall_do_not_discredit_the_memory(tmp_path):
    hall, planner = worlds.floor(30, 30, resolution=0.05), Planner(R)
    planner.add_map(hall.free)
    for x, y in np.mgrid[2:10:1.9, 2:10:1.9].reshape(2, -1).T:
        hall = hall.with_box(x, y, x + 0.4, y + 0.4)
    drive(Recorder(planner := restarted(planner, tmp_path)), hall, [(3.1, 5), (3.1, 9)])
    assert not planner.keeper.ledger.doubt and planner.plan((3.1, 9), (25, 25)).certified


def test_a_forget_spares_a_memory_that_is_set_aside(saved, tmp_path):
    planner = Planner.load(saved)
    count = planner.sample_count
    drive(Recorder(planner), ELSEWHERE, [(2, 2), (5, 2)])
    assert planner.forget(Disc((2, 2), 1)) > 100
    assert restarted(planner, tmp_path).sample_count == pytest.approx(count, rel=0.01)


def test_a_merge_is_aligned_or_held_back(saved):
    frame, planner = turned(50, 2, 3), Planner.load(saved)
    drive(Recorder(ours := Planner(R)), HOME, TOUR[:5], frame=frame)
    drive(Recorder(foreign := Planner(R)), ELSEWHERE, [(2, 2), (5, 2), (5, 7)])
    for other in ours, foreign, ours, foreign:
        planner.merge(other)
    _, moved, held = planner.recordings
    assert moved.motion.of_points(frame.of_points(5 + 2j)) == pytest.approx(5 + 2j, abs=0.05)
    assert "fits nowhere" in held.held_back and HOME.clearance(planner.samples).min() > 0
    assert len(planner.compare_recording(held.name).new_walls)


def show_map(recorder, world, shift=0j):
    free, origin = world.free, complex(*world.free.origin) + shift
    recorder.live_map.set(100 * ~free.cells, free.cells.shape, free.resolution, pair(origin))


def test_a_map_speaks_for_a_robot_that_has_not_scanned(saved):
    planner = Planner.load(saved)
    show_map(Recorder(planner), HOME, 3 - 2j)
    assert true_clearance(planner, turned(0, 3, -2), 2 + 2j, FAR) >= 0.9 * R


def test_a_map_that_is_swapped_for_another_sets_the_memory_aside_until_it_is_back():
    recorder = Recorder(planner := Planner(R))
    show_map(recorder, HOME)
    drive(recorder, HOME, TOUR[:3])
    show_map(recorder, ELSEWHERE)
    with pytest.raises(PlanningError, match="set aside"):
        planner.plan(*TOUR[:2])
    show_map(recorder, HOME)
    assert R <= clearance_or_refused(planner, HOME, *TOUR[:2]) < np.inf


def test_a_growing_map_that_a_loop_closure_bends_is_no_swap():
    recorder, free = Recorder(planner := Planner(R)), HOME.free
    cells, columns = np.where(free.cells, 0, 100), np.arange(free.cells.shape[1])
    bent = np.column_stack([np.roll(cells[:, k], k // 12) for k in columns])
    recorder.live_map.set(np.where(columns < 300, cells, -1), cells.shape, free.resolution, (0, 0))
    drive(recorder, HOME, TOUR[:2])
    for version in cells, bent:
        recorder.live_map.set(version, cells.shape, free.resolution, (0, 0))
    assert len(planner.recordings) == 1 and planner.plan(*TOUR[:2]).certified


def test_a_growing_map_that_loses_floor_is_a_new_run():
    recorder, free = Recorder(planner := Planner(R)), HOME.free
    cells, columns = np.where(free.cells, 0, 100), np.arange(free.cells.shape[1])
    for known, x in (240, 0), (640, 0), (440, 0.6):
        version = np.where(columns < known, cells, -1)
        recorder.live_map.set(version, cells.shape, free.resolution, (x, 0))
    assert planner.keeper.ledger.view.shift == pytest.approx(0.6, abs=0.03)


def test_a_footprints_ground_and_an_old_files_sums_turn_with_the_memory(tmp_path):
    body = {"footprint": [[0.4, 0.2], [0.4, -0.2], [-0.2, -0.2], [-0.2, 0.2]]}
    planner, frame = Planner(**body, one_way=True, max_history=0.001), turned(33, 1, 2)
    with pytest.warns(UserWarning, match="max_history"):
        for day in range(40):
            planner.begin_recording(f"day {day}")
            planner.add_track([(x / 20, 0) for x in range(100)], yaw=np.zeros(100))
        planner.begin_recording("last")
    planner.drop(planner.recordings[1:])
    assert "lines" not in planner.recordings[0].tables
    with planner.keeper.editing() as ledger:
        ledger.view = frame
    ends = frame.of_pose((0.5, 0, 0)), frame.of_pose((4.5, 0, 0))
    assert planner.plan(*ends).length == pytest.approx(4, abs=0.1)
    with pytest.raises(PlanningError):
        planner.plan(frame.of_pose((4.5, 0, np.pi)), frame.of_pose((0.5, 0, np.pi)))
