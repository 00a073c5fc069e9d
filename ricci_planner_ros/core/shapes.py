"""Obstacles that a user places: discs, polygons and keep-out masks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError, Point
from .geometry import from_xy, stations, subdivide
from .mask import Mask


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
        self._loop = np.append(points, points[0])
        self.perimeter = float(stations(self._loop)[-1])

    def outline(self, spacing: float) -> np.ndarray:
        return subdivide(self._loop, spacing)

    def contains(self, points: np.ndarray) -> np.ndarray:
        winding = np.zeros(len(points))
        for here, there in zip(self._loop, self._loop[1:], strict=False):
            winding += np.angle((there - points) * np.conj(here - points))
        return np.abs(winding) > np.pi


class Region:
    """The true cells of a mask."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        cells = np.pad(mask.cells, 1)
        row, column = np.nonzero(cells[1:, 1:-1] != cells[:-1, 1:-1])
        level = column + 1j * row
        row, column = np.nonzero(cells[1:-1, 1:] != cells[1:-1, :-1])
        self._edges = ((level, 1), (column + 1j * row, 1j))  # where they start, and which way
        self.perimeter = (len(level) + len(row)) * mask.resolution

    def outline(self, spacing: float) -> np.ndarray:
        pieces = math.ceil(self._mask.resolution / spacing)
        middles = (np.arange(pieces) + 0.5) / pieces
        points = np.concatenate([(at[:, None] + way * middles).ravel() for at, way in self._edges])
        return complex(*self._mask.origin) + self._mask.resolution * points

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self._mask.at(points.real, points.imag)


Shape = Disc | Polygon | Region
