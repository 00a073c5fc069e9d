"""Remembered walls, and a map's walls, overrule driven ground."""

import dataclasses

import numpy as np
import pytest
from scenery import R, clearance_or_refused, restarted, scan_of, tracked

from ricci_planner_ros import InputError, Planner, Recorder
from ricci_planner_ros.core import errors
from ricci_planner_ros.core.grid.tiles import Tiles
from ricci_planner_ros.core.scan_check.intake import Verdict
from ricci_planner_ros.core.trust import TrustSettings
from ricci_planner_ros.sim import worlds

ROOM = worlds.floor(6, 4)
SHUT = ROOM.with_box(3, 0, 3.1, 4)
DOOR = worlds.floor(6, 4, [(3, 0, 3.1, 1.65), (3, 2.35, 3.1, 4), (0, 3, 1, 4)])
ACROSS = (1, 2), (5, 2)


def watch(planner, world, began, seconds):
    for step in range(5 * seconds):
        planner.add_scan(scan_of(world, (1.5, 2, 0), began + step / 5, seed=step))


def test_a_wall_built_across_driven_ground_lasts_until_it_is_seen_gone(tmp_path):
    planner = tracked(*[ACROSS] * 30)
    watch(planner, SHUT, 0, 4)
    planner = restarted(planner, tmp_path)
    with pytest.raises(errors.Obstructed, match="remembered obstacle"):
        planner.plan(*ACROSS)
    watch(planner, ROOM, 100, 4)
    assert planner.plan(*ACROSS).length < 4.05


@pytest.mark.parametrize("error", [-0.13, 0.12])
def test_a_robot_that_waits_in_a_doorway_wears_no_hole_in_the_wall(error):
    rooms = worlds.floor(6, 4, [(3, 0, 3.05, 2.5), (3, 3.4, 3.05, 4)])
    planner, rng = Planner(R), np.random.default_rng(0)

    def look(step, x, y, off):
        scan = scan_of(rooms, (x, y, 0), step / 2, step)
        planner.add_scan(dataclasses.replace(scan, pose=(x + off[0], y + off[1], 0)))

    def widest_hole():
        along = planner.walls[np.abs(planner.walls[:, 0] - 3.05) < 0.2, 1]
        return np.diff(np.sort([0, *along[along < 2.5], 2.5])).max()

    for step, (x, y) in enumerate(rooms.sample(150, 0.4, rng)):
        look(step, x, y, rng.normal(0, 0.04, 2))
    assert widest_hole() < 0.1
    for step in range(150, 200):
        look(step, 3.025, 2.95, (error, 0))
    assert widest_hole() < 0.1


def test_glass_that_echoes_only_head_on_is_kept(tmp_path):
    glazed, planner = ROOM.with_box(0, 2, 6, 2.02), Planner(R)
    for step, x in enumerate(np.arange(0.4, 5.6, 0.05)):
        through, echo = (scan_of(world, (x, 1, 0), step / 10, step) for world in (ROOM, glazed))
        head_on = np.abs(through.angles - np.pi / 2) < np.radians(2)
        ranges = np.where(head_on, echo.ranges, through.ranges)
        planner.add_scan(dataclasses.replace(through, ranges=ranges))
    planner = restarted(planner, tmp_path)
    assert (np.abs(planner.walls - (3, 2)).max(axis=1) < 0.1).any()
    assert clearance_or_refused(planner, ROOM.with_box(1, 2, 5, 2.02), (3, 1), (3, 3)) > R


def test_a_maps_walls_are_hard_limits_even_on_driven_ground(tmp_path):
    planner = tracked(*[ACROSS] * 30)
    planner.add_map(SHUT.free, learn=False)
    with pytest.raises(errors.Obstructed, match="wall of the map"):
        restarted(planner, tmp_path).plan(*ACROSS)


def test_a_misplaced_scan_is_laid_on_the_map_and_closes_no_door():
    planner = Planner(R)
    planner.add_map(DOOR.free)
    for step in range(30):
        scan = dataclasses.replace(scan_of(DOOR, (2, 2, 0), step / 5, step), pose=(2.1, 2.35, 0.06))
        report = planner.add_scan(scan)
    assert report.verdict is Verdict.MATCHES_MAP
    assert report.correction.of_pose(scan.pose) == pytest.approx((2, 2, 0), abs=0.03)
    assert DOOR.path_clearance(planner.plan(*ACROSS).points) >= R


def test_glass_on_the_map_does_not_move_a_true_pose():
    planner, room = Planner(R), worlds.floor(8, 5)
    planner.add_map(room.with_box(0, 0.8, 8, 0.9).free)
    for x in np.arange(3, 6.5, 0.25):
        report = planner.add_scan(scan_of(room, (x, 0.45, 0)))
        assert report.correction.of_points(x + 0.45j) == pytest.approx(x + 0.45j, abs=0.03)


def test_a_live_map_follows_its_updates_and_keeps_one_copy():
    planner = tracked(ACROSS)
    live, cells = Recorder(planner).live_map, np.zeros((40, 60))
    live.set(cells, cells.shape, 0.1, (0, 0))
    live.patch(np.full(40, 100), (40, 1), 0, 30)
    assert clearance_or_refused(planner, ROOM, *ACROSS) == np.inf
    cells[:, 30] = -1  # SLAM has withdrawn the wall.
    live.set(cells, cells.shape, 0.1, (0, 0))
    assert planner.plan(*ACROSS).certified and len(planner.model.store.map.maps) == 1
    with pytest.raises(InputError, match="outside the map"):
        live.patch(np.zeros(4), (2, 2), 39, 0)


@pytest.mark.parametrize("window", [0.0, 300.0])
def test_passers_by_leave_no_tiles_and_move_no_wall(window, monkeypatch):
    def watch_people():
        hall, rng = worlds.floor(10, 10, [(7, 7, 7.5, 7.5)]), np.random.default_rng(0)
        recorder = Recorder(planner := Planner(R), TrustSettings(correction_window=window))
        for step in range(150):
            pose, (x, y) = (5 + step % 2 * 0.11, 5, 0), 5 + rng.uniform(-3, 3, 2)
            world = hall if step % 3 or (x > 4 and y > 4) else hall.with_box(x, y, x + 0.4, y + 0.4)
            recorder.add_pose(2.0 * step, *pose)
            recorder.add_scan(scan_of(world, pose, 2.0 * step, step))
            planner.refresh()
        count, walls = planner.model.store.walls.tiles.count, [np.sort(planner.walls @ (1, 1j))]
        recorder.take_back()
        return count, [*walls, np.sort(planner.walls @ (1, 1j))]

    count, walls = watch_people()
    monkeypatch.setattr(Tiles, "release", lambda *_: None)
    unreleased, expected = watch_people()
    assert len(walls[0]) > 15 and all(map(np.array_equal, walls, expected))
    assert count < 0.9 * unreleased
