"""Work out a text table's separator, header and decimal mark from its first lines."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.errors import InputError
from ..options import ReadOptions
from .columns import DEGREES, Choice, Columns, matching, names_a_position
from .names import METRES_PER_UNIT, plain

SEPARATORS = ("\t", ";", "|", ",", " ")  # " " stands for any run of white space
HEADER_LINES = 200
NUMBER = re.compile(r"\s*[-+−]?(\d+(\.\d*|,\d+)?|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)

Row = tuple[int, list[str]]  # a line number from 1, and the cells


@dataclass(frozen=True)
class Layout:
    separator: str
    first_line: int  # of the data
    widths: range  # how many cells a row may have, not counting empty ones at its end
    decimal_comma: bool
    columns: Columns


def split_rows(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[Row]:
    if separator == " ":
        yield from enumerate(map(str.split, lines), 1)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a stray quotation mark or byte ({error})") from error


def used_width(cells: Sequence[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def is_comment(cells: Sequence[str]) -> bool:
    """Not every # starts a comment: spreadsheets write errors as #N/A."""
    first = cells[0].lstrip()
    return first[:2] in ("#", "# ") or (first[:1] == "#" and used_width(cells) == 1)


def find_layout(head: list[str], options: ReadOptions, choose: Choice) -> Layout:
    if not any(line.strip() for line in head):
        raise InputError("the file is empty")
    if "\0" in head[0]:
        raise InputError("it is no bag, map or memory, nor UTF-8 text; save a table as CSV UTF-8")
    if "---\n" in head and any(line.strip().startswith(("x: ", "latitude: ")) for line in head):
        raise InputError(
            "it is the output of ros2 topic echo; record a bag instead, or echo with --csv and "
            "name the columns with --columns"
        )
    if head[0].lstrip().startswith(("<?xml", "<gpx")):
        raise InputError("it is XML, not a table; a GPX file's name must end in .gpx")
    separator = _find_separator(head[:HEADER_LINES])
    rows = [row for row in split_rows(head, separator, strict=False) if used_width(row[1])]
    names, body = _find_header(head, rows, separator, options)
    body = [row for row in body if not is_comment(row[1])]
    units = [""] * len(names)
    if names and body and _is_unit_row(body[0][1]):
        units = body.pop(0)[1] + units
    if not body:
        raise InputError("it has a header but no rows of positions")
    cells = [row for _, row in body]
    longest = max(map(len, cells))
    if separator == " " and len(names) > longest:  # A name with a space in it shifts the rest.
        if not options.named_columns.get("x", "").isdecimal():
            raise InputError(
                f"its header has {len(names)} names for {longest} columns; give the numbers of x "
                "and y with --columns X,Y"
            )
        names = []
    width = len(names) or used_width(cells[0])
    values = np.array([[_value(cell) for cell in (row + [""] * width)[:width]] for row in cells])
    columns = choose(names, units, cells, values, options)
    # A row may leave out notes at its end, but not numbers: then it was cut short or shifted.
    needed = [*columns.numeric.values(), *columns.ids, columns.frame or 0]
    needed += np.flatnonzero(np.isfinite(values[0])).tolist()
    widths = range(max(needed) + 1, max(width, 0 if names else len(cells[0])) + 1)
    return Layout(separator, body[0][0], widths, _has_decimal_commas(body, columns), columns)


def _value(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(cell) else math.nan


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _is_data(cells: Sequence[str]) -> bool:
    return _count_numbers(cells) >= 2 and not is_comment(cells)


def _is_all_numbers(cells: Sequence[str]) -> bool:
    return _count_numbers(cells) == sum(bool(cell.strip()) for cell in cells)


def _is_unit_row(cells: Sequence[str]) -> bool:
    units = {plain(cell).strip("()[]") for cell in cells} - {""}
    return not _count_numbers(cells) and bool(units & (METRES_PER_UNIT.keys() | DEGREES))


def _split_line(line: str, separator: str) -> list[str]:
    return next(split_rows([line], separator, strict=False))[1]


def _find_separator(lines: list[str]) -> str:
    """The first separator that makes rows of numbers of most lines."""
    data = {
        separator: [cells for line in lines if _is_data(cells := _split_line(line, separator))]
        for separator in SEPARATORS
    }
    most = max(map(len, data.values()))
    if not most:  # Any header will do, so that the first bad row can be named.
        return max(
            SEPARATORS, key=lambda s: any(names_a_position(_split_line(x, s)) for x in lines)
        )
    fitting = [separator for separator in SEPARATORS if 2 * len(data[separator]) > most]
    if fitting == [",", " "] and _is_all_numbers(data[" "][-1]):
        return " "  # 1,5 2,5
    return fitting[0]


def _find_header(
    head: list[str], rows: list[Row], separator: str, options: ReadOptions
) -> tuple[list[str], list[Row]]:
    """The column names, if there are any, and the rows below them."""
    data = [place for place, (_, cells) in enumerate(rows) if _is_data(cells)]
    width = used_width(rows[data[len(data) // 2]][1]) if data else 0
    wanted = options.named_columns.get("x") or options.named_columns.get("lat", "")
    found: tuple[list[str], int] | None = None
    for place, (line, cells) in enumerate(rows[:HEADER_LINES]):
        if not _is_data(cells) or names_a_position(cells):
            names = _names(head[line - 1], cells, separator, width)
            if names_a_position(names) or (wanted and matching(wanted, names)):
                found = names, place + 1
        elif found or (_is_all_numbers(cells) and used_width(cells) == width):
            break
    if found:
        return found[0], rows[found[1] :]
    if not data:
        raise InputError(f"it has no rows with two numbers; it begins {head[0].strip()[:60]!r}")
    start = data[0]
    # A row of the table's own width with a number in it is a damaged row, not a title.
    while start and _is_damaged(rows[start - 1][1], width):
        start -= 1
    for line, cells in reversed(rows[max(start - 2, 0) : start]):
        names = _names(head[line - 1], cells, separator, width)
        if used_width(names) >= width and not _is_unit_row(names):
            return names, rows[start:]
    return [], rows[start:]


def _is_damaged(cells: list[str], width: int) -> bool:
    if is_comment(cells) or not _count_numbers(cells):
        return False
    return len(cells) == width or _is_all_numbers(cells)


def _names(line: str, cells: list[str], separator: str, width: int) -> list[str]:
    if separator != " " and len(cells) > 1:
        return cells
    # numpy.savetxt writes its header as it was given, whatever separates the numbers.
    names = re.findall(r"[^\s,;]+(?:\s+[(\[][^)\]]*[)\]])?", line.lstrip("#% \t"))
    is_header = len(names) == width and (is_comment(cells) or names_a_position(names))
    return names if separator == " " or is_header else cells


def _has_decimal_commas(body: list[Row], columns: Columns) -> bool:
    cells = [
        (line, row[column].strip())
        for line, row in body
        for column in list(columns.numeric.values())[: columns.required]
        if column < len(row) and NUMBER.fullmatch(row[column])
    ]
    commas = [(line, cell) for line, cell in cells if "," in cell]
    points = any("." in cell for _, cell in cells)
    grouped = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas)
    hundreds = any(re.fullmatch(r"[-+]?\d{3}", cell) for _, cell in cells)
    if commas and (points or (grouped and hundreds)):
        raise InputError(
            f"line {commas[0][0]}: the comma in {commas[0][1]!r} could mark decimals or "
            "thousands; use one decimal mark throughout, and no thousands separator"
        )
    return not points
