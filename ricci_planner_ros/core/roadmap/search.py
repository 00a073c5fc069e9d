"""The seed: a proven polyline on the right side of every wall, found coarse to fine."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import among, distinct
from ..grid.tiles import CELLS, cells_of, slot_of
from .coarse_graph import CoarseGraph
from .fine_graph import UNREACHED, FineGraph, backtrack

FIRST_DETOUR = 1.5  # the first search admits routes this many times the straight distance
FIRST_SLACK = 4  # tiles more, for a short route that must go round something
WIDENING = 3  # of the bound, after a search that found nothing
FLOOD_BLOCK = 2000  # tiles; bounds the memory of a search, and the time between two polls
RIVALS = 1.05  # where costs vary within a tile, coarse routes this much costlier are searched too


def search(
    coarse: CoarseGraph,
    start: int,
    goals: np.ndarray,
    poll: Callable[[], None],
    avoided: Sequence[complex] = (),
    lawful: bool = True,
) -> np.ndarray | None:
    """The cells from `start` to the first of `goals` that can be reached, or None.

    `poll` is called between stages, and may raise. The route keeps out of the tiles round each
    `avoided` place. Unless it must be `lawful`, it breaks the rules of direction where it has to.
    """
    tiles, fine = coarse.tiles, coarse.fine
    source, sinks = int(coarse.of_cell.flat[start]), coarse.of_cell.flat[goals]
    from_source, to_sink = (np.abs(coarse.hub - coarse.hub[row]) for row in (source, sinks[0]))
    via = from_source + to_sink  # m; no route through a hub is shorter
    bound = FIRST_DETOUR * via[source] + FIRST_SLACK * tiles.size
    for place in avoided:
        via[np.abs(coarse.hub - place) < tiles.size] = np.nan
    while True:
        poll()
        admitted = via <= bound
        admitted[0] = admitted[source] = admitted[sinks] = True
        rows = np.flatnonzero(admitted)
        graph = coarse.graph(rows)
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
        bound = best if best < np.inf else WIDENING * bound

    reachable = np.flatnonzero(cost[local] < np.inf)
    if not len(reachable):
        return None
    goal, sink = int(goals[reachable[0]]), int(local[reachable[0]])
    corridor = backtrack(previous, sink)
    if any(layer.varies_finely for layer in fine.metric.layers):
        back = graph.T.tocsr() if fine.metric.is_directed else graph
        to_go = dijkstra(back, indices=sink, limit=cost[sink])
        corridor += np.flatnonzero(cost + to_go <= RIVALS * cost[sink]).tolist()
    slots = distinct(coarse.slot[rows[corridor]])
    cells = fine.search(slots, start, goal, lawful)
    if cells is None and fine.metric.is_directed:
        # The coarse graph only hopes that the rules of direction can be kept.
        poll()
        cells = fine.search(tiles.ring(slots), start, goal, lawful)
        return _flood(fine, start, goal, poll) if cells is None else cells
    return cells


def _flood(fine: FineGraph, start: int, goal: int, poll: Callable[[], None]) -> np.ndarray | None:
    """A lawful route through any tiles. It searches a block at a time, towards the goal."""
    tiles, unseen = fine.tiles, -2
    previous = np.full(tiles.count * CELLS, unseen, np.int32)
    previous[start], frontier = -1, np.array([start])
    centres, target = tiles.centres(tiles.slots), tiles.point_of(np.array(goal))
    while len(frontier) and previous[goal] == unseen:
        poll()
        places = tiles.point_of(frontier)
        foremost = places[np.abs(places - target).argmin()]
        ahead = np.abs(centres - foremost) + np.abs(centres - target) / 2
        slots = np.sort(tiles.slots[np.argsort(ahead)[:FLOOD_BLOCK]])
        cells, inside = cells_of(slots).ravel(), among(slot_of(frontier), slots)
        before = dijkstra(
            fine.graph(slots, lawful=True), indices=cells.searchsorted(frontier[inside]),
            min_only=True, return_predecessors=True, limit=UNREACHED,
        )[1][: len(cells)]  # fmt: skip
        new = (before >= 0) & (previous[cells] == unseen)
        previous[cells[new]] = cells[before[new]]
        around = tiles.around.data[slots]
        rim = slots[((around > 0) & ~np.isin(around, slots)).any(axis=1)]
        reached = np.append(frontier[inside], cells[new])
        frontier = np.append(frontier[~inside], reached[among(slot_of(reached), rim)])
    return None if previous[goal] == unseen else np.array(backtrack(previous, goal))
