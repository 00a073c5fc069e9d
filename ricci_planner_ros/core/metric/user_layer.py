"""A cost layer that the user has added, read into the tiles."""

import contextlib
import math

import numpy as np

from ..arrays import distinct, ragged
from ..cost_grid import CostSource, checked_factors
from ..errors import InputError, Suspended
from ..geometry import to_xy
from ..grid.interpolation import slope_across
from ..grid.tiles import CELLS, Patch, Tiles, batches, cells_of
from ..grid.traversal import squares_met
from ..grid.window import WIDEST_WINDOW, smooth, widest_windows
from .cost_layer import CostLayer

HIGHEST_FACTOR = 1000.0  # a higher finite one counts as this, so that costs fit the tiles' floats
USUAL_RESOLUTION = 0.25  # cells between readings of a source that states no resolution
FINEST_RESOLUTION = 0.02  # cells
MOST_READINGS = 12  # along a square, of a source with no extent; that bounds the cost of a guess
PIECE = 0.125  # cells of a step that are checked as one square
WIDENED = 1.25  # cells: the square that stands for a cell, so that such a piece in it passes too
READ_AT_ONCE = 250_000  # points; bounds scratch memory
_BLUR = WIDEST_WINDOW.blur(1.0)  # The flow needs a slope where the factor has only a step.


class UserLayer(CostLayer):
    """Each cell takes the highest factor that the source gives within it or just beyond."""

    is_sharp = True

    def __init__(self, name: str, tiles: Tiles) -> None:
        self.name, self._tiles = f"the cost layer {name!r}", tiles
        self.breach = f"enters ground that {self.name} closes"
        self.fault = ""  # why the source could not be read, if it could not
        self._extra = tiles.cell_layer(np.float16)  # the factor, less 1
        self._blurred = tiles.corner_layer(np.float16)  # the log of the factor
        self._is_read = tiles.tile_layer(bool)

    def follow(self, source: CostSource) -> None:
        """Use this source from the next `update` on. Raises InputError if it is none."""
        if not callable(getattr(source, "factors", None)):
            raise InputError(
                f"{self.name} must be a CostGrid or have a method factors(xy), not {source!r:.60}"
            )
        pitch, everywhere = self._tiles.pitch, (-math.inf, math.inf) * 2
        try:
            resolution = float(getattr(source, "resolution", USUAL_RESOLUTION * pitch))
            left, right, bottom, top = map(float, getattr(source, "extent", everywhere))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name} has a bad resolution or extent: {error}") from error
        if not (left <= right and bottom <= top):
            raise InputError(f"the extent of {self.name} must be (left, right, bottom, top)")
        if not resolution >= FINEST_RESOLUTION * pitch:
            raise InputError(
                f"{self.name} may have a resolution of {FINEST_RESOLUTION * pitch:g} m at finest, "
                f"not {resolution}"
            )
        self.source, self._resolution = source, resolution  # m
        self._box = np.array([[left, bottom], [right, top]])
        self._is_read.data[:], self.fault = False, ""

    def release(self) -> np.ndarray:
        """Give back its memory. Returns the tiles in which it had raised the cost."""
        self._tiles.drop_layers(self._extra, self._blurred, self._is_read)
        return np.flatnonzero(self._extra.data.any(axis=1))

    def update(self) -> np.ndarray:
        """Read the source in the tiles that lack it. Returns the tiles whose factors differ."""
        tiles, differing = self._tiles, [np.empty(0, int)]
        unread = tiles.slots[~self._is_read.data[tiles.slots]]
        self.fault = ""
        with contextlib.suppress(Suspended):  # `fault` has the reason; the next update tries again.
            for batch in batches(unread):
                factors = self.at_cells(tiles.point_of(cells_of(batch)).ravel()).reshape(-1, CELLS)
                differing.append(batch[self._extra.write(batch, factors - 1).any(axis=1)])
                self._is_read.data[batch] = True
        changed = distinct(*differing)
        for batch in batches(tiles.ring(changed)):
            self._blurred.write(batch, smooth(widest_windows(tiles, batch, self._logs), _BLUR))
        return changed

    def highest(self, middles: np.ndarray, side: float) -> np.ndarray:
        """The highest factor in each square, as it is now. Raises Suspended if the source fails."""
        low = np.maximum(to_xy(middles) - side / 2, self._box[0])
        high = np.minimum(to_xy(middles) + side / 2, self._box[1])
        highest, rows = np.ones(len(middles)), np.flatnonzero((low <= high).all(axis=1))
        counts = np.ceil(np.minimum(side, np.ptp(self._box, axis=0)) / self._resolution + 1e-3) + 1
        if np.isinf(self._box).any() and side > WIDENED * self._tiles.pitch:
            counts = counts.clip(max=MOST_READINGS)
        # Just inside, so that a reading on the edge of the extent still finds the source.
        along = (np.linspace(1e-6, 1 - 1e-6, int(count)) for count in counts)
        shares = np.stack(np.meshgrid(*along), axis=-1).reshape(-1, 2)
        for part in batches(rows, READ_AT_ONCE // len(shares) + 1):
            xy = low[part, None] + (high - low)[part, None] * shares
            highest[part] = self._read(xy.reshape(-1, 2)).reshape(len(part), -1).max(axis=1)
        return np.where(highest < np.inf, highest.clip(max=HIGHEST_FACTOR), np.inf)

    def at_cells(self, middles: np.ndarray) -> np.ndarray:
        """`highest`, for cells about these points."""
        return self.highest(middles, WIDENED * self._tiles.pitch)

    def closes_now(self, starts: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Which steps the source itself closes. The tiles hold only what it said earlier."""
        side = PIECE * self._tiles.pitch
        pieces = np.ceil(np.abs(steps) / side).clip(1).astype(int)
        step, piece = ragged(pieces)
        middles = starts[step] + steps[step] * ((piece + 0.5) / pieces[step])
        return np.bincount(step, np.isinf(self.highest(middles, side)), len(steps)) > 0

    def _read(self, xy: np.ndarray) -> np.ndarray:
        try:
            factors = checked_factors(self.source.factors(xy), "its factors")
            if factors.shape != (len(xy),):
                raise InputError(f"it gave shape {factors.shape} for {len(xy)} positions")
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else repr(error)
            self.fault = f"{self.name} cannot be obeyed: {cause}"
            self._is_read.data[:] = False
            raise Suspended(self.fault) from error
        return factors

    def factors(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return 1 + self._extra.flat[cells].astype(float)

    def cells_met(
        self, tiles: Tiles, starts: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return squares_met(tiles, starts, steps, reach=0.5)

    def may_close(self, cells: np.ndarray) -> np.ndarray:
        return self._extra.flat[cells] == np.inf

    def bend(self, patch: Patch, heading: np.ndarray) -> np.ndarray:
        return slope_across(self._blurred, patch, heading) / self._tiles.pitch

    def _logs(self, slots: np.ndarray) -> np.ndarray:
        return np.log1p(self._extra.data[slots].astype(np.float32).clip(max=HIGHEST_FACTOR))
