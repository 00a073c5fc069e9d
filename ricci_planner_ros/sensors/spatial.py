"""Poses in three dimensions. Compose them first, and flatten only the result."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..core.errors import InputError
from ..core.geometry import from_xy

LEAST_LEAN = 1e-3  # rad from the vertical that an x axis needs in order to give a heading


@dataclass(frozen=True, eq=False)
class Pose3D:
    """A frame's origin and axes, as seen from an outer frame. It may be a stack of n poses."""

    position: np.ndarray = field(default_factory=lambda: np.zeros(3))  # m, (3,) or (n, 3)
    rotation: Rotation = field(default_factory=Rotation.identity)

    def compose(self, inner: "Pose3D") -> "Pose3D":
        """Where a pose that is given relative to this one lies in the outer frame."""
        position = self.position + self.rotation.apply(inner.position)
        return Pose3D(position, self.rotation * inner.rotation)

    def floor_points(self, xyz: ArrayLike, what: str) -> np.ndarray:
        """The places x + iy on the outer frame's floor under (n, 3) points of this frame."""
        points = np.asarray(xyz, float).reshape(-1, 3)
        if not np.isfinite(points).all():
            row = int(np.isfinite(points).all(axis=1).argmin())
            raise InputError(f"{what} must be finite, but row {row} is {points[row].tolist()}")
        return from_xy((self.position + points @ self.rotation.as_matrix().T)[:, :2], what)

    def heading(self, what: str) -> np.ndarray:
        """The direction of the x axis seen from above, in radians. A vertical axis has none."""
        x, y, _ = self.rotation.apply([1.0, 0.0, 0.0]).T
        if np.any(np.hypot(x, y) < LEAST_LEAN):
            raise InputError(f"{what} has no heading: its x axis points straight up or down")
        return np.arctan2(y, x)

    def planar(self, what: str) -> tuple[float, float, float]:
        """x, y and heading."""
        return float(self.position[0]), float(self.position[1]), float(self.heading(what))

    @property
    def tilt(self) -> float:
        """The angle between the z axis and straight up, from 0 to π."""
        x, y, z = self.rotation.apply([0.0, 0.0, 1.0])
        return math.atan2(math.hypot(x, y), z)
