"""The planner and the controller on a real robot, with no Nav2. Give goals on goal_pose."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from ricci_planner_ros.ros import launching

CONFIG = Path(get_package_share_directory("ricci_planner_ros"), "config")


def nodes(context: LaunchContext) -> list[Node]:
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(CONFIG / "ricci.rviz")],
        condition=IfCondition(LaunchConfiguration("rviz")),
        **launching.placement(context),
    )
    return [
        launching.node(context, "planner_node"),
        launching.node(context, "controller_node"),
        rviz,
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.arguments(),
            DeclareLaunchArgument("rviz", default_value="false", description="Start RViz too."),
            OpaqueFunction(function=nodes),
        ]
    )
