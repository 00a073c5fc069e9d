"""Fit the variational autoencoder, and then the RBF network of its variance."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ..core.extras import needs_extra
from ..learning.descent import Tree, minimise
from ..learning.networks import Network, forward, new_network, spread_evenly
from ..progress import Progress
from .manifold import Manifold
from .points import arc_lengths, as_points, norms, resampled

with needs_extra("train", "training"):
    import jax

WIDTH, STEPS, BATCH, RATE = 64, 5000, 256, 6e-3
POINTS = 20_000  # spread evenly along the demonstrations, so that a pause counts for nothing
NOISE = 0.04  # the decoder's σ while the mean is fitted, as a share of the data's spread
EVEN_PACE = 0.1  # weight of the codes' squared speed, which keeps the plane from tearing
APART = 30.0  # weight of keeping codes as far apart as their points, so that a gap stays wide
STRETCH = 1.3  # latent units that the data's spread is to fill
CENTRES, BANDWIDTH = 150, 0.45  # of the RBFs; the second in units of their spacing
REWEIGHTINGS = 3  # More would make the variance lumpy.


def train(
    demonstrations: list[np.ndarray], seed: int, progress: Progress | None
) -> tuple[Manifold, Network]:
    """The manifold, and the encoder from a point to the mean of its code."""
    paths = [as_points(poses) for poses in demonstrations]
    spacing = sum(arc_lengths(path)[-1] for path in paths) / POINTS
    paths = [resampled(path, spacing) for path in paths]
    points, nexts = (np.vstack([path[rows] for path in paths]) for rows in (np.s_[:-1], np.s_[1:]))
    middle = points.mean(axis=0)
    size, width = float(np.sqrt(points.var(axis=0).sum())), points.shape[1]
    rng = np.random.default_rng(seed)
    networks = {
        "encoder": new_network([width, WIDTH, WIDTH, 4], rng, 0.1),
        "decoder": new_network([2, WIDTH, WIDTH, width], rng, 0.1),
    }
    # The encoder starts from the principal plane, which has no fold to undo.
    plane = np.linalg.svd(points - middle, full_matrices=False)[2][:2].T
    data = (points - middle) / size, (nexts - points) / spacing
    networks["encoder"][0][:-1, :4] = np.hstack([plane, -plane]) * 2
    networks["encoder"][1][:4, :4] = 2 * np.eye(4)
    networks["encoder"][2][:4, :2] = np.vstack([np.eye(2), -np.eye(2)]) / 4
    networks["encoder"][2][-1, 2:] = -3
    networks = minimise(_loss, networks, data, STEPS, RATE, seed, progress)

    encoder, decoder = (
        [layer.astype(float) for layer in networks[n]] for n in ("encoder", "decoder")
    )
    encoder[0][:-1] /= size
    encoder[0][-1] -= middle @ encoder[0][:-1]
    encoder[-1] = encoder[-1][:, :2]
    decoder[-1] *= size
    decoder[-1][-1] += middle
    return _with_variance(decoder, forward(encoder, points), points, size), encoder


def _loss(networks: Tree, data: Tree, key: Any) -> Any:
    """The negative evidence lower bound, and two terms that keep the plane untorn and unfolded."""
    choice, noise = jax.random.split(key)
    points, ways = (part[jax.random.randint(choice, (BATCH,), 0, len(part))] for part in data)
    posterior, pace = jax.jvp(lambda x: forward(networks["encoder"], x), (points,), (ways,))
    mean, log_spread = posterior[:, :2], posterior[:, 2:]
    spread = jax.numpy.exp(log_spread)
    codes = mean + spread * jax.random.normal(noise, mean.shape)
    misfit = ((forward(networks["decoder"], codes) - points) ** 2).sum() / (2 * NOISE**2)
    divergence = ((mean**2 + spread**2) / 2 - log_spread).sum()
    apart = [jax.numpy.sqrt((jax.numpy.diff(x, axis=0) ** 2).sum(1) + 1e-9) for x in (points, mean)]
    crowding = (jax.nn.relu(STRETCH * apart[0] - apart[1]) ** 2).sum()
    return (misfit + divergence + EVEN_PACE * (pace[:, :2] ** 2).sum() + APART * crowding) / BATCH


def _with_variance(
    decoder: Network, codes: np.ndarray, points: np.ndarray, size: float
) -> Manifold:
    centres = codes[spread_evenly(codes, CENTRES)]
    spacing = float(np.median(cKDTree(centres).query(centres, 2)[0][:, 1]))
    manifold = Manifold(decoder, centres, np.ones(len(centres)), BANDWIDTH * spacing, size)
    kernels, weights = manifold.kernels(codes), manifold.weights
    squares = norms(manifold.mean(codes) - points) ** 2 + (NOISE * size) ** 2
    for _ in range(REWEIGHTINGS):  # Each raises the likelihood, and keeps the weights positive.
        weights = weights * (kernels.T @ (1 / (kernels @ weights))) / (kernels.T @ squares)
    return replace(manifold, weights=weights)
