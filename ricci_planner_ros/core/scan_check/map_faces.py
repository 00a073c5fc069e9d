"""The sides of a map's walls, which a laser can strike."""

import math
from itertools import product

import numpy as np

from ..geometry import dot, to_xy, tree_of, unit
from ..memory.known_map import KnownMap
from ..shapes import Mask

BLOCK = 20.0  # robot radii along a square whose faces are found together
SPACING = 0.25  # robot radii; a finer map's faces are thinned
NEIGHBOURS = 7  # whose mean is a face's normal, so that a slanting wall is no staircase
MOST_BLOCKS = 100  # that are kept
_NO_FACES = np.empty((2, 0), complex)


class MapFaces:
    """Found block by block as the laser comes near, so that a large map costs no more."""

    def __init__(self, known: KnownMap, body_radius: float) -> None:
        self._known, self._revision = known, known.revision
        self._side, self._spacing = BLOCK * body_radius, SPACING * body_radius
        self._blocks: dict[tuple[int, ...], np.ndarray] = {}

    def facing(self, place: complex, reach: float) -> np.ndarray:
        """(2, n) middles and outward normals of the near faces that look towards a place."""
        spans = (
            range(math.floor((at - reach) / self._side), math.floor((at + reach) / self._side) + 1)
            for at in (place.real, place.imag)
        )
        wanted = list(product(*spans))
        if self._revision != self._known.revision:
            self._blocks, self._revision = {}, self._known.revision
        if len(self._blocks) > MOST_BLOCKS:
            self._blocks = {key: self._blocks[key] for key in self._blocks.keys() & wanted}
        self._blocks |= {key: self._within(*key) for key in wanted if key not in self._blocks}
        middles, normals = faces = np.hstack([self._blocks[key] for key in wanted])
        return faces[:, (dot(normals, place - middles) > 0) & (np.abs(place - middles) <= reach)]

    def _within(self, i: int, j: int) -> np.ndarray:
        low, found = complex(i, j) * self._side, [_NO_FACES]
        for occupied in (each.occupied for each in self._known.maps):
            border = NEIGHBOURS * occupied.resolution * (1 + 1j)
            if crop := occupied.cropped(low - border, low + self._side * (1 + 1j) + border):
                found.append(_faces_of(crop, self._spacing))
        faces = np.hstack(found)
        return faces[:, (to_xy(faces[0]) // self._side == (i, j)).all(axis=1)]


def _faces_of(occupied: Mask, spacing: float) -> np.ndarray:
    """(2, n) middles of the sides between occupied cells and others, and their outward normals."""
    cells, sides = np.pad(occupied.cells, 1, mode="edge"), []
    for way in (1, 1j, -1, -1j):
        beside = np.roll(cells, (-int(way.imag), -int(way.real)), (0, 1))
        row, column = np.nonzero((cells & ~beside)[1:-1, 1:-1])
        offsets = (column + 1j * row + (1 + 1j + way) / 2) * occupied.resolution
        sides.append([complex(*occupied.origin) + offsets, np.full(len(row), way)])
    faces, normals = np.concatenate(sides, axis=1)
    if len(faces) < NEIGHBOURS:
        return np.array([faces, normals])
    near = normals[tree_of(faces).query(to_xy(faces), k=NEIGHBOURS)[1]]
    normals = unit((near * (near != -normals[:, None])).sum(axis=1))
    return np.array([faces, normals])[:, :: max(int(spacing / occupied.resolution / 2), 1)]
