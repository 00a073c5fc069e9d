"""A struck place keeps its lowest and its highest strike, and goes only when both are seen gone."""

import numpy as np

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
