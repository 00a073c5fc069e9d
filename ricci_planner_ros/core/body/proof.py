"""The proof that a body stays on known ground all along a path of poses."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from ..geometry import to_xy, tree_of
from ..poses import Poses
from ..settings import Settings
from .rim import Ground, Rim

# In robot radii:
LONGEST_MOVE = 0.25  # of any part of the body, between two poses that are measured
MEASURED = 0.25  # of gap beyond what is needed
ROAMING = 3.0  # that a path may move before the rim is gathered again
STILL = 0.0005  # a shorter move is none

AT_ONCE = 200  # poses that are measured between two polls; it bounds scratch memory too
LONGEST_TURN = 0.1  # rad between two poses of a finished path


class BodyCertificate:
    """`standing` is a pose that the robot really has, so that its footprint is known ground.

    The body may leave swept ground by `overhang` metres, but come no nearer to an obstacle.
    """

    def __init__(
        self,
        ground: Ground,
        settings: Settings,
        standing: Poses | None = None,
        overhang: float = 0.0,
        poll: Callable[[], None] = lambda: None,
    ) -> None:
        self._overhang, self.poll = overhang, poll
        self.ground, self._settings, self._shape = ground, settings, settings.shape
        self._radius, self._standing = settings.robot_radius, standing
        self._needed = settings.required_clearance - self._radius  # m of gap
        self._most = self._needed + MEASURED * self._radius
        self._gathered: tuple[cKDTree, Rim] | None = None

    def rim_near(self, places: np.ndarray) -> Rim:
        roaming = ROAMING * self._radius
        if self._gathered and (self._gathered[0].query(to_xy(places))[0] <= roaming).all():
            return self._gathered[1]
        reach = self._shape.circumscribed + max(self._needed, 0) + self._radius + roaming
        standing = (self._shape, self._standing) if self._standing else None
        self._gathered = (
            tree_of(places),
            self.ground.rim(places, reach, standing, overhang=self._overhang),
        )
        return self._gathered[1]

    def spare(self, poses: Poses) -> np.ndarray:
        """Each pose's gap beyond what is needed, in robot radii."""
        return (self.at(poses) - self._settings.required_clearance) / self._radius

    def at(self, poses: Poses) -> np.ndarray:
        """Each pose's clearance: the robot's radius, and the least gap round the body."""
        rim, gaps = self.rim_near(poses.places), np.empty(len(poses))
        for first in range(0, len(poses), AT_ONCE):
            self.poll()
            part = slice(first, first + AT_ONCE)
            gaps[part] = rim.gaps(self._shape, poses[part], self._most)
        return np.where(self._is_on_ground(poses), self._radius + gaps, 0).clip(0)

    def along(self, path: Poses) -> np.ndarray:
        """The same, all through each step."""
        moves = path.displacements(self._shape.circumscribed)
        pieces = (moves / (LONGEST_MOVE * self._radius)).astype(int) + 1
        dense = path.divided(pieces)
        rim, gaps = self.rim_near(dense.places), np.empty(len(dense) - 1)
        for first in range(0, len(gaps), AT_ONCE):
            self.poll()
            part = dense[first : first + AT_ONCE + 1]
            gaps[first : first + AT_ONCE] = rim.swept_gaps(
                self._shape, part, self._needed, self._most
            )
        # With no rim in the body, all of it is on the ground if its origin is.
        on_ground = self._is_on_ground(path)
        least = np.minimum.reduceat(gaps, pieces.cumsum() - pieces)
        return np.where(on_ground[:-1] & on_ground[1:], self._radius + least, 0).clip(0)

    def finished(self, curve: Poses) -> Poses:
        """At `path_spacing`, with each turn on the spot at one very point."""
        still = np.abs(np.diff(curve.places)) < STILL * self._radius
        kept = np.append(True, ~still)
        if self._settings.minimum_turning_radius:
            curve = curve[kept]
        else:
            places = curve.places[np.maximum.accumulate(kept * np.arange(len(curve)))]
            curve = Poses(places, curve.yaws)[
                kept | (np.abs(np.diff(curve.yaws, prepend=0)) > 1e-4)
            ]
        ahead, _, turn = curve.steps()
        arcs = np.abs(ahead) / np.sinc(turn / (2 * np.pi))
        pieces = np.maximum(arcs / self._settings.point_spacing, np.abs(turn) / LONGEST_TURN)
        return curve.divided(pieces.astype(int) + 1)

    def _is_on_ground(self, poses: Poses) -> np.ndarray:
        held = self.ground.holds(poses.places)
        if self._standing:
            held |= self._shape.gap(self._standing.local(poses.places)) < 0
        return held
