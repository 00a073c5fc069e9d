"""Finds a recording whose tracks repeat the known ones at a steady offset."""

import math

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ..geometry import as_complex, box_round, dot, to_xy, tree_of, within_box

# In robot radii:
CELL = 0.5  # between the shifts that are tried
FURTHEST = 30.0  # shift along either axis
ON_TRACK = 1.0  # between two passes over one route; a smaller shift is ordinary pose error
SAME_SHIFT = 3.0  # between shifts that lay a track on the same route
LEAST_DETAIL = 20.0  # of track, besides its two longest straight lines

PROBES = 256  # points that stand for the new tracks, which gives shares to about 3%
WHOLE = 0.8  # share of the new tracks that must repeat the known
LEAD = 0.2  # share by which the best shift must beat every other
GOLDEN = (math.sqrt(5) - 1) / 2


def steady_offset(
    known: np.ndarray, starts: np.ndarray, ends: np.ndarray, radius: float
) -> complex:
    """The shift that lays the segments from `starts` to `ends` on the `known` places, or 0j.

    Stripes, laps and aisles are copies of each other by design. They give themselves away by
    fitting at a second shift, or when turned half round.
    """
    lengths = np.abs(ends - starts)
    if not len(known) or lengths.sum() < LEAST_DETAIL * radius:
        return 0j
    probes = _probes(starts, ends, lengths)
    tree = tree_of(known[within_box(known, probes, 2 * FURTHEST * radius)])
    if _share_near(tree, probes, CELL * radius) >= 1 - LEAD / 2:
        return 0j
    shifts, shares = _shares(tree, probes, radius)
    if shares.max() < WHOLE:
        return 0j
    shift = _centred(tree, probes, complex(shifts.flat[shares.argmax()]), radius)
    bar = shares.max() - LEAD
    if (
        abs(shift) < ON_TRACK * radius
        or shares[np.abs(shifts - shift) > SAME_SHIFT * radius].max() > bar
        or _detail(probes, radius) * lengths.sum() < LEAST_DETAIL * radius
        or _shares(tree, box_round(probes).sum() - probes + shift, radius)[1].max() > bar
    ):
        return 0j
    return shift


def _probes(starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Points spread along the tracks, unevenly so as not to fall in step with laps."""
    along, steps = lengths.cumsum(), np.arange(PROBES)
    marks = (steps + (steps * GOLDEN + 0.5) % 1) * along[-1] / PROBES
    segment = along.searchsorted(marks)
    return ends[segment] + (starts - ends)[segment] * (along[segment] - marks) / lengths[segment]


def _share_near(tree: cKDTree, points: np.ndarray, reach: float) -> float:
    return float(np.isfinite(tree.query(to_xy(points), distance_upper_bound=reach)[0]).mean())


def _shares(tree: cKDTree, probes: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """A grid of shifts, and the share of the probes that each lays on known track."""
    half, cell = round(FURTHEST / CELL), CELL * radius
    steps = np.arange(-half, half + 1)
    grid = steps + 1j * steps[:, None]
    driven = np.zeros((len(probes), *grid.shape), bool)
    for picture, probe in zip(driven, to_xy(probes), strict=True):
        near = tree.query_ball_point(probe, half * cell, p=np.inf, return_sorted=False)
        columns, rows = np.rint((tree.data[near] - probe) / cell).astype(int).T + half
        picture[rows, columns] = True
    near_track = np.zeros_like(driven)
    for step in grid[np.abs(grid) <= ON_TRACK / CELL]:
        near_track |= np.roll(driven, (int(step.imag), int(step.real)), (1, 2))
    return grid * cell, near_track.mean(axis=0)


def _centred(tree: cKDTree, probes: np.ndarray, shift: complex, radius: float) -> complex:
    """Moves the probes to the middle of the routes that they lie on."""
    places = as_complex(tree.data)
    for _ in range(20):
        points = probes + shift
        distances, index = tree.query(to_xy(points), 32, distance_upper_bound=2 * radius)
        weights = np.exp(-((distances / radius) ** 2))
        pulls = (weights * (places[index % len(places)] - points[:, None])).sum(axis=1)
        shift += complex(np.mean(pulls / np.maximum(weights.sum(axis=1), 1e-9)))
    return shift


def _detail(probes: np.ndarray, radius: float) -> float:
    """The share of the probes that is off the two straight lines which hold most of them."""
    left, normals = probes, np.exp(1j * np.radians(np.arange(0, 180, 0.5)))
    for _ in range(2):
        if not len(left):
            break
        across = dot(left - left.mean(), normals[:, None]) / radius
        bins = (across - across.min()).astype(int)
        counts = np.zeros((len(normals), bins.max() + 1))
        np.add.at(counts, (np.arange(len(normals))[:, None], bins), 1)
        counts = ndimage.uniform_filter1d(counts, 3, mode="constant")
        normal, middle = np.unravel_index(counts.argmax(), counts.shape)
        left = left[np.abs(bins[normal] - middle) > 1]
    return len(left) / len(probes)
