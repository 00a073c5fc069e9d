"""Lanes, slopes and costs at each tile's corners, fitted to the traffic nearby."""

import numpy as np

from ..grid.window import CORNERS_ONLY, Window, smooth
from ..memory.traffic import HEADINGS, Traffic

LANE_PASSES = 2.6  # between two passes and three; a corridor driven once says nothing of a rule
FAR_TRAFFIC = 0.01  # the weight of the wide kernel in a lane's direction
HEIGHT_RIDGE = 0.15  # cells; readings spread less than this along an axis give no slope on it
COST_RIDGE = 0.03  # likewise, as a variance of headings

# Each window's border and each kernel's σ is in cells.
LANE_WINDOW, SLOPE_WINDOW = Window(7), Window(3)
_WIDE_LANE, _NARROW_LANE = LANE_WINDOW.gaussian(4.0), LANE_WINDOW.gaussian(1.5)
_HEIGHT_KERNEL, _COST_KERNEL = SLOPE_WINDOW.gaussian(0.8), SLOPE_WINDOW.gaussian(0.7)


def fit_lanes(traffic: Traffic, slots: np.ndarray) -> np.ndarray:
    """The mean direction of travel: of length 1 if all went one way, 0 if too few went at all."""
    windows = traffic.window("travel", slots, LANE_WINDOW)
    wide, narrow = smooth(windows, _WIDE_LANE), smooth(windows, _NARROW_LANE)
    passes = wide[0] / (_WIDE_LANE[0].sum() * traffic.tiles.pitch)
    metres, east, north = narrow + FAR_TRAFFIC * wide
    # Evidence fades with distance, but a well-used lane holds right across the ground it proves.
    return (east + 1j * north) / np.maximum(metres, 1e-9) * (passes >= LANE_PASSES)


def fit_heights(traffic: Traffic, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Height (NaN where unknown), its gradient, and how far the readings are from a plane."""
    pitch = traffic.tiles.pitch
    count, *sums = traffic.window("height", slots, SLOPE_WINDOW)
    known = (count > 0).astype(float)
    x, y, z = (total / np.maximum(count, 1e-9) for total in sums)
    lattice = SLOPE_WINDOW.offsets * pitch
    x, y = x + lattice.real, y + lattice.imag
    datum = z.sum(axis=(1, 2)) / np.maximum(known.sum(axis=(1, 2)), 1)
    z -= datum[:, None, None]
    terms = known * np.array([known, x, y, z, x * x, x * y, y * y, x * z, y * z, z * z])
    weight, *means = smooth(terms, _HEIGHT_KERNEL)
    x, y, z, xx, xy, yy, xz, yz, zz = np.array(means) / np.maximum(weight, 1e-30)
    xz, yz = xz - x * z, yz - y * z
    slope = _solve(xx - x * x, xy - x * y, yy - y * y, xz + 1j * yz, (HEIGHT_RIDGE * pitch) ** 2)
    misfit = np.sqrt(np.maximum(zz - z * z - slope.real * xz - slope.imag * yz, 0))
    away = CORNERS_ONLY.offsets.ravel() * pitch - (x + 1j * y)
    height = datum[:, None] + z + (slope * away.conj()).real
    return np.where(weight > 0, height, np.nan), slope, misfit


def fit_costs(traffic: Traffic, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cost per metre as level + drift · heading. The level is NaN where nothing was recorded."""
    pooled = smooth(traffic.window("effort", slots, SLOPE_WINDOW), _COST_KERNEL)
    metres, costs = np.split(pooled, 2)
    total = metres.sum(axis=0)
    metres, costs = (part / np.maximum(total, 1e-30) for part in (metres, costs))
    east, north = HEADINGS.real, HEADINGS.imag
    x, y, xx, xy, yy = np.tensordot([east, north, east**2, east * north, north**2], metres, 1)
    mean = costs.sum(axis=0)
    pull = np.tensordot(HEADINGS, costs, 1) - (x + 1j * y) * mean
    drift = _solve(xx - x * x, xy - x * y, yy - y * y, pull, COST_RIDGE)
    return np.where(total > 0, mean - drift.real * x - drift.imag * y, np.nan), drift


def _solve(
    xx: np.ndarray, xy: np.ndarray, yy: np.ndarray, pull: np.ndarray, ridge: float
) -> np.ndarray:
    """A least-squares gradient that is zero along any axis on which the data does not vary."""
    xx, yy = xx + ridge, yy + ridge
    gradient = np.zeros_like(pull)
    for _ in range(2):  # The second round removes the ridge's bias on the other axes.
        b = pull + ridge * gradient
        gradient = (yy * b.real - xy * b.imag + 1j * (xx * b.imag - xy * b.real)) / (
            xx * yy - xy**2
        )
    return gradient
