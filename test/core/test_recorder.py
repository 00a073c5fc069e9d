"""A wrong pose teaches nothing that lasts. The wall at y = 2 has no door short of x = 7."""

import dataclasses

import numpy as np
import pytest
from scenery import R, clearance_or_refused, restarted, scan_of

from ricci_planner_ros import Disc, InputError, Planner, Recorder
from ricci_planner_ros.core.trust import TrustSettings
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import walk

WORLD = worlds.floor(8, 5, [(0, 1.95, 7, 2.05), (2, 0, 2.3, 0.5), (4, 4, 5, 5)])
SOUTH = walk([(0.5, 1.5), (6.5, 1.5)], 0.05)
DRIFT = np.outer(np.linspace(0, 1, len(SOUTH)), (0, 1.0))  # through the wall


class Run:
    def __init__(self, laser=False, **trust):
        self.planner, self.time, self.laser = Planner(R), 0.0, laser
        self.recorder = Recorder(self.planner, TrustSettings(**trust))
        self.world, self.times, self.true = WORLD, [], []

    def drive(self, true, error=0.0, stddev=0.0):
        for here, told in zip(true, true + error, strict=True):
            self.time += 0.1
            self.times.append(self.time)
            self.true.append((*here, 0.0))
            self.recorder.add_pose(self.time, *told, stddev=stddev)
            if self.laser:
                scan = scan_of(self.world, (*here, 0), self.time, beams=180)
                self.recorder.add_scan(dataclasses.replace(scan, pose=(*told, 0)))
        self.recorder.flush()
        return self

    def in_wall(self):
        return bool((WORLD.clearance(self.planner.samples) == 0).any())

    def knows(self, *ends):
        return clearance_or_refused(self.planner, WORLD, *ends) < np.inf


@pytest.mark.parametrize("laser", [False, True])
def test_a_jump_takes_back_what_the_old_belief_taught(laser):
    run = Run(laser).drive(SOUTH, DRIFT)
    assert run.in_wall()
    run.drive(SOUTH[::-1])
    assert not run.in_wall() and run.knows(SOUTH[0], SOUTH[-1])
    assert run.recorder.jumps == 1
    assert run.recorder.held_back["poses taken back when the localiser corrected itself"] > 100


def test_an_initial_pose_takes_it_back_too_unless_it_agrees():
    run = Run().drive(SOUTH, DRIFT)
    run.recorder.relocalise(6.5, 2.52, 0.0)
    assert run.in_wall()
    run.recorder.relocalise(6.5, 1.5, 0.0)
    assert run.planner.sample_count == 0


def test_a_brief_wrong_spell_costs_only_itself():
    run = Run().drive(SOUTH[:80]).drive(SOUTH[80:90], (0, 0.5)).drive(SOUTH[90:])
    assert not run.in_wall() and run.knows(SOUTH[0], SOUTH[79])


def test_other_ground_survives_a_correction():
    run = Run().drive(SOUTH[:40], DRIFT[:40])
    north = walk([(1, 3), (3, 3)], 0.05)
    run.recorder.add_other(lambda: run.planner.add_track(north))
    run.drive(SOUTH[40:], DRIFT[40:]).drive(SOUTH[::-1])
    assert run.knows((1, 3), (3, 3)) and not run.in_wall()


def test_what_the_planner_learns_behind_the_recorders_back_is_never_lost():
    run = Run().drive(SOUTH[:10])
    run.planner.add_track(walk([(1, 3), (3, 3)], 0.05))
    run.drive(SOUTH[10:], DRIFT[10:]).drive(SOUTH[::-1])
    assert run.knows((1, 3), (3, 3)) and not run.in_wall()


def test_only_the_window_is_taken_back():
    run = Run(correction_window=5.0).drive(SOUTH).drive(SOUTH[-1:] + np.array([0, 2]))
    assert run.knows(SOUTH[0], SOUTH[50]) and not run.knows(SOUTH[0], SOUTH[-1])


@pytest.mark.parametrize("laser", [False, True])
@pytest.mark.parametrize("jump_first", [False, True])
def test_a_corrected_trajectory_moves_what_was_learned(laser, jump_first):
    run = Run(laser).drive(SOUTH, DRIFT)
    if jump_first:
        run.drive(SOUTH[-1:])
    run.recorder.add_trajectory(run.times[::10], run.true[::10])
    run.drive(SOUTH[-1:].repeat(3, axis=0))
    assert not run.in_wall()
    assert R <= clearance_or_refused(run.planner, WORLD, SOUTH[0], SOUTH[-10]) < np.inf


def test_a_trajectory_moves_ground_from_before_the_window_too():
    run = Run(correction_window=0.0).drive(SOUTH, DRIFT)
    for _ in range(3):
        run.drive(SOUTH[::-1], DRIFT[::-1]).drive(SOUTH, DRIFT)
    run.recorder.add_trajectory(run.times, run.true)
    assert not run.in_wall() and run.knows(SOUTH[0], SOUTH[-1])


def test_a_trajectory_without_times_is_refused():
    with pytest.raises(InputError, match="the time at which"):
        Run().recorder.add_trajectory(np.zeros(9), np.zeros((9, 3)))


def test_an_unsure_pose_teaches_nothing_alone():
    run = Run().drive(SOUTH[:20], stddev=0.05).drive(SOUTH[20:100], stddev=0.5)
    assert "unsure" in run.recorder.holding
    run.drive(SOUTH[100:], stddev=0.05)
    assert run.knows(SOUTH[0], SOUTH[19]) and not run.knows(SOUTH[0], SOUTH[-1])


def test_a_localiser_that_always_overstates_its_error_still_teaches():
    run = Run().drive(SOUTH[:20], stddev=0.35).drive(SOUTH[20:100], stddev=0.5)
    run.drive(SOUTH[100:], stddev=0.35)
    assert run.knows(SOUTH[0], SOUTH[-1]) and not run.recorder.held_back


@pytest.mark.parametrize("stddev", [0.6, 1.5])
def test_a_map_confirms_an_unsure_pose_and_puts_it_right(stddev):
    run = Run(laser=True)
    run.planner.add_map(WORLD.free, learn=False)
    run.drive(SOUTH, (0.1, 0.4), stddev=stddev)
    assert not run.in_wall() and run.knows(SOUTH[2], SOUTH[-1])
    told = complex(*SOUTH[-1]) + 0.1 + 0.4j
    assert run.recorder.alignment(run.time).of_points(told) == pytest.approx(6.5 + 1.5j, abs=0.04)


def test_the_fit_to_a_map_follows_a_localiser_that_slides_far_off():
    run = Run(laser=True)
    run.planner.add_map(WORLD.free, learn=False)
    run.drive(SOUTH, 2 * DRIFT, stddev=1.0)
    assert run.recorder.alignment(run.time).of_points(6.5 + 3.5j) == pytest.approx(
        6.5 + 1.5j, abs=0.04
    )


def test_a_robot_whose_scans_go_through_the_map_is_lost():
    run = Run(laser=True)
    run.planner.add_map(worlds.floor(8, 5, [(0, 1, 8, 1.1), (3, 0, 3.1, 5)]).free, learn=False)
    run.drive(SOUTH[:40])
    assert run.recorder.holding == "because scans go through the map's walls"
    assert "seems lost" in run.recorder.doubt(run.time)


def test_a_scan_from_before_a_jump_is_not_learned_after_it():
    run = Run(laser=True).drive(SOUTH, DRIFT).drive(SOUTH[-1:])
    late = scan_of(WORLD, (*SOUTH[-1], 0), run.time - 0.05, beams=180)
    run.recorder.add_scan(dataclasses.replace(late, pose=(*(SOUTH + DRIFT)[-1], 0)))
    assert not run.in_wall()


@pytest.mark.parametrize("really_turned", [False, True])
def test_a_heading_that_turns_without_the_laser_is_a_jump(really_turned):
    recorder = Recorder(Planner(R))
    for time, yaw in enumerate([0.8, 0.8, 0.0]):
        scan = scan_of(WORLD, (3, 1, yaw * really_turned), time / 5)
        recorder.add_pose(time / 5, 3, 1, yaw)
        recorder.add_scan(dataclasses.replace(scan, pose=(3, 1, yaw)))
    assert recorder.jumps == (not really_turned)
    assert WORLD.clearance(recorder.planner.samples).all()


def test_parking_does_not_use_up_the_window():
    run = Run(correction_window=20.0).drive(SOUTH, DRIFT)
    run.drive(SOUTH[-1:].repeat(1000, axis=0), DRIFT[-1]).recorder.relocalise(*SOUTH[-1], 0.0)
    assert not run.in_wall()


@pytest.mark.parametrize(("after", "jumps"), [(0.25, 1), (1.25, 0)])
def test_between_slow_poses_a_jump_is_told_from_speeding_up(after, jumps):
    recorder = Recorder(Planner(R))
    for time, x in enumerate(np.cumsum([*[0.25] * 20, 1.25, *[after] * 3])):
        recorder.add_pose(time, x, 0)
    assert recorder.jumps == jumps


def test_a_clock_reset_does_not_disable_corrections():
    run = Run().drive(SOUTH, DRIFT)
    run.recorder.add_trajectory(run.times, run.true)
    run.time = -100.0
    assert not run.drive(SOUTH, DRIFT).drive(SOUTH[::-1]).in_wall()


def test_a_trajectory_that_corrects_nothing_moves_nothing_across_a_pause():
    run = Run().drive(SOUTH[:40]).drive(walk([SOUTH[40], (3, 0.8), SOUTH[80]], 0.05), stddev=5.0)
    before = run.drive(SOUTH[80:]).planner.samples
    run.recorder.add_trajectory(run.times[::25], run.true[::25])
    np.testing.assert_array_equal(run.planner.samples, before)


def test_a_map_that_comes_late_puts_the_scans_before_it_right():
    run = Run(laser=True).drive(SOUTH[:60], (0, 0.4))
    assert run.in_wall()
    free = WORLD.free
    run.recorder.live_map.set(100 * ~free.cells, free.cells.shape, free.resolution, free.origin)
    assert not run.in_wall() and run.knows(SOUTH[0], SOUTH[59])


def test_a_broken_initial_pose_costs_nothing():
    run = Run().drive(SOUTH)
    with pytest.raises(InputError, match="finite"):
        run.recorder.relocalise(np.inf, 0, 0)
    assert run.knows(SOUTH[0], SOUTH[-1])


def test_a_correction_keeps_what_was_seen_while_parked():
    run = (
        Run(laser=True).drive(SOUTH[:100], (0, 0.15)).drive(SOUTH[99:100].repeat(200, 0), (0, 0.15))
    )
    run.world = WORLD.with_box(4, 0, 4.1, 1.95)
    run.drive(SOUTH[99:100].repeat(100, 0), (0, 0.15))
    run.recorder.add_trajectory(run.times[:100:5], run.true[:100:5])
    run.planner.clear_hits()
    assert run.knows(SOUTH[0], SOUTH[50]) and not run.knows(SOUTH[0], SOUTH[99])
    assert run.world.clearance(run.planner.walls).max() < 0.06


@pytest.mark.parametrize("laser", [False, True])
@pytest.mark.parametrize("same_clock", [False, True])
def test_a_correction_reaches_back_past_a_restart_on_the_same_clock(laser, same_clock, tmp_path):
    run = Run(laser).drive(SOUTH, DRIFT)
    run.planner = restarted(run.planner, tmp_path)
    run.recorder, times, true, run.laser = Recorder(run.planner), run.times[:], run.true[:], False
    run.time *= same_clock
    run.drive(SOUTH[-1:]).recorder.add_trajectory(times[::10], true[::10])
    assert run.in_wall() != same_clock
    assert not same_clock or run.knows(SOUTH[0], SOUTH[-1])


def test_a_correction_leaves_a_track_that_no_localiser_gave():
    run, north = Run().drive(SOUTH, DRIFT), SOUTH + np.array([0, 2])
    run.planner.add_track(north, times=run.times)
    run.recorder.add_trajectory(run.times, run.true)
    assert run.knows(north[0], north[-1]) and not run.in_wall()


def test_a_pause_protects_what_was_learned_before_it():
    run = Run().drive(SOUTH)
    run.recorder.add_pose(run.time + 0.1, *SOUTH[-1], learn=False)
    run.recorder.add_pose(run.time + 0.2, 1, 4, learn=False)
    run.recorder.relocalise(3, 3, 0)
    assert run.knows(SOUTH[0], SOUTH[-1])


def test_a_pause_between_a_jump_and_its_trajectory_keeps_the_loop():
    run = Run().drive(SOUTH, DRIFT).drive(SOUTH[-1:])
    run.recorder.add_pose(run.time + 0.1, *SOUTH[-1], learn=False)
    run.recorder.add_trajectory(run.times, run.true)
    assert run.knows(SOUTH[0], SOUTH[-1]) and not run.in_wall()


@pytest.mark.parametrize("radius", [0.2, 0.9])
def test_a_corner_at_one_hertz_is_no_jump(radius):
    recorder, heading = (
        Recorder(Planner(radius)),
        np.clip((np.arange(60) - 40) * 5 / 8, 0, np.pi / 2),
    )
    for time, place in enumerate(np.cumsum(5 * np.exp(1j * heading))):
        recorder.add_pose(time, place.real, place.imag)
    assert recorder.jumps == 0


def test_a_robot_that_has_only_stood_notices_a_jump():
    run = Run(laser=True).drive(SOUTH[:1].repeat(40, axis=0), (0, 0.6), stddev=np.float64(0.1))
    assert not run.drive(SOUTH[:3]).in_wall() and run.recorder.jumps == 1


def test_scans_that_were_laid_on_the_map_are_not_corrected_twice():
    run = Run(laser=True)
    run.planner.add_map(WORLD.free, learn=False)
    run.drive(SOUTH, 0.6 * DRIFT).recorder.add_trajectory(run.times[::10], run.true[::10])
    assert not run.in_wall() and run.knows(SOUTH[2], SOUTH[-1])


def test_a_map_between_a_jump_and_its_trajectory_does_not_spoil_the_correction():
    run, free = Run(laser=True), WORLD.free
    unknown = np.full(free.cells.shape, -1)
    run.recorder.live_map.set(unknown, unknown.shape, free.resolution, free.origin)
    run.drive(SOUTH, 0.7 * DRIFT).drive(SOUTH[-1:])
    run.recorder.live_map.set(100 * ~free.cells, unknown.shape, free.resolution, free.origin)
    run.recorder.add_trajectory(run.times[::10], run.true[::10])
    assert not run.in_wall() and run.knows(SOUTH[2], SOUTH[-1])


def test_a_late_map_does_not_bring_back_what_was_forgotten():
    run, free = Run(laser=True).drive(SOUTH[:60]), WORLD.free
    run.planner.forget(Disc((2, 1.5), 0.5))
    run.recorder.live_map.set(100 * ~free.cells, free.cells.shape, free.resolution, free.origin)
    assert run.knows(SOUTH[0], SOUTH[10]) and not run.knows(SOUTH[0], SOUTH[30])
