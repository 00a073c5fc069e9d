"""Recognise the nodes of one graph in the next, when nothing numbers them.

A node that has not moved is known by its position. One that has is known by the shape of the
trajectory round it, which optimisation hardly changes.
"""

from collections import Counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import cKDTree

from .nodes import NEW, Nodes, wrapped

PATTERN = 8  # steps that are looked for together
MOST_PATTERNS = 300  # that are looked for in one graph, which bounds the cost
MARGIN = 3.0  # times the best match's difference, by which every other must differ
LEAST_ANCHORS = 3  # patterns that must agree on a shift; one may be a look-alike
STEP_SLACK = 0.02  # m by which optimisation may change a step
STEP_SHARE = 0.1  # of a step's length, likewise, and added to the above
TURN_LEVER = 0.5  # m that a turn of one radian counts for
LEAST_SHARE = 0.5  # of the smaller graph; if fewer nodes match, it is another graph
LEAST_NODES = 3  # likewise, since every run begins at the same origin


def equal_places(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices into both, of the positions that occur exactly once in each. `one`'s are sorted."""
    singles = []
    for places in (one, other):
        _, first, counts = np.unique(places, return_index=True, return_counts=True)
        singles.append(first[counts == 1])
    _, in_one, in_other = np.intersect1d(one[singles[0]], other[singles[1]], True, True)
    order = np.argsort(singles[0][in_one])
    return singles[0][in_one][order], singles[1][in_other][order]


def match_nodes(previous: Nodes, current: Nodes) -> np.ndarray:
    """Each current node's index in the previous graph, or NEW if it has none that is certain."""
    before, count = np.full(len(current), NEW), len(previous)
    if np.array_equal(previous.keys, current.keys[:count]):
        before[:count] = np.arange(count)
        return before
    now, then = equal_places(current.keys, previous.keys)
    before[now], smaller = then, min(count, len(current))
    if len(now) < smaller - 1 and smaller > PATTERN:  # RTAB-Map often replaces its last node.
        old, new = _steps(previous), _steps(current)
        anchors = _anchors(old, new)
        for shift, support in Counter(shift for _, shift in anchors).most_common():
            if support >= LEAST_ANCHORS:
                starts = np.array([start for start, its_shift in anchors if its_shift == shift])
                _add_in_order(before, _extend(old, new, starts, shift), shift)
    if np.count_nonzero(before != NEW) < max(LEAST_SHARE * smaller, min(LEAST_NODES, count - 1)):
        before[:] = NEW
    return before


def _steps(nodes: Nodes) -> np.ndarray:
    """(n - 1, 3) metres that no rigid motion changes: each step's length, bend and turn."""
    steps = np.diff(nodes.places)
    product = steps * np.r_[steps[:1], steps[:-1]].conj()
    # The direction of a very short step is noise, so the bend shrinks with either step.
    bends = product.imag / np.sqrt(np.abs(product)).clip(1e-9)
    turns = np.zeros(len(steps)) if nodes.yaws is None else wrapped(np.diff(nodes.yaws))
    return np.column_stack([np.abs(steps), bends, TURN_LEVER * turns])


def _anchors(old: np.ndarray, new: np.ndarray) -> list[tuple[int, int]]:
    """For patterns that resemble only each other: the old index, and its shift in the new."""
    olds, news = (
        sliding_window_view(steps, PATTERN, axis=0).reshape(-1, 3 * PATTERN) for steps in (old, new)
    )
    if min(len(olds), len(news)) < 2:
        return []
    asked = np.arange(0, len(olds), 1 + len(olds) // MOST_PATTERNS)
    found, is_clear = _nearest(news, olds[asked])
    back, is_clear_back = _nearest(olds, news[found])
    sure = is_clear & is_clear_back & (back == asked)
    return list(zip(asked[sure].tolist(), (found - asked)[sure].tolist(), strict=True))


def _nearest(patterns: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    differences, indices = cKDTree(patterns, balanced_tree=False).query(wanted, 2)
    # On a perfectly even line, only rounding would tell the patterns apart.
    return indices[:, 0], differences[:, 1] > MARGIN * differences[:, 0] + 1e-4


def _extend(old: np.ndarray, new: np.ndarray, starts: np.ndarray, shift: int) -> np.ndarray:
    """The old nodes to both sides of the patterns at `starts`, as far as the steps agree."""
    steps = np.arange(max(0, -shift), min(len(old), len(new) - shift))
    slack = STEP_SLACK + STEP_SHARE * old[steps, 0]
    agrees = np.abs(new[steps + shift] - old[steps]).max(axis=1) <= slack
    runs, starts = np.cumsum(~agrees), starts - steps[0]
    starts = starts[agrees[starts] & (runs[starts] == runs[starts + PATTERN - 1])]
    steps = steps[agrees & np.isin(runs, runs[starts])]
    return np.union1d(steps, steps + 1)


def _add_in_order(before: np.ndarray, nodes: np.ndarray, shift: int) -> None:
    """No system reorders its nodes, so a match that is out of order with surer ones is false."""
    lowest = np.maximum.accumulate(before)
    highest = np.minimum.accumulate(np.where(before == NEW, np.inf, before)[::-1])[::-1]
    nodes = nodes[(lowest[nodes + shift] < nodes) & (nodes < highest[nodes + shift])]
    before[nodes + shift] = nodes
