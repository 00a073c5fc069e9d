"""What the launch files share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument
from launch.launch_context import LaunchContext
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.descriptions import ParameterValue

from ..core.schema import describe
from ..core.settings import Settings
from .parameter_file import without
from .planner.settings import SourceSettings

PACKAGE = "ricci_planner_ros"
BODY = {"robot_radius", "footprint"}
# These can be given on the command line, and then overrule the parameter file.
SHORTCUTS = [
    entry
    for entry in (*describe(Settings), *describe(SourceSettings))
    if entry.name
    in (
        "robot_radius",
        "footprint",
        "minimum_turning_radius",
        "allow_reversing",
        "memory_file",
        "site",
        "samples_file",
        "samples_are_track",
        "seed_from_map",
        "use_scan",
    )
]


def arguments() -> list[DeclareLaunchArgument]:
    parameters = str(Path(get_package_share_directory(PACKAGE), "config", "ricci.yaml"))
    return [
        *(
            DeclareLaunchArgument(
                entry.name,
                default_value="",
                description=entry.help,
            )
            for entry in SHORTCUTS
        ),
        DeclareLaunchArgument(
            "ricci_params_file", default_value=parameters, description="This package's parameters."
        ),
        DeclareLaunchArgument("namespace", default_value="", description="Applies to tf too."),
        DeclareLaunchArgument("use_sim_time", default_value="false", description="Follow /clock."),
    ]


def placement(
    context: LaunchContext,
    parameters: Sequence[Any] = (),
    remappings: Sequence[tuple[str, str]] = (),
) -> dict[str, Any]:
    """Keywords for a Node in the robot's namespace, on its clock and its tf topics."""
    given = context.launch_configurations
    return {
        "namespace": given["namespace"],
        "parameters": [*parameters, {"use_sim_time": given["use_sim_time"].lower() == "true"}],
        "remappings": [("/tf", "tf"), ("/tf_static", "tf_static"), *remappings],
        "output": "screen",
    }


def node(
    context: LaunchContext,
    executable: str,
    role: Mapping[str, bool | str] | None = None,
    name: str | None = None,
) -> Node:
    given = context.launch_configurations
    shortcuts = {
        entry.name: ParameterValue([TextSubstitution(text=text)], value_type=entry.kind)
        for entry in SHORTCUTS
        if (text := given[entry.name])
    }
    overrides = {**shortcuts, **(role or {})}
    body = BODY if overrides.keys() & BODY else ()  # Either takes the place of both.
    file = without(Path(given["ricci_params_file"]), [*overrides, *body, "use_sim_time"])
    parameters = [str(file), overrides]
    return Node(
        package=PACKAGE,
        executable=executable,
        name=name,
        # Time for the last save, before launch resorts to SIGTERM and SIGKILL.
        sigterm_timeout="30",
        **placement(context, parameters),
    )
