"""A cost layer that the user has added, read into the tiles."""

import math

import numpy as np

from ..arrays import distinct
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
READ_AT_ONCE = 250_000  # points; bounds scratch memory
_BLUR = WIDEST_WINDOW.blur(1.0)  # The flow needs a slope where the factor has only a step.


class UserLayer(CostLayer):
    """Each cell takes the highest factor that the source gives within it or on its border."""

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
        pitch = self._tiles.pitch
        resolution = getattr(source, "resolution", USUAL_RESOLUTION * pitch)
        if not resolution >= FINEST_RESOLUTION * pitch:
            raise InputError(
                f"{self.name} may have a resolution of {FINEST_RESOLUTION * pitch:g} m at finest, "
                f"not {resolution}"
            )
        self.source, self.resolution = source, min(resolution, pitch)  # m
        self._is_read.data[:], self.fault = False, ""

    def release(self) -> np.ndarray:
        """Give back its memory. Returns the tiles in which it had raised the cost."""
        self._tiles.drop_layers(self._extra, self._blurred, self._is_read)
        return np.flatnonzero(self._extra.data.any(axis=1))

    def update(self) -> np.ndarray:
        """Read the source in the tiles that lack it. Returns the tiles whose factors differ."""
        tiles, differing = self._tiles, [np.empty(0, int)]
        unread = tiles.slots[~self._is_read.data[tiles.slots]]
        try:
            for batch in batches(unread):
                points = tiles.point_of(cells_of(batch)).ravel()
                factors = self.highest(points, tiles.pitch, self.resolution).reshape(-1, CELLS)
                factors = np.where(factors < np.inf, factors.clip(max=HIGHEST_FACTOR), np.inf)
                differing.append(batch[self._extra.write(batch, factors - 1).any(axis=1)])
                self._is_read.data[batch], self.fault = True, ""
        except Suspended:
            pass  # `fault` has the reason, and the next update tries again.
        changed = distinct(*differing)
        for batch in batches(tiles.ring(changed)):
            self._blurred.write(batch, smooth(widest_windows(tiles, batch, self._logs), _BLUR))
        return changed

    def read(self, points: np.ndarray) -> np.ndarray:
        """The source's own factors, as they are now. Raises Suspended if it fails."""
        try:
            factors = checked_factors(self.source.factors(to_xy(points).copy()), "its factors")
            if factors.shape != points.shape:
                raise InputError(f"it gave shape {factors.shape} for {len(points)} positions")
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else repr(error)
            self.fault = f"{self.name} cannot be obeyed: {cause}"
            self._is_read.data[:] = False
            raise Suspended(self.fault) from error
        return factors

    def highest(self, middles: np.ndarray, side: float, spacing: float) -> np.ndarray:
        """The highest factor in each square, from readings no further apart than `spacing`."""
        along = np.linspace(-0.500001, 0.500001, math.ceil(side / spacing + 1e-3) + 1) * side
        offsets = (along[:, None] + 1j * along).ravel()
        return np.concatenate(
            [
                self.read((part[:, None] + offsets).ravel()).reshape(len(part), -1).max(axis=1)
                for part in batches(middles, READ_AT_ONCE // len(offsets))
            ]
        )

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
