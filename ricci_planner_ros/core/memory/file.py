"""The saved memory. docs/memory.md gives the format."""

import cmath
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..archive import ArrayReader, Format, Header
from ..body_settings import BodySettings
from ..datum import Datum
from ..errors import InputError, MemoryFileError
from ..geometry import Rigid, from_xy, pair, to_xy
from ..shapes import Disc, Mask, MaskShape, Polygon, Shape
from .known_map import Map
from .memory import Forget, Memory
from .old_formats import as_recording, upgraded
from .recording import Part, Recording
from .snapshot import Snapshot
from .tables import ROWS, VALUES, Tables, rows_of

FORMAT = Format("memory", 4, MemoryFileError)
_TEXTS = "id", "name", "robot", "held_back"
_TIMES = "time", "began", "updated", "revised", "mapped"


def write(snapshot: Snapshot, path: str | Path) -> None:
    memory, layers = snapshot.memory, snapshot.layers
    recordings = [each for each in memory.in_order if not each.is_empty]
    maps = list(dict.fromkeys(m for each in recordings for m in each.maps))
    header = {
        **snapshot.body.body,
        "frame": snapshot.frame,
        "site": snapshot.site,
        "datum": snapshot.datum and vars(snapshot.datum),
        "tables": None if layers is None else list(layers),
        "maps": [_about_mask(each.free) for each in maps],
        "recordings": [_about_recording(each, maps) for each in recordings],
        "forgets": [_about_forget(*entry) for entry in memory.forgets.items()],
        "dropped": memory.dropped,
    }

    def arrays() -> Iterator[tuple[str, np.ndarray]]:
        for name, rows in (layers or {}).items():
            yield f"{name}_xy", to_xy(rows["place"])
            yield f"{name}_values", rows["values"]
        for number, each in enumerate(maps):
            yield f"map_{number}", np.packbits([each.free.cells, each.occupied.cells], axis=-1)
        for number, recording in enumerate(recordings):
            yield from ((f"recording_{number}_{n}", rows) for n, rows in recording.tables.items())
        for number, (region, _, _) in enumerate(memory.forgets.values()):
            if isinstance(region, MaskShape):
                yield f"forget_{number}", np.packbits([region.mask.cells], axis=-1)

    FORMAT.write(path, header, arrays())


def read(path: str | Path) -> Snapshot:
    with FORMAT.reading(path) as (header, read_array):
        names, version = header["tables"], header["version"]
        pairs = {n: (read_array(f"{n}_xy"), read_array(f"{n}_values")) for n in names or ()}
        if version < FORMAT.version:
            header, pairs = upgraded(header, pairs)
        layers = {name: _layer(name, *arrays) for name, arrays in pairs.items()}
        maps = [Map(*_masks(read_array(f"map_{k}"), m, 2)) for k, m in enumerate(header["maps"])]
        body = _body(header)
        if version < FORMAT.version:
            recordings = [as_recording(Path(path), body, layers, maps)]
        else:
            entries = enumerate(header["recordings"])
            recordings = [_recording(read_array, *entry, maps) for entry in entries]
        memory = Memory(
            {each.id: each for each in recordings if not each.is_empty},
            {str(f["id"]): _forget(read_array, k, f) for k, f in enumerate(header["forgets"])},
            {str(id): _finite(time) for id, time in dict(header["dropped"]).items()},
        )
        datum = header["datum"] and Datum(**header["datum"])
        frame, site = str(header["frame"]), str(header["site"])
        return Snapshot(body, frame, site, datum, memory, None if names is None else layers)


def _about_recording(recording: Recording, maps: list[Map]) -> Header:
    return {
        **{key: getattr(recording, key) for key in (*_TEXTS, *_TIMES)},
        **recording.body.body,
        "fit": None if math.isnan(recording.fit) else recording.fit,
        "motion": _about_motion(recording.motion),
        "tables": list(recording.tables),
        "maps": [maps.index(each) for each in recording.maps],
        "holds": sorted(recording.holds),
    }


def _recording(read_array: ArrayReader, number: int, about: Header, maps: list[Map]) -> Recording:
    tables: Tables = {
        n: _checked(n, read_array(f"recording_{number}_{n}")) for n in about["tables"]
    }
    fields: dict[str, Any] = {key: str(about[key]) for key in _TEXTS}
    fields |= {key: _finite(about[key]) for key in _TIMES}
    if not fields["id"].isalnum():  # It names the recording's file in a fleet's folder.
        raise InputError(f"recording {number} has an id of more than letters and digits")
    return Recording(
        **fields,
        body=_body(about),
        fit=math.nan if about["fit"] is None else float(about["fit"]),
        motion=_motion(about["motion"]),
        parts=(Part(tables),) if tables else (),
        maps=tuple(maps[k] for k in about["maps"]),
        holds=frozenset(map(str, about["holds"])),
    )


def _about_forget(id: str, forget: Forget) -> Header:
    region = forget.region
    about = {"id": id, "time": forget.time, "motion": _about_motion(forget.motion)}
    if isinstance(region, Disc):
        return about | {"disc": [*map(float, region.centre), float(region.radius)]}
    if isinstance(region, Polygon):
        return about | {"polygon": region.corners.tolist()}
    return about | {"mask": _about_mask(region.mask)}


def _forget(read_array: ArrayReader, number: int, about: Header) -> Forget:
    region: Shape
    if "disc" in about:
        x, y, radius = about["disc"]
        region = Disc((x, y), radius)
    elif "polygon" in about:
        region = Polygon(about["polygon"])
    else:
        region = MaskShape(*_masks(read_array(f"forget_{number}"), about["mask"], 1))
    return Forget(region, _motion(about["motion"]), _finite(about["time"]))


def _about_mask(mask: Mask) -> Header:
    origin, columns = list(map(float, mask.origin)), mask.cells.shape[1]
    return {"resolution": float(mask.resolution), "origin": origin, "columns": columns}


def _masks(bits: np.ndarray, about: Header, count: int) -> list[Mask]:
    if bits.ndim != 3 or bits.shape[::2] != (count, (about["columns"] + 7) // 8):
        raise InputError("a map or a mask has the wrong shape")
    x, y = about["origin"]
    layers = np.unpackbits(bits, axis=-1, count=about["columns"]).astype(bool)
    return [Mask(cells, about["resolution"], (x, y)) for cells in layers]


def _about_motion(motion: Rigid) -> list[float]:
    return [*pair(motion.shift), cmath.phase(motion.turn)]


def _motion(about: list[float]) -> Rigid:
    x, y, turn = map(_finite, about)
    return Rigid(cmath.exp(1j * turn), complex(x, y))


def _body(about: Header) -> BodySettings:
    return BodySettings(about["robot_radius"], about["footprint"], about["minimum_turning_radius"])


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise InputError(f"its header has {number} in place of a number")
    return float(number)


def _layer(name: str, xy: np.ndarray, values: np.ndarray) -> np.ndarray:
    if values.shape != (len(xy), VALUES[name][1]) or not np.isfinite(values).all():
        raise InputError(f"table {name!r} has values of the wrong shape, or that are not finite")
    return rows_of(name, from_xy(xy, f"table {name!r}"), values)


def _checked(name: str, rows: np.ndarray) -> np.ndarray:
    if rows.dtype != ROWS[name] or rows.ndim != 1 or not len(rows):
        raise InputError(f"a recording's table {name!r} has the wrong columns, or no rows")
    from_xy(to_xy(rows["place"]), f"a recording's table {name!r}")
    numbers = ("radius", "bulge") if name == "lines" else ("values",)
    if not all(np.isfinite(rows[key]).all() for key in ("learned", *numbers)):
        raise InputError(f"a recording's table {name!r} has values that are not finite")
    return rows
