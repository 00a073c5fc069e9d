"""Decide which columns hold the position, from their names or their values. Never guess."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.errors import InputError
from ...core.geometry import as_complex
from ...sensors.poses import is_body, not_the_body
from ..options import ROLES, ReadOptions
from . import hints
from .headings import QUATERNION, heading_columns, radians_per_unit
from .names import METRES_PER_UNIT, plain, split_name

LATITUDE, LONGITUDE = {"lat", "latitude"}, {"lon", "long", "lng", "longitude"}
DEGREES = {"deg", "degrees", "°"}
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


@dataclass(frozen=True)
class Columns:
    """Column numbers from 0. `numeric` begins with x and y."""

    numeric: dict[str, int]
    scales: list[float]  # to metres or seconds, for each of `numeric`
    ids: list[int]  # together they name a mover
    frame: int | None
    required: int  # how many of `numeric` must hold a number; the rest were not asked for
    in_degrees: bool
    from_localiser: bool


Choice = Callable[
    [Sequence[str], Sequence[str], Sequence[Sequence[str]], np.ndarray, ReadOptions], Columns
]  # such as `choose_columns`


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
    named = options.named_columns
    if no_headings := named.get("yaw", "").lower() == "none":
        del named["yaw"]
    chosen = {role: find_column(column, names, cells[0]) for role, column in named.items()}
    in_degrees = _choose_position(chosen, names, cells, values)
    numeric = {role: chosen[role] for role in ROLES if role in chosen and role != "id"}
    required = len(numeric)
    if numeric.keys() - {"x", "y", "yaw"} and not options.track:
        raise InputError(
            "height, cost and time belong to a track: add --track if rows are in order"
        )
    numeric = {
        **numeric,
        **{r: c for r, c in _unasked(numeric, names, values, options).items() if r not in numeric},
    }
    if not (no_headings or in_degrees or "yaw" in numeric):
        numeric |= _headings(numeric, names, values, options)
    if in_degrees:
        numeric.pop("z", None)  # An altitude from GPS wanders by more than a storey.
    elif "z" in numeric and not options.named_columns.keys() & {"x", "height"}:
        hints.check_floor_plane(values, numeric["x"], numeric["y"], numeric["z"])
    scales: list[float] = []
    for role, column in numeric.items():
        name = names[column] if names else ""
        is_length = role == "height" or (role in ("x", "y", "z") and not in_degrees)
        scale = metres_per_unit(name, units[column]) if is_length and names else 1.0
        scale = scales[1] if role == "z" and scale == 1 else scale  # Few repeat the unit for it.
        scale = radians_per_unit(name, units[column]) if role == "yaw" and names else scale
        scales.append(hints.seconds_per_unit(name, values[:, column]) if role == "time" else scale)

    words = [split_name(name)[0] for name in names]
    frames = [column for column, own in enumerate(words) if _is_frame(own)]
    frame = None if in_degrees else frame_column(names, numeric["x"])
    _check_child_frame(words, cells[0], options)
    places = as_complex(values[:, [numeric["x"], numeric["y"]]] * scales[:2])
    taken = {*numeric.values(), *frames}
    mover = [chosen["id"]] if "id" in chosen else hints.mover_columns(names, cells, places, taken)
    is_ros = "xx" in numeric or any(own[-2:] == ["header", "stamp"] for own in words)
    from_localiser = is_ros and "time" in numeric and "cost" not in numeric and not in_degrees
    return Columns(numeric, scales, mover, frame, required, in_degrees, from_localiser)


def _choose_position(
    chosen: dict[str, int], names: Sequence[str], cells: Sequence[Sequence[str]], values: np.ndarray
) -> bool:
    """Fill in x and y. Returns whether they are a latitude and a longitude."""
    if in_degrees := "lat" in chosen:
        chosen["x"], chosen["y"] = chosen.pop("lat"), chosen.pop("lon")
    elif "x" not in chosen:
        chosen["x"], chosen["y"] = _by_name(names) if names else _by_value(values, cells)
    if chosen["x"] == chosen["y"]:
        raise InputError("--columns names the same column for x and y")
    latitudes, longitudes = degree_columns(names)
    if chosen["y"] in latitudes and chosen["x"] in longitudes:
        chosen["x"], chosen["y"] = chosen["y"], chosen["x"]
    return in_degrees or (chosen["x"] in latitudes and chosen["y"] in longitudes)


def degree_columns(names: Sequence[str]) -> tuple[list[int], list[int]]:
    """Those that are named as a latitude, and as a longitude."""
    words = [set(split_name(name)[0]) for name in names]
    latitudes, longitudes = (
        [c for c, own in enumerate(words) if own & spellings and not own & OTHER_VECTOR_WORDS]
        for spellings in (LATITUDE, LONGITUDE)
    )
    return latitudes, longitudes


def names_a_position(names: Sequence[str]) -> bool:
    return bool(position_pairs(names)) or all(degree_columns(names))


def _unasked(
    numeric: dict[str, int], names: Sequence[str], values: np.ndarray, options: ReadOptions
) -> dict[str, int]:
    """The columns that help to judge the positions."""
    x, y, found = numeric["x"], numeric["y"], hints.covariance_columns(names)
    is_tum = not names and (x, y) == (1, 2) and _is_tum(values)
    after_y = split_name(names[y + 1])[0] if y + 1 < len(names) else []
    is_z = {"z", "tz", "pz"} & set(after_y) and len(after_y) == len(split_name(names[y])[0])
    if is_tum or (y == x + 1 and is_z):
        found["z"] = y + 1
    for column, name in enumerate(names):
        if split_name(name)[0][-2:] == ["status", "status"]:  # a NavSatFix's
            found["status"] = column
    time = hints.time_column(["time"] if is_tum else names, values)
    if options.track and time not in (None, x, y):
        found["time"] = time or 0
    return found


def _headings(
    numeric: dict[str, int], names: Sequence[str], values: np.ndarray, options: ReadOptions
) -> dict[str, int]:
    if names:
        return heading_columns(names)
    if (numeric["x"], numeric["y"]) == (1, 2) and _is_tum(values):
        return dict(zip(QUATERNION, range(4, 8), strict=True))
    return {"yaw": 2} if values.shape[1] == 3 and not options.named_columns else {}


def _check_child_frame(words: list[list[str]], first: Sequence[str], options: ReadOptions) -> None:
    for own, cell in zip(words, first, strict=False):
        child = cell.strip(" \"'/")
        if own[-3:] == ["child", "frame", "id"] and not is_body(child, options.robot_base_frame):
            raise not_the_body(child)


def frame_column(names: Sequence[str], x: int) -> int | None:
    frames = [column for column, name in enumerate(names) if _is_frame(split_name(name)[0])]
    before = [column for column in frames if column < x]
    return before[-1] if before else next(iter(frames), None)


def _is_frame(words: list[str]) -> bool:
    return words[-2:] == ["frame", "id"] and "child" not in words


def find_column(column: str, names: Sequence[str], first: Sequence[str]) -> int:
    if column.isdecimal() and 1 <= int(column) <= max(len(first), len(names)):
        return int(column) - 1
    matches = matching(column, names)
    if len(matches) != 1:
        raise InputError(
            f"{'several columns are' if matches else 'no column is'} called {column!r}; "
            f"the columns are {numbered(names or first)}"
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
    latitudes, longitudes = degree_columns(names)
    if len(latitudes) == len(longitudes) == 1:
        return latitudes[0], longitudes[0]
    raise InputError(
        f"no columns are clearly x and y; name them with --columns X,Y or lat=A,lon=B, "
        f"from {numbered(names)}"
    )


def _by_value(values: np.ndarray, cells: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The evident layouts are x y, x y heading, and TUM's time x y z qx qy qz qw."""
    values = values[np.isfinite(values).all(axis=1)]
    width = values.shape[1] if len(values) else 0
    if width == 2 or (width == 3 and _is_x_y_heading(values)):
        return 0, 1
    if _is_tum(values):
        return 1, 2
    raise InputError(
        f"it has no header and no evident layout; its first row is {numbered(cells[0])}. "
        "Give the numbers of x and y with --columns X,Y, or X,Y,ID for several people or robots"
    )


def _is_tum(values: np.ndarray) -> bool:
    values = values[np.isfinite(values).all(axis=1)]
    if values.shape[1] != 8 or not len(values):
        return False
    return bool(np.median(np.abs(np.linalg.norm(values[:, 4:], axis=1) - 1)) < 0.01)


def _is_x_y_heading(values: np.ndarray) -> bool:
    """False wherever the first column could as well be a clock, a counter or an id."""
    first, third = values[:, 0], values[:, 2]
    steps = np.diff(first)
    if (first == first.round()).all() or (steps > 0).all() or (steps < 0).all():
        return False
    turns_back = min(np.mean(steps > 0), np.mean(steps < 0)) > 0.02  # A clock may be reset.
    return bool(np.ptp(third) == 0 or (turns_back and np.abs(third).max() <= 2 * np.pi))


def unit_of(name: str, unit_below: str) -> str:
    return split_name(name)[1] or plain(unit_below).strip("()[]")


def metres_per_unit(name: str, unit_below: str) -> float:
    words, unit = split_name(name)[0], unit_of(name, unit_below)
    if (DEGREES | LATITUDE | LONGITUDE).intersection([*words, unit]):
        raise InputError(f"column {name.strip()!r} is in degrees; use --columns lat=A,lon=B")
    if unit not in METRES_PER_UNIT:
        raise InputError(
            f"column {name.strip()!r} is in {unit!r}; the known units are m, cm, mm, km and ft"
        )
    return METRES_PER_UNIT[unit]


def numbered(cells: Sequence[str], most: int = 24) -> str:
    shown = [f"{number}: {cell.strip()[:40]!r}" for number, cell in enumerate(cells[:most], 1)]
    return ", ".join([*shown, "..."] if len(cells) > most else shown)
