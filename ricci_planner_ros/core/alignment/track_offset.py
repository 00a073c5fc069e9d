"""Finds a recording whose tracks repeat the known ones at a steady offset."""

import cmath
import math

import numpy as np
from scipy.spatial import cKDTree

from ..geometry import as_complex, box_round, dot, to_xy, tree_of, unit, within_box

# In robot radii:
CELL = 0.5  # between the shifts that are tried
FURTHEST = 30.0  # shift along either axis
ON_TRACK = 1.0  # between two passes over one route; a smaller shift is ordinary pose error
SAME_SHIFT = 6.0  # between two shifts on one peak, which is as wide as a bundle of routes
LINE_WIDTH = 3.0  # of a straight route, with its wandering
LEAST_DETAIL = 20.0  # of track, besides its two longest straight lines

PROBES = 256  # points that stand for the new tracks, which gives shares to about 3%
WHOLE = 0.8  # share of the new tracks that must repeat the known
LEAD = 0.15  # share by which the best shift must beat every other
GAIN = 0.2  # share that the shift must bring onto known track, to be more than chance
SQUARE = 0.6  # share of the tracks that run along two axes, as they do in aisles and stripes
ACROSS = 0.25  # share of the tracks that run across the rest; the ends of stripes are less
CENTRING_STEPS = 20  # enough to settle within a centimetre
NEIGHBOURS = 32  # places that pull on a probe; about as many as a wide route has within reach
GOLDEN = (math.sqrt(5) - 1) / 2
NORMALS = np.exp(1j * np.radians(np.arange(0, 180, 0.5)))  # of the lines that are looked for


def steady_offset(
    known: np.ndarray, starts: np.ndarray, ends: np.ndarray, radius: float
) -> complex:
    """The shift that lays the segments from `starts` to `ends` on the `known` places, or 0j.

    Stripes, laps and aisles are copies of each other by design. They give themselves away by
    fitting at a second shift, or when turned half round or mirrored.
    """
    lengths = np.abs(ends - starts)
    if not len(known) or lengths.sum() < LEAST_DETAIL * radius:
        return 0j
    probes = _probes(starts, ends, lengths)
    tree = tree_of(known[within_box(known, probes, 2 * FURTHEST * radius)])
    unshifted = _share_near(tree, probes, CELL * radius)
    if unshifted > 1 - GAIN:
        return 0j
    shifts, shares = _shares(tree, probes, radius)
    if shares.max() < WHOLE:
        return 0j
    shift = _centred(tree, probes, complex(shifts.flat[shares.argmax()]), radius)
    bar, placed = shares.max() - LEAD, probes + shift
    if (
        abs(shift) < ON_TRACK * radius
        or _share_near(tree, placed, CELL * radius) < unshifted + GAIN
        or shares[np.abs(shifts - shift) > SAME_SHIFT * radius].max() > bar
    ):
        return 0j
    if _is_askew(ends - starts, probes, shift, radius):
        return shift
    detail = len(_off_longest_line(_off_longest_line(probes, radius), radius)) / PROBES
    images = _images(placed, ends - starts)
    if detail * lengths.sum() < LEAST_DETAIL * radius:
        return 0j
    return 0j if any(_shares(tree, image, radius)[1].max() > bar for image in images) else shift


def _is_askew(steps: np.ndarray, probes: np.ndarray, shift: complex, radius: float) -> bool:
    """Whether tracks that go both ways are shifted both ways, by little of their size.

    The next aisle or stripe is shifted along one axis alone.
    """
    axis = cmath.rect(1, cmath.phase(_squareness(steps)) / 4)
    driven, size = np.abs(to_xy(steps / axis)).sum(axis=0), np.ptp(to_xy(probes / axis), axis=0)
    parts = np.abs(to_xy(np.array([shift / axis])))[0]
    is_both_ways = driven.min() >= max(ACROSS * driven.sum(), LEAST_DETAIL * radius)
    return bool(is_both_ways and ((parts > ON_TRACK * radius) & (parts < size / 2)).all())


def _squareness(steps: np.ndarray) -> complex:
    """The fourth power of a direction is the same for each quarter turn of it."""
    return complex(np.average(unit(steps) ** 4, weights=np.abs(steps)))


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
    for _ in range(CENTRING_STEPS):
        points = probes + shift
        distances, index = tree.query(to_xy(points), NEIGHBOURS, distance_upper_bound=2 * radius)
        weights = np.exp(-((distances / radius) ** 2))
        pulls = (weights * (places[index % len(places)] - points[:, None])).sum(axis=1)
        shift += complex(np.mean(pulls / np.maximum(weights.sum(axis=1), 1e-9)))
    return shift


def _off_longest_line(points: np.ndarray, radius: float) -> np.ndarray:
    """The points that are not on the straight line which holds most of them."""
    if not len(points):
        return points
    across = dot(points, NORMALS[:, None])
    ordered, width = np.sort(across), LINE_WIDTH * radius
    counts = np.array([row.searchsorted(row + width) for row in ordered]) - np.arange(len(points))
    best, first = divmod(int(counts.argmax()), len(points))
    beyond = across[best] - ordered[best, first]
    return points[(beyond < 0) | (beyond >= width)]


def _images(points: np.ndarray, steps: np.ndarray) -> list[np.ndarray]:
    """The points turned half round; and mirrored both ways, if the steps go at right angles."""
    squareness = _squareness(steps)
    axis = cmath.rect(1, cmath.phase(squareness) / 4)
    middle = box_round(points / axis).mean()
    arms = points / axis - middle
    mirrored = [arms.conj(), -arms.conj()] if abs(squareness) >= SQUARE else []
    return [(middle + image) * axis for image in (-arms, *mirrored)]
