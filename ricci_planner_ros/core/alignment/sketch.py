"""The walls and the floor of a place, as points: all that alignment knows of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from ..arrays import firsts, ragged
from ..geometry import NO_POINTS, Rigid, box_round, tree_of, within_box
from ..scan import CLOUD_BIN, Cloud, Scan
from ..settings import Settings
from ..shapes import Mask

PITCH = 0.5  # robot radii between the points that are kept
LASTING = 0.5  # scans that strike a wall, at least, for each that sees through it
SIGHT = 2.5  # times `scan_reach`; further out, an error of heading smears the hits too much
SMALL = 5.0  # robot radii across a thing that may simply be standing about


@dataclass(frozen=True, eq=False)
class Sketch:
    """Complex points, at any density."""

    walls: np.ndarray  # on the faces of walls
    floor: np.ndarray  # on floor that was seen or driven

    def __post_init__(self) -> None:
        for name in ("walls", "floor"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), complex))

    @classmethod
    def of_scans(cls, scans: Iterable[Scan], settings: Settings) -> "Sketch":
        """What most scans see through is no wall: it is a passer-by, or an error of pose."""
        pitch, sight = PITCH * settings.robot_radius, SIGHT * settings.scan_reach
        hits, floors = [NO_POINTS], [NO_POINTS]
        for packed in scans:
            scan = packed.unpacked().without_body(settings)
            hits.append(thinned(scan.ends()[scan.returned & (scan.ranges <= sight)], pitch))
            floors.append(thinned(_floor_of(scan, settings), pitch))
        walls, floor = np.concatenate(hits), np.concatenate(floors)
        lasting = _count_at(walls, walls, pitch) >= LASTING * _count_at(walls, floor, pitch)
        return cls(thinned(walls[lasting], pitch), thinned(floor, pitch))

    @classmethod
    def of_map(cls, free: Mask, occupied: Mask, radius: float) -> "Sketch":
        """The inside of a solid is no wall, since no sensor sees it."""
        solid, near_floor = occupied.cells, free.resampled_like(occupied)
        # Maps often have a rim of unknown cells between the free and the occupied.
        rim = math.ceil(radius / occupied.resolution)
        near_floor = ndimage.maximum_filter(near_floor, 2 * rim + 1)
        faces = [NO_POINTS]
        for axis, step in enumerate((0.5j, 0.5)):
            edges = np.diff(solid, axis=axis)
            edges &= near_floor[: edges.shape[0], : edges.shape[1]]
            faces.append(_centres(occupied, edges) + step * occupied.resolution)
        stride = max(int(PITCH * radius / free.resolution + 1e-9), 1)
        floor = _centres(free, free.cells[::stride, ::stride], stride)
        return cls(thinned(np.concatenate(faces), PITCH * radius / 2), floor)

    @classmethod
    def joined(cls, *sketches: "Sketch") -> "Sketch":
        return cls(
            np.concatenate([NO_POINTS, *(sketch.walls for sketch in sketches)]),
            np.concatenate([NO_POINTS, *(sketch.floor for sketch in sketches)]),
        )

    def without_clutter(self, radius: float) -> "Sketch":
        """Less the things that stand alone and are no larger than a person or a cart."""
        tree = tree_of(self.walls)
        touching = tree.sparse_distance_matrix(tree, radius, output_type="coo_matrix")
        thing = connected_components(touching, directed=False)[1]
        sizes = (
            ndimage.maximum(axis, thing, thing) - ndimage.minimum(axis, thing, thing)
            for axis in (self.walls.real, self.walls.imag)
        )
        return Sketch(self.walls[np.hypot(*sizes) > SMALL * radius], self.floor)

    def moved(self, motion: Rigid) -> "Sketch":
        return Sketch(motion.of_points(self.walls), motion.of_points(self.floor))

    def cropped(self, box: np.ndarray, margin: float) -> "Sketch":
        """The part in the bounding box of these points, widened by `margin`."""
        if not len(box):
            return Sketch(NO_POINTS, NO_POINTS)
        return Sketch(*(part[within_box(part, box, margin)] for part in (self.walls, self.floor)))

    @property
    def box(self) -> np.ndarray:
        """The four corners of its bounding box; none if it is empty."""
        parts = [box_round(part) for part in (self.walls, self.floor) if len(part)]
        if not parts:
            return NO_POINTS
        low, high = box_round(np.concatenate(parts))
        return np.array([low, high, complex(low.real, high.imag), complex(high.real, low.imag)])


def thinned(points: np.ndarray, pitch: float) -> np.ndarray:
    """The mean of the points in each cell of a grid."""
    if not len(points):
        return NO_POINTS
    keys = _keys(points, pitch)
    order = np.argsort(keys)
    opens = np.flatnonzero(firsts(keys[order]))
    return np.add.reduceat(points[order], opens) / np.diff(opens, append=len(points))


def _keys(points: np.ndarray, pitch: float) -> np.ndarray:
    columns, rows = (np.rint(axis / pitch).astype(np.int64) for axis in (points.real, points.imag))
    return (columns << 32) + rows


def _count_at(places: np.ndarray, points: np.ndarray, pitch: float) -> np.ndarray:
    """How many of the points share a cell with each place."""
    keys, wanted = np.sort(_keys(points, pitch)), _keys(places, pitch)
    return keys.searchsorted(wanted, "right") - keys.searchsorted(wanted)


def _centres(mask: Mask, cells: np.ndarray, stride: int = 1) -> np.ndarray:
    rows, columns = np.nonzero(cells)
    return complex(*mask.origin) + (stride * (columns + 1j * rows) + 0.5 + 0.5j) * mask.resolution


def _floor_of(scan: Scan, settings: Settings) -> np.ndarray:
    """Points along the beams. They prove nothing, so they may reach further than a memory does."""
    pitch = PITCH * settings.robot_radius
    angles, lengths = scan.angles[scan.returned], scan.ranges[scan.returned]
    if isinstance(scan, Cloud):
        # A ray may pass over one thing on its way to another.
        bins, nearest = np.unique(np.rint(angles / CLOUD_BIN), return_inverse=True)
        angles, ranges, lengths = bins * CLOUD_BIN, lengths, np.full(len(bins), np.inf)
        np.minimum.at(lengths, nearest, ranges)
    elif settings.scan_inf_is_free:
        open_length = min(scan.range_max, settings.scan_reach)
        angles = np.append(angles, scan.angles[scan.no_echo])
        lengths = np.append(lengths, np.full(scan.no_echo.sum(), open_length))
    lengths = np.minimum(lengths, SIGHT * settings.scan_reach)
    beam, step = ragged((lengths / pitch).astype(int))
    directions = np.exp(1j * (angles + scan.pose[2]))
    return np.append(scan.origin + directions[beam] * (step * pitch), scan.centre)
