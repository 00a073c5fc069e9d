"""The planner node under load: poses at 50 Hz, and one goal after another."""

import argparse
import gc
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from bond.msg import Status
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import ComputePathToPose
from std_msgs.msg import Header

from ricci_planner_ros import Planner
from ricci_planner_ros.demo.graph import Graph
from ricci_planner_ros.formats.table.reader import read_positions
from ricci_planner_ros.ros.messages import seconds, to_pose
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import walk

from .cases import DENSITY, RADIUS
from .report import machine, resident_mb, table

POSE_RATE = 50  # Hz
SPEED = 0.5  # m/s
IDLE = 15.0  # s
NODE = {"robot_radius": RADIUS, "pose_source": "pose"}


def request(start: np.ndarray, goal: np.ndarray) -> ComputePathToPose.Goal:
    start, goal = (
        PoseStamped(header=Header(frame_id="map"), pose=to_pose(*p)) for p in (start, goal)
    )
    return ComputePathToPose.Goal(start=start, goal=goal, use_start=True)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_share(graph: Graph, pid: int) -> float:
    used = cpu_seconds(pid)
    graph.spin(IDLE)
    return (cpu_seconds(pid) - used) / IDLE


@contextmanager
def replaying(graph: Graph, places: np.ndarray) -> Iterator[None]:
    """Report the robot at each place in turn."""
    publisher, done = graph.publisher(PoseStamped, "pose"), threading.Event()

    def replay() -> None:
        began = time.monotonic()
        for count, place in enumerate(places):
            if done.wait(began + count / POSE_RATE - time.monotonic()):
                return
            header = Header(frame_id="map", stamp=graph.node.get_clock().now().to_msg())
            publisher.publish(PoseStamped(header=header, pose=to_pose(*place)))

    thread = threading.Thread(target=replay)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def under_load(folder: Path, track: np.ndarray, goals: int) -> dict[str, object]:
    planner = Planner(RADIUS)
    planner.add_track(track)
    planner.save(folder / "track.npz")
    pairs = np.random.default_rng(0).choice(track, (goals, 2))
    with Graph(folder) as graph:
        node = graph.start("planner_node", memory_file=str(folder / "track.npz"), **NODE)
        beats = graph.record(Status, "bond")
        action = graph.action(ComputePathToPose, "compute_path_to_pose")
        acknowledged, sizes, answered = [], [], 0
        with replaying(graph, np.tile(track[0], (3000, 1))):
            graph.spin(3)
            parked = cpu_share(graph, node.pid)
        with replaying(graph, walk(track, SPEED / POSE_RATE)):
            moving = cpu_share(graph, node.pid)
            gc.disable()  # This client's own collections are not the server's delay.
            for start, goal in pairs:
                message, began = request(start, goal), time.perf_counter()
                handle = graph.result(action.send_goal_async(message))
                acknowledged.append(1000 * (time.perf_counter() - began))
                answered += bool(graph.result(handle.get_result_async()).result.path.poses)
                sizes.append(resident_mb(node.pid))
                gc.collect(0)
            gc.enable()
        peak = resident_mb(node.pid, "VmHWM")
    gaps = np.diff([seconds(beat.header.stamp) for beat in beats])
    return {
        "answered": f"{answered}/{goals}",
        "acknowledged, ms": f"{np.median(acknowledged):.1f}",
        "p99 ms": f"{np.percentile(acknowledged, 99):.1f}",
        "longest heartbeat gap, s": f"{gaps.max():.2f}",
        "peak MB": f"{peak:.0f}",
        "growth after a tenth": f"{sizes[-1] / sizes[goals // 10] - 1:.1%}",
        "CPU, parked": f"{parked:.1%}",
        "CPU, moving": f"{moving:.1%}",
    }


def cold_starts(folder: Path) -> Iterator[dict[str, object]]:
    rng, planner = np.random.default_rng(0), Planner(RADIUS)
    world = worlds.clutter(35.2, rng)
    planner.add_samples(world.sample(round(DENSITY * world.area(RADIUS)), RADIUS, rng))
    planner.save(folder / "hall.npz")
    message = request(*world.sample(2, 2 * RADIUS, rng))
    for _ in range(5):
        with Graph(folder) as graph:
            graph.spin(1.0)  # Else the client's own start-up would overlap the node's.
            began = time.perf_counter()
            graph.start("planner_node", memory_file=str(folder / "hall.npz"), **NODE)
            action = graph.action(ComputePathToPose, "compute_path_to_pose")
            found = time.perf_counter() - began
            handle = graph.result(action.send_goal_async(message))
            poses = graph.result(handle.get_result_async()).result.path.poses
            yield {
                "floor, m²": f"{world.area(RADIUS):.0f}",
                "poses": len(poses),
                "discovered, s": f"{found:.2f}",
                "answered, s": f"{time.perf_counter() - began:.2f}",
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "track", nargs="?", type=Path, help="a pose table; default: a made-up track"
    )
    parser.add_argument("--goals", type=int, default=1000)
    arguments = parser.parse_args()
    wandering = walk(np.random.default_rng(0).uniform(0, 30, (30, 2)), 0.05)
    track = read_positions(arguments.track) if arguments.track else wandering
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        table("From starting the process to the first path", cold_starts(Path(folder)))
        table("Under load", [under_load(Path(folder), track, arguments.goals)])


if __name__ == "__main__":
    main()
