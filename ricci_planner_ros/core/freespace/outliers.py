"""Defences against unordered samples that are noisy or wrong. They are statistical, not proof."""

import numpy as np

from ..geometry import unit
from ..grid.layer import Layer
from ..grid.tiles import as_points, cells_of, disc, slot_of
from ..memory.samples import UNORDERED, Samples

NEIGHBOURHOOD = 1.15  # robot radii; about the reach of one disc
OUTLIER_BELOW = 0.3  # of the usual number of neighbours
ONE_SIDED = 0.5  # length of the mean direction to the neighbours; 0 in a doorway, 1 off an edge
SOUND_ABOVE = 0.5  # of the usual number of samples within a robot radius; a straight edge has this
WORTHLESS_BELOW = 0.28  # likewise, after allowing one sample for chance


class Outliers:
    """Compares each place with the usual density of unordered samples nearby.

    Overflow samples give no support: they gather along edges, which is where strays need it.
    """

    def __init__(self, samples: Samples) -> None:
        self.samples, self.tiles = samples, samples.tiles
        self._neighbours = disc(NEIGHBOURHOOD * samples.body_radius / self.tiles.pitch)
        self._density = self.tiles.tile_layer(np.float32)  # share of cells with such a sample

    def update(self, slots: np.ndarray) -> None:
        own = self.samples.unordered.data[slots] & ~self.samples.holds_overflow(cells_of(slots))
        self._density.data[slots] = own.mean(axis=1)

    def usual(self, slots: np.ndarray) -> np.ndarray:
        """The density on the open floor nearest to each tile."""
        return self._density.data[self.tiles.around.data[slots]].max(axis=1)

    def among(self, index: np.ndarray) -> np.ndarray:
        """Which samples have few neighbours, and those to one side, unlike in a narrow passage."""
        others = self.tiles.shifted(index, self._neighbours)
        present = self.samples.occupied(others) & ~self.samples.holds_overflow(others)
        count = present.sum(axis=1)
        outlier = count < OUTLIER_BELOW * len(self._neighbours) * self.usual(slot_of(index)) - 1
        few = np.flatnonzero(outlier)
        pull = np.abs((present[few] * unit(as_points(self._neighbours))).sum(axis=1))
        outlier[few] = pull >= ONE_SIDED * count[few]
        return outlier

    def low_support(self, index: np.ndarray, sources: Layer) -> np.ndarray:
        """0 where unordered samples lie about as thick as is usual, up to 1 where far thinner.

        A pair of outliers that spans a wall stands out as a thin spot between two dense areas.
        Ground that a track, a scan or a map vouches for has full support.
        """
        pitch, radius = self.tiles.pitch, self.samples.body_radius
        lack = np.zeros(len(index))
        slots, tile = np.unique(slot_of(index), return_inverse=True)
        usual = self.usual(slots)[tile] * (radius / pitch) ** 2 * np.pi
        asked = np.flatnonzero(usual)
        if len(asked):
            offsets = ((0, 0), *self._neighbours)
            others = self.tiles.shifted(index[asked], offsets)
            source = sources.flat[others]
            centre = self.samples.offset.flat[others] + as_points(offsets) * pitch
            supports = (source == UNORDERED) & ~self.samples.holds_overflow(others)
            count = (supports & (np.abs(centre) <= radius)).sum(axis=1)
            sound, worthless = SOUND_ABOVE * usual[asked], WORTHLESS_BELOW * usual[asked] - 1
            lack[asked] = (sound - count) / (sound - worthless) * (source <= UNORDERED).all(axis=1)
        return lack.clip(0, 1)
