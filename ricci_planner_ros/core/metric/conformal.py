"""The conformal field ω = log λ: low where the kernel density of known ground is saturated."""

import numpy as np

from ..arrays import among
from ..freespace.clearance import ClearanceField, Measured
from ..grid.interpolation import gradient, interpolate
from ..grid.tiles import Patch, at_cells, batches, cell_at, cells_of, place_of, slot_of
from ..grid.window import WIDEST_WINDOW, smooth, widest_windows
from ..margins import Margins
from ..memory.walls import Walls

CONTRAST = 6.0  # ω on unknown ground; it is 0 deep inside known ground
GAIN = 0.4  # λ = exp(GAIN · ω); more buys clearance with detours
BANDWIDTHS = (2.0, 1.0, 0.5)  # robot radii, in the order that the flow anneals
KERNEL = 0.6  # robot radii: each sample saturates the density over a disc this large
BUMP_HEIGHT = 1000.0  # the metric is multiplied by 1 + this at an obstacle
BUMP_WIDTH = 0.36  # robot radii
WALL_COST = 300.0  # λ is multiplied by 1 + this times the share of scans that struck a place
WALL_BANDWIDTH = 0.75  # robot radii by which that share is blurred
SHIFTS_ABOVE = 0.95  # robot radii; a larger min_clearance moves the field's edge in with it
QUARTERS = np.array([[1 + 1j], [1 - 1j], [-1 + 1j], [-1 - 1j]]) / 4  # cells from a centre


class ConformalField:
    """ω at each bandwidth. Widening the kernel is heat flow on ω, the stand-in for Ricci flow."""

    def __init__(self, clearance: ClearanceField, walls: Walls, margins: Margins) -> None:
        self._clearance, self.tiles = clearance, clearance.tiles
        self._radius = radius = margins.body_radius
        self._edge = max(margins.required - SHIFTS_ABOVE * radius, 0) + (1 - KERNEL) * radius  # m
        blur, cells = WIDEST_WINDOW.blur, radius / self.tiles.pitch
        self._blurs = [blur(bandwidth * cells) for bandwidth in BANDWIDTHS]
        self._walls, self._wall_blur = walls, blur(WALL_BANDWIDTH * cells)
        self._opacity = self.tiles.cell_layer(np.float16)  # the mean share of scans that struck
        self._bump = self.tiles.corner_layer(np.float16)  # what obstacles add to ω
        self.levels = [self.tiles.corner_layer(np.float16, CONTRAST) for _ in BANDWIDTHS]

    def keep_bumps(self, measured: Measured) -> np.ndarray:
        """Returns which of the measured tiles' cells differ."""
        nearness = np.exp(-0.5 * (measured.to_obstacle / (BUMP_WIDTH * self._radius)) ** 2)
        return at_cells(self._bump.write(measured.slots, np.log1p(BUMP_HEIGHT * nearness) / 2))

    def keep_opacity(self, slots: np.ndarray) -> np.ndarray:
        """Read the walls' struck shares in some sorted tiles. Returns the cells that differ."""
        tiles, differing = self.tiles, [np.empty(0, int)]
        for batch in batches(slots) if self._walls.tiles.count > 1 else ():
            points, areas = self._walls.opacity_near(
                tiles.centres(batch), tiles.size / 2 + tiles.pitch
            )
            cells = cells_of(batch)
            # A wall cell on a border of cells is shared between them, or walls would seem shifted.
            index = tiles.index_of(points + QUARTERS * self._walls.tiles.pitch)
            ours = among(slot_of(index), batch)
            own = cell_at(batch.searchsorted(slot_of(index[ours])), place_of(index[ours]))
            sums = np.bincount(own, np.broadcast_to(areas / 4, index.shape)[ours], cells.size)
            changed = self._opacity.write(batch, sums.reshape(cells.shape) / tiles.pitch**2)
            differing.append(cells[changed])
        return np.concatenate(differing)

    def update(self, slots: np.ndarray) -> None:
        for batch in batches(slots):
            unknown = widest_windows(self.tiles, batch, self._unknown_share)
            bump = self._bump.data[batch].astype(np.float32)
            if self._walls.tiles.count > 1:
                opacity = widest_windows(
                    self.tiles, batch, lambda s: self._opacity.data[s].astype(np.float32)
                )
                bump += np.log1p(WALL_COST * smooth(opacity, self._wall_blur)) / GAIN
            blurred = [smooth(unknown, blur) for blur in self._blurs]
            for level, share in zip(self.levels, blurred, strict=True):
                # Blurred alone, a thin wall melts into the rooms beside it and attracts the path.
                level.data[batch] = CONTRAST * np.maximum(share, blurred[-1]) + bump

    def _unknown_share(self, slots: np.ndarray) -> np.ndarray:
        clearance = at_cells(self._clearance.values.data[slots]).astype(np.float32)
        unknown = (0.5 - (clearance - self._edge) / self.tiles.pitch).clip(0, 1)
        return np.maximum(unknown, self._clearance.low_support.data[slots])

    def omega(self, level: int, patch: Patch) -> np.ndarray:
        index, across, up = patch
        return interpolate(self.levels[level].flat[index].astype(float), across, up)

    def gradient(self, level: int, patch: Patch) -> np.ndarray:
        """∂ω/∂x + i ∂ω/∂y, in 1/m."""
        index, across, up = patch
        along_x, along_y = gradient(self.levels[level].flat[index].astype(float), across, up)
        return (along_x + 1j * along_y) * (1 / self.tiles.pitch)
