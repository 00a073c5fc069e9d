"""The saved memory: a zip of .npy arrays with a JSON header. docs/memory.md gives the format."""

import glob
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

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

FORMAT = "ricci-planner-memory"
VERSION = 3
TABLES = {  # and how many columns of values each has
    "visited": 2, "seen": 1, "walls": WALL_COLUMNS, "passes": AXES, "excused": 1, **TRAFFIC_COLUMNS,
    "swept": PER_SIDE**2, "poses": 2,
}  # fmt: skip
MAX_BYTES = 16 << 30  # unpacked; more than the largest max_samples can need
_HEADER = "header.json"
_BODY_KEYS = "robot_radius", "footprint", "minimum_turning_radius"


def is_memory(path: str | Path) -> bool:
    """Whether a file begins as a saved memory does, even if the rest is damaged."""
    with Path(path).open("rb") as file:
        start = file.read(30 + len(_HEADER))
    return start.startswith(b"PK") and start.endswith(_HEADER.encode())


def write(memory: Snapshot, path: str | Path) -> None:
    """Write beside the target, flush to the disk, then rename over it."""
    target = Path(path).resolve()
    _remove_abandoned_drafts(target)
    draft = target.with_name(f".{target.name}.{os.getpid()}.draft")
    header = {
        "format": FORMAT,
        "version": VERSION,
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
    try:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(_HEADER, json.dumps(header, indent=2))
                for name, array in _arrays_of(memory):
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def read(path: str | Path) -> Snapshot:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise MemoryFileError(f"{path} unpacks to over {MAX_BYTES >> 30} GiB")
            header = json.loads(archive.read(_HEADER))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            if header["version"] > VERSION:
                raise MemoryFileError(
                    f"{path} has format version {header['version']}, and this release reads up "
                    f"to {VERSION}; upgrade ricci_planner_ros"
                )
            tables = {name: _read_table(archive, name) for name in header["tables"]}
            if header["version"] == 1:
                tables, header["maps"], header["datum"] = _from_version_1(tables), [], None
            maps = tuple(_read_map(archive, *entry) for entry in enumerate(header["maps"]))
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
    except MemoryFileError:
        raise
    except OSError as error:
        raise MemoryFileError(f"cannot read {path}: {error.strerror or error}") from error
    except (
        zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError, RuntimeError
    ) as error:  # fmt: skip
        raise MemoryFileError(f"{path} is damaged or is not a saved memory: {error}") from error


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


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    # Reading a member whole makes zipfile check its CRC before numpy believes any of it.
    return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)


def _read_map(archive: zipfile.ZipFile, number: int, about: dict[str, Any]) -> Map:
    bits, (x, y) = _read_array(archive, f"map_{number}"), about["origin"]
    if bits.ndim != 3 or bits.shape[-1] != (about["columns"] + 7) // 8:
        raise InputError(f"map {number} has the wrong shape")
    free, occupied = np.unpackbits(bits, axis=-1, count=about["columns"]).astype(bool)
    return Map(Mask(free, about["resolution"], (x, y)), Mask(occupied, about["resolution"], (x, y)))


def _read_table(archive: zipfile.ZipFile, name: str) -> tuple[np.ndarray, np.ndarray]:
    xy, values = (_read_array(archive, f"{name}_{part}") for part in ("xy", "values"))
    if values.shape != (len(xy), TABLES[name]) or not np.isfinite(values).all():
        raise InputError(f"table {name!r} has values of the wrong shape, or that are not finite")
    return from_xy(xy, f"table {name!r}"), values


def _remove_abandoned_drafts(target: Path) -> None:
    """A writer that was killed leaves its draft; months of those would fill the disk."""
    for draft in target.parent.glob(f".{glob.escape(target.name)}.*.draft"):
        writer = draft.name.split(".")[-2]
        if writer.isdigit() and not Path("/proc", writer).exists():
            draft.unlink(missing_ok=True)
