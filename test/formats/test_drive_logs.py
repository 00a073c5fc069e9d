"""Poses and commands read the same from a table and from a bag."""

import numpy as np
import pytest

from ricci_planner_ros import InputError
from ricci_planner_ros.formats.drives import DriveOptions, read_drives
from ricci_planner_ros.sim.slope import wander

DRIVE = wander(30)
ROWS = np.column_stack([DRIVE.times + 1, DRIVE.poses, DRIVE.commands, DRIVE.heights])


def read(folder, header, rows, **options):
    np.savetxt(folder / "log.csv", rows, delimiter=",", header=header, comments="")
    return read_drives([folder / "log.csv"], DriveOptions(**options))[0]


def assert_same(drives):
    (drive,) = drives
    found = np.column_stack([drive.times - drive.times[0] + 1, *drive[1:4]])
    np.testing.assert_allclose(found, ROWS, atol=1e-6)


@pytest.mark.parametrize(
    ("header", "scales", "options"),
    [
        ("time,x,y,yaw,v,w,z", 1, {}),
        (
            "T (ms),X (cm),Y (cm),Heading (deg),cmd_vel.linear.x,cmd_vel.angular.z,Height",
            [1000, 100, 100, 180 / np.pi, 1, 1, 1],
            {},
        ),
        ("", 1, {"columns": "time=1,x=2,y=3,yaw=4,speed=5,turn_rate=6,height=7"}),
    ],
)
def test_tables(tmp_path, header, scales, options):
    assert_same(read(tmp_path, header, ROWS * scales, **options))


def test_what_is_missing_or_wrong_is_named(tmp_path):
    with pytest.raises(InputError, match="turn_rate=COLUMN"):
        read(tmp_path, "time,x,y,yaw,v,u,z", ROWS)
    with pytest.raises(InputError, match="off the way"):
        read(tmp_path, "time,x,y,yaw,v,w,z", ROWS * [1, 1, 1, 57, 1, 1, 1])
    with pytest.raises(InputError, match="m/s and rad/s"):
        read(tmp_path, "time,x,y,yaw,v,w (deg/s),z", ROWS)


def test_a_bag(tmp_path):
    pytest.importorskip("rosbags")
    from recording import Recording, turned

    bag = Recording(tmp_path)
    for time, x, y, yaw, speed, turn_rate, z in ROWS:
        bag.tf(time, "map", "base_link", x, y, z, turned(yaw))
        bag.pose("/pose", time, "map", x, y, turned(yaw), z=z)
        bag.command(time + 0.002, speed, turn_rate)
    path = bag.write()
    for topic in "", "/pose":
        drives, frame = read_drives([path], DriveOptions(topic=topic))
        assert frame == "map"
        assert_same(drives)
