"""The experiment of Beik-Mohammadi et al.: a tool is led round either side of an object."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

START, GOAL = (0.3, 0.0, 0.15), (0.8, 0.0, 0.15)
OBJECT = (0.55, 0.0, 0.2), 0.07  # its centre and radius, in metres
SWING, LIFT, SCATTER = 0.16, 0.06, 0.012  # m


def round_an_object(count: int = 20, seed: int = 0) -> list[np.ndarray]:
    """(200, 7) poses for each, left and right in turn. The tool points down, and looks ahead."""
    rng, share = np.random.default_rng(seed), np.linspace(0, 1, 200)[:, None]
    arch, demonstrations = np.sin(np.pi * share), []
    for side in np.resize([1, -1], count):
        wobble = np.cos(np.pi * share * np.arange(3)) @ rng.normal(0, SCATTER / 1.5, (3, 3))
        positions = START + share * np.subtract(GOAL, START) + arch**2 * (0, side * SWING, LIFT)
        yaws = side * 0.4 * np.sin(2 * np.pi * share) + rng.normal(0, 0.03)
        turns = Rotation.from_euler("xz", np.hstack([np.pi + 0 * yaws, yaws]))
        demonstrations.append(np.hstack([positions + wobble, turns.as_quat()]))
    return demonstrations


def nearest_along(positions: np.ndarray, others: ArrayLike) -> np.ndarray:
    """The distance to the nearest of `others` at twenty places along each step: a judge's view."""
    places = np.linspace(positions[:-1], positions[1:], 20).reshape(-1, 3)
    return cKDTree(others).query(places)[0]
