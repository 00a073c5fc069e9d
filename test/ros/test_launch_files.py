"""The launch files, through the real launch_ros. They need the package to be installed."""

import sys

import pytest

pytest.importorskip("launch_ros")

from ament_index_python.packages import get_package_share_path
from nav2_msgs.action import ComputePathToPose
from nav_msgs.msg import Path
from planner_client import stamped
from rcl_interfaces.srv import GetParameters

RUN = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
arguments = [word.split(":=") for word in sys.argv[2:]]
file = IncludeLaunchDescription(
    PythonLaunchDescriptionSource(sys.argv[1]), launch_arguments=arguments
)
service = LaunchService()
service.include_launch_description(LaunchDescription([file]))
sys.exit(service.run())
"""


@pytest.mark.parametrize(
    ("file", "prefix", "controllers"),
    [("robot.launch.py", "/one", 1), ("beside_nav2.launch.py", "/one/ricci_planner", 0)],
)
def test_a_launched_planner_answers_in_its_namespace(graph, tmp_path, file, prefix, controllers):
    track = tmp_path / "my: track.csv"
    track.write_text("x,y\n0,0\n1,0\n2,0\n")
    arguments = ["robot_radius:=0.2", "namespace:=one", "site:=007", f"samples_file:={track}"]
    # A section for one node would beat the arguments, if it were left to ROS.
    own = tmp_path / "own.yaml"
    own.write_text(
        "/**: {ros__parameters: {pose_source: pose}}\n"
        "/one/ricci_planner:\n  ros__parameters:\n    robot_radius: 3.0\n"
    )
    arguments += [f"ricci_params_file:={own}", "use_scan:=false"]
    source = get_package_share_path("ricci_planner_ros") / "launch" / file
    graph.launch(
        "launch", [sys.executable, "-c", RUN, source, *arguments, "samples_are_track:=true"]
    )
    action = graph.action(ComputePathToPose, f"{prefix}/compute_path_to_pose")
    request = ComputePathToPose.Goal(goal=stamped(2, 0), start=stamped(0, 0), use_start=True)
    handle = graph.result(action.send_goal_async(request))
    assert len(graph.result(handle.get_result_async()).result.path.poses) > 40
    asked = GetParameters.Request(names=["robot_radius", "use_scan"])
    radius, use_scan = graph.call(GetParameters, "/one/ricci_planner/get_parameters", asked).values
    assert (radius.double_value, use_scan.bool_value) == (0.2, False)
    waypoints = graph.publisher(Path, "/one/waypoints", listeners=controllers)
    assert waypoints.get_subscription_count() == controllers
