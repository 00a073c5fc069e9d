"""The answer to a request."""

from dataclasses import dataclass

import numpy as np

from .geometry import arc_lengths, from_xy
from .poses import along_path


@dataclass(frozen=True, eq=False)
class Plan:
    points: np.ndarray  # (n, 2) m, `path_spacing` apart or less
    length: float  # m
    clearance: float  # m proved at every point and on every segment; 0 if not certified
    unproven: tuple[tuple[int, int], ...] = ()  # the first and last point of each unproven stretch
    potential: float = 0.0  # Φ(goal) − Φ(start): the part of the cost that no route changes
    residual: float = 0.0  # the rest of the cost; the length, unless costs were learned
    yaws: np.ndarray | None = None  # rad at each point, for a body whose heading matters
    relaxed: bool = False  # whether a taught route needed a `clearance` under min_clearance

    @property
    def headings(self) -> np.ndarray:
        """The body's yaw at each point. A turn on the spot is a run of equal points."""
        return along_path(from_xy(self.points)) if self.yaws is None else self.yaws

    @property
    def certified(self) -> bool:
        return not self.unproven

    @property
    def cost(self) -> float:
        return self.potential + self.residual

    @property
    def proven_points(self) -> np.ndarray:
        """The first part of the path, as far as it is proven. It may be empty."""
        if self.certified:
            return self.points
        first = self.unproven[0][0]
        return self.points[: first + 1 if first else 0]

    @property
    def unproven_length(self) -> float:
        along = arc_lengths(from_xy(self.points))
        return float(sum(along[last] - along[first] for first, last in self.unproven))

    def poses(self, goal_yaw: float | None = None) -> np.ndarray:
        """(n, 3) rows of x, y and yaw. A disc, which can turn anywhere, ends at `goal_yaw`."""
        poses = np.column_stack([self.points, self.headings])
        if self.yaws is None and goal_yaw is not None:
            poses[-1, 2] = goal_yaw
        return poses
