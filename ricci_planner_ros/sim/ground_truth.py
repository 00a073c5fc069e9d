"""The true map that paths are judged against. It shares no geometry with the planner."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import cKDTree

from ..core.shapes import Mask


class TrueMap:
    """Free cells are floor. Every other cell, and all outside the picture, is a solid square."""

    def __init__(self, free: Mask) -> None:
        self.free = free
        self.resolution = free.resolution
        self._solid = np.pad(~free.cells, 1, constant_values=True)

    def with_box(self, left: float, bottom: float, right: float, top: float) -> "TrueMap":
        """A copy with one more obstacle."""
        rows, columns = self.free.cells.shape
        x = self.free.origin[0] + (np.arange(columns) + 0.5) * self.resolution
        y = self.free.origin[1] + (np.arange(rows) + 0.5) * self.resolution
        box = np.outer((y > bottom) & (y < top), (x > left) & (x < right))
        return TrueMap(Mask(self.free.cells & ~box, self.resolution, self.free.origin))

    def centres(self, cells: np.ndarray) -> np.ndarray:
        """(n, 2) positions of the true cells of a picture shaped like the map."""
        return (np.argwhere(cells)[:, ::-1] + 0.5) * self.resolution + self.free.origin

    def cell_of(self, point: ArrayLike) -> tuple[int, int]:
        column, row = (np.asarray(point) - self.free.origin) // self.resolution
        return int(row), int(column)

    @cached_property
    def _surface(self) -> cKDTree:
        exposed = self._solid & ndimage.binary_dilation(~self._solid, np.ones((3, 3)))
        return cKDTree(self.centres(exposed) - self.resolution)

    @cached_property
    def to_wall(self) -> np.ndarray:
        """Each cell centre's distance to the nearest wall, to within a quarter of a cell."""
        cells = ndimage.distance_transform_edt(~self._solid)[1:-1, 1:-1]
        return np.maximum(cells - 0.5, 0) * self.resolution

    def clearance(self, points: ArrayLike) -> np.ndarray:
        """Distance from each of (n, 2) points to the nearest solid square; 0 inside one."""
        points = np.atleast_2d(np.asarray(points, float))
        _, nearest = self._surface.query(points, k=8)
        apart = np.abs(self._surface.data[nearest] - points[:, None]) - self.resolution / 2
        distance = np.linalg.norm(apart.clip(0), axis=2).min(axis=1)
        return distance * self.free.at(points[:, 0], points[:, 1])

    def path_clearance(self, path: ArrayLike) -> float:
        """The least clearance of a polyline's centre line. 0 means that it touches a wall."""
        return float(self.clearance(walk(path, min(self.resolution / 2, 0.01))).min())

    def reachable(self, radius: float) -> np.ndarray:
        """The cells of the largest connected area on which a disc of this radius can stand."""
        labels, _ = ndimage.label(self.to_wall >= radius)
        return labels == 1 + np.bincount(labels.ravel())[1:].argmax()

    def area(self, radius: float) -> float:
        """The size of `reachable`, in m²."""
        return float(self.reachable(radius).sum()) * self.resolution**2

    def sample(self, count: int, radius: float, rng: np.random.Generator) -> np.ndarray:
        """(count, 2) uniformly random places in `reachable` where the disc truly fits."""
        cells = self.centres(self.reachable(radius))
        kept = np.empty((0, 2))
        while len(kept) < count:
            points = cells[rng.integers(len(cells), size=count + 16)]
            points = points + rng.uniform(-0.5, 0.5, points.shape) * self.resolution
            kept = np.vstack([kept, points[self.clearance(points) >= radius]])
        return kept[:count]

    def shortest(self, start: ArrayLike, goal: ArrayLike, radius: float) -> float:
        """The shortest length for a disc, by fast marching; inf if there is no way."""
        import skfmm

        here, there = self.cell_of(start), self.cell_of(goal)
        rows, columns = np.ogrid[: self.to_wall.shape[0], : self.to_wall.shape[1]]
        from_start = np.hypot(rows - here[0], columns - here[1])
        # An end that the disc only just fits must not be walled in by rounding.
        at_ends = np.minimum(from_start, np.hypot(rows - there[0], columns - there[1])) <= 2
        front = np.ma.MaskedArray(from_start - 1.5, (self.to_wall < radius) & ~at_ends)
        cells = skfmm.distance(front)[there]
        return np.inf if np.ma.is_masked(cells) else float(cells + 1.5) * self.resolution

    def cast(self, origin: ArrayLike, bearings: np.ndarray, reach: float) -> np.ndarray:
        """The range to the first solid cell along each bearing; inf beyond `reach`."""
        x, y = (np.asarray(origin, float) - self.free.origin) / self.resolution
        east, north = np.cos(bearings), np.sin(bearings)
        east, north = np.where(east == 0, 1e-12, east), np.where(north == 0, 1e-12, north)
        per_column, per_row = 1 / np.abs(east), 1 / np.abs(north)
        rows, columns = self.to_wall.shape
        ranges = np.zeros(len(bearings))
        going = np.arange(len(bearings))
        while len(going):
            cells = ranges[going] / self.resolution
            up, across = y + cells * north[going], x + cells * east[going]
            row, column = np.floor(up), np.floor(across)
            inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
            to_wall = inside * self.to_wall[row.astype(int) * inside, column.astype(int) * inside]
            # Leap through open floor; near a wall, go just into the next cell.
            to_edge = np.minimum(
                np.abs(row + (north[going] > 0) - up) * per_row[going],
                np.abs(column + (east[going] > 0) - across) * per_column[going],
            )
            next_cell = (to_edge + 1e-4) * self.resolution
            ranges[going] += (to_wall > 0) * np.maximum(to_wall - self.resolution, next_cell)
            going = going[(to_wall > 0) & (ranges[going] <= reach)]
        return np.where(ranges > reach, np.inf, ranges)


def length(path: ArrayLike) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())


def walk(path: ArrayLike, step: float) -> np.ndarray:
    """Points along a polyline at most `step` apart, its corners included."""
    path = np.asarray(path, float)
    along = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    stations = np.union1d(along, np.arange(0, along[-1], step))
    return np.column_stack([np.interp(stations, along, axis) for axis in path.T])


def distance_to(path: ArrayLike, points: ArrayLike) -> np.ndarray:
    """Each point's distance from a polyline, to within a millimetre."""
    return cKDTree(walk(path, 0.002)).query(points)[0]
