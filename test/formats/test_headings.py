"""Headings from tables, for a robot with a footprint."""

import json
import math

import numpy as np
import pytest

from ricci_planner_ros import InputError, Planner, PlanningError
from ricci_planner_ros.cli.main import main
from ricci_planner_ros.formats.learn import learn_file
from ricci_planner_ros.formats.options import ReadOptions
from ricci_planner_ros.sim.bodies import RECTANGLE
from ricci_planner_ros.sim.laps import driven

POSES = driven((1, 1, 0.7), [(1.5, 0), (0, math.pi / 2), (1.5, 0), (0.6, -1), (0.5, 0)])
X, Y, YAW = POSES.T
TIME, ZERO, QZ, QW = np.arange(len(X)) / 5, 0 * X, np.sin(YAW / 2), np.cos(YAW / 2)
ROS = "header.stamp,pose.position.x,pose.position.y," + ",".join(
    f"pose.orientation.{a}" for a in "xyzw"
)


def learned(folder, header, values, planner=None, **options):
    np.savetxt(
        folder / "poses.csv", np.column_stack(values), delimiter=",", header=header, comments=""
    )
    planner = planner or Planner(footprint=RECTANGLE)
    return planner, learn_file(
        planner, folder / "poses.csv", ReadOptions(**{"track": True} | options)
    )


@pytest.mark.parametrize(
    ("header", "columns", "options"),
    [
        ("x,y,yaw,yaw_rate", (X, Y, YAW, ZERO), {}),
        ("x,y,theta", (X, Y, YAW), {"track": False}),
        ("X,Y,Heading (deg)", (X, Y, np.degrees(YAW)), {}),
        ("x,y,a,b", (X, Y, ZERO, YAW), {"columns": "yaw=b"}),
        ("x,y,qw,qx,qy,qz", (X, Y, -QW, ZERO, ZERO, -QZ), {}),
        (ROS, (TIME, X, Y, ZERO, ZERO, QZ, QW), {}),
        ("", (TIME, X, Y, ZERO, ZERO, ZERO, QZ, QW), {}),
        ("", (X, Y, YAW), {}),
    ],
)
def test_each_way_of_writing_a_heading_proves_the_turn(tmp_path, header, columns, options):
    assert learned(tmp_path, header, columns, **options)[0].plan(POSES[3], POSES[-3]).certified


@pytest.mark.parametrize("wrong", [np.degrees(YAW), math.pi / 2 - YAW, ZERO])
def test_headings_that_do_not_fit_the_track_are_refused_unless_nothing_uses_them(tmp_path, wrong):
    with pytest.raises(InputError, match="off the way that the robot drove"):
        learned(tmp_path, "x,y,yaw", (X, Y, wrong))
    assert learned(tmp_path, "x,y,yaw", (X, Y, wrong), Planner(0.2))[0].sample_count
    planner, lesson = learned(tmp_path, "x,y,yaw", (X, Y, wrong), columns="yaw=none")
    assert "for want of a heading" in lesson.left_out[0]
    with pytest.raises(PlanningError, match="without headings"):
        planner.plan(POSES[3], POSES[-3])


def test_the_command_line_learns_a_footprint_and_writes_its_headings(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    learned(tmp_path, "x,y,yaw", (X, Y, YAW))
    table, memory, path, picture = (
        str(tmp_path / n) for n in ("poses.csv", "m.ricci", "p.csv", "p.png")
    )
    assert main(["learn", table, "--track", "--footprint", str(RECTANGLE), "-o", memory]) == 0
    assert main(["learn", table, "--track", "--robot-radius", "0.2", "-o", memory]) != 0
    capsys.readouterr()
    ends = ["--start", *map(str, POSES[0]), "--goal", *map(str, POSES[-1])]
    assert main(["plan", memory, *ends, "--json", "-o", path, "--plot", picture]) == 0
    headings = json.loads(capsys.readouterr().out)["headings"]
    assert np.allclose(np.loadtxt(path, delimiter=",", skiprows=1)[:, 2], headings, atol=1e-5)
    assert np.allclose([headings[0], headings[-1]], YAW[[0, -1]], atol=0.01)
    assert main(["plan", memory, *ends[:-1], "-2", "--plot", picture]) != 0
