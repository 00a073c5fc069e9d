"""Nav2's navigation stack with this planner as its planner_server.

Use it in place of nav2_bringup's navigation_launch.py, which hard-codes the stock planner.
Localisation is started separately, as with that file.
"""

from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.descriptions import ParameterFile
from nav2_common.launch import ReplaceString, RewrittenYaml

from ricci_planner_ros.ros import launching

OVERRIDES = str(Path(get_package_share_directory("ricci_planner_ros"), "config", "nav2.yaml"))
# Package and executable, in the order of activation. Which of these exist depends on the
# release, so each is started only if Nav2's parameter file has a section for it.
SERVERS = {
    "controller_server": ("nav2_controller", "controller_server"),
    "smoother_server": ("nav2_smoother", "smoother_server"),
    "route_server": ("nav2_route", "route_server"),
    "behavior_server": ("nav2_behaviors", "behavior_server"),
    "velocity_smoother": ("nav2_velocity_smoother", "velocity_smoother"),
    "collision_monitor": ("nav2_collision_monitor", "collision_monitor"),
    "bt_navigator": ("nav2_bt_navigator", "bt_navigator"),
    "waypoint_follower": ("nav2_waypoint_follower", "waypoint_follower"),
    "docking_server": ("opennav_docking", "opennav_docking"),
    "following_server": ("opennav_following", "opennav_following"),
}
ZONES = {"use_keepout_zones": "KEEPOUT_ZONE_ENABLED", "use_speed_zones": "SPEED_ZONE_ENABLED"}


def velocity_remappings(name: str, started: list[str]) -> list[tuple[str, str]]:
    """Commands pass through the smoother and the collision monitor, where those run."""
    smoothed = "cmd_vel_smoothed" if "collision_monitor" in started else "cmd_vel"
    if name == "velocity_smoother":
        return [("cmd_vel", "cmd_vel_nav"), ("cmd_vel_smoothed", smoothed)]
    if name in ("controller_server", "behavior_server"):
        return [("cmd_vel", "cmd_vel_nav" if "velocity_smoother" in started else smoothed)]
    return []


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    source = given["nav2_params_file"] or str(
        Path(get_package_share_directory("nav2_bringup"), "params", "nav2_params.yaml")
    )
    sections = {key.split("/")[-1] for key in yaml.safe_load(Path(source).read_text())}
    started = [name for name in SERVERS if name in sections]
    if "bt_navigator" not in started:
        raise RuntimeError(f"{source} has no top-level bt_navigator section")
    zones = {word: LaunchConfiguration(argument) for argument, word in ZONES.items()}
    rewritten = RewrittenYaml(
        source_file=ReplaceString(source_file=source, replacements=zones),
        root_key=given["namespace"],
        param_rewrites={"use_sim_time": given["use_sim_time"]},
        convert_types=True,
    )
    nav2_parameters = ParameterFile(rewritten, allow_substs=True)
    servers = [
        Node(
            package=SERVERS[name][0],
            executable=SERVERS[name][1],
            # Naming the controller would rename the costmap node inside it too.
            name=None if name == "controller_server" else name,
            **launching.placement(
                context, [nav2_parameters, OVERRIDES], velocity_remappings(name, started)
            ),
        )
        for name in started
    ]
    role = {"autostart": False, "use_goal_pose": False}
    managed = {
        "autostart": given["autostart"].lower() == "true",
        "node_names": ["planner_server", *started],
    }
    manager = Node(
        package="nav2_lifecycle_manager",
        executable="lifecycle_manager",
        name="lifecycle_manager_navigation",
        **launching.placement(context, [managed]),
    )
    return [launching.node(context, "planner_node", role, "planner_server"), *servers, manager]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.arguments(),
            DeclareLaunchArgument(
                "nav2_params_file",
                default_value="",
                description="Your Nav2 parameters. Default: nav2_bringup's.",
            ),
            DeclareLaunchArgument(
                "autostart", default_value="true", description="Have the manager start the stack."
            ),
            *(
                DeclareLaunchArgument(name, default_value="false", description=f"Fills in {word}.")
                for name, word in ZONES.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )
