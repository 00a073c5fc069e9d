"""Tell whether a file has been learned before, whatever it is now called."""

import hashlib
from pathlib import Path

from ..core.schema import describe
from .maps import read_map
from .options import ReadOptions

BLOCK = 1 << 20  # bytes


def id_of(path: Path, options: ReadOptions, is_map: bool) -> str:
    """A digest of its contents, and of the options that change what they teach."""
    changed = [
        (entry.name, getattr(options, entry.name))
        for entry in describe(ReadOptions)
        if getattr(options, entry.name) != entry.default and entry.name not in ("frame", "datum")
    ]
    digest = hashlib.sha256(repr([] if is_map else changed).encode())
    if is_map:  # Its image is a file of its own.
        grid = read_map(path)
        digest.update(grid.free.cells.tobytes() + grid.occupied.cells.tobytes())
    for part in sorted(path.iterdir()) if path.is_dir() else [path]:
        if part.is_file():
            with part.open("rb") as file:
                while block := file.read(BLOCK):
                    digest.update(block)
    return digest.hexdigest()[:32]
