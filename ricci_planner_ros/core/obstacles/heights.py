"""A struck place keeps its lowest and its highest strike, and goes only when both are seen gone."""

import math

import numpy as np

from ..geometry import unit
from ..scan import SAME_HEIGHT, Cloud, Scan
from ..settings import Settings
from .cloud_rays import CloudRays
from .scan_polygon import ScanPolygon

Beams = ScanPolygon | CloudRays


def beams_of(scan: Scan, settings: Settings) -> Beams:
    return CloudRays(scan, settings) if isinstance(scan, Cloud) else ScanPolygon(scan, settings)


def look_through(
    beams: Beams, points: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which places the beams see through wholly, and the (n, 2) spans of height that they leave."""
    low = beams.sees_through(points, spans[:, 0])
    high, tall = low.copy(), spans[:, 1] - spans[:, 0] > SAME_HEIGHT
    if tall.any():
        high[tall] = beams.sees_through(points[tall], spans[tall, 1])
    return low & high, np.where(np.column_stack([low & ~high, high & ~low]), spans[:, ::-1], spans)


def sees_beside(
    beams: Beams, points: np.ndarray, spans: np.ndarray, reach: float, spacing: float
) -> np.ndarray:
    """Which places have no shadow wider than `spacing` within `reach` to their left or right."""
    offsets = np.linspace(-reach, reach, math.ceil(2 * reach / spacing) + 1)
    probes = points[:, None] + 1j * unit(points - beams.scan.origin)[:, None] * offsets
    clear = look_through(beams, probes.ravel(), spans.repeat(len(offsets), axis=0))[0]
    return np.logical_and.reduce(clear.reshape(probes.shape), axis=1)
