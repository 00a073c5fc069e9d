"""Choose the cells of one search, so that its time and memory have a bound on any floor."""

import numpy as np

from ..arrays import distinct
from ..geometry import to_xy, tree_of
from ..grid.tiles import Tiles, is_even
from ..memory.swept import Swept
from ..roadmap.fine_graph import FineGraph
from ..settings import Settings
from .search_types import Effort, Region

# In robot radii:
QUICK_WIDTH = 4.0  # either side of the disc's route
THOROUGH_WIDTH = 8.0
TIGHT = 1.5  # The disc has less clearance than this on a tight stretch.

TURNING_SPACE = 2.2  # turning radii more round each end
MOST_COARSE = 6000  # cells of a corridor, which sets the length of a section
MOST_FINE = 9000  # cells, times gears, that a thorough search adds to the quick one's
HELD_PER_CELL = 3.0  # poses whose edges, which join each to all nearby, cost as much as a cell


def region_for(
    fine: FineGraph,
    swept: Swept,
    settings: Settings,
    effort: Effort,
    guide: np.ndarray,
    trouble: np.ndarray,
    avoided: np.ndarray,
) -> Region:
    """A coarse corridor along `guide`, the disc's route, with its two ends in `trouble`.

    A thorough search adds every cell, as far as they last: first round the places of `trouble`
    and the tight stretches of the route, since the coarse lattice serves well on open floor.
    """
    tiles, radius = fine.tiles, settings.robot_radius
    turning = TURNING_SPACE * settings.minimum_turning_radius
    narrow, wide = QUICK_WIDTH * radius, THOROUGH_WIDTH * radius
    coarse = _coarse_cells(
        fine, distinct(tiles.near(guide, narrow), tiles.near(trouble, narrow + turning))
    )
    to_guide, nearest = _distances(tiles, coarse, guide, narrow)
    may_turn = _distances(tiles, coarse, trouble, narrow + turning)[0] < np.inf
    kept = may_turn | (to_guide < np.inf)
    onwards = np.where(may_turn, 0, np.append(np.diff(guide), [0, 0])[nearest])
    coarse, onwards = coarse[kept], onwards[kept]
    if not effort.is_thorough:
        return Region(coarse, np.zeros(len(coarse), bool), onwards, avoided)

    budget, further = MOST_FINE / (2 if settings.allow_reversing else 1), coarse[:0]
    around, slots = wide + turning, tiles.near(trouble, wide + turning)
    if effort.is_last_resort or effort.as_taught:
        around, slots = np.inf, _tiles_nearest(fine, trouble, 4 * budget)
    tight = guide[fine.nodes.clearance.flat[tiles.index_of(guide)] < TIGHT * radius]
    cells = fine.within(distinct(slots, tiles.near(guide if effort.as_taught else tight, wide)))
    held = swept.count_in(cells)
    if effort.as_taught:
        cells, held, coarse, onwards = cells[held > 0], held[held > 0], coarse[:0], onwards[:0]
    to_trouble = _distances(tiles, cells, trouble, around)[0]
    rank = np.minimum(
        to_trouble / (wide + turning), _distances(tiles, cells, tight, wide)[0] / narrow
    )
    if effort.is_last_resort and len(cells) > budget:
        further, budget = _coarse_cells(fine, slots), budget / 2
    chosen = _nearest(cells, rank, 1 + (held / HELD_PER_CELL) ** 2, budget)
    added = distinct(chosen, further)
    kept = ~np.isin(coarse, added)
    cells = np.append(added, coarse[kept])
    return Region(
        cells, np.isin(cells, chosen), np.append(np.zeros(len(added)), onwards[kept]), avoided
    )


def corridor_sizes(fine: FineGraph, guide: np.ndarray, radius: float) -> np.ndarray:
    """How many cells of the coarse corridor lie nearest to each point of a guide."""
    width = QUICK_WIDTH * radius
    cells = _coarse_cells(fine, fine.tiles.near(guide, width))
    nearest = _distances(fine.tiles, cells, guide, width)[1]
    return np.bincount(nearest, minlength=len(guide))[: len(guide)]


def _coarse_cells(fine: FineGraph, slots: np.ndarray) -> np.ndarray:
    cells = fine.within(slots)
    return cells[is_even(cells)]


def _tiles_nearest(fine: FineGraph, places: np.ndarray, nodes: float) -> np.ndarray:
    """As many as hold so many nodes."""
    slots = fine.tiles.slots
    away = tree_of(places).query(to_xy(fine.tiles.centres(slots)))[0]
    return _nearest(slots, away, np.count_nonzero(fine.cost_per_metre.data[slots], axis=1), nodes)


def _distances(
    tiles: Tiles, cells: np.ndarray, places: np.ndarray, most: float
) -> tuple[np.ndarray, np.ndarray]:
    """From each cell to the nearest place, or inf beyond `most` metres; and which that is."""
    return tree_of(places).query(to_xy(tiles.point_of(cells)), distance_upper_bound=most)


def _nearest(cells: np.ndarray, rank: np.ndarray, sizes: np.ndarray, budget: float) -> np.ndarray:
    """Those of lowest finite rank whose sizes fit a budget."""
    order = np.argsort(rank, kind="stable")[: np.count_nonzero(rank < np.inf)]
    return cells[order[sizes[order].cumsum() <= budget]]
