"""Turn places, tracks, scans and maps into samples."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from ..arrays import distinct, ragged
from ..errors import InputError
from ..footprint import Footprint
from ..geometry import dot, pair, to_xy, tree_of
from ..grid.changes import changed_boxes
from ..grid.tiles import Tiles
from ..obstacles.scan_polygon import ScanPolygon
from ..poses import Poses
from ..ridge import Measure, clearance_from, climb_to_ridge
from ..shapes import Mask, MaskShape
from .lines import steps_of
from .samples import SCANNED_STEPS, Samples
from .standing_walls import CLEAR_PITCH
from .steps import along_step
from .store import Store
from .walls import THINNEST

CHUNK = 20_000  # points handled at once; bounds scratch memory
UNION_BLOCK = 256  # cells along a picture that is made at once; likewise
SMALLEST_SCANNED = 0.5  # robot radii; smaller discs from a scan or a map would only cost memory
LEAST_GAIN = 0.03  # robot radii by which a scan must widen a disc, so that noise rebuilds little
WITHIN_CELL = 0.49  # cells along an axis that a disc may move from its lattice point
NEXT_SAMPLE = 1.25  # cells, within which a track's samples follow each other
MAP_SPACING = 0.1  # robot radii between the points that stand for the edge of a map's floor


def ingest_places(store: Store, points: np.ndarray, radius: float, unordered: bool = True) -> None:
    for first in range(0, len(points), CHUNK):
        chunk = points[first : first + CHUNK]
        store.samples.add_visited(
            chunk, np.full(len(chunk), radius), np.full(len(chunk), unordered)
        )


def ingest_lines(store: Store, lines: np.ndarray, shape: Footprint) -> None:
    """Learn tracks. `shape` is that of the robot whose yaws they have."""
    kinds = lines["radius"] * np.where(lines["taught"], 1, -1)
    changes = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1
    for rows in np.split(np.arange(len(lines)), changes) if len(lines) else ():
        run, radius = lines[rows], float(lines["radius"][rows[0]])
        steps = steps_of(lines, rows[run["joined"]])
        _ingest_steps(store, steps, radius, bool(run["taught"][0]))
        ingest_places(store, run["place"].copy(), radius, unordered=False)
        if run["swept"].any():
            poses = Poses(run["place"].copy(), run["yaw"].astype(float))[run["swept"]]
            ingest_poses(store, shape, poses, steps[run["swept"][run["joined"]]])


def _ingest_steps(store: Store, steps: np.ndarray, radius: float, taught: bool) -> None:
    """Learn the ground along believed steps."""
    pitch, moves = store.tiles.pitch, steps["end"] - steps["start"]
    pieces = np.ceil(np.abs(moves) / (pitch / 2)).clip(1).astype(int)
    breaks = pieces.cumsum().searchsorted(np.arange(CHUNK, pieces.sum(), CHUNK))
    for rows in np.split(np.arange(len(steps)), breaks) if len(steps) else ():
        row, piece = ragged(pieces[rows])
        step, count = steps[rows[row]], pieces[rows[row]]
        line = step["start"], step["end"], step["bulge"]
        places, ends = along_step(*line, piece / count), along_step(*line, (piece + 1) / count)
        ingest_places(store, _most_central(store.tiles, places, ends), radius, unordered=False)
        heights = step["height"] + step["rise"] * piece / count
        store.traffic.record(places, ends - places, heights, step["cost"] / count)
        broken = np.flatnonzero(np.abs(places[1:] - ends[:-1]) > 1e-6) + 1
        for first, last in pairwise([0, *broken.tolist(), len(places)]):
            store.passes.record(np.append(places[first:last], ends[last - 1]), taught)


def ingest_between(store: Store, places: np.ndarray, radii: np.ndarray) -> None:
    """Learn the ground between samples of tracks that are next to each other.

    Once moved, two may fall in one cell and none in the next, which would break their track.
    """
    one, other = (
        tree_of(places).query_pairs(NEXT_SAMPLE * store.tiles.pitch, output_type="ndarray").T
    )
    middles, radii = (places[one] + places[other]) / 2, np.minimum(radii[one], radii[other])
    for ends in one, other:
        points = _most_central(store.tiles, middles, places[ends])
        store.samples.add_visited(points, radii.repeat(2), np.zeros(len(points), bool))


def ingest_poses(store: Store, shape: Footprint, rows: Poses, steps: np.ndarray) -> None:
    """Learn the ground under the whole body, wherever its yaw is known."""
    steps = steps[np.isfinite(steps["yaws"]).all(axis=1)]
    starts, ends = (
        Poses(steps[end], steps["yaws"][:, k]) for k, end in enumerate(("start", "end"))
    )
    store.swept.add_motion(shape, rows[np.isfinite(rows.yaws)], starts, ends)


def ingest_floor(store: Store, polygon: ScanPolygon) -> None:
    """Learn the floor that a scan proves."""
    points = polygon.lattice(store.tiles.pitch)
    _note_clear(store, polygon, points)
    points = points[store.own_floor.flat[store.tiles.index_of(points)] < SCANNED_STEPS]
    if len(points):
        discs = _widest_discs(points, polygon.clearance(), store.samples)
        store.add_seen(*discs, LEAST_GAIN * store.body_radius)


def _note_clear(store: Store, polygon: ScanPolygon, lattice: np.ndarray) -> None:
    """Note where and when it saw through, for walls that only another memory knows of."""
    i, j = store.tiles.cell_of(lattice)
    every = round(CLEAR_PITCH * store.body_radius / store.tiles.pitch)
    points = lattice[(i % every == 0) & (j % every == 0)]
    if len(points):
        looks = np.minimum(THINNEST * store.body_radius / polygon.beam_gap(points), 1)
        store.draft.add("clear", points, np.c_[looks, np.full(len(points), polygon.scan.height)])


def check_floor(free: Mask, samples: Samples) -> None:
    """Raise InputError for a map with more floor than the memory could hold."""
    area = np.count_nonzero(free.cells) * free.resolution**2
    if (needed := area / samples.tiles.pitch**2) > samples.max_samples:
        raise InputError(
            f"the map's {area:,.0f} m² of floor need about {needed:,.0f} samples; raise "
            f"max_samples from {samples.max_samples:,}"
        )


def ingest_map(store: Store, free: Mask) -> None:
    pitch = store.tiles.pitch
    boxes = changed_boxes(None, free, math.sqrt(CHUNK) * pitch)
    lattices = (lattice_within(low, high, pitch) for low, high in boxes)
    for discs in discs_on_floor(free, lattices, store.samples):
        store.add_seen(*discs)


def ingest_smaller_discs(store: Store, centres: np.ndarray, radii: np.ndarray) -> None:
    """Learn the floor that a smaller robot saw, as discs of our own size within their union.

    Our cells keep one disc each, and so few of theirs would leave holes in an open floor.
    """
    radius, pitch = store.body_radius, store.tiles.pitch
    size = min(radius / 8, radii.max() / 2)  # m: of a cell of the picture of that union
    side, rim, tree = UNION_BLOCK * size, (radius + pitch) * (1 + 1j), tree_of(centres)
    for low in distinct(np.floor(centres.real / side) + 1j * np.floor(centres.imag / side)) * side:
        along = (np.arange(UNION_BLOCK + math.ceil(2 * rim.real / size)) + 0.5) * size
        middles = low - rim + along + 1j * along[:, None]
        away, nearest = tree.query(to_xy(middles), distance_upper_bound=radii.max())
        covered = away + size / math.sqrt(2) <= np.append(radii, 0)[nearest]
        union = Mask(covered.reshape(middles.shape), size, pair(low - rim))
        lattice = lattice_within(low, low + side * (1 + 1j), pitch)
        store.samples.add_scanned(*next(discs_on_floor(union, [lattice], store.samples)))


def lattice_within(low: complex, high: complex, pitch: float) -> np.ndarray:
    x = np.arange(math.ceil(low.real / pitch), high.real / pitch)
    y = np.arange(math.ceil(low.imag / pitch), high.imag / pitch)
    return (x[:, None] + 1j * y).ravel() * pitch


def discs_on_floor(
    free: Mask, lattices: Iterable[np.ndarray], samples: Samples
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each batch of lattice points, the centres and radii of the discs that a mask proves."""
    radius = samples.body_radius
    spacing = MAP_SPACING * radius
    clearance = clearance_from([(MaskShape(free).outline(spacing), 0.0)], spacing, radius)
    for points in lattices:
        yield _widest_discs(points[free.at(points.real, points.imag)], clearance, samples)


def _widest_discs(
    points: np.ndarray, measure: Measure, samples: Samples
) -> tuple[np.ndarray, np.ndarray]:
    """A disc at each free lattice point, moved within its cell if that makes it wider."""
    radius, pitch = samples.body_radius, samples.tiles.pitch
    clearance, uphill = measure(points)
    # The move is shorter than the clearance, so it cannot cross an edge.
    tight = np.flatnonzero((clearance > pitch) & (clearance < radius))
    offset, widest = climb_to_ridge(
        measure, points[tight], clearance[tight], uphill[tight], WITHIN_CELL * pitch
    )
    if samples.reach_edges:  # Once at its widest, a disc would only leave floor behind it.
        short = (widest >= radius) & (np.abs(offset) > radius - clearance[tight])
        offset[short] = (uphill[tight] * (radius - clearance[tight]))[short]
        widest[short] = measure(points[tight][short] + offset[short])[0]
    points[tight], clearance[tight] = points[tight] + offset, widest
    wide = clearance >= SMALLEST_SCANNED * radius
    return points[wide], clearance[wide]


def _most_central(tiles: Tiles, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each short piece's start, and its nearest approach to a lattice point.

    Thus a straight pass leaves samples no more than a cell apart.
    """
    i, j = tiles.cell_of((starts + ends) / 2)
    moves = ends - starts
    share = dot((i + 1j * j) * tiles.pitch - starts, moves) / np.maximum(np.abs(moves) ** 2, 1e-18)
    return np.column_stack([starts, starts + moves * share.clip(0, 1)]).ravel()
