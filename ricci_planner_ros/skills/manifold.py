"""The learned manifold, and the metric that it pulls back to the latent plane."""

from dataclasses import dataclass

import numpy as np

from ..learning.networks import Network, forward
from .obstacles import Spheres

_STENCIL = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


@dataclass(frozen=True, eq=False)
class Manifold:
    decoder: Network  # from a latent code to the mean of a point, in metres
    # The RBF network of the precision, 1/σ²:
    centres: np.ndarray  # (k, 2)
    weights: np.ndarray  # (k,) 1/m²
    bandwidth: float
    widest_spread: float  # m; σ far from all the data

    def mean(self, codes: np.ndarray) -> np.ndarray:
        return forward(self.decoder, codes)

    def kernels(self, codes: np.ndarray) -> np.ndarray:
        x, y = (codes[:, axis, None] - self.centres[:, axis] for axis in (0, 1))
        return np.exp(((x * x + y * y) / (-2 * self.bandwidth**2)).clip(-50))

    def spread(self, codes: np.ndarray) -> np.ndarray:
        """σ: how far from the mean the demonstrations lie, in metres."""
        return (self.kernels(codes) @ self.weights + self.widest_spread**-2) ** -0.5

    def lift(self, codes: np.ndarray) -> np.ndarray:
        """The paper's f = (μ, σ). A curve's length is that of its image under this."""
        return np.column_stack([self.mean(codes), self.spread(codes)])

    def metric(self, codes: np.ndarray) -> np.ndarray:
        """(n, 2, 2) tensors JμᵀJμ + JσᵀJσ."""
        values, slopes = codes, np.eye(2)[:, None]
        for layer in self.decoder[:-1]:
            values, slopes = values @ layer[:-1] + layer[-1], slopes @ layer[:-1]
            root = np.sqrt(values * values + 0.25)
            values, slopes = (values + root) / 2, slopes * (1 + values / root) / 2
        mean = slopes @ self.decoder[-1][:-1]
        pulls = self.kernels(codes) * self.weights
        outwards = codes * pulls.sum(axis=1)[:, None] - pulls @ self.centres
        spread = outwards * (self.spread(codes) ** 3 / (2 * self.bandwidth**2))[:, None]
        return np.einsum("ink,jnk->nij", mean, mean) + spread[:, :, None] * spread[:, None]


@dataclass(frozen=True)
class LatentMetric:
    """For the flow. Each level takes differences over one of `bandwidths`, which smooths."""

    manifold: Manifold
    spheres: Spheres
    bandwidths: tuple[float, ...]

    def geodesic_curvature(
        self, points: np.ndarray, tangents: np.ndarray, level: int
    ) -> tuple[np.ndarray, np.ndarray]:
        step, normals = self.bandwidths[level], tangents[:, ::-1] * (-1, 1)
        around = points + step * (
            _STENCIL[:, :1, None] * tangents + _STENCIL[:, 1:, None] * normals
        )
        here, ahead, behind, left, right = self.manifold.lift(around.reshape(-1, 2)).reshape(
            len(_STENCIL), len(points), -1
        )
        along, across = (ahead - behind) / (2 * step), (left - right) / (2 * step)
        speed = (along * along).sum(axis=1, keepdims=True) + 1e-12
        # A geodesic's image bends within the surface only as the obstacles' bumps ask.
        bend = (2 * here - ahead - behind) / step**2
        bend[:, :3] += speed * self.spheres.slope(here[:, :3])
        across -= along * (across * along).sum(axis=1, keepdims=True) / speed
        curvature = (bend * across).sum(axis=1) / ((across * across).sum(axis=1) + 1e-12)
        return normals * curvature[:, None], np.full(len(points), step)
