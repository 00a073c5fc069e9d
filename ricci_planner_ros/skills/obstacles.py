"""Spheres that the tool must keep out of, and the paper's bumps round them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InvalidRequest
from .points import norms, written

BUMP = 1000.0  # the metric at a sphere's centre
MOST_SPHERES = 1000

Obstacles = Iterable[tuple[ArrayLike, float]]


@dataclass(frozen=True, eq=False)
class Spheres:
    centres: np.ndarray  # (k, 3)
    radii: np.ndarray  # with the tool's added

    @classmethod
    def of(cls, obstacles: Obstacles, tool_radius: float) -> "Spheres":
        try:
            given = [(*np.asarray(centre, float), radius) for centre, radius in obstacles]
            rows = np.array(given, float).reshape(len(given), 4)
            if not (np.abs(rows) < 1e9).all() or (rows[:, 3] < 0).any():
                raise ValueError
        except (TypeError, ValueError):
            raise InvalidRequest(
                "each obstacle must be ((x, y, z), radius), in finite metres, with a radius ≥ 0"
            ) from None
        if len(rows) > MOST_SPHERES:
            raise InvalidRequest(f"there are {len(rows)} obstacles; the limit is {MOST_SPHERES}")
        return cls(rows[:, :3], np.maximum(rows[:, 3] + tool_radius, 1e-6))

    def named(self, which: int) -> str:
        return f"the obstacle at {written(self.centres[which])}"

    def distances(self, positions: np.ndarray) -> np.ndarray:
        """(n, k), to the centres."""
        return norms(positions[:, None] - self.centres)

    def gaps(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """(n, k) least gaps between the tool and each sphere, all along straight moves."""
        moves, offsets = (ends - starts)[:, None], self.centres - starts[:, None]
        share = (offsets * moves).sum(axis=2) / ((moves * moves).sum(axis=2) + 1e-18)
        return norms(offsets - share.clip(0, 1)[..., None] * moves) - self.radii

    def bumps(self, distances: np.ndarray) -> np.ndarray:
        """m − 1, for each sphere. A metre costs √m."""
        return BUMP * np.exp((-0.5 * (distances / self.radii) ** 2).clip(-50))

    def slope(self, positions: np.ndarray) -> np.ndarray:
        """∇ log √m."""
        bumps = self.bumps(self.distances(positions))
        pulls = bumps / (2 * self.radii**2 * (1 + bumps.sum(axis=1, keepdims=True)))
        return pulls @ self.centres - positions * pulls.sum(axis=1, keepdims=True)
