"""Prints docs/parameters.md from the settings themselves."""

import json

from ..core.schema import Checked, describe
from . import controller_node, skill_node
from .parameters import written_default
from .planner import settings as planner

INTRODUCTION = """\
# Parameters

<!-- Made by: tools/ros-env python -m ricci_planner_ros.ros.reference > docs/parameters.md -->

The first table's names are also the keywords of `Planner` and, with hyphens, the options of
`ricci-planner`. In ROS, `-1` or `""` means unset; in Python, `None`. A change to a running node is
checked as a whole, and is refused with a reason if it is invalid or comes too late.
"""
UNTIL_CLEANUP = "Fixed while the planner is configured."
SECTIONS: dict[type[Checked], tuple[str, str]] = {
    planner.Settings: ("Planning", "All but `robot_radius` and `footprint` can change live."),
    planner.SourceSettings: ("Planner node: sources and memory", UNTIL_CLEANUP),
    planner.OperationSettings: ("Planner node: operation", "These can change live."),
    planner.TrustSettings: ("Planner node: trust in localisation", "These can change live."),
    planner.RoleSettings: (
        "Planner node: role",
        'Fixed at start, like `planner_plugins`: the planner ids, by default `["GridBased"]`.',
    ),
    planner.PoseSettings: ("Both nodes: the robot's pose", UNTIL_CLEANUP),
    planner.LaserSettings: ("Both nodes: sensors", UNTIL_CLEANUP),
    controller_node.ControlSettings: (
        "Controller: driving",
        "These can change live, but a footprint or a turning radius cannot come or go.",
    ),
    controller_node.ControllerSettings: ("Controller: operation", "Fixed at start."),
    controller_node.VelocitySettings: ("Controller: commands", "Fixed at start."),
    skill_node.SkillSources: ("Skill node: sources", "Fixed at start."),
    skill_node.SkillSettings: (
        "Skills",
        "These default to the saved skill's, and can change live.",
    ),
}


def reference() -> str:
    lines = [INTRODUCTION]
    for group in dict.fromkeys((*planner.GROUPS, *controller_node.GROUPS, *skill_node.GROUPS)):
        title, note = SECTIONS[group]
        lines += [f"## {title}\n\n{note}\n", "| Name | Default | Range | Meaning |", "|-|-|-|-|"]
        for entry in describe(group):
            value = written_default(entry)
            default = f"`{json.dumps(value)}`"
            lines.append(f"| `{entry.name}` | {default} | {entry.allowed} | {entry.help} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
