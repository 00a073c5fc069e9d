"""Run the flow on a seed under the certificate's guard, and space the result evenly."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ..arrays import distinct
from ..geodesic.flow import Stage, anneal
from ..geometry import arc_lengths, as_complex, even_arc_lengths, subdivide, to_xy
from ..metric.conformal import BANDWIDTHS
from ..metric.density import DEAREST
from .request import Request

VERTEX_SPACING = 0.75  # robot radii
NEARBY = 9  # segments of the seed whose least clearance a moved segment must match
DEARER = 1.5  # times the density's highest factor on those segments, that it may have
STIFFNESS = 3.0
OPEN_ROOM = 0.7  # robot radii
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
            OPEN_ROOM * radius,
        )
        for level, (steps, duration, caution) in enumerate(PACE)
    )


def smooth_path(request: Request, seed: np.ndarray, schedule: Sequence[Stage] = ()) -> np.ndarray:
    """Every segment of the result is proven, or is an unmoved part of the seed."""
    metric, certificate, margins = request.model.metric, request.certificate, request.margins
    path = subdivide(seed, VERTEX_SPACING * margins.body_radius)

    @cache
    def as_clear_as_the_seed() -> np.ndarray:
        least = minimum_filter1d(certificate.along(path), NEARBY, mode="nearest")
        return least.clip(margins.required, margins.preferred)

    density = metric.density
    dearest = DEARER * maximum_filter1d(
        density.along(path[:-1], np.diff(path)), NEARBY, mode="nearest"
    )

    def accept(xy: np.ndarray) -> np.ndarray:
        blend = as_complex(xy)
        proved = certificate.along(blend)
        needed = margins.preferred if proved.min() >= margins.preferred else as_clear_as_the_seed()
        on_ridge = density.along(blend[:-1], np.diff(blend)) <= np.minimum(dearest, DEAREST)
        return (proved >= needed) & on_ridge & metric.permits(blend)

    def observe(stage: Stage, xy: np.ndarray) -> None:
        request.trace(f"σ = {stage.bandwidth:.2g} m", xy)

    schedule = schedule or schedule_for(margins.body_radius)
    return as_complex(anneal(to_xy(path), metric, schedule, accept, observe))


def space_evenly(request: Request, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The path at `path_spacing`, and the clearance measured along each of its segments.

    Even spacing cuts corners, so any corner that the proof needs is put back.
    """
    certificate, along = request.certificate, arc_lengths(path)
    marks = even_arc_lengths(along[-1], request.settings.point_spacing)
    even = np.interp(marks, along, path)
    if len(even) == 1:
        return even, certificate.at(even)
    proved = certificate.along(even)
    failing = (proved < request.margins.required) | ~request.model.metric.permits(even)
    if failing.any():
        corners = along[1:-1][failing[marks.searchsorted(along[1:-1]).clip(1) - 1]]
        even = np.interp(distinct(marks, corners), along, path)
        proved = certificate.along(even)
    return even, proved
