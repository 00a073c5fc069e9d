"""The command's arguments."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from ..core.errors import InputError
from ..core.settings import Settings
from ..formats.options import ReadOptions
from . import commands as planner_commands
from . import policy_commands, recording_commands, skill_commands
from .options import add_group, add_picture

# The settings that change what is stored, and so matter to `learn`.
LEARNING = (
    "robot_radius", "footprint", "minimum_turning_radius", "max_samples", "max_history",
    "scan_range", "scan_margin", "scan_inf_is_free", "hit_lifetime",
)  # fmt: skip


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ricci-planner",
        description="Plan certified paths from the places where something has been. "
        "No map and no ROS are needed.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    learn = _add_command(commands, "learn", "add files to a saved memory", "-o MEMORY")
    learn.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MEMORY",
        help="The memory to make, or to add to.",
    )  # fmt: skip
    learn.add_argument("--site", default="", help="The place's name; other sites are refused.")
    _add_settings(learn, LEARNING)

    plan = _add_command(commands, "plan", "plan a path", "--start X Y --goal X Y")
    for end in ("start", "goal"):
        plan.add_argument(
            f"--{end}",
            type=float,
            nargs="+",
            required=True,
            metavar=("X Y", "YAW"),
            help="In metres, or see --lat-lon; then the heading in radians, if it matters.",
        )
    plan.add_argument(
        "--lat-lon", action="store_true",
        help="The start and the goal are latitude and longitude, and the path has them too.",
    )  # fmt: skip
    plan.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="CSV",
        help="Write the path's x and y, and a body's yaw.",
    )
    plan.add_argument("--json", action="store_true", help="Print the plan as JSON.")
    plan.add_argument("--plot", type=Path, metavar="PICTURE", help="Draw the path or the refusal.")
    plan.add_argument("--animate", type=Path, metavar="GIF", help="Show the path settling.")
    _add_backdrop(plan)
    _add_settings(plan)

    show = _add_command(commands, "show", "draw the field, islands, narrow places and lanes")
    add_picture(show)
    _add_backdrop(show)
    _add_settings(show, (*LEARNING, "min_clearance"))

    info = _add_command(commands, "info", "print area, size, frame, radius and islands")
    info.add_argument("--json", action="store_true", help="Print the figures as JSON.")
    _add_settings(info, (*LEARNING, "min_clearance"))

    recording_commands.add_to(commands)
    skill_commands.add_to(commands)
    policy_commands.add_to(commands)
    return parser


def _add_command(commands: Any, name: str, purpose: str, usage: str = "") -> Any:
    command = commands.add_parser(
        name,
        help=purpose,
        description=f"{purpose[0].upper()}{purpose[1:]}.",
        prog=f"ricci-planner {name}",
        usage=" ".join(f"%(prog)s FILE... {usage} [options]".split()),
    )
    command.add_argument(
        "files", type=Path, nargs="+", metavar="FILE",
        help="A pose table, .npy array, GPX track, bag, map YAML or saved memory.",
    )  # fmt: skip
    command.set_defaults(run=getattr(planner_commands, name))
    return command


def _add_backdrop(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--map", type=Path, metavar="YAML", help="A map to draw underneath. It is not learned."
    )


def _add_settings(command: argparse.ArgumentParser, planner_settings: Collection[str] = ()) -> None:
    add_group(command, "planner", Settings, only=planner_settings)
    add_group(command, "reading files", ReadOptions)
