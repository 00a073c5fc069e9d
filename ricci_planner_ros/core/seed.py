"""The seed: a proven polyline on the right side of every wall, found coarse to fine."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from .geometry import distinct
from .links import UNREACHED, backtrack
from .regions import Regions
from .tiles import SIDE

FIRST_DETOUR = 1.5  # the first search admits routes this many times the straight distance
RIVALS = 1.05  # where costs vary within a tile, coarse routes this much dearer are searched too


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
        graph = regions.graph(rows)
        cost, previous = dijkstra(
            graph,
            indices=int(rows.searchsorted(source)),
            return_predecessors=True,
            limit=UNREACHED,
        )
        local = rows.searchsorted(sinks)
        best = cost[local[0]] * tiles.pitch
        if best <= bound or not (via > bound).any():
            break
        bound = best if best < np.inf else 3 * bound

    reachable = np.flatnonzero(cost[local] < np.inf)
    if not len(reachable):
        return None
    goal, sink = int(goals[reachable[0]]), int(local[reachable[0]])
    corridor = backtrack(previous, sink)
    direction = links.metric.direction
    if direction and direction.varies_finely:
        to_go = dijkstra(graph.T.tocsr(), indices=sink, limit=cost[sink])
        corridor += np.flatnonzero(cost + to_go <= RIVALS * cost[sink]).tolist()
    slots = distinct(regions.slot[rows[corridor]])
    cells = links.search(slots, start, goal)
    if direction:
        # The coarse graph only hopes that the rules of direction can be kept.
        for wider in (tiles.ring(slots), distinct(tiles.slots)):
            cells = links.search(wider, start, goal) if cells is None else cells
    return cells
