"""The round trip of ComputePathToPose, beside NavFn's in the same planner_server.

It needs Nav2, and this package built by colcon.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ament_index_python import get_package_prefix
from geometry_msgs.msg import PoseStamped, TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import ComputePathToPose
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from ricci_planner_ros.demo.graph import Graph
from ricci_planner_ros.ros.messages import LATCHED, seconds, to_pose
from ricci_planner_ros.sim.ground_truth import TrueMap

from .cases import load_worlds, timed
from .report import machine, table

PLANNERS = {"this": "ricci_planner_ros::RicciPlanner", "NavFn": "nav2_navfn_planner::NavfnPlanner"}
COSTMAP = {  # Nav2's stock one, with no laser
    "robot_radius": 0.22,
    "track_unknown_space": True,
    "update_frequency": 1.0,
    "plugins": ["walls", "inflation"],
    "walls": {"plugin": "nav2_costmap_2d::StaticLayer", "map_topic": "/map"},
    "inflation": {
        "plugin": "nav2_costmap_2d::InflationLayer",
        "cost_scaling_factor": 3.0,
        "inflation_radius": 0.7,
    },
}
HEADER = Header(frame_id="map")


def start_server(graph: Graph, world: TrueMap, robot: np.ndarray) -> None:
    server = {"planner_plugins": list(PLANNERS)} | {n: {"plugin": p} for n, p in PLANNERS.items()}
    sections = {
        "planner_server": {"ros__parameters": server},
        "global_costmap": {"global_costmap": {"ros__parameters": COSTMAP}},
    }
    (file := graph.folder / "nav2.yaml").write_text(json.dumps(sections))
    grid = OccupancyGrid(header=HEADER, data=np.where(world.free.cells, 0, 100).ravel().tolist())
    grid.info.resolution, grid.info.origin = world.resolution, to_pose(*world.free.origin)
    grid.info.height, grid.info.width = world.free.cells.shape
    graph.publisher(OccupancyGrid, "map", LATCHED, 0).publish(grid)
    link = TransformStamped(header=HEADER, child_frame_id="base_link")
    link.transform.translation.x, link.transform.translation.y = robot.tolist()
    graph.publisher(TFMessage, "tf_static", LATCHED, 0).publish(TFMessage(transforms=[link]))
    program = f"{get_package_prefix('nav2_planner')}/lib/nav2_planner/planner_server"
    graph.launch("planner_server", [program, "--ros-args", "--params-file", file])
    for label in ("configure", "activate"):
        change = ChangeState.Request(transition=Transition(label=label))
        graph.call(ChangeState, "planner_server/change_state", change)


def race(name: str, world: TrueMap, count: int) -> Iterator[dict[str, object]]:
    pairs = world.sample(2 * count, 0.35, np.random.default_rng(0)).reshape(-1, 2, 2)
    with tempfile.TemporaryDirectory() as folder, Graph(Path(folder)) as graph:
        start_server(graph, world, pairs[0, 0])
        action = graph.action(ComputePathToPose, "compute_path_to_pose")

        def ask(planner: str, pair: np.ndarray) -> ComputePathToPose.Result:
            start, goal = (PoseStamped(header=HEADER, pose=to_pose(*end)) for end in pair)
            request = ComputePathToPose.Goal(
                start=start, goal=goal, use_start=True, planner_id=planner
            )
            handle = graph.result(action.send_goal_async(request))
            return graph.result(handle.get_result_async()).result

        graph.until(lambda: ask("this", pairs[0]).path.poses, "the first path")
        rows = {planner: [] for planner in PLANNERS}
        for pair in pairs:
            for planner, own in rows.items():
                result, took = timed(lambda planner=planner, pair=pair: ask(planner, pair))
                own.append((took, seconds(result.planning_time), len(result.path.poses)))
    for planner, own in rows.items():
        trips, inside, poses = np.array(own).T
        yield {"map": name, "planner": planner, "answered": np.count_nonzero(poses)} | {
            f"{what}, ms": "{:.0f} ({:.0f})".format(*np.percentile(1000 * times, [50, 95]))
            for what, times in (("round trip", trips), ("in the server", inside))
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", type=Path, nargs="+", help="map YAML files, or folders of them")
    parser.add_argument("--requests", type=int, default=100)
    options = parser.parse_args()
    print(machine())
    worlds = load_worlds(options.maps).items()
    table("Median (p95)", (row for world in worlds for row in race(*world, options.requests)))


if __name__ == "__main__":
    main()
