"""The strips that a body swept between neighbouring samples of tracks.

They fill the notches between a track's discs, so that one pass proves a whole radius.
"""

import math

import numpy as np

from ..geometry import dot, to_xy, tree_of, unit

LONGEST_STRIP = 0.9  # radii between two samples of tracks that are taken to be joined
DEEPEST_NOTCH = 1 - math.sqrt(1 - LONGEST_STRIP**2 / 4)  # radii
NEAREST_STRIPS = 6  # that are tried for each point
ROUNDS = 3  # On the inside of a bend, a point leaves one strip only to lie in the next.
_HALF_NEIGHBOURS = ((1, 0), (1, 1), (0, 1), (-1, 1))


def out_of_strips(
    points: np.ndarray, window: np.ndarray, centres: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """Move points to the side of the strip that each lies deepest in.

    `centres` and `radii` are (windows, side, side) samples of tracks, with radius 0 for none.
    Each point is relative to its own `window`, as those centres are.
    """
    which, starts, ends, half_widths = _strips(centres, radii)
    if not (len(which) and len(points)):
        return points
    # One tree serves all the windows, laid side by side.
    apart = 4 * float(np.abs(centres).max() + radii.max())
    distance, strip = tree_of((starts + ends) / 2 + apart * which).query(
        to_xy(points + apart * window),
        k=NEAREST_STRIPS,
        distance_upper_bound=half_widths.max() * math.hypot(1, LONGEST_STRIP / 2),
    )
    strip[np.isinf(distance)] = 0
    ways, lengths = unit(ends - starts)[strip], np.abs(ends - starts)[strip]
    starts, half_widths = starts[strip], half_widths[strip] * np.isfinite(distance)
    best, least = points.copy(), np.full(len(points), np.inf)
    for _ in range(ROUNDS + 1):
        rays = points[:, None] - starts
        rays -= ways * dot(rays, ways).clip(0, lengths)
        depth = half_widths - np.abs(rays)
        deepest = np.arange(len(points)), depth.argmax(axis=1)
        # Between two passes it would only be pushed from one into the other.
        shallower = depth[deepest] < least
        best[shallower], least[shallower] = points[shallower], depth[deepest][shallower]
        outward = unit(rays[deepest])
        points = points + outward * depth[deepest].clip(0, DEEPEST_NOTCH * half_widths[deepest])
    return best


def _strips(centres: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each strip's window, its two ends, and its half-width."""
    window, i, j = np.nonzero(radii[:, 1:-1, 1:-1])
    across, up = np.transpose(_HALF_NEIGHBOURS)
    here = window[:, None], i[:, None] + 1, j[:, None] + 1
    there = here[0], here[1] + across, here[2] + up
    half_widths = np.minimum(radii[here], radii[there])
    row, column = np.nonzero(np.abs(centres[there] - centres[here]) < LONGEST_STRIP * half_widths)
    return window[row], centres[here][row, 0], centres[there][row, column], half_widths[row, column]
