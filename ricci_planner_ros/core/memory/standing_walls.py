"""The walls that stand, when all the recordings have had their say."""

from collections.abc import Sequence

import numpy as np

from ..geometry import to_xy, tree_of
from ..grid.tiles import CELL_DIAGONAL
from ..scan import SAME_HEIGHT
from .tables import ROWS, Tables, table
from .wall_rows import ALL, GLASS, HIGH, LOW, RESET, STRUCK, in_order
from .walls import LONGEST_STREAK, WALL_PITCH

# In robot radii:
CLEAR_PITCH = 1.0  # between the places at which a recording notes that it saw through
SAME_WALL = 0.5  # a recording that knew of a wall this near, and left it standing, has had its say


def standing_walls(recordings: Sequence[Tables], radius: float) -> np.ndarray:
    """The rows of all the cells that are struck. The tables must be in one frame."""
    rows = np.concatenate([np.empty(0, ROWS["walls"]), *(table(t, "walls") for t in recordings)])
    rows = in_order(rows, WALL_PITCH * radius)
    rows = rows[rows["values"][:, STRUCK] > 0]
    for tables in recordings:
        latest = max(table(tables, name)["learned"].max(initial=0) for name in ("walls", "clear"))
        older = np.flatnonzero((rows["learned"] < latest) & (rows["values"][:, GLASS] == 0))
        if len(older):
            rows = np.delete(rows, older[_seen_gone(rows[older], tables, radius)])
    return rows


def _seen_gone(walls: np.ndarray, tables: Tables, radius: float) -> np.ndarray:
    """Which walls a recording later saw gone, although it has no row for their cells.

    It may never have known of them; or its cells, being turned, do not lie on theirs.
    """
    own, clear, seen = (table(tables, name) for name in ("walls", "clear", "seen"))
    is_gone = (own["values"][:, RESET] == ALL) & (own["values"][:, STRUCK] == 0)
    clear, xy = clear[clear["values"][:, 0] >= LONGEST_STREAK], to_xy(walls["place"])

    def nearest(rows: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """How far each wall is from a row within reach, or inf; and that row, or any."""
        away, row = tree_of(rows["place"]).query(xy, distance_upper_bound=reach * radius)
        return away, np.append(rows, np.zeros(1, rows.dtype))[row]

    away, look = nearest(clear, CLEAR_PITCH)
    heights = walls["values"][:, [LOW, HIGH]] - look["values"][:, 1:]
    gone = (look["learned"] > walls["learned"]) & (np.abs(heights) <= SAME_HEIGHT).all(axis=1)
    if gone.any():
        away, disc = nearest(seen, 1.0)
        gone &= away < disc["values"][:, 0]
    gone |= nearest(own[is_gone], CELL_DIAGONAL * WALL_PITCH)[1]["learned"] > walls["learned"]
    return gone & np.isinf(nearest(own[~is_gone], SAME_WALL)[0]) if gone.any() else gone
