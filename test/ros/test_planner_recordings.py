"""Recordings on a running node, and in a fleet of them."""

import signal

import pytest

pytest.importorskip("rclpy")

from planner_client import CORNER, Client, floor
from visualization_msgs.msg import MarkerArray

from ricci_planner_ros import Planner, Scan
from ricci_planner_ros.ros.messages import LATCHED


def answers(client, goal, start):
    return bool(client.ask(goal, start).path.poses)


def test_a_recording_is_begun_listed_shown_and_dropped(graph, tmp_path):
    file = tmp_path / "memory.ricci"
    client = Client(graph, track=CORNER, memory_file=str(file))
    assert client.set("recording", "tuesday").successful
    assert not client.command("drop_recording").success
    assert client.command("begin_recording").message == "began tuesday"
    client.give(floor(2, 3))
    graph.until(lambda: answers(client, (1, 2.5), (4, 3)), "the samples")
    names = [line.split()[0] for line in client.command("list_recordings").message.splitlines()]
    assert names == ["NAME", "samples.csv", "tuesday"]
    shown = graph.record(MarkerArray, f"{client.name}/recording_changes", LATCHED)
    assert client.command("show_recording").success
    graph.until(lambda: shown, "the markers")
    assert len(next(m for m in shown[0].markers if m.ns == "new_floor").points) > 100
    assert "backup" in client.command("drop_recording").message
    assert not answers(client, (1, 2.5), (4, 3)) and answers(client, (0, 0), (4, 3))
    assert [each.name for each in Planner.load(file).recordings] == ["samples.csv"]


def test_three_nodes_share_a_folder_and_outlive_a_kill(graph, tmp_path):
    folder = tmp_path / "fleet"
    a, b, c = (Client(graph, namespace=f"/{name}", fleet_folder=str(folder)) for name in "abc")
    a.give(floor(4, 1))
    b.give(floor(1, 4))
    graph.until(lambda: answers(c, (3.5, 0.5), (0.5, 3.5)), "both lessons")
    a.process.stop(signal.SIGKILL)
    (folder / "half.ricci").write_bytes(b"PK")
    graph.until(lambda: "half.ricci is damaged" in c.process.output, "a report")
    late = Client(graph, namespace="/d", fleet_folder=str(folder))
    assert answers(late, (3.5, 0.5), (0.5, 3.5))


@pytest.mark.parametrize("use_scan", [True, False])
def test_a_robot_that_had_a_laser_waits_for_a_scan_before_it_trusts(graph, tmp_path, use_scan):
    planner = Planner(0.2)
    planner.robot = "tug"
    planner.add_scan(Scan([2.0] * 360, [k / 57.3 for k in range(360)], (0, 0, 0)))
    planner.save(file := tmp_path / "memory.ricci")
    client = Client(graph, memory_file=str(file), robot_name="tug", use_scan=use_scan)
    assert answers(client, (1, 0), (0, 0)) != use_scan
    assert ("no scan or map" in client.diagnostics()["message"]) == use_scan
