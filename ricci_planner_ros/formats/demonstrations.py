"""Read demonstrations of an arm's tool from tables, arrays and bags."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.schema import Checked, setting
from ..skills.demonstrations import WIDEST, span_of
from .bag.reader import is_bag, open_bag
from .bag.whole_poses import read_poses
from .faults import blaming
from .table.columns import AXES, find_column, metres_per_unit, numbered, position_pairs, unit_of
from .table.episodes import MOST_ROWS, Episodes, read_episodes
from .table.headings import QUATERNION, quaternion_columns
from .table.names import METRES_PER_UNIT, split_name
from .table.reader import open_array

Chosen = dict[str, tuple[int, float]]


@dataclass(frozen=True)
class DemonstrationOptions(Checked):
    unit: str = setting(
        "",
        f"Of positions whose columns name none. Unset: m, if they span no more than {WIDEST:g}.",
        choices=("", "m", "cm", "mm"),
    )
    quaternion_order: str = setting(
        "", "Of four columns that are not named x, y, z and w.", choices=("", "xyzw", "wxyz")
    )
    columns: str = setting(
        "", "A table's X,Y,Z and then any four of a quaternion, by name or by number from 1."
    )
    id_column: str = setting(
        "", "The column that tells a table's demonstrations apart. Unset: one named like demo."
    )
    frame: str = setting("", "The frame of the poses. Unset: the files'.")
    topic: str = setting("", "A bag's topic of the tool's poses. Unset: the only one.")
    tool_frame: str = setting("", "Take the tool's poses from a bag's tf, as this frame's.")


def read_demonstrations(
    paths: Sequence[str | Path], options: DemonstrationOptions | None = None
) -> Episodes:
    """All the files' demonstrations, in metres and x y z w, and the frame that they share."""
    options = options or DemonstrationOptions()
    runs, frame = list[np.ndarray](), options.frame
    for path in map(Path, paths):
        with blaming(path):
            found = _read(path, options)
            if frame and found.frame not in ("", frame):
                raise InputError(f"it is in frame {found.frame!r}, not in {frame!r}")
            if not options.unit and (span := max(map(span_of, found.runs))) > WIDEST:
                raise InputError(f"its positions span {span:.1f}; give their unit with --unit")
        runs, frame = runs + found.runs, frame or found.frame
    return Episodes(runs, frame)


def _read(path: Path, options: DemonstrationOptions) -> Episodes:
    if is_bag(path):
        if options.unit not in ("", "m") or options.quaternion_order or options.columns:
            raise InputError("a bag states its own units and order; leave those options out")
        with open_bag(path) as bag:
            _, poses, frame = read_poses(bag, options.topic, options.frame, options.tool_frame)
        return Episodes([poses], frame)
    if options.topic or options.tool_frame:
        raise InputError("--topic and --tool-frame are for bags")
    if path.suffix.lower() == ".npy" and (stack := open_array(path)).ndim == 3:
        if not 0 < stack.size <= 8 * MOST_ROWS:
            raise InputError(
                f"its array has shape {stack.shape}; it needs 1 to {MOST_ROWS:,} poses"
            )
        chosen = _choose(options, [], [], [f"{value:g}" for value in stack[0, 0]])
        columns, scales = zip(*chosen.values(), strict=True)
        return Episodes(list(stack[..., columns].astype(float) * scales), "")
    first = options.columns.split(",")[0].strip()
    return read_episodes(path, partial(_choose, options), options.id_column, first)


def _choose(
    options: DemonstrationOptions, names: Sequence[str], units: Sequence[str], first: Sequence[str]
) -> Chosen:
    if options.columns:
        columns = [find_column(name.strip(), names, first) for name in options.columns.split(",")]
    else:
        columns = _by_name(names) if names else list(range(len(first)))
    if len(columns) not in (3, 7):
        raise InputError(
            "name the columns of x, y and z, and then any four of a quaternion, with --columns; "
            f"they are {numbered(names or first)}"
        )
    scales = _scales(columns[:3], names, units, options)
    chosen = {role: (columns[k], scales[k]) for k, role in enumerate("xyz")}
    return chosen | ({} if len(columns) == 3 else _quaternion(columns[3:], names, options))


def _by_name(names: Sequence[str]) -> list[int]:
    if len(pairs := position_pairs(names)) != 1:
        return []
    x, y = pairs[0]
    words = [split_name(name)[0] for name in names]
    wanted = [word.replace("y", "z") if word in AXES["y"] else word for word in words[y]]
    heights = [column for column, own in enumerate(words) if own == wanted and column != y]
    turn = quaternion_columns(names)
    # An orientation that is not understood must not be dropped in silence.
    other = any({"qx", "qw", "q0", "q1", "w", "roll", "rx"} & set(own) for own in words)
    return [x, y, heights[0], *turn.values()] if heights and (turn or not other) else []


def _scales(
    columns: list[int], names: Sequence[str], units: Sequence[str], options: DemonstrationOptions
) -> list[float]:
    given = METRES_PER_UNIT[options.unit]
    stated = {
        column: metres_per_unit(names[column], units[column])
        for column in columns
        if names and unit_of(names[column], units[column])
    }
    if options.unit and set(stated.values()) - {given}:
        raise InputError(f"its header states another unit than --unit {options.unit}")
    return [stated.get(column, next(iter(stated.values()), given)) for column in columns]


def _quaternion(columns: list[int], names: Sequence[str], options: DemonstrationOptions) -> Chosen:
    named = {"".join(split_name(names[column])[0])[-1:]: column for column in columns if len(names)}
    if named.keys() != set("xyzw"):
        if not options.quaternion_order:
            raise InputError(
                "nothing says whether its quaternions begin or end with w; give "
                "--quaternion-order wxyz or xyzw"
            )
        named = dict(zip(options.quaternion_order, columns, strict=True))
    return {role: (named[role[1]], 1.0) for role in QUATERNION}
