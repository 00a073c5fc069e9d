"""From messages to scans and clouds. Messages here are plain records with ROS's field names."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ricci_planner_ros import InputError, Planner, PlanningError, Recorder, Scan
from ricci_planner_ros.control.kinematics import Command
from ricci_planner_ros.sensors.cloud import place_cloud
from ricci_planner_ros.sensors.laser import place_scan, sweep_times
from ricci_planner_ros.sensors.mounting import Mounting, SensorSettings
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.robot import Robot, RobotModel
from ricci_planner_ros.sim.sweep import Sweeper, SweepModel

R = 0.2
ROOM = worlds.floor(6, 4)
PALLET = 2.8, 1.6, 3.4, 2.4
HEADER = SimpleNamespace(frame_id="sensor")
CAMERA = Mounting(np.array([0.0, 0.0, 0.6]), np.eye(3))


def scan_of(world, time=0.0, **fields):
    scan = Robot(world, (1.5, 2, 0), RobotModel(laser_range=20.0), int(10 * time)).scan()
    return replace(scan, time=time, **fields)


@pytest.mark.parametrize("says_so", [True, False])
def test_a_turning_sweep_leaves_no_floor_behind_a_wall_if_it_gives_its_beams_times(says_so):
    corridor, planner = worlds.floor(9, 1.7), Planner(R)
    robot, sweeper, trail = Robot(corridor, (4, 0.85, 0)), Sweeper(SweepModel(0.2)), []
    for step in range(120):
        robot.drive(Command(0.3, 1.5), 0.05)
        sweeper.follow(robot.time, robot.pose)
        trail.append((robot.time, *robot.pose))
        if step % 4 == 0 and step > 4:
            instant = robot.scan()
            message = SimpleNamespace(
                header=HEADER, ranges=sweeper.ranges(instant), range_min=0.0, range_max=8.0,
                angle_min=instant.angles[0], angle_increment=instant.angles[1] - instant.angles[0],
                time_increment=(0.2 if says_so else 0.0) / 359,
            )  # fmt: skip
            times, (then, x, y, yaw) = sweep_times(message, robot.time - 0.2), np.array(trail).T
            bodies = np.array([np.interp(times, then, v) for v in (x, y, np.unwrap(yaw), 0 * x)]).T
            planner.add_scan(
                place_scan(message, Mounting.level(0, 0, 0), times, bodies, SensorSettings())
            )
    points, radii = planner.model.samples.scanned_discs()
    assert len(points) > 500
    assert (corridor.clearance(points.view(float).reshape(-1, 2)) >= radii - 0.01).all() == says_so


@pytest.mark.parametrize("high_first", [False, True])
def test_a_high_laser_clears_nothing_that_a_low_one_strikes(high_first):
    low, planner = ROOM.with_box(*PALLET), Planner(R)
    recorder = Recorder(planner)
    for time in np.arange(0, 8, 0.5):
        recorder.add_pose(time, 1.5, 2)
        scans = [
            scan_of(low, time, sensor="low", height=0.1),
            scan_of(ROOM, time, sensor="high", height=0.9),
        ]
        for scan in scans[::-1] if high_first else scans:
            recorder.add_scan(scan)
    assert low.clearance(planner.samples).all()
    assert (np.abs(planner.walls - (2.8, 2)).max(axis=1) < 0.05).any()


def test_a_table_outlasts_the_box_that_stood_under_its_edge():
    planner, both = Planner(R), ROOM.with_box(3, 0, 3.1, 4)
    planner.add_track(np.linspace((1, 2), (5, 2), 50))
    for time in range(4):
        planner.add_scan(scan_of(both, time, sensor="low", height=0.1))
        planner.add_scan(scan_of(both, time, sensor="high", height=0.7))
    for time in range(4, 20):
        planner.add_scan(scan_of(ROOM, time, sensor="low", height=0.1))
    assert (np.abs(planner.model.obstacles.hits.points() - (3 + 2j)) < 0.05).any()
    planner.clear_hits()
    assert not is_open(planner)
    for time in range(20, 36):
        planner.add_scan(scan_of(ROOM, time, sensor="high", height=0.7))
    assert is_open(planner)


def test_an_absurd_time_increment_gives_way_to_scan_time():
    message = SimpleNamespace(
        ranges=np.ones(360), range_min=0.0, range_max=8.0, time_increment=0.1, scan_time=0.1
    )
    assert sweep_times(message, 5.0)[[0, -1]] == pytest.approx([5.0, 5.1])


@pytest.mark.parametrize("reading", [0.15, np.nan, -np.inf])
def test_a_robot_plans_from_rest_behind_its_own_posts(reading):
    planner = Planner(R)
    for time in range(4):
        scan = scan_of(ROOM, time, range_min=0.12)
        scan.ranges.reshape(4, 90)[:, 43:47] = reading
        planner.add_scan(scan)
    assert planner.plan((1.5, 2), (4, 2), start_is_measured=True).length < 2.55
    assert (ROOM.clearance(planner.walls) < 0.05).all()


@pytest.mark.parametrize("no_echo", [np.inf, 0.0, 8.0, 9.0])
def test_every_way_of_writing_no_echo_means_the_same(no_echo):
    scan = Scan(np.full(360, no_echo), np.radians(np.arange(360)), (0, 0, 0), range_max=8.0)
    wary, trusting = Recorder(Planner(R)), Planner(R, scan_inf_is_free=True)
    wary.add_scan(scan)
    trusting.add_scan(scan)
    assert wary.planner.sample_count == 0 and "scan_inf_is_free" in wary.holding
    assert trusting.plan((0, 0), (3, 0)).certified


def test_no_echo_at_all_needs_no_range_max():
    planner = Planner(R, scan_inf_is_free=True)
    planner.add_scan(Scan(np.full(360, np.inf), np.radians(np.arange(360)), (0, 0, 0)))
    assert planner.plan((0, 0), (3, 0)).certified


def cloud_of(time, slab=None, at=1.0, pitch=(-0.6, 0.4)):
    """A camera at (at, 2) sees the floor, a wall at x = 6, and a slab between two heights."""
    up, left = (a.ravel() for a in np.mgrid[pitch[0] : pitch[1] : 0.01, -0.7:0.7:0.01])
    rays = np.column_stack([np.ones(len(up)), np.tan(left), np.tan(up)])
    depth = np.minimum(6.0 - at, 0.6 / np.maximum(-rays[:, 2], 1e-9))
    if slab:
        y, z = (rays[:, 1:] * (3 - at) + (0, 0.6)).T
        depth[(np.abs(y) < 0.5) & (z >= slab[0]) & (z <= slab[1])] = 3 - at
    points = np.vstack([rays * depth[:, None], [np.nan] * 3, [0] * 3]).astype("<f4")
    fields = [SimpleNamespace(name=n, offset=4 * k, datatype=7) for k, n in enumerate("xyz")]
    message = SimpleNamespace(
        header=HEADER, fields=fields, is_bigendian=False, data=points.tobytes(),
        height=1, width=len(points), point_step=12, row_step=points.nbytes,
    )  # fmt: skip
    return place_cloud(
        message, CAMERA, time, np.array([at, 2, 0]), SensorSettings(cloud_max_height=1.1)
    )


def is_open(planner):
    try:
        return planner.plan((1, 2), (5, 2)).certified
    except PlanningError:
        return False


@pytest.mark.parametrize(
    ("slab", "blocks"),
    [((0.7, 0.8), True), ((0, 0.3), True), ((0, 0.05), False), ((1.2, 1.4), False)],
)
def test_a_cloud_blocks_within_its_band_until_it_is_seen_gone(slab, blocks, tmp_path):
    planner = Planner(R)
    planner.add_track(np.linspace((1, 2), (5, 2), 50))
    known = planner.sample_count
    for time in range(4):
        planner.add_scan(cloud_of(time, slab))
        planner.add_scan(scan_of(ROOM, time, height=0.45), learn=False)
    assert (is_open(planner), planner.sample_count) == (not blocks, known)
    planner.save(tmp_path / "memory")
    planner = Planner.load(tmp_path / "memory")
    for time in range(10, 30):  # Looking under it, or over it, clears nothing.
        planner.add_scan(cloud_of(time, slab, pitch=(-0.1, 0.0)))
    assert is_open(planner) != blocks
    for time in range(30, 50):
        planner.add_scan(cloud_of(time))
    assert is_open(planner)


def test_a_cloud_that_is_cut_short_is_refused():
    fields = [SimpleNamespace(name=n, offset=4 * k, datatype=7) for k, n in enumerate("xyz")]
    message = SimpleNamespace(
        header=HEADER, fields=fields, is_bigendian=False, data=bytes(12), height=1, width=9,
        point_step=12, row_step=108,
    )  # fmt: skip
    with pytest.raises(InputError, match="shorter"):
        place_cloud(message, CAMERA, 0.0, np.zeros(3), SensorSettings())
