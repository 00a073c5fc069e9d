"""The saved memory. docs/memory.md gives the format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..archive import ArrayReader, Format
from ..body_settings import BodySettings
from ..datum import Datum
from ..errors import InputError, MemoryFileError
from ..geometry import from_xy, to_xy
from ..shapes import Mask
from .known_map import Map
from .passes import AXES
from .snapshot import Snapshot, Tables
from .swept import PER_SIDE
from .traffic import TRAFFIC_COLUMNS
from .walls import WALL_COLUMNS

FORMAT = Format("memory", 3, MemoryFileError)
TABLES = {  # and how many columns of values each has
    "visited": 2, "seen": 1, "walls": WALL_COLUMNS, "passes": AXES, "excused": 1, **TRAFFIC_COLUMNS,
    "swept": PER_SIDE**2, "poses": 2,
}  # fmt: skip
_BODY_KEYS = "robot_radius", "footprint", "minimum_turning_radius"


def write(memory: Snapshot, path: str | Path) -> None:
    header = {
        "robot_radius": float(memory.robot_radius),
        "footprint": memory.footprint,
        "minimum_turning_radius": float(memory.minimum_turning_radius),
        "frame": memory.frame,
        "site": memory.site,
        "sources": sorted(memory.sources),
        "datum": memory.datum and vars(memory.datum),
        "tables": list(memory.tables),
        "maps": [
            {
                "resolution": float(free.resolution),
                "origin": list(map(float, free.origin)),
                "columns": free.cells.shape[1],
            }
            for free in (each.free for each in memory.maps)
        ],
    }
    FORMAT.write(path, header, _arrays_of(memory))


def read(path: str | Path) -> Snapshot:
    with FORMAT.reading(path) as (header, read_array):
        tables = {name: _read_table(read_array, name) for name in header["tables"]}
        if header["version"] == 1:
            tables, header["maps"], header["datum"] = _from_version_1(tables), [], None
        maps = tuple(_read_map(read_array, *entry) for entry in enumerate(header["maps"]))
        given = (header[key] for key in _BODY_KEYS[: 3 if header["version"] > 2 else 1])
        body = BodySettings(*given)
        if ("swept" in tables) != ("poses" in tables):
            raise ValueError("it has only one of the tables swept and poses")
        datum = header["datum"] and Datum(**header["datum"])
        sources = frozenset(map(str, header["sources"]))
        return Snapshot(
            body.robot_radius, str(header["frame"]), str(header["site"]), tables, sources, maps,
            datum, body.footprint, body.minimum_turning_radius,
        )  # fmt: skip


def _arrays_of(memory: Snapshot) -> Iterator[tuple[str, np.ndarray]]:
    for name, (points, values) in memory.tables.items():
        yield f"{name}_xy", to_xy(points)
        yield f"{name}_values", values
    for number, each in enumerate(memory.maps):
        yield f"map_{number}", np.packbits([each.free.cells, each.occupied.cells], axis=-1)


def _from_version_1(tables: Tables) -> Tables:
    """It kept the metres driven in each cell, but no heading where traffic went both ways."""
    if "travel" not in tables:
        return tables
    places, travel = tables["travel"]
    return {**tables, "passes": (places, travel[:, :1].repeat(AXES, axis=1) / AXES)}


def _read_map(read_array: ArrayReader, number: int, about: dict[str, Any]) -> Map:
    bits, (x, y) = read_array(f"map_{number}"), about["origin"]
    if bits.ndim != 3 or bits.shape[-1] != (about["columns"] + 7) // 8:
        raise InputError(f"map {number} has the wrong shape")
    free, occupied = np.unpackbits(bits, axis=-1, count=about["columns"]).astype(bool)
    return Map(Mask(free, about["resolution"], (x, y)), Mask(occupied, about["resolution"], (x, y)))


def _read_table(read_array: ArrayReader, name: str) -> tuple[np.ndarray, np.ndarray]:
    xy, values = (read_array(f"{name}_{part}") for part in ("xy", "values"))
    if values.shape != (len(xy), TABLES[name]) or not np.isfinite(values).all():
        raise InputError(f"table {name!r} has values of the wrong shape, or that are not finite")
    return from_xy(xy, f"table {name!r}"), values
