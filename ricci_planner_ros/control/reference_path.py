"""A path as the follower sees it. Positions are complex numbers, x + iy."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError

STEP = 0.01  # m between stations
MAX_LENGTH = 20_000.0  # m; bounds the memory that one message can claim


class ReferencePath:
    """Stations along a polyline. `along[i]` is the distance from the start to `points[i]`."""

    def __init__(self, path: ArrayLike) -> None:
        xy = np.asarray(path, float)
        if xy.ndim != 2 or xy.shape[1] not in (2, 3) or not len(xy) or not np.isfinite(xy).all():
            raise InputError("a path needs one or more rows of finite x and y")
        corners = xy[:, 0] + 1j * xy[:, 1]
        reached = np.r_[0, np.abs(np.diff(corners)).cumsum()]
        self.length = float(reached[-1])
        if self.length > MAX_LENGTH:
            raise InputError(f"the path is {self.length:.6g} m long, over {MAX_LENGTH:g} m")
        self.along = np.linspace(0, self.length, int(np.ceil(self.length / STEP)) + 1)
        self.points = np.interp(self.along, reached, corners)
        self.last = len(self.points) - 1

    def ahead(self, station: int, distance: float) -> np.ndarray:
        """The points from a station on, for this distance."""
        end = np.searchsorted(self.along, self.along[station] + distance, side="right")
        return self.points[station : end + 1]

    def aim(self, station: int, reach: float, corner_cut: float) -> int:
        """The furthest station in reach whose chord stays within `corner_cut` of the path.

        It lies far ahead on a straight, draws near in a bend, and rests on a sharp corner
        until the robot is there.
        """
        offsets = self.ahead(station, reach) - self.points[station]
        chords = offsets[:, None]
        share = (offsets * chords.conj()).real / np.maximum(np.abs(chords) ** 2, 1e-12)
        cut = np.tril(np.abs(offsets - share.clip(0, 1) * chords)).max(axis=1)
        too_deep = np.flatnonzero(cut > corner_cut)
        return station + int(too_deep[0] if len(too_deep) else len(offsets)) - 1

    def nearest(self, position: complex, first: int, last: int) -> int:
        """The nearest of these stations; of equally near ones, the later."""
        distances = np.abs(self.points[first : last + 1] - position)
        return first + int(np.flatnonzero(distances <= distances.min() + 1e-9)[-1])
