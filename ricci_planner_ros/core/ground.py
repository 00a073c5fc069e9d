"""Proven clearance: the distance to the rim of known ground, or to an obstacle if that is less."""

import numpy as np

from .discs import Discs
from .geometry import NO_POINTS, dot, to_xy, tree_of, unit, within_box
from .marks import among
from .obstacles import Obstacles
from .rim import Rim
from .tiles import CELLS, CORNERS, SIDE, Patch, batches, disc, interpolate

OWN = (np.arange(SIDE)[:, None] * (SIDE + 1) + np.arange(SIDE)).ravel()  # cells among CORNERS
ROUND_DOWN = 0.999  # float16 must never round a clearance up
LOCATED_WITHIN = 0.09  # robot radii between a true obstacle and the points that stand for it
BUMP_HEIGHT = 1000.0  # the metric is multiplied by 1 + this at an obstacle
BUMP_WIDTH = 0.36  # robot radii


class Gauge:
    """Measures distances exactly, up to the ground's horizon, within `reach` of some points."""

    def __init__(self, ground: "Ground", around: np.ndarray, reach: float) -> None:
        self._ground = ground
        self._rim = tree_of(ground.rim.near(around, reach + ground.horizon))
        self._obstacles = tree_of(
            ground.obstacles.near(around, reach + ground.horizon + ground.padding, ground.intruders)
        )

    def measure(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Clearance, the direction in which it grows, and the distance to an obstacle.

        The clearance holds only for points that are known to be on free ground.
        """
        ground = self._ground
        distance, which = self._rim.query(to_xy(points), distance_upper_bound=ground.horizon)
        nearest, found = points.copy(), np.isfinite(distance)
        nearest[found] = self._rim.data.view(complex)[which[found], 0]
        # The true arc may pass between two rim points, by at most this much nearer.
        distance = np.minimum(distance, ground.horizon)
        clearance = np.sqrt(np.maximum(distance**2 - ground.rim.spacing**2 / 4, 0))
        to_obstacle = np.full(len(points), np.inf)
        if self._obstacles.n:
            limit = ground.horizon + ground.padding
            to_obstacle, which = self._obstacles.query(to_xy(points), distance_upper_bound=limit)
            nearer = to_obstacle - ground.padding < clearance
            nearest[nearer] = self._obstacles.data.view(complex)[which[nearer], 0]
            clearance[nearer] = np.maximum(to_obstacle[nearer] - ground.padding, 0)
        return clearance, unit(points - nearest), to_obstacle


class Ground:
    """Clearance on the lattice, and in each cell the *node*: its best place to drive through."""

    def __init__(self, discs: Discs, obstacles: Obstacles) -> None:
        self.discs, self.obstacles, self.tiles = discs, obstacles, discs.tiles
        self.rim = Rim(discs)
        settings = discs.samples.settings
        self.radius, self.required = settings.robot_radius, settings.required_clearance
        self.preferred = self.required + 0.15 * self.radius  # m kept wherever there is room
        self.horizon = self.required + self.radius  # m; more clearance is not measured
        # A known obstacle is kept clear of the whole body, even if min_clearance is less.
        self.padding = max(self.radius - self.required, LOCATED_WITHIN * self.radius)
        self.intruders = NO_POINTS  # the standing hits that come within `padding` of a disc
        self._standing = NO_POINTS
        self.clearance = self.tiles.layer((CORNERS,), np.float16)
        self.bump = self.tiles.layer((CORNERS,), np.float16)  # what obstacles add to ω
        self.doubt = self.tiles.layer((CELLS,), np.float16)
        self.node_offset = self.tiles.layer((CELLS,), np.complex64)
        self.node_clearance = self.tiles.layer((CELLS,), np.float32)  # 0 where there is no node

    def update(self, slots: np.ndarray) -> np.ndarray:
        """Measure these tiles again. Returns the cells that differ."""
        differing = [np.empty(0, int)]
        layers = (self.clearance, self.bump, self.doubt, self.node_offset, self.node_clearance)
        for batch in batches(slots):
            differs = np.zeros((len(batch), CELLS), bool)
            for layer, values in zip(layers, self._measure(batch), strict=True):
                values = values.astype(layer.data.dtype).reshape(len(batch), -1)
                changed = values != layer.data[batch]
                differs |= changed[:, OWN] if changed.shape[1] == CORNERS else changed
                if changed.any():
                    layer.data[batch] = values
            tile, place = np.nonzero(differs)
            differing.append(batch[tile] * CELLS + place)
        return np.concatenate(differing)

    def sort_hits(self, changed: np.ndarray) -> np.ndarray:
        """Find the intruders, given the cells whose discs changed. Returns those that came or went.

        The other hits, such as those on walls, are beyond the rim, so they alter no clearance.
        """
        standing, before = self.obstacles.hits.points(), self.intruders
        tiles, reach = self.tiles, self.discs.samples.widest + self.padding
        intrudes, ask = among(standing, before), ~among(standing, self._standing)
        if len(standing) and len(changed):
            ask |= within_box(standing, tiles.point_of(changed), reach + tiles.pitch)
        ask = np.flatnonzero(ask)
        index = tiles.index_of(standing[ask])
        # A hit just outside every tile may still be within reach of a disc.
        intrudes[ask] = self.discs.depth(standing[ask], index, reach) > -self.padding
        outside = ask[index < CELLS]
        if len(outside):
            sides = standing[outside, None] + reach * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
            intrudes[outside] = (tiles.index_of(sides) >= CELLS).any(axis=1)
        self._standing, self.intruders = standing, standing[intrudes]
        went = before[~among(before, self.intruders)]
        return np.concatenate([went, self.intruders[~among(self.intruders, before)]])

    def nodes(self, index: np.ndarray) -> np.ndarray:
        return self.tiles.point_of(index) + self.node_offset.flat[index]

    def lower_bound(self, patch: Patch) -> np.ndarray:
        """A quick bound on clearance from the lattice alone; tight except along ridges.

        Squared distance minus |x|² is concave, so its interpolation never exceeds it.
        """
        index, across, up = patch
        squared = interpolate(self.clearance.flat[index].astype(float) ** 2, across, up)
        spread = self.tiles.pitch**2 * (across * (1 - across) + up * (1 - up))
        return np.sqrt(np.maximum(squared - spread, 0))

    def _measure(self, slots: np.ndarray) -> tuple[np.ndarray, ...]:
        tiles = self.tiles
        points = tiles.lattice(slots, SIDE + 1).ravel()
        gauge = Gauge(self, tiles.origin.data[slots] + (4 + 4j) * tiles.pitch, 5 * tiles.pitch)
        free = np.flatnonzero(self._covered(tiles.window(slots, 0, SIDE + 1).ravel()))
        free = free[~self.obstacles.contain(points[free])]
        clearance, uphill = np.zeros(len(points)), np.zeros(len(points), complex)
        to_obstacle = np.full(len(points), np.inf)
        clearance[free], uphill[free], to_obstacle[free] = gauge.measure(points[free])
        bump = np.log1p(
            BUMP_HEIGHT * np.exp(-0.5 * (to_obstacle / (BUMP_WIDTH * self.radius)) ** 2)
        )

        own = (np.arange(len(slots))[:, None] * CORNERS + OWN).ravel()
        best, offset = clearance[own], np.zeros(len(own), complex)
        stride = tiles.pitch / np.sqrt(2)
        tight = (best > self.required - stride) & (best < self.required + stride)
        at = own[tight]
        offset[tight], best[tight] = _climb(gauge, points[at], clearance[at], uphill[at], stride)
        best *= 1 - 1e-5  # float32 must never round a clearance up
        doubt, known = np.zeros(len(own)), np.flatnonzero(best)
        doubt[known] = self.discs.doubt(slots[known >> 6] * CELLS + (known & 63))
        is_node = (best >= self.required) & (doubt < 1)
        return clearance * ROUND_DOWN, bump / 2, doubt, offset * is_node, best * is_node

    def _covered(self, index: np.ndarray) -> np.ndarray:
        """Which lattice points lie in some disc."""
        offset, radius = self.discs.at(index)
        covered = np.abs(offset) < radius
        rest = np.flatnonzero(~covered)
        nearby = disc(round(self.discs.samples.widest / self.tiles.pitch + 0.3, 1))
        used = self.discs.source.flat[self.tiles.shifted(index[rest], nearby)].any(axis=1)
        offset, radius = self.discs.around(index[rest[used]], nearby)
        covered[rest[used]] = (np.abs(offset) < radius).any(axis=1)
        return covered


def _climb(
    gauge: Gauge, points: np.ndarray, clearance: np.ndarray, uphill: np.ndarray, stride: float
) -> tuple[np.ndarray, np.ndarray]:
    """Move up to `stride` away from the nearest edge, stopping midway to the opposite one.

    A driven track or a tight door is narrower than a cell, so a plain lattice would miss it.
    """
    far, far_uphill, _ = gauge.measure(points + stride * uphill)
    from_opposite = far * far_uphill - stride * uphill
    closing = np.maximum(2 * (clearance - dot(uphill, from_opposite)), 1e-12)
    ridge = ((np.abs(from_opposite) ** 2 - clearance**2) / closing).clip(0, stride)
    on_ridge = far.copy()
    short = ridge < 0.95 * stride
    on_ridge[short] = gauge.measure(points[short] + ridge[short] * uphill[short])[0]
    moved = np.where(on_ridge > far, ridge, stride)
    reached = np.maximum(on_ridge, far)
    return moved * uphill * (reached > clearance), np.maximum(reached, clearance)
