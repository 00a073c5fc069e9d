"""The planner and the controller on a robot in Gazebo. Needs ros_gz_sim and ros_gz_bridge.

It takes the arguments of robot.launch.py too, such as rviz and memory_file.
"""

import shlex
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

SHARE = get_package_share_path("ricci_planner_ros")
ARGUMENTS = {
    "world": ("home", "home, maze, yard, or an SDF file made by ricci-world"),
    "gui": ("true", "Show Gazebo's window"),
    "ricci_params_file": (str(SHARE / "config" / "gazebo.yaml"), "This package's parameters"),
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
    bridge = {"config_file": str(SHARE / "config" / "gazebo_bridge.yaml")}
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            OpaqueFunction(function=gazebo),
            Node(package="ros_gz_bridge", executable="parameter_bridge", parameters=[bridge]),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(SHARE / "launch" / "robot.launch.py")),
                launch_arguments={"use_sim_time": "true"}.items(),
            ),
        ]
    )
