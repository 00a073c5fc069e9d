"""The annealed flow: shorten a curve of (n, d) points in a metric while its bandwidth narrows."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dptsv

from .metric import Metric

BLEND_SLOPE = 0.2  # how much the share of a move may change from one vertex to the next
HALVINGS = 3  # of a move that fails, before it is undone
MOST_ATTEMPTS = 16


class Stage(NamedTuple):
    level: int  # which smoothing of the metric to ask for
    bandwidth: float  # its σ, in the points' unit of length
    steps: int
    duration: float  # τ of a step in open space, in σ²
    stiffness: float = 0.0  # the curvature's derivative is taken as this many times itself over σ
    caution: float = 0.0  # how much τ shrinks where there is little leeway
    open_leeway: float = math.inf  # leeway above which space counts as open


Observer = Callable[[Stage, np.ndarray], None]


def anneal(
    path: np.ndarray,
    metric: Metric,
    schedule: Sequence[Stage],
    accept: Callable[[np.ndarray], np.ndarray],
    observe: Observer = lambda stage, path: None,
) -> np.ndarray:
    """`accept` judges each segment of a curve. Each of the result's passes, or has not moved."""
    if len(path) < 3:
        return path
    return guard(path, descend(path, metric, schedule, observe), accept)


def descend(
    path: np.ndarray, metric: Metric, schedule: Sequence[Stage], observe: Observer
) -> np.ndarray:
    """The flow itself, with no check."""
    for stage in schedule:
        for _ in range(stage.steps):
            path = _step(path, metric, stage)
            observe(stage, path)
    return path


def relax(path: np.ndarray, push: np.ndarray, inertia: np.ndarray) -> np.ndarray:
    """One semi-implicit step of ẋ = curvature + push, as the move of each inner vertex.

    `inertia` is 1/τ. Taking the curvature at the new positions makes any τ stable.
    """
    steps = path[1:] - path[:-1]
    tension = (len(steps) / max(_norms(steps).sum(), 1e-6)) ** 2  # 1 / spacing²
    force = tension * (steps[1:] - steps[:-1]) + push
    beside = np.full(max(len(force) - 1, 1), -tension)
    return dptsv(inertia + 2 * tension, beside, force)[2]


def guard(
    path: np.ndarray, moved: np.ndarray, accept: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Take as much of a move as leaves `accept` true of every segment that it changes."""
    share = np.ones(len(path))
    ramp = BLEND_SLOPE * np.arange(len(path))
    for attempt in range(MOST_ATTEMPTS):
        blend = path + share[:, None] * (moved - path)
        failing = np.flatnonzero(~accept(blend) & (share[:-1] + share[1:] > 0))
        if not len(failing):
            return blend
        share[np.concatenate([failing, failing + 1])] *= 0.5 if attempt < HALVINGS else 0
        rising = np.minimum.accumulate(share - ramp) + ramp
        falling = np.minimum.accumulate((share + ramp)[::-1])[::-1] - ramp
        share = np.minimum(rising, falling)
        share[share < 1e-6] = 0
    return path


def _step(path: np.ndarray, metric: Metric, stage: Stage) -> np.ndarray:
    chords = path[2:] - path[:-2]
    tangents = chords / np.maximum(_norms(chords), 1e-12)[:, None]
    curvature, leeway = metric.geodesic_curvature(path[1:-1], tangents, stage.level)
    tightness = np.maximum(leeway**-2 - stage.open_leeway**-2, 0)
    inertia = stage.stiffness / stage.bandwidth * _norms(curvature) + stage.caution * tightness
    move = relax(path, -curvature, inertia + 1 / (stage.duration * stage.bandwidth**2))
    sideways = move - np.einsum("ij,ij->i", move, tangents)[:, None] * tangents
    excess = np.maximum(1 - leeway / np.maximum(_norms(sideways), 1e-12), 0)
    moved = path.copy()
    moved[1:-1] += move - excess[:, None] * sideways
    return moved


def _norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
