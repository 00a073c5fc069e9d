"""Saved memories of versions 1 to 3. Each has only layers, and opens as one recording."""

import hashlib
from pathlib import Path

import numpy as np

from ..archive import Header
from ..body_settings import BodySettings
from .known_map import Map
from .passes import AXES
from .recording import Part, Recording
from .tables import Tables

Pairs = dict[str, tuple[np.ndarray, np.ndarray]]  # positions, and a row of values for each


def upgraded(header: Header, pairs: Pairs) -> tuple[Header, Pairs]:
    """With what the present version has besides."""
    version, header, pairs = header["version"], header | {"forgets": [], "dropped": {}}, dict(pairs)
    if version < 3:
        header |= {"footprint": None, "minimum_turning_radius": 0.0}
    if version < 2:
        header |= {"maps": [], "datum": None}
        if "travel" in pairs:  # It kept the metres driven in each cell, but not their headings.
            xy, travel = pairs["travel"]
            pairs["passes"] = xy, travel[:, :1].repeat(AXES, axis=1) / AXES
    if "walls" in pairs:
        xy, values = pairs["walls"]
        pairs["walls"] = xy, np.pad(values, [(0, 0), (0, 1)])
    return header, pairs


def as_recording(path: Path, body: BodySettings, layers: Tables, maps: list[Map]) -> Recording:
    """Older than all else on the memory's clock. Its id comes from its contents, so that two
    copies of one file merge into one."""
    tables, digest = {name: rows for name, rows in layers.items() if len(rows)}, hashlib.sha256()
    for array in (*tables.values(), *(each.occupied.cells for each in maps)):
        digest.update(array.tobytes())
    id, parts = digest.hexdigest()[:32], (Part(tables),) if tables else ()
    return Recording(id, path.name, "", path.stat().st_mtime, body, parts=parts, maps=tuple(maps))
