"""Run the flow on a seed under the judge's guard, and space the result evenly."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ..arrays import distinct
from ..geodesic.flow import Stage, anneal
from ..geometry import arc_lengths, as_complex, even_arc_lengths, resample, subdivide, to_xy
from ..judge.base import Verdict
from ..metric.conformal import BANDWIDTHS
from ..poses import Poses
from .request import Request

VERTEX_SPACING = 0.75  # robot radii
NEARBY = 9  # segments of the seed whose least clearance a moved segment must match
COSTLIER = 1.15  # times the highest sharp factor on those segments, that it may have
STIFFNESS = 3.0
OPEN_LEEWAY = 0.7  # robot radii
# Steps, duration and caution for each of BANDWIDTHS; see `Stage`. A wide field is smooth, so it
# bears steps long enough to straighten metres of path at once.
PACE = ((3, 100.0, 3.0), (2, 10.0, 0.3), (2, 4.0, 0.1))


@cache
def schedule_for(radius: float) -> tuple[Stage, ...]:
    return tuple(
        Stage(
            level,
            BANDWIDTHS[level] * radius,
            steps,
            duration,
            STIFFNESS,
            caution,
            OPEN_LEEWAY * radius,
        )
        for level, (steps, duration, caution) in enumerate(PACE)
    )


def smooth_path(request: Request, seed: np.ndarray, schedule: Sequence[Stage] = ()) -> np.ndarray:
    """Every segment of the result is allowed, or is an unmoved part of the seed."""
    metric, judge, margins = request.model.metric, request.judge, request.margins
    path = subdivide(seed, VERTEX_SPACING * margins.body_radius)

    @cache
    def as_clear_as_the_seed() -> np.ndarray:
        least = minimum_filter1d(judge.certificate.along(path), NEARBY, mode="nearest")
        return least.clip(margins.required, margins.preferred)

    @cache
    def highest_factors() -> np.ndarray:
        return COSTLIER * maximum_filter1d(
            metric.sharp_factors(path[:-1], path[1:]), NEARBY, mode="nearest"
        )

    judged, accepted = np.full(len(path), np.nan), np.zeros(len(path) - 1, bool)

    def accept(xy: np.ndarray) -> np.ndarray:
        """The guard asks again after each retreat, which changes only a part of the curve."""
        nonlocal judged
        blend = as_complex(xy)
        moved, judged = blend != judged, blend
        rows = np.flatnonzero(moved[:-1] | moved[1:])
        starts, ends = blend[rows], blend[rows + 1]
        at_ends = judge.certificate.at(blend)
        proved = judge.certificate.between(starts, ends, at_ends[rows], at_ends[rows + 1])
        fine = judge.allows(starts, ends - starts, proved)
        if (proved < margins.preferred).any():
            fine &= proved >= as_clear_as_the_seed()[rows]
        if metric.is_sharp and ((factors := metric.sharp_factors(starts, ends)) > COSTLIER).any():
            fine &= (factors <= highest_factors()[rows]) & (factors < np.inf)
        accepted[rows] = fine
        return accepted

    def observe(stage: Stage, xy: np.ndarray) -> None:
        request.trace(f"σ = {stage.bandwidth:.2g} m", xy)

    schedule = schedule or schedule_for(margins.body_radius)
    return as_complex(anneal(to_xy(path), metric, schedule, accept, observe))


def space_evenly(request: Request, first_step: np.ndarray, path: np.ndarray) -> Verdict:
    """The verdict on a first step, as it is, followed by the path at `path_spacing`."""

    def check(points: np.ndarray) -> Verdict:
        return request.judge.check(Poses.facing_any_way(np.concatenate([first_step, points])))

    spacing = request.settings.point_spacing
    verdict = check(resample(path, spacing))
    if (failing := ~verdict.allowed[len(first_step) :]).any():
        return check(with_corners(path, spacing, failing))
    return verdict


def with_corners(path: np.ndarray, spacing: float, failing: np.ndarray) -> np.ndarray:
    """Even spacing cuts corners. This puts back those in the `failing` steps of `resample`."""
    along = arc_lengths(path)
    marks = even_arc_lengths(along[-1], spacing)
    corners = along[1:-1][failing[marks.searchsorted(along[1:-1]).clip(1) - 1]]
    return np.interp(distinct(marks, corners), along, path)
