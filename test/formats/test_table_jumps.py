"""A jump in a table is treated as a live one is."""

import numpy as np
import pytest

from ricci_planner_ros import Planner, Recorder
from ricci_planner_ros.formats.learn import learn_file
from ricci_planner_ros.formats.options import ReadOptions
from ricci_planner_ros.formats.table import reader
from ricci_planner_ros.sim.ground_truth import distance_to, walk

LINE = walk([(0, 0), (30, 0)], 0.05)
TIMES = np.arange(len(LINE)) / 10


def learned(folder, xy, times=TIMES):
    np.savetxt(folder / "log.csv", np.c_[times, xy], "%.4f", ",", header="t,x,y", comments="")
    planner = Planner(0.2)
    return planner, learn_file(planner, folder / "log.csv", ReadOptions(track=True))


@pytest.mark.parametrize("chunk", [70, 100_000])
@pytest.mark.parametrize("wrong", [(300, 301), (300, 400), (20, 300), (0, 300)])
def test_a_table_keeps_what_a_recorder_would(tmp_path, wrong, chunk, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_ROWS", chunk)
    xy = LINE.copy()
    xy[slice(*wrong), 1] += 3
    recorder = Recorder(live := Planner(0.2))
    for time, place in zip(TIMES, xy, strict=True):
        recorder.add_pose(time, *place)
    recorder.flush()
    planner, lesson = learned(tmp_path, xy)
    assert np.abs(planner.samples[:, 1]).max() < 0.01 and "taken back" in " ".join(lesson.left_out)
    assert planner.sample_count == pytest.approx(live.sample_count, abs=2)
    assert planner.sample_count >= 150


def test_noise_and_a_coarse_clock_are_no_jumps(tmp_path):
    noisy = LINE + np.random.default_rng(0).normal(0, 0.1, LINE.shape)
    for xy, times in (noisy, TIMES), (LINE[::7], np.floor(TIMES[::7] / 3)):
        planner, _ = learned(tmp_path, xy, times)
        assert np.mean(distance_to(planner.samples, LINE) < 0.2) > 0.9


@pytest.mark.parametrize("glitch", [[(2, 2), (1, -3)], [(2, 0), (1.3, 0), (0.6, 0)]])
def test_a_glitch_of_several_rows_costs_only_itself(tmp_path, glitch):
    xy = LINE.copy()
    xy[400 : 400 + len(glitch)] += glitch
    planner, _ = learned(tmp_path, xy)
    assert planner.sample_count > 295 and np.abs(planner.samples[:, 1]).max() < 0.01


def test_a_slow_fix_that_is_repeated_in_a_fast_log_is_no_jump(tmp_path):
    assert learned(tmp_path, LINE[::10].repeat(10, axis=0)[: len(TIMES)])[0].sample_count > 295
