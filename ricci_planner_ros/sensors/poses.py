"""The rules for a reported pose, whether it comes in a table, in a bag or live."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError
from ..core.trust import TrustSettings

BASE_FRAMES = ("base_link", "base_footprint")
LOCALISER_TOPICS = ("amcl_pose", "pose")  # AMCL's and slam_toolbox's, which have the covariance
STOREY = 1.8  # m between two heights at one place; less may be drift
STOREY_CELL = 1.0  # m


def stddev_of(xx: ArrayLike, xy: ArrayLike, yy: ArrayLike) -> np.ndarray:
    """A 2 × 2 covariance's standard deviation in its least certain direction, or inf for NaN."""
    with np.errstate(invalid="ignore"):
        variance = np.add(xx, yy) / 2 + np.hypot(np.subtract(xx, yy) / 2, xy)
    return np.sqrt(np.where(np.isnan(variance), np.inf, variance).clip(0))


def position_stddev(covariance: Sequence[float]) -> float:
    """The position's standard deviation, from a pose's 6 × 6 covariance or a NavSatFix's 3 × 3."""
    return float(
        stddev_of(covariance[0], covariance[1], covariance[math.isqrt(len(covariance)) + 1])
    )


def is_body(child_frame: str, base_frame: str) -> bool:
    """Whether a pose of this frame is the robot's own, in the plane."""
    return child_frame in ("", base_frame) or child_frame.rpartition("/")[2] in BASE_FRAMES


def not_the_body(child_frame: str) -> InputError:
    return InputError(
        f"the poses are those of '{child_frame}', and no transform leads from there to the robot's "
        f"centre; if they are the same, set robot_base_frame to {child_frame}"
    )


class Storeys:
    """The planner knows one plane, so poses from two storeys must not be mixed."""

    def __init__(self) -> None:
        self._heights: dict[complex, float] = {}  # m, as first seen in each cell

    def admits(self, x: float, y: float, z: float, trust: TrustSettings) -> bool:
        """Whether one finite position is on this storey: `admit`, but quick in the usual case."""
        usual = self._heights.get(complex(x // STOREY_CELL, y // STOREY_CELL), math.inf)
        as_before = trust.min_z is None and trust.max_z is None and abs(z - usual) <= STOREY
        return as_before or bool(self.admit(np.array([(x, y, z)]), trust)[0])

    def admit(self, positions: np.ndarray, trust: TrustSettings) -> np.ndarray:
        """Which (n, 3) positions lie in the chosen band. With none, a second storey is an error."""
        z = positions[:, 2]
        if trust.min_z is not None or trust.max_z is not None:
            low = -math.inf if trust.min_z is None else trust.min_z
            return (z >= low) & (z <= (math.inf if trust.max_z is None else trust.max_z))
        known = np.flatnonzero(np.isfinite(z))
        cells = np.floor(positions[known, :2] / STOREY_CELL) @ [1, 1j]
        cells, first, cell = np.unique(cells, return_index=True, return_inverse=True)
        usual = np.array(list(map(self._heights.setdefault, cells.tolist(), z[known[first]])))[cell]
        if len(wrong := np.flatnonzero(np.abs(z[known] - usual) > STOREY)):
            x, y, height = positions[known[wrong[0]]]
            raise InputError(
                f"at ({x:.1f}, {y:.1f}) there are poses at heights {usual[wrong[0]]:.1f} m and "
                f"{height:.1f} m, and a memory holds one storey; choose it with min_z and max_z "
                "(a wide band if the height only drifts)"
            )
        return np.ones(len(z), bool)
