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
WIDEST = 60.0  # round a place of trouble

TURNING_SPACE = 2.2  # turning radii more round each end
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
    ends = tiles.near(trouble, narrow + turning)
    coarse = fine.within(distinct(tiles.near(guide, narrow), ends))
    coarse = coarse[is_even(coarse)]
    to_guide, nearest = _distances(tiles, coarse, guide, narrow)
    may_turn = _distances(tiles, coarse, trouble, narrow + turning)[0] < np.inf
    kept = may_turn | (to_guide < np.inf)
    onwards = np.where(may_turn, 0, np.append(np.diff(guide), [0, 0])[nearest])
    coarse, onwards = coarse[kept], onwards[kept]
    if not effort.is_thorough:
        return Region(coarse, np.zeros(len(coarse), bool), onwards, avoided)

    around = WIDEST * radius if effort.is_last_resort or effort.as_taught else wide + turning
    tight = guide[fine.nodes.clearance.flat[tiles.index_of(guide)] < TIGHT * radius]
    cells = fine.within(distinct(tiles.near(tight, wide), tiles.near(trouble, around)))
    held = swept.count_in(cells)
    if effort.as_taught:
        cells, held, coarse, onwards = cells[held > 0], held[held > 0], coarse[:0], onwards[:0]
    to_trouble = _distances(tiles, cells, trouble, around)[0]
    rank = np.minimum(
        to_trouble / (wide + turning), _distances(tiles, cells, tight, wide)[0] / narrow
    )
    budget, further = MOST_FINE / (2 if settings.allow_reversing else 1), cells[:0]
    if effort.is_last_resort and np.count_nonzero(rank < np.inf) > budget:
        budget /= 2  # The other half goes four times as far on the coarse lattice.
        is_coarse = is_even(cells)
        further = _nearest(
            cells[is_coarse], to_trouble[is_coarse], np.ones(is_coarse.sum()), budget
        )
    chosen = _nearest(cells, rank, 1 + (held / HELD_PER_CELL) ** 2, budget)
    added = distinct(chosen, further)
    kept = ~np.isin(coarse, added)
    cells = np.append(added, coarse[kept])
    return Region(
        cells, np.isin(cells, chosen), np.append(np.zeros(len(added)), onwards[kept]), avoided
    )


def _distances(
    tiles: Tiles, cells: np.ndarray, places: np.ndarray, most: float
) -> tuple[np.ndarray, np.ndarray]:
    """From each cell to the nearest place, or inf beyond `most` metres; and which that is."""
    return tree_of(places).query(to_xy(tiles.point_of(cells)), distance_upper_bound=most)


def _nearest(cells: np.ndarray, rank: np.ndarray, sizes: np.ndarray, budget: float) -> np.ndarray:
    """Those of lowest finite rank whose sizes fit a budget."""
    order = np.argsort(rank, kind="stable")[: np.count_nonzero(rank < np.inf)]
    return cells[order[sizes[order].cumsum() <= budget]]
