"""The manifold is a sheet, and may offer no way round a sphere where the tube allows one."""

import numpy as np

from .obstacles import Spheres
from .points import arc_lengths, norms, resampled
from .tube import Tube

SIDES = np.exp(2j * np.pi * np.arange(12) / 12)
MOST_BENDS = 20
SPARE = 0.04  # of a sphere's radius, so that the chords between points clear it too
REACH = 2.0  # radii along the path, over which a move aside fades


def bent_round(path: np.ndarray, spheres: Spheres, tube: Tube, spacing: float) -> np.ndarray:
    """Move the stretch in each sphere to whichever side keeps nearest the demonstrations."""
    for _ in range(min(len(spheres.radii) + 1, MOST_BENDS)):
        positions = path[:, :3]
        gaps = spheres.gaps(positions[:-1], positions[1:])
        if gaps.min(initial=0) >= 0:
            break
        step, which = np.unravel_index(gaps.argmin(), gaps.shape)
        centre, radius = spheres.centres[which], spheres.radii[which]
        radius = np.hypot(radius, spacing / 2) + SPARE * radius
        along = arc_lengths(positions)
        inside = norms(positions - centre) < radius
        inside[[step, step + 1]] = True
        rows = np.flatnonzero(inside)
        first, last = along.searchsorted(along[rows[[0, -1]]] + np.array([-REACH, REACH]) * radius)
        stretch = positions[max(first - 1, 0) : last + 1]
        across = np.linalg.svd((stretch[-1] - stretch[0])[None])[2][1:]
        sides = np.column_stack([SIDES.real, SIDES.imag]) @ across
        choices = _pushed(stretch, sides, centre, radius)
        badness = tube.deviations(choices).max(axis=1)
        for side, choice in enumerate(choices):
            badness[side] -= 10 * spheres.gaps(choice[:-1], choice[1:]).min(initial=0)
        path = path.copy()
        path[max(first - 1, 0) : last + 1, :3] = choices[badness.argmin()]
        path = resampled(path, spacing)
    return path


def _pushed(
    stretch: np.ndarray, sides: np.ndarray, centre: np.ndarray, radius: float
) -> np.ndarray:
    """(sides, n, 3): each point moved just past the sphere, and its neighbours less and less."""
    offsets, along = stretch - centre, arc_lengths(stretch)
    aside = sides @ offsets.T
    square = radius**2 - norms(offsets) ** 2 + aside**2
    needed = np.where(square > 0, np.sqrt(square.clip(0)) - aside, 0).clip(0)
    fade = (1 - ((along[:, None] - along) / (REACH * radius)) ** 2).clip(0) ** 2
    moves = (needed[:, None] * fade).max(axis=2)
    # The ends stay. Near them, only what the sphere itself asks for is kept.
    moves = np.maximum(needed, np.minimum(moves, np.minimum(along, along[-1] - along)))
    moves[:, [0, -1]] = 0
    return stretch + moves[..., None] * sides[:, None]
