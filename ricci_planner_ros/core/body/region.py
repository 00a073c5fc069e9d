"""Choose the cells of one search, so that its time and memory have a bound on any floor."""

import numpy as np

from ..geometry import to_xy, tree_of
from ..memory.swept import Swept
from ..roadmap.fine_graph import FineGraph
from ..settings import Settings
from .search_types import Effort, Region

# In robot radii:
QUICK_WIDTH = 4.0  # either side of the disc's route
THOROUGH_WIDTH = 8.0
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
    width = (THOROUGH_WIDTH if effort.is_thorough else QUICK_WIDTH) * radius
    around = WIDEST * radius if effort.is_wide or effort.as_taught else width + turning
    cells = fine.within(np.union1d(tiles.near(guide, width), tiles.near(trouble, around)))
    i, j = tiles.cell_of(tiles.point_of(cells))
    is_coarse = (i % 2 == 0) & (j % 2 == 0)
    if not effort.is_thorough:
        cells, is_coarse = cells[is_coarse], is_coarse[is_coarse]
    xy = to_xy(tiles.point_of(cells))
    to_guide, nearest = tree_of(guide).query(xy, distance_upper_bound=width)
    to_trouble = tree_of(trouble).query(xy)[0]
    in_reach = (to_guide <= width) | (to_trouble <= around)
    is_free = is_coarse & (to_trouble <= QUICK_WIDTH * radius + turning)  # to turn any way
    is_fine = np.zeros(len(cells), bool)
    if effort.is_thorough:
        held = swept.count_in(cells)
        tight = guide[fine.nodes.clearance.flat[tiles.index_of(guide)] < 1.5 * radius]
        to_tight = tree_of(tight).query(xy)[0] / (QUICK_WIDTH * radius)
        rank = np.minimum(to_trouble / (width + turning), to_tight)
        budget = MOST_FINE / (2 if settings.allow_reversing else 1)
        if effort.is_wide and np.count_nonzero(in_reach) > budget:
            budget /= 2
            is_free |= _nearest(in_reach & is_coarse, to_trouble, np.ones(len(cells)), budget)
        usable = in_reach & (held > 0) if effort.as_taught else in_reach
        is_fine = _nearest(usable, rank, 1 + (held / HELD_PER_CELL) ** 2, budget)
    kept = is_fine | is_free | is_coarse & (to_guide <= QUICK_WIDTH * radius)
    kept = is_fine if effort.as_taught else kept
    onwards = np.where(is_fine | is_free, 0, np.append(np.diff(guide), [0, 0])[nearest])
    return Region(cells[kept], is_fine[kept], onwards[kept], avoided)


def _nearest(among: np.ndarray, rank: np.ndarray, sizes: np.ndarray, budget: float) -> np.ndarray:
    """Those of lowest rank whose sizes fit a budget."""
    order = np.flatnonzero(among)[np.argsort(rank[among], kind="stable")]
    chosen = np.zeros(len(among), bool)
    chosen[order[sizes[order].cumsum() <= budget]] = True
    return chosen
