"""Which samples count as free discs. Loose samples need their neighbours' support."""

import numpy as np

from .geometry import distinct, unit
from .samples import Samples
from .tiles import CELLS, Offsets, as_points, batches, disc

NONE, LOOSE, TRACKED, SEEN = range(4)

_NEIGHBOURS = disc(2.3)  # cells; about the reach of one disc
STRAY_BELOW = 0.3  # of the usual number of neighbours
ONE_SIDED = 0.5  # length of the mean direction to the neighbours; 0 in a doorway, 1 off an edge
SOUND_ABOVE = 0.5  # of the usual number of samples within a robot radius; a straight edge has this
WORTHLESS_BELOW = 0.28  # likewise, after allowing one sample for chance


class Discs:
    """The one disc that each cell contributes to known ground."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.tiles = samples, samples.tiles
        self.source = self.tiles.layer((CELLS,), np.uint8)
        self._density = self.tiles.layer((), np.float32)  # share of cells with a loose sample

    def update(self, changed: np.ndarray) -> np.ndarray:
        """Choose again round changed cells. Returns the cells whose disc or support differs."""
        samples, tiles = self.samples, self.tiles
        slots = distinct(changed >> 6)
        ring = tiles.ring(slots)
        usual_before = self._usual(ring)
        self._density.data[slots] = samples.loose.data[slots].mean(axis=1)
        usual = self._usual(ring)
        differing = [(ring[usual != usual_before, None] * CELLS + [0, 7, 56, 63]).ravel()]
        for batch in batches(distinct(slots, ring[usual > 0])):
            source = self._choose(batch)
            tile, place = np.nonzero(source != self.source.data[batch])
            differing.append(batch[tile] * CELLS + place)
            self.source.data[batch] = source
        return distinct(*differing, changed)

    def at(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's disc: its centre's offset from the lattice point, and its radius or 0."""
        samples, source = self.samples, self.source.flat[index]
        seen = source == SEEN
        visited = (source > NONE) & ~seen
        radius = np.minimum(samples.radius.flat[index], np.float32(samples.widest)) * visited
        radius += samples.seen.flat[index] * np.float32(samples.seen_step) * seen
        return samples.offset.flat[index] * visited, radius

    def around(self, index: np.ndarray, offsets: Offsets) -> tuple[np.ndarray, np.ndarray]:
        """The discs at these offsets, with centres relative to each cell's lattice point."""
        centre, radius = self.at(self.tiles.shifted(index, offsets))
        return centre + (as_points(offsets) * self.tiles.pitch).astype(np.complex64), radius

    def depth(self, points: np.ndarray, index: np.ndarray, reach: float) -> np.ndarray:
        """How deep points lie in any disc centred within `reach`; negative outside them all."""
        offsets = ((0, 0), *disc(round(reach / self.tiles.pitch + 1.42, 1)))
        others = self.tiles.shifted(index, offsets)
        point, other = np.nonzero(self.source.flat[others])
        centre, radius = self.at(others[point, other])
        centre = centre + self.tiles.point_of(others[point, other])
        depth = np.full(others.shape, -np.inf)
        depth[point, other] = radius - np.abs(centre - points[point])
        return depth.max(axis=1)

    def doubt(self, index: np.ndarray) -> np.ndarray:
        """0 where loose samples lie about as thick as is usual nearby, up to 1 where far thinner.

        A stray pair that bridges a wall stands out as a thin spot between two dense regions.
        Ground that a track, a scan or a map vouches for is never in doubt.
        """
        doubt = np.zeros(len(index))
        slots, tile = np.unique(index >> 6, return_inverse=True)
        usual = self._usual(slots)[tile] * 4 * np.pi  # a robot radius is two cells
        asked = np.flatnonzero(usual)
        if len(asked):
            offsets = ((0, 0), *_NEIGHBOURS)
            others = self.tiles.shifted(index[asked], offsets)
            source = self.source.flat[others]
            centre = self.samples.offset.flat[others] + as_points(offsets) * self.tiles.pitch
            count = ((source == LOOSE) & (np.abs(centre) <= 2 * self.tiles.pitch)).sum(axis=1)
            sound, worthless = SOUND_ABOVE * usual[asked], WORTHLESS_BELOW * usual[asked] - 1
            doubt[asked] = (sound - count) / (sound - worthless) * (source <= LOOSE).all(axis=1)
        return doubt.clip(0, 1)

    def _usual(self, slots: np.ndarray) -> np.ndarray:
        """The density of loose samples on the open floor nearest to each tile."""
        return self._density.data[self.tiles.around.data[slots]].max(axis=1)

    def _choose(self, slots: np.ndarray) -> np.ndarray:
        samples = self.samples
        radius, loose = samples.radius.data[slots], samples.loose.data[slots]
        source = np.where(loose, LOOSE, TRACKED * (radius > 0)).astype(np.uint8)
        tile, place = np.nonzero(loose)
        if len(tile):
            stray = self._is_stray(slots[tile] * CELLS + place, self._usual(slots)[tile])
            source[tile[stray], place[stray]] = NONE
        seen = samples.seen.data[slots] * samples.seen_step
        rival = np.where(source == TRACKED, radius * 1.001, radius * 0.999 * (source == LOOSE))
        source[seen > rival] = SEEN
        return source

    def _is_stray(self, index: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """Few neighbours, and those to one side: unlike a sample in a narrow passage."""
        present = self.samples.occupied(self.tiles.shifted(index, _NEIGHBOURS))
        count = present.sum(axis=1)
        stray = count < STRAY_BELOW * len(_NEIGHBOURS) * usual - 1
        few = np.flatnonzero(stray)
        pull = np.abs((present[few] * unit(as_points(_NEIGHBOURS))).sum(axis=1))
        stray[few] = pull >= ONE_SIDED * count[few]
        return stray
