"""What else a table's columns say of its positions: who, when, how high and how surely."""

import re
from collections.abc import Sequence

import numpy as np

from ...core.errors import InputError
from .names import split_name

MOVER_WORDS = {"track", "person", "ped", "pedestrian", "robot", "agent", "vehicle", "run", "id"}
TIME_WORDS = {"t", "time", "timestamp", "stamp"}
SECONDS_PER_UNIT = {"ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
SINCE_1970 = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))  # a stamp's size, and so its unit
COVARIANCE = re.compile(r"covariance ?(\d+)(?: (\d))?$")
APART = 3.0  # times a mover's own step, from which its rows are not those next to it in the file
STRAIGHT, STEEPEST_RAMP = 0.02, 0.6  # A track this straight and gentle in x–z is a ramp.
UPRIGHT = 4.0  # times the spread of y, from which that of z shows the floor to be x–z


def time_column(names: Sequence[str], values: np.ndarray) -> int | None:
    """The first that is named as a time and runs forwards. A header's stamp is best."""
    words = [split_name(name)[0] for name in names]
    named = [c for c, own in enumerate(words) if TIME_WORDS & set(own) and "delta" not in own]
    for column in sorted(named, key=lambda c: words[c][-1] != "stamp"):
        steps = np.diff(values[:, column])
        if len(steps) and np.mean(steps >= 0) >= 0.9 and np.mean(steps > 0) >= 0.1:
            return column
    return None


def seconds_per_unit(name: str, times: np.ndarray) -> float:
    words, unit = split_name(name)
    times = times[np.isfinite(times)]
    if stated := SECONDS_PER_UNIT.get(unit or "".join(words[-1:])):
        return stated
    size, step = np.abs(times).max(initial=0), np.ptp(times) / len(times) if len(times) else 0
    in_nanoseconds = step >= 1e6  # on a simulator's clock
    return next((s for least, s in SINCE_1970 if size >= least), 1e-9 if in_nanoseconds else 1.0)


def covariance_columns(names: Sequence[str]) -> dict[str, int]:
    """Those of the position's xx, xy and yy, if it has them."""
    cells: dict[int, int] = {}
    side = 6
    for column, name in enumerate(names):
        words = " ".join(re.findall(r"[a-z]+|\d+", name.lower()))
        if (found := COVARIANCE.search(words)) and not re.search("twist|orientation|veloc", words):
            side = 3 if "position covariance" in words else 6
            cells.setdefault(
                int(found[1]) * side + int(found[2]) if found[2] else int(found[1]), column
            )
    roles = {"xx": 0, "xy": 1, "yy": side + 1}
    found_roles = {role: cells[cell] for role, cell in roles.items() if cell in cells}
    either = found_roles.get("xx", found_roles.get("yy"))
    return {} if either is None else {"xx": either, "yy": either} | found_roles


def check_floor_plane(values: np.ndarray, x: int, y: int, z: int) -> None:
    """A camera's y points down and its z forwards."""
    rows = values[:, [x, y, z]][np.isfinite(values[:, [x, y, z]]).all(axis=1)]
    if not len(rows) or (spread := np.ptp(rows, axis=0))[2] <= max(UPRIGHT * spread[1], 1):
        return
    along, across = np.linalg.svd(rows[:, ::2] - rows[:, ::2].mean(axis=0), compute_uv=False)
    if not (across < STRAIGHT * along and spread[2] < STEEPEST_RAMP * spread[0]):
        raise InputError(
            f"z spreads over {spread[2]:.1f} and y over only {spread[1]:.1f}, as in a camera's "
            f"axes; choose the floor's plane with --columns {x + 1},{z + 1} or {x + 1},{y + 1}"
        )


def mover_columns(
    names: Sequence[str], cells: Sequence[Sequence[str]], places: np.ndarray, taken: set[int]
) -> list[int]:
    """The columns that tell people or robots apart, by name or by what they do to the steps."""
    width = max(map(len, cells))
    texts = np.array([[*row, *[""] * (width - len(row))] for row in cells], object).T
    labels = {
        column: np.unique(texts[column].astype(str), return_inverse=True)[1]
        for column in range(width)
        if column not in taken
        and len(set(texts[column])) <= len(cells) / 2  # More would count rows.
    }
    words = [set(split_name(name)[0]) for name in names[:width]]
    named = [
        c
        for c, own in enumerate(words)
        if c in labels and own & MOVER_WORDS and own <= MOVER_WORDS | {"name"}
    ]
    movers = np.zeros(len(places), int)
    for column in named:
        movers = np.unique(movers * len(cells) + labels[column], return_inverse=True)[1]
    usual = _usual_step(places, movers)
    tight = [
        c
        for c, own in labels.items()
        if APART * _usual_step(places, movers * len(cells) + own) < usual
    ]
    # A column that splits one mover into many does as well, so take the coarsest.
    return named + sorted(tight, key=lambda column: labels[column].max())[:1]


def _usual_step(places: np.ndarray, labels: np.ndarray) -> float:
    order = np.argsort(labels, kind="stable")
    steps = np.abs(np.diff(places[order]))[np.diff(labels[order]) == 0]
    steps = steps[np.isfinite(steps)]
    return float(np.percentile(steps, 75)) if len(steps) else 0.0
