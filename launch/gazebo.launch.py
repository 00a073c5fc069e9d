"""The planner and the controller on a robot in Gazebo. Needs ros_gz_sim and ros_gz_bridge."""

import shlex
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ricci_planner_ros.sim.sdf import ROBOT_RADIUS

PACKAGE = "ricci_planner_ros"
SHARE = get_package_share_path(PACKAGE)
ARGUMENTS = {
    "world": ("home", "home, maze, or an SDF file made by ricci-world"),
    "gui": ("true", "Show Gazebo's window"),
    "rviz": ("false", "Start RViz, whose 2D Goal Pose tool sends the robot"),
    "allow_unknown": ("true", "Take goals beyond proven ground, as the laser confirms the way"),
    "memory_file": ("", "Where the planner keeps what it learns"),
}


def gazebo(context: LaunchContext) -> list[Action]:
    name = LaunchConfiguration("world").perform(context)
    shipped = {file.stem: file for file in SHARE.glob("worlds/*.sdf")}
    world = shipped.get(name, Path(name).expanduser().resolve())
    if not world.is_file():
        raise FileNotFoundError(f"world must be one of {sorted(shipped)} or a file, not {name!r}")
    gui = IfCondition(LaunchConfiguration("gui")).evaluate(context)
    words = ["-r", *([] if gui else ["-s", "--headless-rendering"]), str(world)]
    source = get_package_share_path("ros_gz_sim") / "launch" / "gz_sim.launch.py"
    # ros_gz_sim hands gz_args to a shell.
    arguments = {"gz_args": shlex.join(words), "on_exit_shutdown": "true"}
    return [
        IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(source)), launch_arguments=arguments.items()
        )
    ]


def generate_launch_description() -> LaunchDescription:
    robot = {"use_sim_time": True, "robot_radius": ROBOT_RADIUS}
    planner = {
        "scan_inf_is_free": True,
        "allow_unknown": ParameterValue(LaunchConfiguration("allow_unknown"), value_type=bool),
        "memory_file": ParameterValue(LaunchConfiguration("memory_file"), value_type=str),
    }
    bridge = {"config_file": str(SHARE / "config" / "gazebo_bridge.yaml")}
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            OpaqueFunction(function=gazebo),
            Node(package="ros_gz_bridge", executable="parameter_bridge", parameters=[bridge]),
            Node(
                package=PACKAGE,
                executable="planner_node",
                parameters=[robot, planner],
                output="screen",
            ),
            Node(
                package=PACKAGE, executable="controller_node", parameters=[robot], output="screen"
            ),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", str(SHARE / "config" / "ricci.rviz")],
                parameters=[{"use_sim_time": True}],
                condition=IfCondition(LaunchConfiguration("rviz")),
            ),
        ]
    )
