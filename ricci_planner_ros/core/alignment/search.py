"""Proposes motions from anywhere, by correlating coarse pictures at each heading."""

import math

import numpy as np
from scipy import fft, ndimage

from ..geometry import Rigid, box_round
from .overlay import CONFLICT_WEIGHT, distance
from .sketch import Sketch
from .surface import Surface

CLEAR = 1.75  # cells from a wall, beyond which rounding cannot put that wall on the floor
MOST_CELLS = 8e7  # summed over the headings; about three seconds
FEWEST_HEADINGS = 16  # a few for each quarter turn; with fewer, a rival could be missed
PEAKS = 4  # kept at each heading
SAME_PLACE = 3  # robot radii between two motions that ICP would bring together
CANDIDATES = 12


def is_searchable(known: Sketch, new: Sketch, radius: float) -> bool:
    """Whether the search fits in its time and memory."""
    reach = np.abs(new.walls - _middle(new.walls)).max()
    return math.prod(_extent(known.walls, reach, radius)) * FEWEST_HEADINGS <= MOST_CELLS


def candidates(known: Surface, new: Surface) -> list[Rigid]:
    """The most promising motions, each to within about a robot radius, the best first."""
    cell, middle = known.radius, _middle(new.walls)
    walls, floor = (new.walls - middle) / cell, _open_floor(new)
    reach = np.abs(walls).max()
    floor = (floor - middle) / cell
    floor = floor[np.abs(floor) <= reach]
    rows, columns = (fft.next_fast_len(n, True) for n in _extent(known.walls, reach * cell, cell))
    shape, corner = (rows, columns), box_round(known.walls)[0] - (1 + 1j) * (reach + 2) * cell
    for_walls, for_floor = _spectra(known, corner, shape)
    peaks = []
    for turn in _headings(known, new, int(MOST_CELLS / (rows * columns))):
        own_walls = fft.rfft2(_picture(turn * walls, new.lengths, shape))
        own_floor = fft.rfft2(np.minimum(_picture(turn * floor, 1.0, shape), 1))
        scores = fft.irfft2(for_walls * own_walls.conj() + for_floor * own_floor.conj(), shape)
        for score, place in _peaks(scores):
            peaks.append((score, Rigid(turn, corner + place * cell - turn * middle)))
    chosen: list[Rigid] = []
    probes = middle + new.walls.std() * np.array([1, -1]) + (new.walls.mean() - middle)
    for _, motion in sorted(peaks, key=lambda peak: -peak[0]):
        if all(distance(motion, other, probes) > SAME_PLACE * cell for other in chosen):
            chosen.append(motion)
            if len(chosen) == CANDIDATES:
                break
    return chosen


def _middle(points: np.ndarray) -> complex:
    return complex(box_round(points).mean())


def _extent(walls: np.ndarray, reach: float, cell: float) -> tuple[int, int]:
    """Rows and columns, with room for the new sketch to lie half off the known one."""
    low, high = box_round(walls)
    size = (high - low + (2 + 2j) * reach) / cell
    return int(size.imag) + 5, int(size.real) + 5


def _open_floor(surface: Surface) -> np.ndarray:
    return surface.floor[~surface.nearest_wall(surface.floor, CLEAR * surface.radius)[0]]


def _picture(places: np.ndarray, weights: np.ndarray | float, shape: tuple[int, int]) -> np.ndarray:
    """Sums weights at places given in cells. It wraps round, as the Fourier transform does."""
    rows, columns = np.rint(places.imag).astype(int), np.rint(places.real).astype(int)
    picture = np.zeros(shape, np.float32)
    np.add.at(picture, (rows % shape[0], columns % shape[1]), np.float32(weights))
    return picture


def _spectra(known: Surface, corner: complex, shape: tuple[int, int]) -> list[np.ndarray]:
    """Of what a metre of new wall earns in each cell, and of what new floor earns there."""
    walls = _picture((known.walls - corner) / known.radius, known.lengths, shape)
    floor = (known.floor - corner) / known.radius
    inside = (floor.real >= 0) & (floor.real < shape[1]) & (floor.imag >= 0)
    floor = _picture(floor[inside & (floor.imag < shape[0])], 1.0, shape) > 0
    away = ndimage.distance_transform_edt(walls == 0).astype(np.float32)
    earned = np.maximum(1 - (away / CLEAR) ** 2, 0) - CONFLICT_WEIGHT * (floor & (away > CLEAR))
    return [fft.rfft2(earned.astype(np.float32)), fft.rfft2(-CONFLICT_WEIGHT * walls)]


def _headings(known: Surface, new: Surface, most: int) -> np.ndarray:
    """Turns that move a typical wall by a cell. If too many, those that make most wall parallel."""
    count = max(math.ceil(math.pi * new.walls.std() / new.radius), FEWEST_HEADINGS)
    spectra = []
    for surface in known, new:
        bins = np.rint(np.angle(surface.normals) / math.pi * count).astype(int) % count
        spectra.append(fft.rfft(np.bincount(bins, surface.lengths, count)))
    parallel = fft.irfft(spectra[0] * spectra[1].conj(), count)
    turns = np.exp(1j * math.pi / count * np.argsort(-parallel)[: most // 2])
    return np.concatenate([turns, -turns])


def _peaks(scores: np.ndarray) -> list[tuple[float, complex]]:
    peaks = []
    for _ in range(PEAKS):
        row, column = divmod(int(scores.argmax()), scores.shape[1])
        peaks.append((float(scores[row, column]), complex(column, row)))
        scores[
            max(row - SAME_PLACE, 0) : row + SAME_PLACE + 1,
            max(column - SAME_PLACE, 0) : column + SAME_PLACE + 1,
        ] = -np.inf
    return peaks
