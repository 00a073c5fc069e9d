"""The planner beside a running Nav2, for the trees in behavior_trees/. Start it first."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from ricci_planner_ros.ros import launching


def nodes(context: LaunchContext) -> list[Node]:
    role = {"beside_nav2": True, "use_goal_pose": False}
    return [launching.node(context, "planner_node", role)]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*launching.arguments(), OpaqueFunction(function=nodes)])
