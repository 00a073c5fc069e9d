"""The tracks of a GPX file."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.extras import needs_extra
from .rows import Rows

MAX_BYTES = 50 * 10**6  # It is read whole.


def read_gpx(path: Path) -> Iterator[Rows]:
    """Each segment is a track of its own. Routes and waypoints are wishes, and teach nothing."""
    with needs_extra("gps", "reading a GPX file"):
        import gpxpy
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"a GPX file may hold at most {MAX_BYTES // 10**6} MB; split it")
    try:
        tracks = gpxpy.parse(path.read_text(encoding="utf-8-sig", errors="replace")).tracks
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"it is not valid GPX in UTF-8: {error}") from error
    segments = [segment.points for track in tracks for segment in track.segments if segment.points]
    if not segments:
        raise InputError("it has no recorded track; routes and waypoints were never driven")
    for number, points in enumerate(segments):
        values = [
            (p.latitude, p.longitude, p.time.timestamp() if p.time else math.nan) for p in points
        ]
        yield Rows(
            np.array(values), ("x", "y", "time"), np.full(len(points), number), in_degrees=True
        )
