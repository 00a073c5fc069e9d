"""Tracks, kept as lines. Each row is a place, and the step that led to it if that was believed."""

from collections.abc import Callable

import numpy as np

from ..arrays import best_per_group, ragged
from ..poses import Poses, wrapped
from .steps import LONGEST_STEP, STEP, along_step

# In robot radii, that a thinned line may differ from its track:
SIDEWAYS = 0.025  # and in height; a tenth of what a believed step may stray
LENGTHWAYS = 0.1  # in where it was at some time, or had spent some cost
TURN = 0.02  # rad

LINE = np.dtype(
    [
        ("place", complex),
        ("stamp", float),  # s on the robot's clock; NaN if not known, like height, cost and yaw
        ("learned", float),  # s on the memory's clock
        ("height", np.float32),  # m
        ("cost", np.float32),  # of the step
        ("yaw", np.float32),  # rad
        ("radius", np.float32),  # m, of what drove
        ("bulge", np.float32),  # m to the left, at the middle of the step
        ("joined", bool),  # to the row before, by a believed step
        ("taught", bool),  # false along the planner's own paths
        ("localised", bool),  # whether a localiser gave it, and so may yet correct it
        ("swept", bool),  # whether the yaw proves the whole footprint
    ]
)


def lines_of(rows: Poses, stamps: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A track's believed steps, after those of its rows that no such step touches."""
    starts, ends = np.zeros((2, len(steps)), LINE)
    starts["place"], ends["place"] = steps["start"], steps["end"]
    starts["yaw"], ends["yaw"] = steps["yaws"].T
    starts["stamp"], ends["stamp"] = steps["times"].T
    starts["height"], ends["height"] = steps["height"], steps["height"] + steps["rise"]
    ends["cost"], ends["bulge"], ends["joined"] = steps["cost"], steps["bulge"], True
    driven = without_repeats(np.stack([starts, ends], axis=1).ravel())
    lone = np.zeros(len(rows), LINE)
    lone["place"], lone["yaw"], lone["stamp"], lone["height"] = (
        rows.places,
        rows.yaws,
        stamps,
        np.nan,
    )
    return np.concatenate([lone[~np.isin(_poses(lone), _poses(driven))], driven])


def steps_of(lines: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The steps that lead to some joined rows."""
    starts, ends, steps = lines[rows - 1], lines[rows], np.zeros(len(rows), STEP)
    steps["start"], steps["end"], steps["height"] = starts["place"], ends["place"], starts["height"]
    steps["rise"], steps["cost"] = ends["height"] - starts["height"], ends["cost"]
    steps["yaws"], steps["bulge"] = np.column_stack([starts["yaw"], ends["yaw"]]), ends["bulge"]
    return steps


def lengths_of(lines: np.ndarray) -> np.ndarray:
    """Metres of the step to each row."""
    return np.abs(np.diff(lines["place"], prepend=lines["place"][:1])) * lines["joined"]


def without_repeats(lines: np.ndarray) -> np.ndarray:
    """Less each first row of a line that only repeats the end of the line before."""
    repeats = np.zeros(len(lines), bool)
    poses, heights = _poses(lines), np.nan_to_num(lines["height"], nan=np.inf)
    repeats[1:] = (poses[1:] == poses[:-1]) & (heights[1:] == heights[:-1])
    repeats[1:] &= ~(lines["stamp"][1:] < lines["stamp"][:-1])
    return lines[lines["joined"] | ~repeats]


def only(lines: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Some rows, with a break wherever others were left out."""
    rows = lines[kept]
    rows["joined"] &= np.append(False, kept[:-1])[kept]
    return rows


def points_along(lines: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Points on the lines at most `spacing` apart, and the row to which each leads."""
    row, share = _pieces(lines, np.ceil(lengths_of(lines) / spacing))
    return _along(lines, row, share), row


def cut(
    lines: np.ndarray, inside: Callable[[np.ndarray], np.ndarray], spacing: float
) -> np.ndarray:
    """Less all that lies in a region, to within `spacing` metres."""
    points, row = points_along(lines, spacing)
    if not (gone := inside(points)).any():
        return lines
    crosses = np.bincount(row[gone], minlength=len(lines)) > 0
    crosses[1:] |= inside(lines["place"][:-1])
    finer = divided(lines, np.ceil(lengths_of(lines) / spacing) * crosses)
    return only(finer, ~inside(finer["place"]))


def thinned(lines: np.ndarray, radius: float) -> np.ndarray:
    """Douglas and Peucker's rule, on all the lines at once. A footprint's poses are all kept."""
    bends = np.abs(lines["bulge"]) > SIDEWAYS * radius
    kept = ~lines["joined"] | bends | lines["swept"]
    kept[:-1] |= kept[1:] | _differ_in_kind(lines)
    kept[-1:] = True
    along = lengths_of(lines).cumsum()
    spent = np.nan_to_num(lines["cost"]).cumsum(dtype=float)
    columns = {name: np.ascontiguousarray(lines[name]) for name in ("place", "height", "yaw")}
    totals = np.ascontiguousarray(lines["stamp"]), spent
    rows = np.flatnonzero(~kept)
    while len(rows):
        ends = np.flatnonzero(kept)
        span = ends.searchsorted(rows)
        first, last = ends[span - 1], ends[span]
        length = along[last] - along[first]
        share = (along[rows] - along[first]) / np.maximum(length, 1e-12)
        off = {
            name: v[rows] - v[first] - share * (v[last] - v[first]) for name, v in columns.items()
        }
        excess = np.fmax(np.abs(off["place"]), np.abs(off["height"])) / (SIDEWAYS * radius)
        excess = np.fmax(excess, np.abs(off["yaw"]) / TURN)
        for total in totals:
            rise = total[last] - total[first]
            elapsed = (total[rows] - total[first]) / np.where(rise > 0, rise, np.nan)
            excess = np.fmax(excess, np.abs(elapsed - share) * length / (LENGTHWAYS * radius))
        # Halving what is too long first bounds the rounds, whatever the shape.
        excess = np.where(length > LONGEST_STEP * radius, 2 - np.abs(share - 0.5), excess)
        worst = best_per_group(span, -excess)
        worst = worst[excess[worst] > 1]
        kept[rows[worst]] = True
        rows = rows[np.isin(span, span[worst]) & ~kept[rows]]
    result = lines[kept]
    result["bulge"] *= bends[kept]
    result["cost"] = np.diff(spent[kept], prepend=0) + 0 * result["cost"]  # NaN stays NaN.
    return result


def _differ_in_kind(lines: np.ndarray) -> np.ndarray:
    """Which rows but the last are unlike the next in more than their values."""
    kinds = [np.isnan(lines[name]) for name in ("stamp", "height", "cost", "yaw")]
    kinds += [lines["radius"], lines["taught"], lines["localised"]]
    return np.any([kind[1:] != kind[:-1] for kind in kinds], axis=0)


def _along(lines: np.ndarray, row: np.ndarray, share: np.ndarray) -> np.ndarray:
    return along_step(lines["place"][row - 1], lines["place"][row], lines["bulge"][row], share)


def _pieces(lines: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each piece, the row that it leads to, and the share of that step at which it ends."""
    counts = counts.astype(int).clip(1)
    row, piece = ragged(counts)
    return row, (piece + 1) / counts[row]


def divided(lines: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """With the step to each row cut into so many."""
    row, share = _pieces(lines, counts)
    rows, before, pieces = lines[row], lines[row - 1], counts.clip(1)[row]
    rows["place"] = _along(lines, row, share)
    for name in "stamp", "height", "yaw":
        change = rows[name] - before[name]
        change = wrapped(change) if name == "yaw" else change
        rows[name] -= np.where(share < 1, change * (1 - share), 0)
    rows["cost"] /= pieces
    rows["bulge"] *= pieces == 1
    return rows


def _poses(lines: np.ndarray) -> np.ndarray:
    """A number for each pose, by which equal ones are found."""
    return lines["place"] + 1e3j * np.nan_to_num(lines["yaw"]).astype(float)
