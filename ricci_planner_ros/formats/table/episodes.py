"""Tables and arrays that are read whole, as separate runs: demonstrations, and a robot's logs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ..options import ReadOptions
from ..rows import Rows
from .columns import Columns, find_column, frame_column
from .names import split_name
from .reader import read_rows

MOST_ROWS = 2_000_000
EPISODE_WORDS = {"demo", "demonstration", "episode", "trial", "run", "trajectory", "traj", "take"}
COUNTING_WORDS = {"id", "no", "nr", "number", "index", "idx", "name"}

# From the names, the units below them and the first row, to each role's column and scale
Chooser = Callable[[Sequence[str], Sequence[str], Sequence[str]], dict[str, tuple[int, float]]]


class Episodes(NamedTuple):
    runs: list[np.ndarray]  # with a column for each role, in the chooser's order
    frame: str


def read_episodes(path: Path, choose: Chooser, id_column: str, x_column: str = "") -> Episodes:
    """`id_column` and `x_column` are the user's, if given. The second helps to find the header."""

    def columns(
        names: Sequence[str],
        units: Sequence[str],
        cells: Sequence[Sequence[str]],
        values: np.ndarray,
        _: ReadOptions,
    ) -> Columns:
        chosen = choose(names, units, cells[0])
        numeric = {role: column for role, (column, _) in chosen.items()}
        if len(set(numeric.values())) < len(numeric):
            raise InputError("--columns names one column twice")
        ids = [find_column(id_column, names, cells[0])] if id_column else _ids(names, values)
        scales, frame = [scale for _, scale in chosen.values()], frame_column(names, numeric["x"])
        return Columns(numeric, scales, ids, frame, len(numeric), False, False)

    chunks: list[Rows] = []
    options = ReadOptions(columns=f"x={x_column},y={x_column}" if x_column else "")
    for rows in read_rows(path, options, choose=columns):
        chunks.append(rows)
        if sum(len(chunk.values) for chunk in chunks) > MOST_ROWS:
            raise InputError(f"it has more than the limit of {MOST_ROWS:,} rows")
    values = np.vstack([rows.values for rows in chunks])
    ids = [rows.ids for rows in chunks if rows.ids is not None]
    whole = Rows(values, chunks[0].roles, np.concatenate(ids) if ids else None)
    return Episodes([values[rows] for _, rows in whole.by_id()], chunks[-1].frame)


def _ids(names: Sequence[str], values: np.ndarray) -> list[int]:
    words = [set(split_name(name)[0]) for name in names]
    named = [
        c
        for c, own in enumerate(words)
        if own & EPISODE_WORDS and own <= EPISODE_WORDS | COUNTING_WORDS
    ]
    # A bare id may as well count the rows.
    bare = [
        c
        for c, own in enumerate(words)
        if own == {"id"} and not np.diff(values[:, c]).clip(0, 1).mean() > 0.5
    ]
    return named or bare
