"""Stream positions from text tables and .npy arrays. A bad row stops the reading."""

import io
import itertools
import math
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.geometry import MAX_COORDINATE
from ...progress import Progress
from ..faults import blaming
from ..options import ReadOptions
from ..rows import CHUNK_ROWS, Rows
from .columns import Choice, Columns, choose_columns
from .layout import Layout, Row, find_layout, is_comment, split_rows, used_width
from .names import plain

MAX_BYTES = 20 * 10**9
MAX_LINE = 100_000  # characters
HEAD_ROWS = 5000  # The layout is judged on these, or on
HEAD_CHARACTERS = 1_000_000  # these if they end sooner.


def read_positions(path: str | Path, options: ReadOptions | None = None) -> np.ndarray:
    """All of a table's positions as (n, 2) metres, in the file's order."""
    with blaming(path):
        chunks = list(read_rows(Path(path), options or ReadOptions()))
        if chunks[0].in_degrees:
            raise InputError("it has latitude and longitude, and metres are needed here")
        return np.vstack([rows.xy for rows in chunks])


def read_rows(
    path: Path,
    options: ReadOptions,
    progress: Progress | None = None,
    choose: Choice = choose_columns,
) -> Iterator[Rows]:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"it holds {size / 1e9:.1f} GB; the limit is {MAX_BYTES / 1e9:.0f} GB")
    read = _read_array if path.suffix.lower() == ".npy" else _read_text
    for rows, share in read(path, options, choose):
        yield rows
        if progress:
            progress(share)


def _read_text(path: Path, options: ReadOptions, choose: Choice) -> Iterator[tuple[Rows, float]]:
    # Only numbers matter, so bytes of another encoding may stand in names and notes.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = _bounded_lines(file)
        head = _take_head(lines)
        layout = find_layout(head, options, choose)
        parser = _RowParser(layout)
        rows = split_rows(itertools.chain(head, lines), layout.separator)
        body = itertools.dropwhile(lambda row: row[0] < layout.first_line, rows)
        size = path.stat().st_size  # 0 for a pipe
        while (chunk := parser.take(body)) is not None:
            yield chunk, os.lseek(file.fileno(), 0, os.SEEK_CUR) / size if size else 0.0


def _bounded_lines(file: io.TextIOWrapper) -> Iterator[str]:
    for number in itertools.count(1):
        line = file.readline(MAX_LINE)
        if not line:
            return
        if len(line) == MAX_LINE:
            raise InputError(f"line {number} is longer than the limit of {MAX_LINE:,} characters")
        yield line


def _take_head(lines: Iterator[str]) -> list[str]:
    head, characters = [], 0
    for line in lines:
        head.append(line)
        characters += len(line)
        if len(head) == HEAD_ROWS or characters > HEAD_CHARACTERS:
            break
    return head


class _RowParser:
    """Turns cells into numbers, and keeps ids and the frame the same from chunk to chunk."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._ids: dict[str, int] = defaultdict(itertools.count().__next__)
        self._frame = ""  # as the file spells it

    def take(self, rows: Iterator[Row]) -> Rows | None:
        """The next chunk, or None at the end."""
        columns, widths = self._layout.columns, self._layout.widths
        wanted = list(columns.numeric.values())
        texts: list[str] = []
        lines: list[int] = []
        labels: list[str] = []
        for line, cells in rows:
            usual = len(cells) in widths and cells[wanted[0]].strip() and cells[0][:1] != "#"
            if not usual and self._is_filler(line, cells):
                continue
            lines.append(line)
            for column in wanted:
                texts.append(cells[column])
            if columns.ids:
                labels.append("\n".join([cells[column].strip() for column in columns.ids]))
            if columns.frame is not None and cells[columns.frame] != self._frame:
                self._note_frame(line, cells[columns.frame])
            if len(lines) == CHUNK_ROWS:
                break
        if not lines:
            return None
        values = self._numbers(texts).reshape(len(lines), -1) * columns.scales
        roles = tuple(columns.numeric)
        if fault := _first_fault(values, columns):
            row, column, why = fault
            text = texts[row * len(roles) + column].strip()[:40]
            raise InputError(f"line {lines[row]}: {roles[column]} is {text!r}, {why}")
        known = {label: self._ids[plain(label)] for label in dict.fromkeys(labels)}
        ids = np.array([known[label] for label in labels]) if labels else None
        return Rows(
            values,
            roles,
            ids,
            _frame_name(self._frame),
            lines,
            columns.in_degrees,
            columns.from_localiser,
        )

    def _is_filler(self, line: int, cells: list[str]) -> bool:
        """True for an empty row or a comment. Raises if the row does not fit the table."""
        widths = self._layout.widths
        if not used_width(cells) or is_comment(cells):
            return True
        if cells[0].startswith("#"):
            raise InputError(
                f"line {line} begins {cells[0][:40]!r}; mend it, or begin a comment with '# '"
            )
        if used_width(cells) >= widths.stop:
            raise InputError(
                f"line {line} has {used_width(cells)} cells, but the table has {widths.stop - 1} "
                "columns; a decimal comma needs another separator, such as a semicolon"
            )
        if len(cells) < widths.start:
            raise InputError(
                f"line {line} has only {len(cells)} of {widths.start} cells: {cells[0][:40]!r}"
            )
        return False

    def _note_frame(self, line: int, frame: str) -> None:
        name, earlier = _frame_name(frame), _frame_name(self._frame)
        if name and earlier and name != earlier:
            raise InputError(
                f"line {line} is in frame {name!r}, but earlier rows are in {earlier!r}"
            )
        if name:
            self._frame = frame

    def _numbers(self, texts: list[str]) -> np.ndarray:
        if self._layout.decimal_comma:
            texts = [text.replace(",", ".") for text in texts]
        try:
            return np.array(list(map(float, texts)))
        except ValueError:
            return np.array([_number_or_nan(text) for text in texts])


def _frame_name(cell: str) -> str:
    name = unicodedata.normalize("NFKC", cell).strip(" \"'").lstrip("/")
    return "" if name.isdecimal() else name  # In tracking data, frame_id counts video frames.


def _number_or_nan(text: str) -> float:
    try:
        return float(unicodedata.normalize("NFKC", text).replace("−", "-"))
    except ValueError:
        return math.nan


def _first_fault(values: np.ndarray, columns: Columns) -> tuple[int, int, str] | None:
    roles, values = list(columns.numeric)[: columns.required], values[:, : columns.required]
    limits = [np.finfo(float).max if role in ("cost", "time") else MAX_COORDINATE for role in roles]
    wrong = ~(np.abs(values) <= limits)
    wrong[:, :2] &= not columns.in_degrees  # A receiver with no fix leaves them empty.
    faults = np.argwhere(wrong)
    if not len(faults):
        return None
    row, column = faults[0]
    if np.isfinite(values[row, column]):
        return row, column, f"beyond the limit of {MAX_COORDINATE:,.0f} m from the origin"
    return row, column, "which is not a finite number"


def _read_array(path: Path, options: ReadOptions, choose: Choice) -> Iterator[tuple[Rows, float]]:
    head = _array_rows(path, 0, HEAD_ROWS)
    names = head.dtype.names or ()
    values = _as_floats(head)
    cells = [[f"{value:.15g}" for value in row] for row in values[:, :100]]
    columns = choose(names, [""] * len(names), cells, values, options)
    roles, count = tuple(columns.numeric), len(np.load(path, mmap_mode="r"))
    ids: dict[tuple[float, ...], int] = defaultdict(itertools.count().__next__)
    for start in range(0, count, CHUNK_ROWS):
        table = _as_floats(_array_rows(path, start, CHUNK_ROWS))
        values = table[:, list(columns.numeric.values())] * columns.scales
        if fault := _first_fault(values, columns):
            row, column, why = fault
            raise InputError(
                f"row {start + row + 1}: {roles[column]} is {values[row, column]:g}, {why}"
            )
        labels = list(map(tuple, table[:, columns.ids].tolist())) if columns.ids else []
        movers = np.array([ids[label] for label in labels]) if labels else None
        end = start + len(table)
        lines = range(start + 1, end + 1)
        yield (
            Rows(values, roles, movers, "", lines, columns.in_degrees, columns.from_localiser),
            end / count,
        )


def open_array(path: Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"it is not a whole .npy array of numbers ({error})") from error
    fields = [array.dtype[name] for name in array.dtype.names or ()]
    if any(kind.kind not in "fiu" for kind in fields or [array.dtype]):
        raise InputError(f"its array holds {array.dtype}, not real numbers")
    return array


def _array_rows(path: Path, start: int, count: int) -> np.ndarray:
    """Mapped afresh for each chunk, so that the pages already read are given back."""
    array = open_array(path)
    if array.ndim != (1 if array.dtype.names else 2) or not array.size or array[0].size > 1000:
        raise InputError(f"its array has shape {array.shape}; it needs a row for each position")
    return array[start : start + count]


def _as_floats(rows: np.ndarray) -> np.ndarray:
    if rows.dtype.names:
        return np.column_stack([rows[name] for name in rows.dtype.names]).astype(float)
    return np.array(rows, float)
