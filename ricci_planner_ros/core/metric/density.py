"""The kernel density of what was driven, as a cost that draws paths to its ridges.

Pose error spreads the passes of a route, and their ridge is where the route really runs.
"""

import math
from functools import partial

import numpy as np
from scipy.ndimage import maximum_filter

from ..arrays import distinct
from ..grid.interpolation import slope_across
from ..grid.tiles import Patch, at_cells, batches, slot_of
from ..grid.window import WIDEST_WINDOW, Window, widest_windows
from ..memory.borrowed import BorrowedFloor
from ..memory.passes import AXES, ROUTE_REACH, Passes, nearest_axis
from ..memory.samples import Samples
from .cost_layer import CostLayer

# In robot radii:
BANDWIDTH = 0.5
COMPARED_WITHIN = 1.5  # a place's density is compared with the highest this near
VALLEY_WITHIN = 2.5  # a valley has higher ground this near on both sides

PLATEAU = 0.95  # of the highest density nearby; the lattice alone makes a ridge vary this much
POWER = 4  # a metre costs the relative density to the minus this
HIGHEST_FACTOR = 500.0
VALLEY = 0.6  # of the lower side, and of the highest nearby in every heading
FEW_PASSES = 4.0  # beside a valley; they are too few to say which axes are in use
USUAL_AXIS = 0.15  # share of a busier cell's passes
ONE_PASS = 0.45  # of a pass falls to its nearest axis, at least
HABIT_FROM = 3.0  # passes that make a route taught
WIDER = 1.2  # robot radii
PREMIUMS = np.array([1.0, 1.5, 2.0, 3.0, 5.0, 8.0])  # steps, so that one more pass seldom rebuilds
PREMIUM_A_PASS = 0.5


class Density(CostLayer):
    """A metre's cost factor in each cell and along each axis; inf in a valley between two routes,
    which is where pose error or a padded radius makes floor out of a wall.

    On floor that a scan, a map or unordered samples vouch for, it is at most a *premium* that grows
    with the passes taught nearby.
    """

    breach = "crosses a valley between two routes, where pose error may hide a wall"
    by_heading = is_sharp = True

    def __init__(self, passes: Passes, samples: Samples, borrowed: BorrowedFloor) -> None:
        self._passes, self._samples, self.tiles = passes, samples, passes.tiles
        self._borrowed = borrowed
        self._cells = samples.body_radius / self.tiles.pitch  # in a robot radius
        blur = min(round(2 * BANDWIDTH * self._cells), WIDEST_WINDOW.border // 2)
        self._reach = min(round(VALLEY_WITHIN * self._cells), WIDEST_WINDOW.border - blur)
        self._window = Window(self._reach)
        apart = np.arange(WIDEST_WINDOW.side)
        apart = apart[WIDEST_WINDOW.border - self._reach :][: self._window.side, None] - apart
        kernel = np.exp(-0.5 * (apart / (BANDWIDTH * self._cells)) ** 2) * (np.abs(apart) <= blur)
        # Scaled so that one straight pass peaks at 1.
        self._kernel = (kernel / np.sqrt(kernel[0].sum() * self.tiles.pitch)).astype(np.float32)
        self._extra = self.tiles.cell_layer(np.float16, columns=AXES)  # the factor, less 1
        self._is_valley = self.tiles.cell_layer(bool)  # whether any axis is closed
        self.least = self.tiles.corner_layer(np.float16)  # the log of the least factor of any axis
        self.passes = self.tiles.cell_layer(np.float16)  # the density itself
        self._premium = self.tiles.tile_layer(np.uint8)  # which of PREMIUMS
        self.in_use = False

    def factors(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return 1 + self._extra.flat[cells * AXES + nearest_axis(steps)].astype(np.float32)

    def may_close(self, cells: np.ndarray) -> np.ndarray:
        return self._is_valley.flat[cells]

    def bend(self, patch: Patch, heading: np.ndarray) -> np.ndarray:
        return slope_across(self.least, patch, heading) / self.tiles.pitch

    def update(self, learned: np.ndarray) -> np.ndarray:
        """`learned` are the tiles whose samples changed. Returns the tiles whose factors differ."""
        driven = self._passes.take_changes()
        self.in_use |= bool(len(driven))
        if not self.in_use:
            return driven
        tiles, slots = self.tiles, self.tiles.ring(distinct(driven, learned))
        near = distinct(
            slots, tiles.near(tiles.centres(driven), ROUTE_REACH * self._samples.body_radius)
        )
        premium = 1 + PREMIUM_A_PASS * np.maximum(self._passes.taught_near(near) - HABIT_FROM, 0)
        repriced = self._premium.write(near, PREMIUMS.searchsorted(premium, "right") - 1)
        differing = [np.empty(0, int)]
        for batch in batches(distinct(slots, tiles.ring(near[repriced]))):
            factors, passes = self._factors(batch)
            self.passes.write(batch, at_cells(passes).clip(max=np.finfo(np.float16).max))
            self._is_valley.write(batch, np.isinf(at_cells(factors)).any(axis=2))
            differs = self._extra.write(batch, at_cells(factors) - 1).any(axis=(1, 2))
            differs |= self.least.write(
                batch, np.log(factors.min(axis=2).clip(max=HIGHEST_FACTOR))
            ).any(axis=1)
            differing.append(batch[differs])
        return np.concatenate(differing)

    def _factors(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(tiles, corners, AXES) factors, and (tiles, corners) passes."""
        cap = self._cap(slots)
        factors, passes = (
            np.minimum(cap, HIGHEST_FACTOR)[..., None].repeat(AXES, axis=2),
            np.zeros(cap.shape),
        )
        metres = np.array(
            [widest_windows(self.tiles, slots, partial(self._metres, axis)) for axis in range(AXES)]
        )
        driven = metres.any(axis=(0, 2, 3))
        if driven.any():
            by_axis = self._kernel @ metres[:, driven] @ self._kernel.T
            total = by_axis.sum(axis=0)
            relative = np.maximum(
                self._relative(by_axis, ONE_PASS), self._relative(total, ONE_PASS)
            )
            by_ridge = (np.maximum(relative / PLATEAU, 1e-3) ** -POWER).clip(1, HIGHEST_FACTOR)
            lower_side = self._lower_side(total)
            in_valley = (self._inner(total) < VALLEY * lower_side) & (relative.max(axis=0) < VALLEY)
            used = self._driven_through(slots[driven], metres[:, driven], lower_side)
            by_ridge[in_valley & ~used] = np.inf
            factors[driven] = np.minimum(np.moveaxis(by_ridge, 0, -1), cap[driven, :, None])
            passes[driven] = self._inner(total)
        return factors, passes

    def _metres(self, axis: int, slots: np.ndarray) -> np.ndarray:
        return self._passes.metres.data[slots, :, axis]

    def _cap(self, slots: np.ndarray) -> np.ndarray:
        samples, index = self._samples, Window(1).cells(self.tiles, slots)
        discs = samples.scanned.flat[index] | self._borrowed.steps.flat[index]
        stood, seen = (
            maximum_filter(cells, (1, 3, 3))[:, 1:-1, 1:-1].reshape(len(slots), -1)
            for cells in (samples.unordered.flat[index], discs > 0)
        )
        premium = PREMIUMS[self._premium.data[slot_of(index[:, 1:-1, 1:-1])]].reshape(stood.shape)
        return np.where(stood, 1, np.where(seen, premium, np.inf))

    def _relative(self, density: np.ndarray, least_peak: float) -> np.ndarray:
        side = 2 * min(round(COMPARED_WITHIN * self._cells), self._reach) + 1
        highest = maximum_filter(density, (*[1] * (density.ndim - 2), side, side))
        return self._inner(density) / np.maximum(self._inner(highest), least_peak)

    def _driven_through(
        self, slots: np.ndarray, metres: np.ndarray, lower_side: np.ndarray
    ) -> np.ndarray:
        """Along which axes a valley stays open, for the sake of a quiet route between busy ones."""
        inner = metres[(..., *WIDEST_WINDOW.inner)].reshape(*metres.shape[:2], -1)
        total = inner.sum(axis=0)
        radius = self._samples.radius.flat[(window := Window(2)).cells(self.tiles, slots)]
        # A memory that a larger robot made has its samples several of our cells apart.
        wider = maximum_filter(radius > WIDER * self._samples.body_radius, (1, 5, 5))
        visited = (wider | (radius > 0))[(..., *window.inner)]
        return visited.reshape(total.shape) & (
            (lower_side <= FEW_PASSES) | (inner >= USUAL_AXIS * total)
        )

    def _lower_side(self, total: np.ndarray) -> np.ndarray:
        """The most that the density reaches on both sides of each place, along any one line."""
        lower_side = np.zeros_like(self._inner(total))
        for i, j in ((1, 0), (1, 1), (0, 1), (-1, 1)):
            distances = range(1, round(self._reach / math.hypot(i, j)) + 1)
            sides = [
                np.max([self._inner(total, k * way * i, k * way * j) for k in distances], axis=0)
                for way in (1, -1)
            ]
            lower_side = np.maximum(lower_side, np.minimum(*sides))
        return lower_side

    def _inner(self, windows: np.ndarray, i: int = 0, j: int = 0) -> np.ndarray:
        """Rows of a corner layer, from windows shifted by some cells."""
        inner = self._window.inner[0]
        shifted = windows[..., inner.start + i : inner.stop + i, inner.start + j : inner.stop + j]
        return shifted.reshape(*windows.shape[:-2], -1)
