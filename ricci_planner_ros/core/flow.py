"""The annealed flow: shorten a proven path in the metric while the bandwidth narrows."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg.lapack import dptsv
from scipy.ndimage import minimum_filter1d

from .certificate import Certificate
from .field import BANDWIDTHS
from .geometry import dot, subdivide, to_xy, unit
from .metric import Metric

Trace = Callable[[str, np.ndarray], None]
P = dict(steps=(4, 4, 4), tau=(100, 10, 1), gain=(0.25, 0.25, 0.25), stiff=2.0, least=0.1, hold=0.0)
BLEND_SLOPE = 0.2  # how much the share of a move may change from one vertex to the next


def anneal(
    seed: np.ndarray,
    metric: Metric,
    certificate: Certificate,
    trace: Trace,
    levels: Sequence[int] = range(len(BANDWIDTHS)),
) -> np.ndarray:
    ground = metric.field.ground
    path = subdivide(seed, ground.radius / 2)
    if len(path) < 3:
        return path
    floor = minimum_filter1d(certificate.along(path), 9, mode="nearest")
    floor = floor.clip(ground.required, ground.preferred)
    for level in levels:
        moved = path
        for _ in range(P["steps"][level]):
            moved = _step(moved, metric, level)
        path = guard(path, moved, lambda y: (certificate.along(y) >= floor) & metric.permits(y))
    return path


def relax(path: np.ndarray, push: np.ndarray, inertia: np.ndarray) -> np.ndarray:
    """One semi-implicit step of ẋ = curvature + push, as the move of each inner vertex.

    `inertia` is 1/τ. Taking the curvature at the new positions makes any τ stable.
    """
    steps = path[1:] - path[:-1]
    tension = (len(steps) / np.abs(steps).sum()) ** 2  # 1 / spacing²
    force = to_xy(tension * (steps[1:] - steps[:-1]) + push)
    beside = np.full(max(len(force) - 1, 1), -tension)
    move = dptsv(inertia + 2 * tension, beside, force)[2]
    return move[:, 0] + 1j * move[:, 1]


def _step(path: np.ndarray, metric: Metric, level: int) -> np.ndarray:
    field, ground = metric.field, metric.field.ground
    sigma = BANDWIDTHS[level] * ground.radius
    patch = field.tiles.patch(path[1:-1])
    heading = unit(path[2:] - path[:-2])
    normal = 1j * heading
    slope = P["gain"][level] * dot(field.gradient(level, patch), normal)
    if metric.direction:
        slope += metric.direction.bend(patch, heading)
    room = np.maximum(ground.lower_bound(patch) - ground.preferred, P["least"] * ground.radius)
    inertia = 1 / (P["tau"][level] * sigma**2) + P["stiff"] * np.abs(slope) / sigma
    inertia += P["hold"] * np.maximum(1 / room**2 - 1 / (0.7 * ground.radius) ** 2, 0)
    move = relax(path, -slope * normal, inertia)
    sideways = dot(move, normal)
    limit = room + P.get("leap", 0) * np.maximum(room - 0.7 * ground.radius, 0)
    moved = path.copy()
    moved[1:-1] += move + (sideways.clip(-limit, limit) - sideways) * normal
    return moved


def guard(
    path: np.ndarray, moved: np.ndarray, holds: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Take as much of a move as leaves `holds` true of every segment that it changes."""
    share = np.ones(len(path))
    ramp = BLEND_SLOPE * np.arange(len(path))
    for attempt in range(12):
        blend = path + share * (moved - path)
        failing = np.flatnonzero(~holds(blend) & (share[:-1] + share[1:] > 0))
        if not len(failing):
            return blend
        ends = np.concatenate([failing, failing + 1])
        share[ends] *= 0.5 if attempt < 3 else 0
        rising = np.minimum.accumulate(share - ramp) + ramp
        falling = np.minimum.accumulate((share + ramp)[::-1])[::-1] - ramp
        share = np.minimum(rising, falling)
        share[share < 1e-6] = 0
    return path
