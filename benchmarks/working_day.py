"""The node's working day: poses at 100 Hz, a laser at 10 Hz, people, and a plan a second."""

import argparse
import gc
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import ComputePathToPose
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from ricci_planner_ros import Planner
from ricci_planner_ros.control.kinematics import STOP
from ricci_planner_ros.demo.graph import Graph
from ricci_planner_ros.ros.messages import to_pose, to_stamp
from ricci_planner_ros.ros.sim_poses import BASE, SimulatedPoses
from ricci_planner_ros.ros.transforms import tf2_installed
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.crowd import RobotAmongPeople
from ricci_planner_ros.sim.ground_truth import TrueMap, length
from ricci_planner_ros.sim.localisation import ErrorModel
from ricci_planner_ros.sim.robot import RobotModel
from ricci_planner_ros.sim.sweep import Sweeper, SweepModel

from .cases import RADIUS, load_worlds
from .node import cpu_seconds
from .report import machine, resident_mb, table

POSE_RATE, SCAN_RATE, SPEED, PEOPLE = 100, 10, 0.5, 30  # Hz, Hz and m/s
WARM_UP = 10  # s


def errands(planner: Planner, world: TrueMap, seconds: float) -> np.ndarray:
    """For each pose: x, y and yaw, and the x and y of the goal."""
    rng, rows = np.random.default_rng(0), []
    here = world.sample(1, 0.6, rng)[0]
    while sum(map(len, rows)) < seconds * POSE_RATE:
        path = planner.plan(here, goal := world.sample(1, 0.6, rng)[0]).points
        shares = np.linspace(0, len(path) - 1, round(length(path) / SPEED * POSE_RATE))
        x, y = (np.interp(shares, np.arange(len(path)), axis) for axis in path.T)
        rows.append(
            np.column_stack([x, y, np.angle(np.gradient(x + 1j * y)), np.tile(goal, (len(x), 1))])
        )
        here = goal
    return np.vstack(rows)


def drive(world: TrueMap, route: np.ndarray, began: float) -> None:
    """Be the robot. It has a process of its own, so that it delays no request."""
    people = world.sample(PEOPLE, 0.3, np.random.default_rng(0))
    robot = RobotAmongPeople(world, tuple(route[0, :3]), people, RobotModel(beams=720))
    rclpy.init(args=[])  # in the private domain that it has inherited
    node = rclpy.create_node("robot")
    sweeper = Sweeper(SweepModel(1 / SCAN_RATE))
    poses = SimulatedPoses(node, ErrorModel(0.05), sweeper, "map")
    scans = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
    tf = node.create_publisher(TFMessage, "/tf", 100)
    for step, pose in enumerate(route[:, :3].tolist()):
        robot.time, robot.pose = began + step / POSE_RATE, tuple(pose)
        time.sleep(max(robot.time - time.time(), 0))
        poses.publish(stamp := to_stamp(robot.time), robot.pose)
        correction, odometry = poses.links(stamp)
        is_scan = not step % (POSE_RATE // SCAN_RATE)
        correction.header.stamp = to_stamp(robot.time + 1)  # as AMCL dates it
        tf.publish(TFMessage(transforms=[odometry] + [correction] * is_scan))
        if is_scan:
            scans.publish(poses.scan_message(robot.scan(), BASE))
            robot.drive(STOP, 1 / SCAN_RATE)


def day(folder: Path, world: TrueMap, seconds: int) -> dict[str, object]:
    planner, source = Planner(RADIUS), "tf" if tf2_installed() else "odometry"
    planner.add_map(world.free)
    planner.save(folder / "site")
    route = errands(planner, world, seconds + WARM_UP + 5)
    with Graph(folder) as graph:
        node = graph.start(
            "planner_node", robot_radius=RADIUS, pose_source=source, memory_file=folder / "site"
        )
        graph.await_planner()
        action, began = graph.action(ComputePathToPose, "compute_path_to_pose"), time.time() + 3
        robot = multiprocessing.get_context("spawn").Process(
            target=drive, args=(world, route, began), daemon=True
        )
        robot.start()
        graph.spin(began + WARM_UP - time.time())
        gc.freeze()
        dropped = node.output.count("dropped")  # The first scans come before any pose.
        used, times, answered = cpu_seconds(node.pid), [], 0
        for second, jitter in enumerate(np.random.default_rng(0).uniform(0, 0.1, seconds), WARM_UP):
            time.sleep(max(began + second + jitter - time.time(), 0))
            goal = PoseStamped(
                header=Header(frame_id="map"), pose=to_pose(*route[second * POSE_RATE, 3:])
            )
            gc.disable()  # This client's own collections are not the server's delay.
            asked = time.perf_counter()
            handle = graph.result(action.send_goal_async(ComputePathToPose.Goal(goal=goal)))
            answered += bool(graph.result(handle.get_result_async()).result.path.poses)
            times.append(1000 * (time.perf_counter() - asked))
            gc.enable()
        share = (cpu_seconds(node.pid) - used) / (time.time() - began - WARM_UP)
        peak, own = resident_mb(node.pid, "VmHWM"), resident_mb(node.pid, "RssAnon")
        robot.kill()
        robot.join()
        dropped = node.output.count("dropped") - dropped
    return {
        "poses": source,
        "answered": f"{answered}/{seconds}",
        "share of a core": f"{share:.1%}",
        "peak MB": f"{peak:.0f}",
        "MB that no file backs": f"{own:.0f}",
        "request to result, ms: median (p99)": "{:.0f} ({:.0f})".format(
            *np.percentile(times, [50, 99])
        ),
        "warnings of dropped scans": dropped,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", type=Path, nargs="?", help="a map's YAML; default: generated racks")
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    (world,) = load_worlds([options.map]).values() if options.map else [worlds.warehouse()]
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        table("A working day", [day(Path(folder), world, options.seconds)])


if __name__ == "__main__":
    main()
