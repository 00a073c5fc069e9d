"""Areas of the floor that a user names: masks, discs and polygons."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from .arrays import distinct
from .errors import InputError, Point
from .geometry import Rigid, arc_lengths, box_round, from_xy, pair, subdivide, to_xy

NEGLIGIBLE = 0.01  # cells


@dataclass(frozen=True, eq=False)
class Mask:
    """`cells[row, column]`, with row 0 at the lowest y, as in an OccupancyGrid."""

    cells: np.ndarray
    resolution: float  # m
    origin: tuple[float, float] = (0.0, 0.0)  # m, the outer corner of cell [0, 0]

    def __post_init__(self) -> None:
        object.__setattr__(self, "cells", np.asarray(self.cells))
        if self.cells.ndim != 2 or self.cells.dtype != bool or not self.cells.size:
            raise InputError("a mask needs a two-dimensional array of booleans with some cells")
        if not (0 < self.resolution < math.inf and np.isfinite(self.origin).all()):
            raise InputError(
                f"a mask needs a positive resolution and a finite origin, "
                f"not {self.resolution} and {self.origin}"
            )

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, in metres."""
        (x, y), (rows, columns) = self.origin, self.cells.shape
        return x, x + columns * self.resolution, y, y + rows * self.resolution

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The cells under these positions; False outside the picture."""
        column = np.floor((x - self.origin[0]) / self.resolution).astype(np.int64)
        row = np.floor((y - self.origin[1]) / self.resolution).astype(np.int64)
        rows, columns = self.cells.shape
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        return inside & self.cells[row.clip(0, rows - 1), column.clip(0, columns - 1)]

    def resampled_like(self, other: "Mask") -> np.ndarray:
        """The cells under the middle of each of another mask's."""
        rows, columns = other.cells.shape
        x, y = (
            start + (np.arange(count) + 0.5) * other.resolution
            for start, count in zip(other.origin, (columns, rows), strict=True)
        )
        return self.at(x[None, :], y[:, None])

    def share_in(self, other: "Mask") -> float:
        """Of its true cells, that are true in another mask; 1 if it has none."""
        count = np.count_nonzero(self.cells)
        return np.count_nonzero(self.cells & other.resampled_like(self)) / count if count else 1.0

    def moved(self, motion: Rigid, grow: bool = True) -> "Mask":
        """Its true cells still cover all that they did, for which a turn adds a cell round their
        edge. Without `grow`, each cell takes the value under its middle."""
        if abs(motion.turn - 1) * max(self.cells.shape) < NEGLIGIBLE:
            return Mask(self.cells, self.resolution, pair(motion.of_points(complex(*self.origin))))
        left, right, bottom, top = self.extent
        corners = to_xy(
            motion.of_points(np.add.outer([left, right], [1j * bottom, 1j * top]).ravel())
        )
        low = corners.min(axis=0) - self.resolution
        columns, rows = np.ceil(np.ptp(corners, axis=0) / self.resolution).astype(int) + 2
        back, middle = motion.inverse, (1 + 1j) / 2
        first = (
            back.of_points(complex(*low) + middle * self.resolution) - complex(*self.origin)
        ) / self.resolution - middle
        cosine, sine = back.turn.real, back.turn.imag
        grown = ndimage.maximum_filter(np.pad(self.cells, 1), 3 if grow else 1)
        cells = ndimage.affine_transform(
            grown,
            [[cosine, sine], [-sine, cosine]],
            (first.imag + 1, first.real + 1),
            (rows, columns),
            order=0,
            mode="grid-constant",
        )
        return Mask(cells, self.resolution, (low[0], low[1]))

    def cropped(self, low: complex, high: complex) -> "Mask | None":
        """The cells that meet a box, or None if there are none."""
        corners = (np.array([low, high]) - complex(*self.origin)) / self.resolution
        (left, bottom), (right, top) = np.floor(to_xy(corners)).astype(int).tolist()
        left, bottom = max(left, 0), max(bottom, 0)
        cells = self.cells[bottom : max(top + 1, 0), left : max(right + 1, 0)]
        origin = complex(*self.origin) + complex(left, bottom) * self.resolution
        return Mask(cells, self.resolution, pair(origin)) if cells.size else None


@dataclass(frozen=True)
class Disc:
    centre: Point  # m
    radius: float  # m

    def __post_init__(self) -> None:
        from_xy([self.centre], "a disc's centre")
        if not 0 < self.radius < math.inf:
            raise InputError(f"a disc's radius must be positive and finite, not {self.radius}")

    @property
    def perimeter(self) -> float:
        return math.tau * self.radius

    @property
    def box(self) -> np.ndarray:
        return complex(*self.centre) + self.radius * np.array([-1 - 1j, 1 + 1j])

    def outline(self, spacing: float) -> np.ndarray:
        count = math.ceil(self.perimeter / spacing)
        turns = np.arange(count) / count
        return complex(*self.centre) + self.radius * np.exp(1j * math.tau * turns)

    def contains(self, points: np.ndarray) -> np.ndarray:
        return np.abs(points - complex(*self.centre)) <= self.radius


class Polygon:
    """A filled polygon. Two corners make a line that cannot be crossed."""

    def __init__(self, corners: ArrayLike) -> None:
        points = from_xy(corners, "a polygon's corners")
        if len(points) < 2:
            raise InputError(f"a polygon needs at least two corners, not {len(points)}")
        self.corners, self._loop = to_xy(points), np.append(points, points[0])
        self.perimeter, self.box = float(arc_lengths(self._loop)[-1]), box_round(points)

    def outline(self, spacing: float) -> np.ndarray:
        return subdivide(self._loop, spacing)

    def contains(self, points: np.ndarray) -> np.ndarray:
        winding = np.zeros(len(points))
        for here, there in zip(self._loop, self._loop[1:], strict=False):
            winding += np.angle((there - points) * np.conj(here - points))
        return np.abs(winding) > np.pi


class MaskShape:
    """The true cells of a mask."""

    def __init__(self, mask: Mask) -> None:
        self.mask, (left, right, bottom, top) = mask, mask.extent
        self.box = np.array([complex(left, bottom), complex(right, top)])

    @cached_property
    def _edges(self) -> tuple[tuple[np.ndarray, complex], ...]:
        """Where the sides between true and false cells start, and which way they run."""
        cells = np.pad(self.mask.cells, 1)
        row, column = np.nonzero(cells[1:, 1:-1] != cells[:-1, 1:-1])
        level = column + 1j * row
        row, column = np.nonzero(cells[1:-1, 1:] != cells[1:-1, :-1])
        return (level, 1), (column + 1j * row, 1j)

    @property
    def perimeter(self) -> float:
        cells = self.mask.cells
        sides = (
            cells[1:] != cells[:-1],
            cells[:, 1:] != cells[:, :-1],
            cells[[0, -1]],
            cells[:, [0, -1]],
        )
        return sum(map(np.count_nonzero, sides)) * self.mask.resolution

    def outline(self, spacing: float) -> np.ndarray:
        """Points along the sides between true and false cells, with every corner among them."""
        pieces = math.ceil(self.mask.resolution / spacing)
        shares = np.arange(pieces + 1) / pieces
        points = distinct(*(at[:, None] + way * shares for at, way in self._edges))
        return complex(*self.mask.origin) + self.mask.resolution * points

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self.mask.at(points.real, points.imag)


Shape = Disc | Polygon | MaskShape


class Region(Protocol):
    @property
    def box(self) -> np.ndarray: ...

    def contains(self, points: np.ndarray) -> np.ndarray: ...


def shape_of(area: Shape | Mask) -> Shape:
    if isinstance(area, Mask):
        return MaskShape(area)
    if not isinstance(area, Disc | Polygon | MaskShape):
        raise InputError(f"an area must be a Disc, a Polygon or a Mask, not {area!r:.60}")
    return area
