"""The conformal field ω = log λ: low where the kernel density of known ground is saturated."""

import numpy as np

from .ground import OWN, Ground
from .tiles import CORNERS, SIDE, Patch, batches, gradient, interpolate

CONTRAST = 6.0  # ω on unknown ground; it is 0 deep inside known ground
BANDWIDTHS = (2.0, 1.0, 0.5)  # robot radii, in the order that the flow anneals
KERNEL = 0.6  # robot radii: each sample saturates the density over a disc this large


def _blur_matrix(sigma: float) -> np.ndarray:
    """Takes three tiles' worth of cells to the middle tile's corners; `sigma` is in cells."""
    apart = np.arange(SIDE + 1)[:, None] - np.arange(-SIDE, 2 * SIDE)
    weights = np.exp(-0.5 * (apart / sigma) ** 2) * (np.abs(apart) <= min(3 * sigma, SIDE - 1))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_BLURS = [_blur_matrix(2 * bandwidth) for bandwidth in BANDWIDTHS]


class Field:
    """ω at each bandwidth. Widening the kernel is heat flow on ω, the stand-in for Ricci flow."""

    def __init__(self, ground: Ground) -> None:
        self.ground, self.tiles = ground, ground.tiles
        self.levels = [self.tiles.layer((CORNERS,), np.float16, CONTRAST) for _ in BANDWIDTHS]

    def update(self, slots: np.ndarray) -> None:
        ground, tiles = self.ground, self.tiles
        edge = max(ground.required - 0.75 * ground.radius, 0) + (1 - KERNEL) * ground.radius
        for batch in batches(slots):
            sources, around = np.unique(tiles.around.data[batch], return_inverse=True)
            clearance = ground.clearance.data[sources][:, OWN].astype(np.float32)
            unknown = (0.5 - (clearance - edge) / tiles.pitch).clip(0, 1)
            unknown = np.maximum(unknown, ground.doubt.data[sources])
            unknown = unknown.reshape(-1, SIDE, SIDE)[around.reshape(-1, 3, 3)]
            unknown = unknown.transpose(0, 1, 3, 2, 4).reshape(-1, 3 * SIDE, 3 * SIDE)
            bump = ground.bump.data[batch].astype(np.float32)
            blurred = [(blur @ unknown @ blur.T).reshape(-1, CORNERS) for blur in _BLURS]
            for level, share in zip(self.levels, blurred, strict=True):
                # Blurred alone, a thin wall melts into the rooms beside it and attracts the path.
                level.data[batch] = CONTRAST * np.maximum(share, blurred[-1]) + bump

    def omega(self, level: int, patch: Patch) -> np.ndarray:
        index, across, up = patch
        return interpolate(self.levels[level].flat[index].astype(float), across, up)

    def gradient(self, level: int, patch: Patch) -> np.ndarray:
        """∂ω/∂x + i ∂ω/∂y, in 1/m."""
        index, across, up = patch
        along_x, along_y = gradient(self.levels[level].flat[index].astype(float), across, up)
        return (along_x + 1j * along_y) * (1 / self.tiles.pitch)
