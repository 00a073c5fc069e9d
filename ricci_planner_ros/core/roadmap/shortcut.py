"""Replace stretches of a lattice path by straight chords, where open floor makes that cheaper.

On a lattice, all staircases between two points cost the same, and some bow out by metres.
"""

from functools import cache

import numpy as np

from ..arrays import ragged
from ..metric.cost_layer import SEARCH_MARGIN
from ..metric.metric import OPEN
from .fine_graph import HIGHEST_COST, FineGraph

MOST_ANCHORS = 20  # halved where direction matters, which makes each probe slower
LEAST_STRIDE = 6  # nodes between anchors
HALF_DIAGONAL = 0.72  # cells, rounded up
SPANS = (1, 2, 3, 5, 8, 12, MOST_ANCHORS - 1)  # in anchors


@cache
def _pairs(anchors: int) -> tuple[np.ndarray, np.ndarray]:
    pairs = {(max(last - span, 0), last) for last in range(1, anchors) for span in SPANS}
    first, last = np.array(sorted(pairs, key=lambda pair: pair[::-1])).T
    return first, last


def shortcut(fine: FineGraph, cells: np.ndarray) -> np.ndarray:
    """The cheapest polyline made of parts of a chain of cells and of proven chords."""
    margins, tiles, metric = fine.margins, fine.tiles, fine.metric
    nodes = fine.nodes.at(cells)
    count = min(len(cells) // LEAST_STRIDE + 1, MOST_ANCHORS // (2 if metric.is_directed else 1))
    if count < 2:
        return nodes
    anchors = np.arange(count) * (len(cells) - 1) // (count - 1)
    steps = nodes[1:] - nodes[:-1]
    costs = np.abs(steps) * fine.rates(cells[1:], steps).clip(max=HIGHEST_COST)
    along = np.concatenate([[0], costs.cumsum()])[anchors].tolist()

    first, last = _pairs(count)
    starts, chords = nodes[anchors[first]], nodes[anchors[last]] - nodes[anchors[first]]
    spacing = tiles.pitch if metric.is_sharp else margins.body_radius
    pieces = np.ceil(np.abs(chords) / spacing).astype(int) + 1
    chord, piece = ragged(pieces)
    steps = chords / pieces
    points = starts[chord] + steps[chord] * (piece + 0.5)
    index = tiles.index_of(points)
    # Every point of a chord is within half the spacing of a probe, and a probe within half a cell's
    # diagonal of its lattice point. A node this clear has not left its lattice point.
    slack = spacing / 2 + HALF_DIAGONAL * tiles.pitch
    is_open = fine.nodes.clearance.flat[index] >= margins.required + slack
    usable = np.bincount(chord, ~is_open) == 0
    kept = usable[chord]
    chord, points, index, strides = chord[kept], points[kept], index[kept], steps[chord[kept]]
    rates = fine.rates(index, strides)
    if (near := metric.is_near_closure(index)).any():
        closing = metric.closing(points[near] - strides[near] / 2, strides[near], SEARCH_MARGIN)
        usable[chord[near][closing != OPEN]] = False
    costs = np.where(usable, np.bincount(chord, rates, len(usable)) * np.abs(steps), np.inf)

    best, came_from = [0.0], [(0, False)]
    for i, j, cost in zip(first.tolist(), last.tolist(), costs.tolist(), strict=True):
        if j == len(best):
            best.append(best[-1] + along[j] - along[j - 1])
            came_from.append((j - 1, False))
        if best[i] + cost < best[j]:
            best[j], came_from[j] = best[i] + cost, (i, True)
    keep, j = np.ones(len(nodes), bool), count - 1
    while j:
        i, by_chord = came_from[j]
        keep[anchors[i] + 1 : anchors[j]] = not by_chord
        j = i
    return nodes[keep]
