"""The seed: a proven polyline on the right side of every wall, found coarse to fine."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from .geometry import distinct
from .links import UNREACHED, backtrack
from .regions import Regions
from .tiles import SIDE

FIRST_DETOUR = 1.5  # the first search admits routes this many times the straight distance


def find_seed(regions: Regions, start: int, goals: np.ndarray) -> np.ndarray | None:
    """The cells from `start` to the first of `goals` that can be reached, or None."""
    tiles, links = regions.tiles, regions.links
    source, sinks = int(regions.of_cell.flat[start]), regions.of_cell.flat[goals]
    from_source, to_sink = (np.abs(regions.hub - regions.hub[row]) for row in (source, sinks[0]))
    via = from_source + to_sink  # m; no route through a hub is shorter
    bound = FIRST_DETOUR * via[source] + 4 * SIDE * tiles.pitch
    while True:
        admitted = via <= bound
        admitted[0] = admitted[sinks] = True
        rows = np.flatnonzero(admitted)
        cost, previous = dijkstra(
            regions.graph(rows),
            indices=int(rows.searchsorted(source)),
            return_predecessors=True,
            limit=UNREACHED,
        )
        local = rows.searchsorted(sinks)
        best = cost[local[0]] * tiles.pitch
        if best <= bound or not (via > bound).any():
            break
        bound = best if best < np.inf else 3 * bound

    for goal, sink in zip(goals.tolist(), local.tolist(), strict=True):
        if cost[sink] < np.inf:
            route = regions.slot[rows[backtrack(previous, sink)]]
            cells = links.search(distinct(route), start, goal)
            if cells is None and links.metric.direction:
                # The coarse graph only hoped that the rules of direction could be kept.
                cells = links.search(np.sort(tiles.slots), start, goal)
            return cells
    return None
