"""Rows of what was learned, as plain arrays that do not depend on any planner's tiles.

Every row has a `place`, the `stamp` at which the robot was there, and the time at which it was
`learned`. docs/memory.md gives the columns.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import best_per_group
from ..geometry import NO_POINTS, Rigid
from ..grid.tiles import Tiles
from . import lines
from .passes import AXES
from .swept import PER_SIDE
from .traffic import HEADINGS, TRAFFIC_COLUMNS
from .wall_rows import BEARING, WALL_COLUMNS, in_order
from .walls import WALL_PITCH

Tables = dict[str, np.ndarray]
Inside = Callable[[np.ndarray], np.ndarray]

VALUES = {  # of each table but the lines: their type and number
    "visited": (np.float32, 2),
    "seen": (float, 1),
    "clear": (np.float32, 2),
    "walls": (np.float32, WALL_COLUMNS),
    "passes": (np.float32, AXES),
    "excused": (np.float32, 1),
    **{name: (float, columns) for name, columns in TRAFFIC_COLUMNS.items()},
    "swept": (np.uint8, PER_SIDE**2),
    "poses": (np.float32, 2),
}
ROWS = {
    name: np.dtype([*lines.LINE.descr[:3], ("values", kind, (columns,))])
    for name, (kind, columns) in VALUES.items()
} | {"lines": lines.LINE}


def rows_of(
    name: str, places: np.ndarray, values: ArrayLike, stamp: Any = np.nan, learned: Any = 0.0
) -> np.ndarray:
    rows = np.empty(len(places), ROWS[name])
    rows["place"], rows["values"], rows["stamp"], rows["learned"] = places, values, stamp, learned
    return rows


def table(tables: Tables, name: str) -> np.ndarray:
    return tables[name] if name in tables else np.empty(0, ROWS[name])


def size_of(tables: Tables) -> int:
    return sum(rows.nbytes for rows in tables.values())


def joined(parts: Iterable[Tables], radius: float) -> Tables:
    """One after another, with one row for each cell where more would add nothing."""
    pieces: dict[str, list[np.ndarray]] = {}
    for tables in parts:
        for name, rows in tables.items():
            pieces.setdefault(name, []).extend([rows] if len(rows) else [])
    return {
        name: rows[0] if len(rows) == 1 else _reduced(name, np.concatenate(rows), radius)
        for name, rows in pieces.items()
        if rows
    }


def _reduced(name: str, rows: np.ndarray, radius: float) -> np.ndarray:
    if name == "lines":
        return lines.without_repeats(rows)
    if name == "walls":
        return in_order(rows, WALL_PITCH * radius)
    if name not in ("visited", "seen", "clear"):
        return rows
    cell = (tiles := Tiles(radius / 2)).cell_groups(rows["place"])
    if name == "visited":  # As the layer chooses: the widest, and then the most central.
        radii, kinds = rows["values"].T
        off = np.abs(rows["place"] / tiles.pitch - np.round(rows["place"] / tiles.pitch))
        return rows[
            np.sort(best_per_group(cell * 3 + kinds.astype(int), off - 1e3 * radii / radius))
        ]
    if name == "seen":
        widest = rows[best_per_group(cell, -rows["values"][:, 0])]
        widest["learned"] = rows["learned"][best_per_group(cell, -rows["learned"])]
        return widest
    latest = best_per_group(cell, -rows["learned"])
    looks, rows = np.bincount(cell, rows["values"][:, 0])[cell[latest]], rows[latest]
    rows["values"][:, 0] = looks
    return rows


def places_in(tables: Tables, spacing: float) -> np.ndarray:
    """Every row's place, and points along the lines."""
    places = (
        lines.points_along(rows, spacing)[0] if name == "lines" else rows["place"]
        for name, rows in tables.items()
    )
    return np.concatenate([NO_POINTS, *places])


def without(tables: Tables, inside: Inside, before: float, radius: float) -> Tables:
    """Less what was learned in a region up to some time. The same object, if that is nothing."""
    kept = {}
    for name, rows in tables.items():
        is_old = rows["learned"] <= before
        if name == "lines":
            count = len(rows) - int(is_old[::-1].argmax()) if is_old.any() else 0
            old = lines.cut(rows[:count], inside, radius / 4)
            same = np.array_equal(old["place"], rows["place"][:count])
            later = rows[count:]
            if not same and len(later):  # Its first step may begin at a row that has gone.
                later = later.copy()
                later["joined"][0] &= len(old) > 0 and old["place"][-1] == rows["place"][count - 1]
            kept[name] = rows if same else np.concatenate([old, later])
        else:
            gone = is_old & inside(rows["place"])
            kept[name] = rows[~gone] if gone.any() else rows
    if all(kept[name] is rows for name, rows in tables.items()):
        return tables
    return {name: rows for name, rows in kept.items() if len(rows)}


def since(tables: Tables, time: float) -> Tables:
    """The rows learned after some time."""
    later = {}
    for name, rows in tables.items():
        new = rows["learned"] > time
        if name == "lines":
            new[:-1] |= (new & rows["joined"])[1:]
        if new.any():
            later[name] = lines.only(rows, new) if name == "lines" else rows[new]
    return later


def moved(name: str, rows: np.ndarray, motion: Rigid) -> np.ndarray:
    """For rows that have stamps, `motion` may hold an array with one motion for each."""
    rows, angle = rows.copy(), np.angle(motion.turn)
    rows["place"] = motion.of_points(rows["place"])
    if name == "lines":
        rows["yaw"] += angle
        return rows
    values = rows["values"]
    if name in ("walls", "poses"):
        values[:, BEARING if name == "walls" else 0] += angle
    elif name in ("travel", "height"):
        turned = (values[:, 1] + 1j * values[:, 2]) * motion.turn
        values[:, 1], values[:, 2] = turned.real, turned.imag
    elif name == "passes":
        values[:] = _rolled(values, angle * AXES / np.pi)
    elif name == "effort":
        halves = values.reshape(len(rows), 2, len(HEADINGS))
        values[:] = _rolled(halves, angle * len(HEADINGS) / (2 * np.pi)).reshape(values.shape)
    return rows


def _rolled(sums: np.ndarray, by: float) -> np.ndarray:
    """Sums by heading, shared between the two headings nearest to each turned one."""
    whole, part = divmod(by, 1)
    return (1 - part) * np.roll(sums, int(whole), -1) + part * np.roll(sums, int(whole) + 1, -1)
