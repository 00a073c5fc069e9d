"""Options that derive from the settings' own definitions, and the pieces that commands share."""

import argparse
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from ..core.schema import describe
from ..core.settings import Settings
from ..formats.options import ReadOptions
from ..skills import SkillSettings

METAVARS = {
    "m": "METRES", "s": "SECONDS", "m/s": "M/S", "rad": "RADIANS", "samples": "COUNT",
    "points": "COUNT",
}  # fmt: skip


def given(arguments: argparse.Namespace, group: type) -> dict[str, Any]:
    """The settings of this group that the user gave."""
    names = [entry.name for entry in describe(group)]
    return {name: value for name, value in vars(arguments).items() if name in names}


def with_options(message: str) -> str:
    """The library's messages name settings; here they are options, such as --max-samples."""
    entries = (*describe(Settings), *describe(ReadOptions), *describe(SkillSettings))
    names = "|".join(entry.name for entry in entries if "_" in entry.name)
    return re.sub(rf"(?<![^\s(])({names})(?=[ ,;)]|$)", lambda name: option_of(name[0]), message)


def option_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_group(
    command: argparse.ArgumentParser, title: str, *groups: type, only: Collection[str] = ()
) -> None:
    section = command.add_argument_group(title)
    for entry in (e for group in groups for e in describe(group) if not only or e.name in only):
        details: dict[str, Any] = {"action": "store_true"}
        text = entry.help
        if entry.kind is not bool:
            fallback = "|".join(filter(None, entry.choices)) or (
                "TEXT" if entry.kind is str else "NUMBER"
            )
            details = {"type": entry.kind, "metavar": METAVARS.get(entry.unit, fallback)}
        if entry.default:
            text += f" Default: {entry.default}."
        section.add_argument(
            option_of(entry.name),
            default=argparse.SUPPRESS,
            help=with_options(text).replace("%", "%%"),
            **details,
        )


def add_subcommands(
    commands: Any, name: str, purpose: str, actions: Sequence[Callable[[argparse.Namespace], None]]
) -> list[argparse.ArgumentParser]:
    """Each action is named by its function, and described by its docstring."""
    parent = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
    below, parsers = parent.add_subparsers(required=True, dest="action", metavar="ACTION"), []
    for action in actions:
        parsers.append(
            below.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        )
        parsers[-1].set_defaults(run=action)
    return parsers


def path_argument(
    command: argparse.ArgumentParser, name: str, help: str, *aliases: str, **details: Any
) -> None:
    command.add_argument(name, *aliases, type=Path, help=help, **details)


def add_picture(command: argparse.ArgumentParser) -> None:
    text = "A .png, .svg or .pdf file. Unset: open a window."
    path_argument(command, "-o", text, "--output", metavar="PICTURE")
