"""The real planner and controller on the kinematic robot."""

import subprocess
import sys

import numpy as np
import pytest

from ricci_planner_ros.sim.ground_truth import distance_to

pytest.importorskip("rclpy")

from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.demo import routes, scenarios
from ricci_planner_ros.demo.session import Session
from ricci_planner_ros.sim.laps import driven
from ricci_planner_ros.sim.scenes import START


def test_with_odometry_alone_it_returns_along_its_track_but_not_after_a_restart(graph):
    session = Session(graph, "home", frame="odom")
    memory, way_out = graph.folder / "odom.npz", [START[:2], (2.0, 1.0), (1.5, 2.5), (1.5, 4.0)]
    planner = session.start_planner(use_scan=False, memory_file=memory)
    assert session.follow(way_out).succeeded
    back = session.go(START)
    assert back.succeeded, back
    assert distance_to(way_out, back.trail[:, :2]).max() < 0.1

    planner.stop()
    session.start_planner(use_scan=False, memory_file=memory, goal_patience=1.0)
    again = session.go((*way_out[-1], 0.0))
    assert (again.state, again.length) == ("refused", 0)


def test_it_goes_round_a_shut_door(graph):
    session = Session(graph, "home", scenarios.GOALS[-1])
    scenarios.remember_tour(session)
    detour = scenarios.closed_door(session)
    assert detour.succeeded, detour
    assert distance_to(detour.paths[0], [(5.05, 4.0)]) < 0.5
    assert distance_to(detour.trail[:, :2], [(5.05, 6.8)]) < 0.5


def test_the_track_command_plans_and_drives(tmp_path):
    pytest.importorskip("skfmm")
    track = tmp_path / "track.csv"
    np.savetxt(track, scenarios.tour()[:60], delimiter=",", header="x,y", comments="")
    options = ["--requests", "5", "--drives", "2", "-o", tmp_path]
    command = [sys.executable, "-m", "ricci_planner_ros.demo", "track", track, "home", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Answered 5 of 5" in done.stdout
    assert done.stdout.count("arrived") == 2


def test_a_route_is_its_two_ends_and_a_bad_line_is_named(tmp_path):
    file = tmp_path / "routes.txt"
    file.write_text("[(1, 2), (0, 0), (3, 4.5)]\n\n")
    np.testing.assert_array_equal(routes.read_ends(file), [[(1, 2), (3, 4.5)]])
    file.write_text("[(1, 2), (3, 4)]\nfrom here to there\n")
    with pytest.raises(InputError, match="line 2"):
        routes.read_ends(file)


def test_a_car_that_is_led_through_a_shunt_repeats_it(graph):
    session = Session(graph, "yard", (1.0, 0.8, 0.0), robot="car")
    session.start_planner(use_scan=False, allow_reversing=True)
    route = driven((1.0, 0.8, 0.0), [(2, 0), (0.4, 0.4), (-0.4, 0.4)])
    assert session.lead(route).succeeded
    back = session.go((1.0, 0.8, 0.0))
    assert back.succeeded and distance_to(route[:, :2], back.trail[:, :2]).max() < 0.08
