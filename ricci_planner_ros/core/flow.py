"""The annealed flow: shorten a proven path in the metric while the bandwidth narrows."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dptsv
from scipy.ndimage import minimum_filter1d

from .certificate import Certificate
from .field import BANDWIDTHS
from .geometry import dot, subdivide, to_xy, unit
from .metric import GAIN, Metric

Trace = Callable[[str, np.ndarray], None]


class Stage(NamedTuple):
    level: int  # which of BANDWIDTHS
    steps: int
    duration: float  # τ of a step on open floor, in σ²
    caution: float  # how much τ shrinks where there is little room to move


# A wide field is smooth, so it bears steps long enough to straighten metres of path at once.
SCHEDULE = (Stage(0, 3, 100.0, 3.0), Stage(1, 2, 10.0, 0.3), Stage(2, 2, 4.0, 0.1))
STIFFNESS = 3.0  # ω's second derivative is taken as this many times its slope over σ
LEAST_ROOM = 0.25  # robot radii that a vertex may move in a step, however tight the way
OPEN_ROOM = 0.7  # robot radii of room above which the floor counts as open
BLEND_SLOPE = 0.2  # how much the share of a move may change from one vertex to the next


def anneal(
    seed: np.ndarray,
    metric: Metric,
    certificate: Certificate,
    trace: Trace,
    schedule: Sequence[Stage] = SCHEDULE,
) -> np.ndarray:
    """Every segment of the result is proven, or is an unmoved part of the seed."""
    ground = metric.field.ground
    path = subdivide(seed, 0.75 * ground.radius)
    if len(path) < 3:
        return path
    moved = descend(path, metric, trace, schedule)

    @cache
    def seed_floor() -> np.ndarray:
        floor = minimum_filter1d(certificate.along(path), 9, mode="nearest")
        return floor.clip(ground.required, ground.preferred)

    def holds(blend: np.ndarray) -> np.ndarray:
        proved = certificate.along(blend)
        floor = ground.preferred if proved.min() >= ground.preferred else seed_floor()
        return (proved >= floor) & metric.permits(blend)

    return guard(path, moved, holds)


def descend(
    path: np.ndarray, metric: Metric, trace: Trace, schedule: Sequence[Stage]
) -> np.ndarray:
    """The flow itself, with no proof."""
    for stage in schedule:
        sigma = BANDWIDTHS[stage.level] * metric.field.ground.radius
        for _ in range(stage.steps):
            path = _step(path, metric, stage, sigma)
            trace(f"σ = {sigma:.2g} m", path)
    return path


def relax(path: np.ndarray, push: np.ndarray, inertia: np.ndarray) -> np.ndarray:
    """One semi-implicit step of ẋ = curvature + push, as the move of each inner vertex.

    `inertia` is 1/τ. Taking the curvature at the new positions makes any τ stable.
    """
    steps = path[1:] - path[:-1]
    tension = (len(steps) / max(np.abs(steps).sum(), 1e-6)) ** 2  # 1 / spacing²
    force = to_xy(tension * (steps[1:] - steps[:-1]) + push)
    beside = np.full(max(len(force) - 1, 1), -tension)
    move = dptsv(inertia + 2 * tension, beside, force)[2]
    return move[:, 0] + 1j * move[:, 1]


def guard(
    path: np.ndarray, moved: np.ndarray, holds: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Take as much of a move as leaves `holds` true of every segment that it changes."""
    share = np.ones(len(path))
    ramp = BLEND_SLOPE * np.arange(len(path))
    for attempt in range(16):
        blend = path + share * (moved - path)
        failing = np.flatnonzero(~holds(blend) & (share[:-1] + share[1:] > 0))
        if not len(failing):
            return blend
        share[np.concatenate([failing, failing + 1])] *= 0.5 if attempt < 3 else 0
        rising = np.minimum.accumulate(share - ramp) + ramp
        falling = np.minimum.accumulate((share + ramp)[::-1])[::-1] - ramp
        share = np.minimum(rising, falling)
        share[share < 1e-6] = 0
    return path


def _step(path: np.ndarray, metric: Metric, stage: Stage, sigma: float) -> np.ndarray:
    field, ground = metric.field, metric.field.ground
    patch = field.tiles.patch(path[1:-1])
    heading = unit(path[2:] - path[:-2])
    normal = 1j * heading
    slope = GAIN * dot(field.gradient(stage.level, patch), normal)
    if metric.direction:
        slope += metric.direction.bend(patch, heading)
    room = np.maximum(ground.lower_bound(patch) - ground.preferred, LEAST_ROOM * ground.radius)
    tightness = np.maximum(room**-2 - (OPEN_ROOM * ground.radius) ** -2, 0)
    inertia = 1 / (stage.duration * sigma**2) + STIFFNESS / sigma * np.abs(slope)
    move = relax(path, -slope * normal, inertia + stage.caution * tightness)
    sideways = dot(move, normal)
    moved = path.copy()
    moved[1:-1] += move + (np.minimum(np.maximum(sideways, -room), room) - sideways) * normal
    return moved
