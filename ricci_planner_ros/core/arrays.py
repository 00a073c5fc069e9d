"""Set and group operations on arrays."""

import math

import numpy as np


def ragged(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes laid end to end: each item's group, and its place in it."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (counts.cumsum() - counts)[group]


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The (start, stop) slices of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], flags, [False]]))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def distinct(*arrays: np.ndarray) -> np.ndarray:
    """The sorted union. `np.unique` takes several times as long on arrays of our sizes."""
    values = np.concatenate(arrays, axis=None)
    values.sort()
    return values[firsts(values)]


def firsts(ordered: np.ndarray) -> np.ndarray:
    """Which items of a sorted array differ from the one before."""
    differs = np.empty(len(ordered), bool)
    differs[:1], differs[1:] = True, ordered[1:] != ordered[:-1]
    return differs


def best_per_group(groups: np.ndarray, badness: np.ndarray) -> np.ndarray:
    """The index of the least bad item of each group, in order of group."""
    order = np.argsort(groups, kind="stable")
    opens, badness = firsts(groups[order]), badness[order]
    if not len(order):
        return order
    group = opens.cumsum() - 1
    least = np.flatnonzero(badness == np.minimum.reduceat(badness, np.flatnonzero(opens))[group])
    return order[least[firsts(group[least])]]


def percentile(values: np.ndarray, percent: float) -> float:
    """As `np.percentile`, which takes ten times as long on the beams of a scan."""
    rank = (len(values) - 1) * percent / 100
    below, above = np.sort(values)[[math.floor(rank), math.ceil(rank)]].tolist()
    return below + (above - below) * (rank % 1)


def among(points: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Which points occur in a sorted array."""
    if not len(ordered):
        return np.zeros(len(points), bool)
    return ordered[np.minimum(ordered.searchsorted(points), len(ordered) - 1)] == points
