"""What the search for a body's seed takes and gives."""

from typing import NamedTuple

import numpy as np

from ..poses import Poses

MISFIT = 10.0  # m that a metre is worth, of a step that the robot could not drive as it stands


class End(NamedTuple):
    place: complex
    yaw: float  # NaN for any
    reach: float  # m within which another pose may stand for it

    @property
    def pose(self) -> Poses:
        return Poses(np.array([self.place]), np.array([self.yaw]))


class Effort(NamedTuple):
    is_thorough: bool  # whether it uses every cell, held poses, and ends that are only nearly met
    least_spare: float  # robot radii; below 0 it hopes that the flow will find the clearance
    bend: float  # share of the turning radius that motions may bend to, in the same hope
    held_cusp: float = MISFIT  # times a cusp's cost on the lattice, or pose error would add shunts

    @property
    def is_last_resort(self) -> bool:
        """Such a search looks far from the disc's route too, and avoids where seeds failed."""
        return self.least_spare < 0

    @property
    def as_taught(self) -> bool:
        """Whether only held poses will do."""
        return self.least_spare == np.inf


class Region(NamedTuple):
    """Where to search."""

    cells: np.ndarray
    is_fine: np.ndarray  # for each; the others lie on a lattice of every second cell
    onwards: np.ndarray  # for each, a direction that the robot may not drive against; or 0
    avoided: np.ndarray  # places where earlier seeds came to nothing


class Seed(NamedTuple):
    poses: Poses
    gears: np.ndarray  # of each step: 1 forwards, and -1 in reverse
    is_taught: bool = False  # whether the robot has held all its poses but the ends
