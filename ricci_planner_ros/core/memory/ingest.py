"""Turn places, tracks, scans and maps into samples."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..arrays import distinct, ragged
from ..errors import InputError
from ..geometry import from_xy, to_xy, tree_of
from ..grid.tiles import disc
from ..obstacles.laser_hits import LaserHits
from ..obstacles.scan_polygon import ScanPolygon
from ..scan import Scan
from ..settings import Settings
from ..shapes import Mask
from .store import Store

LONGEST_STEP = 1.5  # m; a longer step is a jump in localisation or a gap in the log
CHUNK = 20_000  # points handled at once; bounds scratch memory
SMALLEST_SCANNED = 0.5  # robot radii; smaller discs from a scan or a map would only cost memory
LEAST_GAIN = 0.1  # robot radii by which a scan must widen a disc, so that noise rebuilds nothing
FURTHEST_MOUNTING = 20  # robot radii between a laser and the centre of its robot
RETIRING_REACH = 1.45  # robot radii from a persistent hit's cell to the discs that it can shrink


def ingest_places(store: Store, points: np.ndarray, radius: float) -> None:
    for first in range(0, len(points), CHUNK):
        chunk = points[first : first + CHUNK]
        store.samples.add_visited(chunk, np.full(len(chunk), radius), np.ones(len(chunk), bool))


def ingest_track(
    store: Store,
    points: np.ndarray,
    radius: float,
    height: ArrayLike | None,
    cost: ArrayLike | None,
) -> None:
    heights, spent = _per_point(height, points, "height"), _per_point(cost, points, "cost")
    steps = np.diff(points, append=points[-1:])
    driven = np.abs(steps) <= LONGEST_STEP
    steps *= driven
    costs = np.diff(spent, append=spent[-1:]) * driven
    if (costs < 0).any():
        raise InputError(
            f"cost is a running total and cannot fall, but does after row {(costs < 0).argmax()}"
        )
    rises = np.diff(heights, append=heights[-1:]) * driven
    pieces = np.ceil(np.abs(steps) / (store.tiles.pitch / 2)).clip(1).astype(int)
    breaks = pieces.cumsum().searchsorted(np.arange(CHUNK, pieces.sum(), CHUNK))
    for rows in np.split(np.arange(len(points)), breaks):
        row, piece = ragged(pieces[rows])
        row = rows[row]
        share = piece / pieces[row]
        places = points[row] + steps[row] * share
        store.samples.add_visited(places, np.full(len(row), radius), np.zeros(len(row), bool))
        store.traffic.record(
            places,
            steps[row] / pieces[row],
            heights[row] + rises[row] * share,
            costs[row] / pieces[row],
        )


def ingest_scan(store: Store, hits: LaserHits, scan: Scan, settings: Settings, learn: bool) -> None:
    from_xy([scan.pose[:2]], "a scan's position")
    samples, tiles = store.samples, store.tiles
    radius = store.body_radius
    if scan.body and math.dist(scan.body, scan.pose[:2]) > FURTHEST_MOUNTING * radius:
        raise InputError(f"a laser at {scan.pose[:2]} cannot be mounted on a robot at {scan.body}")
    polygon = ScanPolygon(scan, settings)
    hits.observe(polygon)
    if not learn:
        return
    # A hit lapses in time, so one that has persisted must also take back the floor under it.
    struck, missed = hits.weigh_persistent(polygon)
    under = ((0, 0), *disc(RETIRING_REACH * radius / tiles.pitch))
    index = distinct(tiles.shifted(distinct(tiles.index_of(struck)), under))
    index = index[samples.scanned.flat[index] > 0]
    if len(index):
        room = tree_of(struck).query(to_xy(tiles.point_of(index)))[0] - polygon.margin
        overlaps = (
            room < samples.scanned.flat[index] * samples.scanned_step - 2 * LEAST_GAIN * radius
        )
        samples.shrink_scanned(index[overlaps], room[overlaps])

    points = polygon.lattice(tiles.pitch)
    points = points[
        samples.scanned.flat[tiles.index_of(points)] * samples.scanned_step < radius * 0.999
    ]
    if len(points):
        room = polygon.room(points, np.concatenate([struck, missed]))
        wide = room >= SMALLEST_SCANNED * radius
        samples.add_scanned(points[wide], room[wide], LEAST_GAIN * radius)


def ingest_map(store: Store, free: Mask) -> None:
    left, right, bottom, top = free.extent
    from_xy([(left, bottom), (right, top)], "a map's corners")
    pitch, radius = store.tiles.pitch, store.body_radius
    cells = np.pad(free.cells, 1)
    row, column = np.nonzero(~cells & ndimage.binary_dilation(cells, np.ones((3, 3))))
    walls = tree_of(complex(left, bottom) + (column - 0.5 + 1j * (row - 0.5)) * free.resolution)
    half_diagonal = free.resolution / math.sqrt(2)
    x = np.arange(math.ceil(left / pitch), right / pitch)
    y = np.arange(math.ceil(bottom / pitch), top / pitch)
    for strip in np.array_split(x, len(x) * len(y) // CHUNK + 1):
        points = (strip[:, None] + 1j * y).ravel() * pitch
        points = points[free.at(points.real, points.imag)]
        to_wall = walls.query(to_xy(points), distance_upper_bound=radius + half_diagonal)[0]
        room = np.minimum(to_wall - half_diagonal, radius)
        wide = room >= SMALLEST_SCANNED * radius
        store.samples.add_scanned(points[wide], room[wide])


def _per_point(values: ArrayLike | None, points: np.ndarray, name: str) -> np.ndarray:
    """One finite number for each point, or NaN for each if none were given."""
    if values is None:
        return np.full(len(points), np.nan)
    array = np.asarray(values, float)
    if array.shape != points.shape or not np.isfinite(array).all():
        raise InputError(f"{name} must be one finite number for each of the {len(points)} points")
    return array
