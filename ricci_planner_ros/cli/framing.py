"""Which part of the floor a picture shows."""

import numpy as np

from ..core.memory.known_map import Map
from ..core.planner import Planner
from .canvas import Bounds, bounds_of

MARGIN = 4  # robot radii
LEAST_CONTEXT = 25  # robot radii of known ground shown round a path
STRAY_SHARE = 0.01  # So few of the samples may be left outside the view if they lie far off.


def whole(planner: Planner, backdrop: Map | None) -> Bounds:
    """All that was learned but for strays, and the map's floor round it."""
    shown = _without_strays(planner.samples)
    if backdrop:
        shown = np.vstack([shown, _corners_near(backdrop, shown)])
    return bounds_of(shown, MARGIN * planner.settings.robot_radius)


def around(planner: Planner, points: np.ndarray) -> Bounds:
    """The points, and the known ground near them."""
    radius, samples = planner.settings.robot_radius, planner.samples
    low, high = points.min(axis=0), points.max(axis=0)
    reach = max((high - low).max() / 2, LEAST_CONTEXT * radius)
    nearby = samples[_within(samples, low - reach, high + reach)]
    return bounds_of(np.vstack([points, nearby]), MARGIN * radius)


def _within(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.asarray(((points >= low) & (points <= high)).all(axis=1))


def _without_strays(points: np.ndarray) -> np.ndarray:
    if not len(points):
        return np.zeros((1, 2))
    spared = int(np.ceil(STRAY_SHARE * len(points))) if len(points) > 10 else 0
    ranked = np.sort(points, axis=0)
    low, high = ranked[spared], ranked[-1 - spared]
    reach = 2 * (high - low).max()
    return points[_within(points, low - reach, high + reach)]


def _corners_near(floor: Map, points: np.ndarray) -> np.ndarray:
    """The corners of the map's free floor, but no further off than the points are wide."""
    free = floor.free
    columns, rows = (np.flatnonzero(free.cells.any(axis=axis)) for axis in (0, 1))
    if not len(rows):
        return points[:0]
    corners = np.column_stack([columns[[0, -1]], rows[[0, -1]]]) * free.resolution + free.origin
    reach = np.ptp(points, axis=0).max()
    return corners.clip(points.min(axis=0) - reach, points.max(axis=0) + reach)
