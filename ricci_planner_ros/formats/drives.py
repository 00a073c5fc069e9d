"""Read a wheeled robot's poses and commands from tables, arrays and bags."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.schema import Checked, setting
from ..qprl.driving import Drive
from .bag.reader import Bag, is_bag, open_bag
from .bag.source import only_topic
from .bag.whole_poses import read_poses
from .faults import blaming
from .table import hints
from .table.columns import find_column, metres_per_unit, numbered, position_pairs, unit_of
from .table.episodes import read_episodes
from .table.headings import (
    QUATERNION,
    check_along_track,
    heading_columns,
    radians_per_unit,
    yaws_of,
)
from .table.names import split_name

NAMES = {  # each role's, with the words run together
    "time": {"t", "time", "timestamp", "stamp", "headerstamp"},
    "speed": {"v", "vx", "speed", "linear", "linearx", "linearvelocity"},
    "turn_rate": {
        "w",
        "wz",
        "ω",
        "omega",
        "turnrate",
        "yawrate",
        "angular",
        "angularz",
        "angularvelocity",
    },
    "height": {"z", "height"},
    "cost": {"cost", "energy"},
}
NEEDED = "time", "x", "y", "yaw", "speed", "turn_rate"
COMMAND_WORDS = {"cmd", "command", "vel"}
COMMAND_LIFE = 1.0  # s; nobody knows whether a base still obeys an older command
RADIUS = 0.2  # m; steps of this length show which way the robot went


@dataclass(frozen=True)
class DriveOptions(Checked):
    columns: str = setting(
        "",
        "ROLE=COLUMN, with commas between, for any of time, x, y, yaw, speed, turn_rate, height "
        "and cost that its name does not show. cost is a running total.",
    )
    id_column: str = setting("", "The column that tells runs apart. Unset: one named like run.")
    frame: str = setting("", "The frame of the poses. Unset: the files'.")
    topic: str = setting("", "A bag's pose topic. Unset: tf, or else the only one.")
    robot_base_frame: str = setting("base_link", "The robot's frame in a bag's tf.")
    command_topic: str = setting("", "A bag's Twist or TwistStamped. Unset: the only one.")


def read_drives(
    paths: Sequence[str | Path], options: DriveOptions | None = None
) -> tuple[list[Drive], str]:
    """All the files' runs, and the frame that they share."""
    options = options or DriveOptions()
    drives, frame = list[Drive](), options.frame
    for path in map(Path, paths):
        with blaming(path):
            if is_bag(path):
                with open_bag(path) as bag:
                    found, own = _from_bag(bag, options)
            else:
                found, own = _from_table(path, options)
            if frame and own not in ("", frame):
                raise InputError(f"it is in frame {own!r}, not in {frame!r}")
            for x, y, yaws in (drive.poses.T for drive in found):
                if not np.isfinite(x + y + yaws).all():
                    raise InputError("a pose is not finite, or has no valid orientation")
                check_along_track(x + 1j * y, yaws, RADIUS)
        drives, frame = drives + found, frame or own
    return drives, frame


def _from_bag(bag: Bag, options: DriveOptions) -> tuple[list[Drive], str]:
    if options.columns or options.id_column:
        raise InputError("--columns and --id-column are for tables")
    by_tf = "/tf" in bag.types and not options.topic
    times, poses, frame = read_poses(
        bag, options.topic, options.frame, options.robot_base_frame * by_tf
    )
    topic = only_topic(
        bag, ("Twist", "TwistStamped"), options.command_topic, "the commands with --command-topic"
    )
    twists = [(received, getattr(m, "twist", m)) for _, received, m in bag.messages([topic])]
    commands = np.array([(received, t.linear.x, t.angular.z) for received, t in twists])
    # By the time of recording, since a Twist has no stamp. One sent with a pose belongs to it.
    latest = (
        commands[:, 0].searchsorted(times + np.median(np.diff(times, append=times[-1])) / 2) - 1
    )
    obeyed = (latest >= 0) & (times - commands[latest, 0] < COMMAND_LIFE)
    planar = np.column_stack([poses[:, :2], yaws_of(poses[:, 3:])])
    return [
        Drive(times[obeyed], planar[obeyed], commands[latest[obeyed], 1:], poses[obeyed, 2])
    ], frame


def _from_table(path: Path, options: DriveOptions) -> tuple[list[Drive], str]:
    if options.topic or options.command_topic:
        raise InputError("--topic and --command-topic are for bags")
    parts = (part.partition("=") for part in options.columns.split(",") if part)
    named = {role.strip().lower(): column.strip() for role, _, column in parts}
    if not (named.keys() <= {*NEEDED, *NAMES} and all(named.values())):
        raise InputError(
            f"columns must be ROLE=COLUMN, with roles from {', '.join(NEEDED)}, height and cost"
        )
    roles: list[str] = []
    clock = ""

    def choose(
        names: Sequence[str], units: Sequence[str], first: Sequence[str]
    ) -> dict[str, tuple[int, float]]:
        nonlocal clock
        found = _by_name(names) | {
            role: find_column(column, names, first) for role, column in named.items()
        }
        if missing := [r for r in NEEDED if r not in found and not (r == "yaw" and "qw" in found)]:
            raise InputError(
                f"no column is clearly {' or '.join(missing)}; name it with --columns "
                f"{missing[0]}=COLUMN, from {numbered(names or first)}"
            )
        roles.extend(found)
        clock = names[found["time"]] if names else ""
        return {
            role: (c, _scale(role, names[c], units[c]) if names else 1.0)
            for role, c in found.items()
        }

    runs, frame = read_episodes(path, choose, options.id_column, named.get("x", ""))
    return [_drive(dict(zip(roles, run.T, strict=True)), clock) for run in runs], frame


def _by_name(names: Sequence[str]) -> dict[str, int]:
    found = heading_columns(names)
    if len(pairs := position_pairs(names)) == 1:
        found["x"], found["y"] = pairs[0]
    words = ["".join(w for w in split_name(name)[0] if w not in COMMAND_WORDS) for name in names]
    for role, spellings in NAMES.items():
        if len(columns := [c for c, own in enumerate(words) if own in spellings]) == 1:
            found[role] = columns[0]
    return found


def _scale(role: str, name: str, unit_below: str) -> float:
    if role in ("x", "y", "height"):
        return metres_per_unit(name, unit_below)
    unit = unit_of(name, unit_below)
    if role in ("speed", "turn_rate") and unit not in ("", "m/s", "rad/s"):
        raise InputError(
            f"column {name.strip()!r} is in {unit!r}; commands must be in m/s and rad/s"
        )
    return radians_per_unit(name, unit_below) if role == "yaw" else 1.0


def _drive(columns: dict[str, np.ndarray], clock: str) -> Drive:
    yaws = (
        columns["yaw"]
        if "yaw" in columns
        else yaws_of(np.column_stack([columns[r] for r in QUATERNION]))
    )
    return Drive(
        columns["time"] * hints.seconds_per_unit(clock, columns["time"]),
        np.column_stack([columns["x"], columns["y"], yaws]),
        np.column_stack([columns["speed"], columns["turn_rate"]]),
        columns.get("height"),
        columns.get("cost"),
    )
