"""About how much clearance the body has to spare, by cell and heading. It proves nothing."""

import math
from functools import lru_cache

import numpy as np

from ..arrays import distinct
from ..footprint import Footprint
from ..freespace.clearance import ClearanceField
from ..geometry import NO_POINTS, to_xy
from ..grid.fine_lattice import FineLattice
from ..grid.tiles import CELLS, SIDE, as_points, batches, cells_of, square
from ..poses import Poses
from .rim import Ground

_OCTANT = np.array([2, 2 + 1j, 1 + 1j, 1 + 2j])
DIRECTIONS = np.concatenate(
    [np.where(_OCTANT == 2, 1, _OCTANT) * 1j**k for k in range(4)]
)  # in cells
_YAWS = np.append(np.angle(DIRECTIONS) % math.tau, math.tau)
HEADINGS = np.interp(
    np.arange(2 * len(DIRECTIONS)) / 2, np.arange(len(_YAWS)), _YAWS
)  # and halfway

PER_SIDE = 2
# In robot radii:
UNIT = 0.02
LEAST = -1.0  # spare clearance that is told apart
MOST = 0.75
UNCOVERED = 0.06  # that the outline may stick out of the discs which stand for the body


def nearest_heading(yaws: np.ndarray) -> np.ndarray:
    return np.rint(np.interp(yaws % math.tau, _YAWS, 2 * np.arange(len(_YAWS)))).astype(int) % len(
        HEADINGS
    )


class Spare:
    def __init__(self, field: ClearanceField, ground: Ground, shape: Footprint) -> None:
        self._field, self._ground, self.tiles, self._shape = field, ground, field.tiles, shape
        self._radius = radius = field.margins.body_radius
        self._unit = UNIT * radius
        self._distance = FineLattice(
            self.tiles, PER_SIDE, np.int16
        )  # to the rim; negative off the ground
        self._spare = self.tiles.cell_layer(np.uint8, columns=len(HEADINGS))
        self._rings = math.ceil((shape.circumscribed + self.tiles.pitch) / self.tiles.size)
        probes, depths = _cover(shape, radius, self._distance.pitch)
        self._extra = max(field.margins.required - radius, 0)  # m that min_clearance asks for
        self._depths = np.rint((depths + self._extra) / self._unit).astype(np.int16)[
            ..., None, None
        ]
        self._horizon = float(depths.max()) + self._extra + MOST * radius
        side = (2 * self._rings + 1) * SIDE * PER_SIDE
        places = as_points(square(0, SIDE)) * PER_SIDE + self._rings * SIDE * PER_SIDE * (1 + 1j)
        at = (probes[..., None] - self._distance.first) / self._distance.pitch + places
        self._probes = np.rint(at.real * side + at.imag).astype(np.int32)  # into a tile's window
        self._hits = NO_POINTS

    def of_cells(self, cells: np.ndarray) -> np.ndarray:
        """(n, HEADINGS) in robot radii."""
        return self._spare.data.reshape(-1, len(HEADINGS))[cells] * np.float32(UNIT) + np.float32(
            LEAST
        )

    def at(self, poses: Poses) -> np.ndarray:
        state = self.tiles.index_of(poses.places) * len(HEADINGS) + nearest_heading(poses.yaws)
        return self._spare.flat[state] * UNIT + LEAST

    def update(self, measured: np.ndarray) -> None:
        """`measured` are the tiles whose clearance may have changed."""
        tiles, ground = self.tiles, self._ground
        ground.update(traced := distinct(measured, tiles.ring(ground.swept.take_changes())))
        before, self._hits = self._hits, ground.hits()
        stale = distinct(traced, tiles.near(np.setxor1d(before, self._hits), self._horizon))
        if self._horizon > self._field.margins.horizon:
            stale = tiles.near(tiles.centres(stale), tiles.size / 2 + self._horizon)
        changed = [batch[self._measure(batch)] for batch in batches(stale)]
        centres = tiles.centres(distinct(np.empty(0, int), *changed))
        for batch in batches(tiles.near(centres, tiles.size / 2 + self._shape.circumscribed)):
            self._fit(batch)

    def _measure(self, slots: np.ndarray) -> np.ndarray:
        """Returns which tiles differ."""
        tiles, ground, points = self.tiles, self._ground, self._distance.points_of(slots)
        rim = ground.rim(tiles.centres(slots), tiles.size / 2 + self._horizon, hits=self._hits)
        distance, which = rim.tree.query(to_xy(points), distance_upper_bound=self._horizon)
        distance = np.minimum(distance, self._horizon).reshape(points.shape)
        # No rim lies between a point and its cell's own, unless it is that near.
        free = (
            ground.holds(tiles.point_of(cells_of(slots)).ravel())
            .reshape(-1, CELLS, 1)
            .repeat(PER_SIDE**2, 2)
        )
        close = distance < abs(self._distance.first) + self._radius / 10
        free[close] = ground.holds(points[close])
        allowance = np.append(rim.allowance, 0)[which].reshape(points.shape)
        slack = max(self._radius - self._field.margins.required, 0)
        signed = np.where(free, distance, -distance) - allowance + slack
        differs = self._distance.layer.write(slots, np.rint(signed / self._unit))
        return np.logical_or.reduce(differs, axis=(1, 2))

    def _fit(self, slots: np.ndarray) -> None:
        windows = self._distance.windows(slots, self._rings).reshape(len(slots), -1).T.copy()
        spare = np.array(
            [
                (windows[probes] - depths).min(axis=0)
                for probes, depths in zip(self._probes, self._depths, strict=True)
            ]
        )
        self._spare.data[slots] = (spare.T - round(LEAST / UNIT)).clip(
            0, round((MOST - LEAST) / UNIT)
        )


@lru_cache(4)
def _cover(shape: Footprint, radius: float, pitch: float) -> tuple[np.ndarray, np.ndarray]:
    """For each heading, a few points of the fine lattice and their depths in the body.

    Discs of those radii nearly cover it, so it fits wherever each point is that far from the rim.
    """
    reach = math.ceil(shape.circumscribed / pitch)
    lattice = (as_points(square(-reach, reach)) + 0.5 + 0.5j) * pitch
    covers = []
    for turn in np.exp(1j * HEADINGS):
        depth = -shape.gap(lattice / turn)
        points, depth = lattice[depth > 0], depth[depth > 0]
        targets = np.append(shape.outline(pitch / 2) * turn, points)
        out = np.abs(targets - points[:, None]) - depth[:, None]
        covered = out <= np.maximum(out.min(axis=0) + UNIT * radius, UNCOVERED * radius)
        chosen = []
        while covered.any():
            chosen.append(best := covered.sum(axis=1).argmax())
            covered = covered[:, ~covered[best]]
        covers.append((points[chosen], depth[chosen]))
    most = max(len(points) for points, _ in covers)
    probes, depths = zip(
        *((np.resize(p, most), np.resize(d, most)) for p, d in covers), strict=True
    )
    return np.array(probes), np.array(depths)
