"""`ricci-planner skill learn|plan|show`."""

import json
import math
from argparse import Namespace
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..formats.demonstrations import DemonstrationOptions, read_demonstrations
from ..learning.seeds import Seeded
from ..skills import Skill, SkillSettings
from ..skills.demonstrations import span_of
from ..skills.skill import FORMAT
from . import skill_pictures
from .canvas import check_format
from .console import report
from .inputs import check_outputs
from .options import add_group, add_picture, add_subcommands, given, path_argument


def add_to(commands: Any) -> None:
    learning, planning, showing = add_subcommands(
        commands, "skill", "teach an arm's tool by demonstration", [learn, plan, show]
    )
    path_argument(learning, "files", "Tables, arrays or bags.", nargs="+", metavar="FILE")
    path_argument(learning, "-o", "The skill to write.", "--output", required=True)
    add_group(learning, "the skill", SkillSettings, Seeded)
    add_group(learning, "reading files", DemonstrationOptions)
    for command in (planning, showing):
        path_argument(command, "skill", "A saved skill.")
    for end in ("start", "goal"):
        planning.add_argument(
            f"--{end}", type=float, nargs="+", required=True, metavar=("X Y Z", "QX QY QZ QW"),
            help="In metres; then, if it matters, a quaternion with w last.",
        )  # fmt: skip
    planning.add_argument(
        "--obstacle", type=float, nargs=4, action="append", default=[],
        metavar=("X", "Y", "Z", "RADIUS"), help="A sphere, in metres. It may be repeated.",
    )  # fmt: skip
    path_argument(planning, "-o", "Write the motion's poses as CSV.", "--output")
    planning.add_argument("--json", action="store_true", help="Print the motion as JSON.")
    path_argument(planning, "--plot", "Draw the motion.")
    add_group(planning, "in place of the skill's own", SkillSettings)
    add_picture(showing)


def learn(arguments: Namespace) -> None:
    """Learn a skill from demonstrations."""
    check_outputs(arguments.files, arguments.output, replacing=FORMAT)
    options = DemonstrationOptions(**given(arguments, DemonstrationOptions))
    shown = read_demonstrations(arguments.files, options)
    skill = Skill.learn(shown.runs, **given(arguments, Seeded), **given(arguments, SkillSettings))
    skill.frame = shown.frame
    skill.save(arguments.output)
    kind = "with orientations" if shown.runs[0].shape[1] > 3 else "of positions only"
    report(
        f"{arguments.output}: {len(shown.runs)} demonstrations {kind}, spanning "
        f"{span_of(skill.tube.poses):.2f} m" + (f" in frame {skill.frame}" if skill.frame else "")
    )


def plan(arguments: Namespace) -> None:
    """Plan a motion."""
    check_outputs([arguments.skill], arguments.output, arguments.plot)
    check_format(arguments.plot)
    if not {len(arguments.start), len(arguments.goal)} <= {3, 7}:
        raise InputError("--start and --goal each take X Y Z, or X Y Z QX QY QZ QW")
    skill = Skill.load(arguments.skill, **given(arguments, SkillSettings))
    obstacles = [(sphere[:3], sphere[3]) for sphere in arguments.obstacle]
    motion = skill.plan(arguments.start, arguments.goal, obstacles)
    turns, is_alone = motion.orientations, math.isinf(motion.clearance)
    if arguments.output:
        rows = motion.positions if turns is None else np.hstack([motion.positions, turns])
        names = ["x", "y", "z", "qx", "qy", "qz", "qw"][: rows.shape[1]]
        np.savetxt(arguments.output, rows, "%.7f", ",", header=",".join(names), comments="")
    words = f"{motion.length:.3f} m, within {motion.deviation:.3f} m of the demonstrations" + (
        "" if is_alone else f", and {motion.clearance:.3f} m between the tool and any obstacle"
    )
    if arguments.plot:
        skill_pictures.draw(skill, arguments.plot, f"A motion of {words}", motion, obstacles)
    if not arguments.json:
        report(f"certified: {words}")
        return
    figures = {
        "positions": motion.positions.tolist(),
        "orientations": None if turns is None else turns.tolist(),
        "length": motion.length,
        "deviation": motion.deviation,
        "clearance": None if is_alone else motion.clearance,
    }
    print(json.dumps(figures))


def show(arguments: Namespace) -> None:
    """Draw the demonstrations, and the latent plane with its metric."""
    check_outputs([arguments.skill], arguments.output)
    check_format(arguments.output)
    skill = Skill.load(arguments.skill)
    title = f"{arguments.skill.name}: {len(skill.demonstrations)} demonstrations"
    skill_pictures.draw(skill, arguments.output, title)
