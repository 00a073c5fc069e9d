"""A struck place keeps its lowest and its highest strike, and goes only when both are seen gone."""

import math

import numpy as np

from ..geometry import unit
from ..scan import SAME_HEIGHT, Cloud, Scan
from ..settings import Settings
from .cloud_rays import CloudRays
from .scan_polygon import ScanPolygon

Sweep = ScanPolygon | CloudRays


def sweep_of(scan: Scan, settings: Settings) -> Sweep:
    return CloudRays(scan, settings) if isinstance(scan, Cloud) else ScanPolygon(scan, settings)


def look_through(
    sweep: Sweep, points: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which places a sweep sees through wholly, and the (n, 2) spans of height that it leaves."""
    low = sweep.sees_through(points, spans[:, 0])
    high, tall = low.copy(), spans[:, 1] - spans[:, 0] > SAME_HEIGHT
    if tall.any():
        high[tall] = sweep.sees_through(points[tall], spans[tall, 1])
    return low & high, np.where(np.column_stack([low & ~high, high & ~low]), spans[:, ::-1], spans)


def sees_beside(
    sweep: Sweep, points: np.ndarray, spans: np.ndarray, reach: float, spacing: float
) -> np.ndarray:
    """Which places have no shadow wider than `spacing` within `reach` to their left or right."""
    offsets = np.linspace(-reach, reach, math.ceil(2 * reach / spacing) + 1)
    probes = points[:, None] + 1j * unit(points - sweep.scan.origin)[:, None] * offsets
    clear = look_through(sweep, probes.ravel(), spans.repeat(len(offsets), axis=0))[0]
    return np.logical_and.reduce(clear.reshape(probes.shape), axis=1)
