"""The plugin in the real planner_server. It needs Nav2, and this package built by colcon."""

import json

import numpy as np
import pytest

pytest.importorskip("rclpy")

from ament_index_python import get_package_prefix, has_resource
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import ComputePathToPose
from nav_msgs.msg import OccupancyGrid
from planner_client import link, stamped
from tf2_msgs.msg import TFMessage

from ricci_planner_ros.ros.messages import LATCHED, read_path
from ricci_planner_ros.sim.ground_truth import distance_to

if not has_resource("nav2_core__pluginlib__plugin", "ricci_planner_ros"):
    pytest.skip("the plugin was not built", allow_module_level=True)

PLANNER = {
    "planner_plugins": ["GridBased"],
    "GridBased": {"plugin": "ricci_planner_ros::RicciPlanner", "use_map": False},
}
COSTMAP = {
    "robot_radius": 0.25,
    "track_unknown_space": True,
    "update_frequency": 5.0,
    "plugins": ["walls"],
    "walls": {"plugin": "nav2_costmap_2d::StaticLayer", "map_topic": "/map"},
}


def test_the_stock_server_loads_it_and_plans_round_the_costmaps_wall(graph, tmp_path):
    file = tmp_path / "nav2.yaml"
    costmap = {"global_costmap": {"ros__parameters": COSTMAP}}
    file.write_text(
        json.dumps({"planner_server": {"ros__parameters": PLANNER}, "global_costmap": costmap})
    )
    cells = np.zeros((80, 160), np.int8)
    cells[:60, 80] = 100
    grid = OccupancyGrid(header=stamped(0, 0).header, data=cells.ravel().tolist())
    grid.info.resolution, (grid.info.height, grid.info.width) = 0.05, cells.shape
    graph.publisher(OccupancyGrid, "map", LATCHED, 0).publish(grid)
    graph.publisher(TFMessage, "tf_static", LATCHED, 0).publish(link("map", "base_link", 1))
    server = f"{get_package_prefix('nav2_planner')}/lib/nav2_planner/planner_server"
    graph.launch("planner_server", [server, "--ros-args", "--params-file", file])
    for label in ("configure", "activate"):
        request = ChangeState.Request(transition=Transition(label=label))
        assert graph.call(ChangeState, "planner_server/change_state", request).success
    action = graph.action(ComputePathToPose, "compute_path_to_pose")

    def ask(*goal):
        request = ComputePathToPose.Goal(goal=stamped(*goal), start=stamped(1, 2), use_start=True)
        handle = graph.result(action.send_goal_async(request))
        return graph.result(handle.get_result_async()).result

    graph.until(lambda: ask(7, 2).path.poses, "the costmap")
    poses = read_path(ask(7, 2, 1.0).path)
    assert np.allclose(poses[-1], (7, 2, 1.0))
    assert distance_to([(4.025, 0), (4.025, 3)], poses[:, :2]).min() >= 0.25
    assert not (refusal := ask(30, 2)).path.poses and getattr(refusal, "error_code", 204) == 204
