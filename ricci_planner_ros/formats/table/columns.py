"""Decide which columns hold the position, from their names or their values. Never guess."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.errors import InputError
from ..options import ROLES, ReadOptions

METRES_PER_UNIT = {
    **dict.fromkeys(("", "m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("mm", "millimetres", "millimeters"), 0.001),
    **dict.fromkeys(("cm", "centimetres", "centimeters"), 0.01),
    **dict.fromkeys(("ft", "feet"), 0.3048),
    "km": 1000.0,
}
DEGREES = {"lat", "latitude", "lon", "long", "lng", "longitude", "deg", "degrees", "°"}
IN_DEGREES = (
    "latitude and longitude are degrees, and the planner needs metres: project them first, "
    "for example to UTM"
)
AXES = {
    "x": {"x", "tx", "px", "posx", "xpos", "east", "easting"},
    "y": {"y", "ty", "py", "posy", "ypos", "north", "northing"},
}
POSITION_WORDS = {
    "position", "pos", "pose", "p", "translation", "trans", "location", "loc", "point", "coord",
    "coordinate", "utm", "map", "odom", "world", "global", "robot", "amcl", "gt",
}  # fmt: skip
OTHER_VECTOR_WORDS = {
    "orientation", "rotation", "rot", "quat", "q", "twist", "linear", "angular", "velocity", "vel",
    "v", "speed", "acceleration", "accel", "acc", "covariance", "cov", "std", "var", "error", "err",
    "goal", "target", "delta", "pixel", "pixels", "px",
}  # fmt: skip
MOVER_WORDS = {"track", "person", "ped", "pedestrian", "robot", "agent", "vehicle", "run", "id"}


@dataclass(frozen=True)
class Columns:
    """Column numbers from 0. `numeric` begins with x and y."""

    numeric: dict[str, int]
    scales: list[float]  # to metres, for each of `numeric`
    id: int | None
    frame: int | None


def plain(text: str) -> str:
    """Text as it is compared: one spelling, one case, no padding."""
    return unicodedata.normalize("NFKC", text).strip(" \t\"'#%").casefold()


def split_name(name: str) -> tuple[list[str], str]:
    """A column name's words and its unit: "posX (mm)" gives (["pos", "x"], "mm")."""
    name = plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    bracket = re.search(r"[(\[](.*?)[)\]]", name)
    words = re.findall(r"[^\W_]+", name.replace(bracket[0], " ") if bracket else name)
    if bracket:
        return words, bracket[1].strip()
    if len(words) > 1 and words[-1] in METRES_PER_UNIT:
        return words[:-1], words[-1]
    return words, ""


def position_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """All pairs of columns whose names say that they are a position's x and y."""
    words = [split_name(name)[0] for name in names]
    if words.count(["x"]) > 1:  # bag2csv: position, x, y, z, orientation, x, y, z, w
        group: list[str] = []
        for column, own in enumerate(words):
            if own in (["x"], ["y"]):
                words[column] = group + own
            elif own:
                group = own
    stems: dict[str, dict[tuple[str, ...], list[int]]] = {"x": {}, "y": {}}
    for column, own in enumerate(words):
        for axis, spellings in AXES.items():
            found = [place for place, word in enumerate(own) if word in spellings]
            stem = tuple(own[: found[0]] + own[found[0] + 1 :]) if found else None
            if stem is not None and _means_position(set(stem)):
                stems[axis].setdefault(stem, []).append(column)
    return [
        pair
        for stem, columns in stems["x"].items()
        for pair in zip(columns, stems["y"].get(stem, []), strict=False)
    ]


def _means_position(stem: set[str]) -> bool:
    return not stem or (bool(stem & POSITION_WORDS) and not stem & OTHER_VECTOR_WORDS)


def choose_columns(
    names: Sequence[str],
    units: Sequence[str],
    cells: Sequence[Sequence[str]],
    values: np.ndarray,
    options: ReadOptions,
) -> Columns:
    """`cells` are the first rows as text and `values` as numbers; `names` may be empty."""
    chosen = {
        role: _find(column, names, cells[0]) for role, column in options.named_columns.items()
    }
    if "x" not in chosen:
        chosen["x"], chosen["y"] = _by_name(names) if names else _by_value(values, cells)
    if chosen["x"] == chosen["y"]:
        raise InputError("--columns names the same column for x and y")
    numeric = {role: chosen[role] for role in ROLES if role in chosen and role != "id"}
    if len(numeric) > 2 and not options.track:
        raise InputError(
            "height, cost and time belong to a track: add --track if rows are in order"
        )
    scales = [
        1.0 if role in ("cost", "time") or not names else _scale(names[column], units[column])
        for role, column in numeric.items()
    ]
    frames = [c for c, name in enumerate(names) if _is_frame(split_name(name)[0])]
    mover = chosen.get("id", _mover_column(names, cells))
    before = [column for column in frames if column < numeric["x"]]
    return Columns(numeric, scales, mover, before[-1] if before else next(iter(frames), None))


def _is_frame(words: list[str]) -> bool:
    return words[-2:] == ["frame", "id"] and "child" not in words


def _find(column: str, names: Sequence[str], first: Sequence[str]) -> int:
    if column.isdecimal() and 1 <= int(column) <= max(len(first), len(names)):
        return int(column) - 1
    matches = matching(column, names)
    if len(matches) != 1:
        raise InputError(
            f"{'several columns are' if matches else 'no column is'} called {column!r}; "
            f"the columns are {_numbered(names or first)}"
        )
    return matches[0]


def matching(column: str, names: Sequence[str]) -> list[int]:
    """The columns that a user means by this name, which may leave out the unit."""
    exact = [c for c, name in enumerate(names) if plain(name) == plain(column)]
    return exact or [c for c, name in enumerate(names) if split_name(name)[0] == [plain(column)]]


def _by_name(names: Sequence[str]) -> tuple[int, int]:
    pairs = position_pairs(names)
    if len(pairs) == 1:
        return pairs[0]
    if pairs:
        choices = " or ".join(
            f"--columns {x + 1},{y + 1} for {names[x].strip()!r}" for x, y in pairs
        )
        raise InputError(f"several columns could be the position; choose {choices}")
    if any(DEGREES.intersection(split_name(name)[0]) for name in names):
        raise InputError(IN_DEGREES)
    raise InputError(
        f"no columns are clearly x and y; name them with --columns X,Y from {_numbered(names)}"
    )


def _by_value(values: np.ndarray, cells: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The evident layouts are x y, x y heading, and TUM's time x y z qx qy qz qw."""
    values = values[np.isfinite(values).all(axis=1)]
    width = values.shape[1] if len(values) else 0
    if width == 2 or (width == 3 and _is_x_y_heading(values)):
        return 0, 1
    if width == 8 and np.median(np.abs(np.linalg.norm(values[:, 4:], axis=1) - 1)) < 0.01:
        return 1, 2
    raise InputError(
        f"it has no header and no evident layout; its first row is {_numbered(cells[0])}. "
        "Give the numbers of x and y with --columns X,Y, or X,Y,ID for several people or robots"
    )


def _is_x_y_heading(values: np.ndarray) -> bool:
    """False wherever the first column could as well be a clock, a counter or an id."""
    first, third = values[:, 0], values[:, 2]
    steps = np.diff(first)
    if (first == first.round()).all() or (steps > 0).all() or (steps < 0).all():
        return False
    turns_back = min(np.mean(steps > 0), np.mean(steps < 0)) > 0.02  # A clock may be reset.
    return bool(np.ptp(third) == 0 or (turns_back and np.abs(third).max() <= 2 * np.pi))


def _scale(name: str, unit_below: str) -> float:
    words, unit = split_name(name)
    unit = unit or plain(unit_below).strip("()[]")
    if DEGREES.intersection([*words, unit]):
        raise InputError(IN_DEGREES)
    if unit not in METRES_PER_UNIT:
        raise InputError(
            f"column {name.strip()!r} is in {unit!r}; the known units are m, cm, mm, km and ft"
        )
    return METRES_PER_UNIT[unit]


def _mover_column(names: Sequence[str], cells: Sequence[Sequence[str]]) -> int | None:
    """A column such as person_id. Joining two people's rows would prove ground between them."""
    for column, name in enumerate(names):
        words = set(split_name(name)[0])
        if words & MOVER_WORDS and words <= MOVER_WORDS | {"name"}:
            labels = [row[column] for row in cells if column < len(row)]
            if len(set(labels)) <= len(labels) / 2:  # Otherwise it numbers the rows.
                return column
    return None


def _numbered(cells: Sequence[str], most: int = 24) -> str:
    shown = [f"{number}: {cell.strip()[:40]!r}" for number, cell in enumerate(cells[:most], 1)]
    return ", ".join(shown + ["..."] * (len(cells) > most))
