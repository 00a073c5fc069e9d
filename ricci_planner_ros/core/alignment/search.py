"""Proposes motions from anywhere, by correlating coarse pictures at each heading."""

import math

import numpy as np
from scipy import fft, ndimage

from ..geometry import Rigid, box_round
from .overlay import distance
from .sketch import Sketch, thinned
from .surface import Surface

CLEAR = 1.75  # cells from a wall, beyond which rounding cannot put that wall on the floor
MOST_CELLS = 6e7  # summed over the headings; about two seconds
FEWEST_HEADINGS = 16  # a few for each quarter turn; with fewer, a rival could be missed
PEAKS = 4  # kept at each heading
SAME_PLACE = 3  # robot radii between two motions that ICP would bring together
HOPELESS = 1 / 3  # of the best score; rounding does not take this much from a rival
CANDIDATES = 16  # each costs an ICP, and several may end in one place


def candidates(known: Sketch, new: Sketch, radius: float) -> list[Rigid]:
    """The most promising motions, each to within about a robot radius, the best first.

    There are none if the sketches are too large to search. A cell is one robot radius wide.
    """
    middle, box = complex(box_round(new.walls).mean()), box_round(known.walls)
    reach = np.abs(new.walls - middle).max() + 2 * radius
    # There is room for the new sketch to lie off any side of the known one.
    corner, size = complex(box[0] - (1 + 1j) * reach), (box[1] - box[0] + (2 + 2j) * reach) / radius
    if size.real * size.imag * FEWEST_HEADINGS > MOST_CELLS:
        return []
    shape = fft.next_fast_len(int(size.imag) + 2, True), fft.next_fast_len(int(size.real) + 2, True)
    whole, own = Surface(known.cropped(box, reach), radius), Surface(new, radius)
    for_walls, for_floor = _spectra(whole, corner, shape)
    walls, floor = (own.walls - middle) / radius, (_open_floor(own) - middle) / radius
    floor = floor[np.abs(floor) <= reach / radius]
    peaks = []
    for turn in _headings(whole, own, int(MOST_CELLS / (size.real * size.imag))).tolist():
        own_walls = fft.rfft2(_sums(turn * walls, own.lengths, shape))
        own_floor = fft.rfft2(_marks(turn * floor, shape))
        scores = fft.irfft2(for_walls * own_walls.conj() + for_floor * own_floor.conj(), shape)
        for score, place in _peaks(scores):
            peaks.append((score, Rigid(turn, corner + place * radius - turn * middle)))
    peaks.sort(key=lambda peak: -peak[0])
    return _distinct([motion for score, motion in peaks if score >= HOPELESS * peaks[0][0]], own)


def _distinct(motions: list[Rigid], new: Surface) -> list[Rigid]:
    # A rigid motion moves these two as far as it moves all the walls.
    probes = new.walls.mean() + new.walls.std() * np.array([1, -1])
    chosen: list[Rigid] = []
    for motion in motions:
        if all(distance(motion, other, probes) > SAME_PLACE * new.radius for other in chosen):
            chosen.append(motion)
            if len(chosen) == CANDIDATES:
                break
    return chosen


def _open_floor(surface: Surface) -> np.ndarray:
    floor = thinned(surface.sketch.floor, surface.radius / math.sqrt(2))  # no holes when turned
    return floor[~surface.nearest_wall(floor, CLEAR * surface.radius)[0]]


def _cells(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Negative indices wrap round, as the Fourier transform does."""
    return np.rint(places.imag).astype(int), np.rint(places.real).astype(int)


def _sums(places: np.ndarray, weights: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    picture = np.zeros(shape, np.float32)
    np.add.at(picture, _cells(places), weights.astype(np.float32))
    return picture


def _marks(places: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    picture = np.zeros(shape, np.float32)
    picture[_cells(places)] = 1
    return picture


def _spectra(known: Surface, corner: complex, shape: tuple[int, int]) -> list[np.ndarray]:
    """Of what a metre of new wall earns in each cell, and of what new floor earns there."""
    walls = _sums((known.walls - corner) / known.radius, known.lengths, shape)
    away = ndimage.distance_transform_edt(walls == 0).astype(np.float32)
    floor = _marks((known.sketch.floor - corner) / known.radius, shape) * (away > CLEAR)
    # A conflict costs only what a match earns, so that near misses are proposed as rivals.
    for_walls = np.maximum(1 - (away / CLEAR) ** 2, 0) - floor
    # A strip of floor along each wall rewards a match from the right side.
    for_floor = known.radius * floor * (away <= CLEAR + 1) - walls
    return [fft.rfft2(earned.astype(np.float32)) for earned in (for_walls, for_floor)]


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
