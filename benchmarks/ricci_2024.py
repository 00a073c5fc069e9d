"""The methods that Song and Lee compare, on the product's flow step and interpolation."""

import numpy as np
from scipy import fft
from scipy.spatial.distance import pdist

from ricci_planner_ros import Planner
from ricci_planner_ros.core.geodesic.flow import relax
from ricci_planner_ros.core.geometry import arc_lengths, as_complex, dot, to_xy, unit
from ricci_planner_ros.core.grid.interpolation import gradient

from .cases import RADIUS, solver_of
from .peers import neighbour_graph

BANDWIDTHS = np.geomspace(0.25, 0.005, 400)  # of the map's size
SEGMENTS, STEPS = 100, 2  # the paper's N and S
CONTRAST = 10.0  # its A, with the density scaled to a mean of 1 at the samples
DURATION = 0.3  # τ in σ²
PIXELS = 320  # across the map and a tenth more on each side


def descend(samples: np.ndarray, pairs: np.ndarray, bandwidths: np.ndarray) -> list[np.ndarray]:
    """From straight lines, with λ = exp(−A·p) and the gradient divided by λ."""
    size = np.ptp(samples, axis=0).max()
    low, pitch = complex(*samples.min(axis=0)) - 0.1 * size * (1 + 1j), 1.2 * size / PIXELS
    cells = tuple(np.rint(to_xy((samples @ [1, 1j] - low) / pitch)).astype(int).T)
    counts = np.zeros((PIXELS, PIXELS))
    np.add.at(counts, cells, 1)
    spectrum, waves = fft.dctn(counts), (np.pi * np.arange(PIXELS) / (PIXELS * pitch)) ** 2
    paths = [np.linspace(*(pair @ [1, 1j]), SEGMENTS + 1) for pair in pairs]
    for sigma in bandwidths * size:
        fade = np.exp(-0.5 * sigma**2 * waves)  # Heat flow, solved exactly.
        density = fft.idctn(spectrum * np.outer(fade, fade))
        omega = -CONTRAST * density / density[cells].mean()
        for path in paths * STEPS:
            x, y = to_xy((path[1:-1] - low) / pitch).T.clip(0, PIXELS - 1.001)
            i, j = x.astype(int), y.astype(int)
            corners = omega[i + [[0], [0], [1], [1]], j + [[0], [1], [0], [1]]]  # noqa: RUF005
            east, north = gradient(corners, x - i, y - j)
            normal, tau = 1j * unit(path[2:] - path[:-2]), DURATION * sigma**2
            shift = (tau * dot((east + 1j * north) / pitch, normal)).clip(-sigma / 2, sigma / 2)
            path[1:-1] += as_complex(
                relax(to_xy(path), to_xy(-shift / tau * normal), np.full(len(shift), 1 / tau))
            )
            along = arc_lengths(path)
            path[:] = np.interp(np.linspace(0, along[-1], SEGMENTS + 1), along, path)
    return [to_xy(path) for path in paths]


def graph(samples: np.ndarray, pairs: np.ndarray, percent: float) -> list[np.ndarray | None]:
    solve, _ = neighbour_graph(samples, np.percentile(pdist(samples), percent))
    paths = [solve(*pair) for pair in pairs]
    return [
        p if p is None else np.vstack([a, p, b]) for p, (a, b) in zip(paths, pairs, strict=True)
    ]


def this_planner(samples: np.ndarray, pairs: np.ndarray) -> list[np.ndarray | None]:
    planner = Planner(RADIUS, allow_unknown=True)
    planner.add_samples(samples)
    return [solver_of(planner)(*pair) for pair in pairs]


METHODS = {
    "graph5": lambda samples, pairs: graph(samples, pairs, 5),
    "graph10": lambda samples, pairs: graph(samples, pairs, 10),
    "sgd": lambda samples, pairs: descend(samples, pairs, np.full_like(BANDWIDTHS, BANDWIDTHS[-1])),
    "Ricci": lambda samples, pairs: descend(samples, pairs, BANDWIDTHS),
    "this planner": this_planner,
}
