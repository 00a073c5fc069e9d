"""A path of poses as the tracker sees it: evenly spaced stations, in runs between its stops."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError
from ..core.poses import Poses, wrapped
from .reference_path import MAX_LENGTH, STEP

SPIN = 0.05  # a step that moves less than this share of what it swings is a turn on the spot


class PoseRoute:
    """`lever` is the metres that a radian counts as. No step between stations exceeds `STEP`."""

    def __init__(self, path: ArrayLike, lever: float) -> None:
        rows = np.asarray(path, float)
        if rows.ndim != 2 or rows.shape[1] != 3 or not len(rows) or not np.isfinite(rows).all():
            raise InputError("a path for this robot needs one or more rows of finite x, y and yaw")
        poses, self._lever = Poses.of(rows), lever
        sizes = poses.displacements(lever)
        if sizes.sum() > MAX_LENGTH:
            raise InputError(f"the path is {sizes.sum():.6g} m long, over {MAX_LENGTH:g} m")
        self.poses = poses.divided(np.ceil(sizes / STEP).astype(int))
        self.last = len(self.poses) - 1
        ahead, self.slips, turns = self.poses.steps()
        sizes = np.maximum(np.hypot(ahead, lever * turns), 1e-12)
        self.along = np.append(0, sizes.cumsum())
        # Of each step and of standing at the end: metres and radians for each unit of `along`.
        self.speeds, self.turn_rates = np.append(ahead / sizes, 0), np.append(turns / sizes, 0)
        gears = np.sign(self.speeds[:-1]) * (np.abs(self.speeds[:-1]) > SPIN)
        self.stops = np.append(np.flatnonzero(np.diff(gears)) + 1, self.last)

    def stop_after(self, station: int) -> int:
        """Where the run that leaves a station ends."""
        return int(
            self.stops[min(int(self.stops.searchsorted(station, "right")), len(self.stops) - 1)]
        )

    def within(self, station: int, distance: float) -> int:
        """The last station that is no further on than this."""
        return int(self.along.searchsorted(self.along[station] + distance, "right")) - 1

    def nearest(self, place: complex, yaw: float, first: int, last: int) -> int:
        near = self.poses[first : last + 1]
        away = np.hypot(np.abs(near.places - place), self._lever * wrapped(near.yaws - yaw))
        return first + int(away.argmin())
