"""Cost layers that a user lays over the floor: grids, a class of their own, and one that fails."""

from typing import NamedTuple

import numpy as np

from ricci_planner_ros import CostGrid

from .geometry import box, circle, pick


class Priced(NamedTuple):
    layer: object  # as the planner is told it
    corners: np.ndarray  # as it is judged
    factor: float


class Puddle:
    def __init__(self, centre, radius, factor):
        self.centre, self.radius, self.factor = centre, radius, factor

    def factors(self, xy):
        return np.where(np.hypot(*(xy - self.centre).T) <= self.radius, self.factor, 1.0)


class Unreadable:
    def factors(self, xy):
        raise OSError("its database is down")


def draw_priced(rng, pose):
    """A costly or a closed area about a pose. A grid may be a line of one cell."""
    factor, centre = pick(rng, [1.5, 20.0, np.inf, np.inf]), pose[:2] + rng.normal(0, 0.1, 2)
    if rng.random() < 0.4:
        radius = rng.uniform(0.1, 0.8)
        return Priced(Puddle(centre, radius, factor), circle(centre, radius), factor)
    resolution = pick(rng, [0.02, 0.05, 0.2])
    sides = np.ceil(rng.permutation([pick(rng, [0.01, 0.6]), rng.uniform(0.5, 4)]) / resolution)
    low, high = centre - sides * resolution / 2, centre + sides * resolution / 2
    factors = np.full(sides[::-1].astype(int), factor)
    grid = CostGrid(factors, resolution, tuple(low))
    return Priced(grid, box(*low, *high), factor)
