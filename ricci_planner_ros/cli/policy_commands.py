"""`ricci-planner policy learn|show`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..formats.drives import DriveOptions, read_drives
from ..qprl import Policy, PolicySettings
from ..qprl.driving import DrivingSettings, learn_to_drive
from ..qprl.policy import FORMAT
from . import policy_pictures
from .canvas import check_format
from .console import report
from .inputs import check_outputs
from .options import add_group, add_picture, add_subcommands, given, path_argument


def add_to(commands: Any) -> None:
    learning, showing = add_subcommands(
        commands, "policy", "learn to drive from a log, with no proof", [learn, show]
    )
    path_argument(learning, "files", "Tables or bags.", nargs="+", metavar="FILE")
    path_argument(learning, "-o", "The policy to write.", "--output", required=True)
    path_argument(learning, "--plot", "Draw it, as show does.")
    add_group(learning, "the policy", PolicySettings, DrivingSettings)
    add_group(learning, "reading files", DriveOptions)
    path_argument(showing, "policy", "A saved policy.")
    showing.add_argument(
        "--goal", type=float, nargs=2, metavar=("X", "Y"), help="Unset: a place in the log."
    )
    add_picture(showing)


def learn(arguments: Namespace) -> None:
    """Learn a policy from a robot's poses and commands."""
    check_outputs(arguments.files, arguments.output, arguments.plot, replacing=FORMAT)
    check_format(arguments.plot)
    drives, frame = read_drives(arguments.files, DriveOptions(**given(arguments, DriveOptions)))
    settings = DrivingSettings(**given(arguments, DrivingSettings))
    policy = learn_to_drive(drives, settings, **given(arguments, PolicySettings))
    policy.about["frame"] = frame
    policy.save(arguments.output)
    minutes = sum(np.ptp(drive.times) for drive in drives if len(drive.times)) / 60
    report(
        f"{arguments.output}: a policy from {minutes:.1f} minutes of driving"
        + (f" in frame {frame}" if frame else "")
        + "; nothing about it is proved"
    )
    if arguments.plot:
        policy_pictures.draw(policy, arguments.plot, arguments.output.name, None)


def show(arguments: Namespace) -> None:
    """Draw Φ, the cost to go and some runs."""
    file: Path = arguments.policy
    check_outputs([file], arguments.output)
    check_format(arguments.output)
    if "driving" not in (policy := Policy.load(file)).about:
        raise InputError(f"{file} is not a wheeled robot's policy, so it has no floor to draw")
    policy_pictures.draw(policy, arguments.output, file.name, arguments.goal)
