"""The walls that stand, when all the recordings have had their say."""

from collections.abc import Sequence

import numpy as np

from ..geometry import to_xy, tree_of
from ..scan import SAME_HEIGHT
from .tables import ROWS, Tables, table
from .wall_rows import GLASS, HIGH, LOW, STRUCK, in_order
from .walls import LONGEST_STREAK, WALL_PITCH

# In robot radii:
CLEAR_PITCH = 1.0  # between the places at which a recording notes that it saw through
SAME_WALL = 0.5  # a recording that says anything of a wall this near has already had its say


def standing_walls(recordings: Sequence[Tables], radius: float) -> np.ndarray:
    """The rows of all the cells that are struck. The tables must be in one frame."""
    rows = np.concatenate([np.empty(0, ROWS["walls"]), *(table(t, "walls") for t in recordings)])
    rows = in_order(rows, WALL_PITCH * radius)
    rows = rows[rows["values"][:, STRUCK] > 0]
    for tables in recordings:
        if {"clear", "seen"} <= tables.keys():
            rows = rows[~_seen_gone(rows, tables, radius)]
    return rows


def _seen_gone(walls: np.ndarray, tables: Tables, radius: float) -> np.ndarray:
    """Which walls a recording that never knew of them has later looked through, often enough."""
    clear, seen = tables["clear"], tables["seen"]
    clear = clear[clear["values"][:, 0] >= LONGEST_STREAK]
    gone = (walls["learned"] < clear["learned"].max(initial=0)) & (walls["values"][:, GLASS] == 0)
    if not (len(seen) and gone.any()):
        return np.zeros(len(walls), bool)
    doubted = walls[gone]
    xy = to_xy(doubted["place"])
    away, nearest = tree_of(clear["place"]).query(xy)
    heights = doubted["values"][:, [LOW, HIGH]] - clear["values"][nearest, 1:]
    looked = (away <= CLEAR_PITCH * radius) & (clear["learned"][nearest] > doubted["learned"])
    looked &= (np.abs(heights) <= SAME_HEIGHT).all(axis=1)
    if looked.any():
        away, nearest = tree_of(seen["place"]).query(xy)
        looked &= away < seen["values"][nearest, 0]
        looked &= tree_of(table(tables, "walls")["place"]).query(xy)[0] > SAME_WALL * radius
    gone[gone] = looked
    return gone
