"""Points and polylines. Inside the core a point is the complex number x + iy, in metres."""

import cmath
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from .arrays import ragged
from .errors import InputError, Point

MAX_COORDINATE = 2e7  # m; admits UTM, and keeps tile keys within 64 bits
NO_POINTS = np.empty(0, complex)


def from_xy(xy: ArrayLike, what: str = "positions") -> np.ndarray:
    """Check a user's (n, 2) array and return it as complex points."""
    try:
        array = np.ascontiguousarray(xy, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers in metres: {error}") from error
    if array.shape == (0,):
        return NO_POINTS
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(f"{what} must have shape (n, 2), not {array.shape}")
    usable = np.abs(array) <= MAX_COORDINATE
    if not usable.all():
        row = int(usable.all(axis=1).argmin())
        raise InputError(
            f"{what} must be finite and within {MAX_COORDINATE:g} m of the origin, "
            f"but row {row} is {tuple(array[row].tolist())}"
        )
    return array.view(complex)[:, 0]


def to_xy(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, complex).view(float).reshape(-1, 2)


def as_complex(xy: np.ndarray) -> np.ndarray:
    """The inverse of `to_xy`, for arrays that need no check."""
    return np.ascontiguousarray(xy).view(complex)[:, 0]


def pair(point: complex) -> Point:
    return float(point.real), float(point.imag)


def format_point(point: complex) -> str:
    return f"({point.real:.2f}, {point.imag:.2f})"


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * np.conj(b)).real


def unit(vectors: np.ndarray) -> np.ndarray:
    """Directions of vectors; zero for a zero vector."""
    return vectors * (1 / np.maximum(np.abs(vectors), 1e-12))


def tree_of(points: np.ndarray) -> cKDTree:
    """A tree that is quick to build, since most are asked only once."""
    return cKDTree(to_xy(points), leafsize=32, balanced_tree=False, compact_nodes=False)


def within_box(points: np.ndarray, around: np.ndarray, margin: float) -> np.ndarray:
    """Which points lie in the bounding box of `around`, widened by `margin`."""
    x, y = points.real, points.imag
    return (
        (x >= around.real.min() - margin)
        & (x <= around.real.max() + margin)
        & (y >= around.imag.min() - margin)
        & (y <= around.imag.max() + margin)
    )


def box_round(points: np.ndarray) -> np.ndarray:
    """The lowest and the highest corner."""
    x, y = points.real, points.imag
    return np.array([complex(x.min(), y.min()), complex(x.max(), y.max())])


def arc_lengths(path: np.ndarray) -> np.ndarray:
    """The distance along a path to each vertex."""
    return np.concatenate([[0.0], np.abs(path[1:] - path[:-1]).cumsum()])


def subdivide(path: np.ndarray, spacing: float) -> np.ndarray:
    """Add vertices until no segment is longer than `spacing`. The shape does not change."""
    steps = path[1:] - path[:-1]
    pieces = np.ceil(np.abs(steps) / spacing).astype(int)
    segment, piece = ragged(pieces)
    return np.concatenate([path[segment] + steps[segment] * (piece / pieces[segment]), path[-1:]])


def even_arc_lengths(total: float, spacing: float) -> np.ndarray:
    return np.linspace(0, total, int(np.ceil(total / spacing)) + 1)


def resample(path: np.ndarray, spacing: float) -> np.ndarray:
    """Evenly spaced points on a path. This cuts corners, so it voids a proof."""
    along = arc_lengths(path)
    return np.interp(even_arc_lengths(along[-1], spacing), along, path)


def segment_clearance(p: np.ndarray, q: np.ndarray, length: np.ndarray) -> np.ndarray:
    """The least clearance along segments whose ends have clearances of at least p and q.

    The two free discs cover the segment. Their union is narrowest where the circles cross, at
    `crossing` from the first end, if that is between the ends.
    """
    crossing = (length * length + p * p - q * q) / np.maximum(2 * length, 1e-12)
    waist = np.sqrt(np.maximum(p * p - crossing * crossing, 0))
    return np.where((crossing > 0) & (crossing < length), waist, np.minimum(p, q))


class Rigid(NamedTuple):
    """A rotation about the origin and then a translation."""

    turn: complex = 1 + 0j  # of length 1
    shift: complex = 0j

    @classmethod
    def between(cls, before: Sequence[float], after: Sequence[float]) -> "Rigid":
        """That which takes one (x, y, yaw) to another."""
        turn = cmath.exp(1j * (after[2] - before[2]))
        return cls(turn, complex(*after[:2]) - turn * complex(*before[:2]))

    @property
    def inverse(self) -> "Rigid":
        return Rigid(1 / self.turn, -self.shift / self.turn)

    def then(self, other: "Rigid") -> "Rigid":
        return Rigid(other.turn * self.turn, other.of_points(self.shift))

    def boxes_meet(self, box: np.ndarray, other: np.ndarray) -> bool:
        """Whether a box, once moved, may overlap another. Each is two corners, or none."""
        if not len(box):
            return False
        low, high = to_xy(box_round(self.of_points(box.real[:, None] + 1j * box.imag)))
        least, most = to_xy(other)
        return bool((low <= most).all() and (high >= least).all())

    def of_points(self, points: Any) -> Any:
        return self.turn * points + self.shift

    def of_pose(self, pose: Sequence[float]) -> tuple[float, float, float]:
        return *pair(self.of_points(complex(*pose[:2]))), pose[2] + cmath.phase(self.turn)
