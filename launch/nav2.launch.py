"""Nav2's navigation stack with this planner as its planner_server.

Use it in place of nav2_bringup's navigation_launch.py, which hard-codes the stock planner.
Localisation is started separately, as with that file.
"""

import tempfile
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.descriptions import ParameterFile
from nav2_common.launch import RewrittenYaml

from ricci_planner_ros.ros import launching
from ricci_planner_ros.ros.nav2_stack import SERVERS, Nav2Stack

OVERRIDES = str(Path(get_package_share_directory("ricci_planner_ros"), "config", "nav2.yaml"))
ZONES = {"use_keepout_zones": "KEEPOUT_ZONE_ENABLED", "use_speed_zones": "SPEED_ZONE_ENABLED"}


def nav2_stack(given: dict[str, str]) -> Nav2Stack:
    source = given["nav2_params_file"] or Path(
        get_package_share_directory("nav2_bringup"), "params", "nav2_params.yaml"
    )
    text = Path(source).read_text(encoding="utf-8")
    for argument, word in ZONES.items():
        text = text.replace(word, given[argument])
    return Nav2Stack(yaml.safe_load(text))


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    stack = nav2_stack(given)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(stack.parameters, file)
    rewritten = RewrittenYaml(
        source_file=file.name,
        root_key=given["namespace"],
        param_rewrites={"use_sim_time": given["use_sim_time"]},
        convert_types=True,
    )
    nav2_parameters = ParameterFile(rewritten, allow_substs=True)
    servers = [
        Node(
            package=SERVERS[name].package,
            executable=SERVERS[name].executable,
            # Naming the controller would rename the costmap node inside it too.
            name=None if name == "controller_server" else name,
            **launching.placement(context, [nav2_parameters, OVERRIDES], stack.remappings(name)),
        )
        for name in stack.servers
    ]
    role = {"autostart": False, "use_goal_pose": False}
    if stack.keepout_info_topics:
        role["keepout_info_topics"] = ", ".join(stack.keepout_info_topics)
    managed = {
        "autostart": given["autostart"].lower() == "true",
        "node_names": ["planner_server", *stack.servers],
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
                DeclareLaunchArgument(name, default_value="true", description=f"Fills in {word}.")
                for name, word in ZONES.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )
