"""Values between lattice points."""

import numpy as np

from .layer import Layer
from .tiles import Patch


def interpolate(corners: np.ndarray, across: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Bilinear interpolation of the (4, n) values that `Tiles.patch` points to."""
    left = corners[0] + up * (corners[1] - corners[0])
    return left + across * (corners[2] + up * (corners[3] - corners[2]) - left)


def gradient(
    corners: np.ndarray, across: np.ndarray, up: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of `interpolate` along x and along y, per cell."""
    corner, above, beside, opposite = corners
    along_x, along_y = beside - corner, above - corner
    twist = opposite - above - along_x
    return along_x + twist * up, along_y + twist * across


def slope_across(layer: Layer, patch: Patch, heading: np.ndarray) -> np.ndarray:
    """How much a corner layer rises per cell, to the left of each unit heading."""
    index, across, up = patch
    along_x, along_y = gradient(layer.flat[index].astype(float), across, up)
    return along_y * heading.real - along_x * heading.imag
