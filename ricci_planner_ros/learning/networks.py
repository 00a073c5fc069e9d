"""Networks as plain arrays. The same functions run on numpy's and on JAX's."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..core.archive import ArrayReader

Array = Any  # numpy's or JAX's
Network = list[Array]  # a matrix for each layer, whose last row is the bias


def new_network(widths: Sequence[int], rng: np.random.Generator, last_gain: float = 1.0) -> Network:
    layers = [
        np.vstack([rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)])
        for inputs, outputs in pairwise(widths)
    ]
    layers[-1] *= last_gain
    return [layer.astype(np.float32) for layer in layers]


def forward(network: Network, values: Array) -> Array:
    for layer in network[:-1]:
        values = values @ layer[:-1] + layer[-1]
        values = (values + (values * values + 0.25) ** 0.5) / 2  # squareplus, a smooth ReLU
    return values @ network[-1][:-1] + network[-1][-1]


def saved_layers(name: str, network: Network) -> Iterator[tuple[str, np.ndarray]]:
    return ((f"{name}_{number}", layer) for number, layer in enumerate(network))


def read_layers(read: ArrayReader, name: str, count: int) -> Network:
    return [read_numbers(read, f"{name}_{number}") for number in range(count)]


def read_numbers(read: ArrayReader, name: str) -> np.ndarray:
    if not np.isfinite(array := read(name)).all():
        raise ValueError(f"{name} holds values that are not finite")
    return array


def spread_evenly(points: np.ndarray, count: int) -> np.ndarray:
    """The rows of up to `count` points, each as far as can be from those before it."""
    rows, away = [0], np.full(len(points), np.inf)
    while len(rows) < count:
        away = np.minimum(away, ((points - points[rows[-1]]) ** 2).sum(axis=1))
        if not away.any():
            break
        rows.append(int(away.argmax()))
    return np.array(rows)
