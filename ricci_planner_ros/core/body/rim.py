"""The points that a body must keep out of: obstacles, and the edge of all known ground."""

from typing import NamedTuple

import numpy as np

from ..footprint import Footprint
from ..freespace.clearance import ClearanceField
from ..geometry import NO_POINTS, tree_of
from ..grid.tiles import SIDE, batches
from ..memory.swept import Swept
from ..poses import Poses

# In robot radii:
SLACK = 0.1  # that the edge of swept ground is moved out by, so that one pass can be driven again
HIDDEN = 0.05  # that a corner can poke between two points of an outline; twice this for discs
NEAR_SWEPT = 0.2  # within which a laser hit off the discs still matters
PROBES = np.linspace(0, 1, 9)  # along a step whose ends leave its clearance in doubt


class Pairs(NamedTuple):
    """Points of the rim, each with a pose that it is near."""

    pose: np.ndarray
    point: np.ndarray
    local: np.ndarray  # the point in that pose's frame
    gap: np.ndarray  # m from the body, less the point's own allowance
    away: np.ndarray  # the direction in that frame in which the gap grows


class Rim:
    """A part of the rim, for as long as the ground does not change."""

    def __init__(self, points: np.ndarray, allowance: np.ndarray) -> None:
        self.points, self.allowance, self.tree = points, allowance, tree_of(points)

    def pairs(self, shape: Footprint, poses: Poses, within: float) -> Pairs:
        """They include all whose gap is under `within`."""
        turns = np.exp(1j * poses.yaws)
        reach = shape.reach + within + self.allowance.max(initial=0)
        near = tree_of(poses.places + shape.centre * turns).sparse_distance_matrix(
            self.tree, reach, output_type="ndarray"
        )
        pose, point = near["i"], near["j"]
        local = (self.points[point] - poses.places[pose]) * turns.conj()[pose]
        gap, away = shape.measure(local)
        gap -= self.allowance[point]
        return Pairs(*(column[gap < within] for column in (pose, point, local, gap, away)))

    def gaps(self, shape: Footprint, poses: Poses, most: float) -> np.ndarray:
        """Each pose's least gap, up to `most`."""
        least, pairs = np.full(len(poses), most), self.pairs(shape, poses, most)
        np.minimum.at(least, pairs.pose, pairs.gap)
        return least

    def swept_gaps(self, shape: Footprint, path: Poses, needed: float, most: float) -> np.ndarray:
        """A lower bound on the gap all through each short step, up to `most`.

        A gap changes no faster than the body moves. Where that says too little, look in between.
        """
        moves = path.displacements(shape.circumscribed)
        pairs = self.pairs(shape, path, most + moves.max() / 2)
        step = np.concatenate([pairs.pose - 1, pairs.pose])
        real = (step >= 0) & (step < len(moves))
        step, point, gap = step[real], np.tile(pairs.point, 2)[real], np.tile(pairs.gap, 2)[real]
        bound = gap - moves[step] / 2
        doubtful = np.flatnonzero(bound < max(needed, gap.min(initial=most)))
        for rows in np.array_split(doubtful, len(doubtful) // 20_000 + 1):
            steps, which = np.unique(step[rows], return_inverse=True)
            between = path[steps, None].towards(path[steps + 1, None], PROBES)
            local = (self.points[point[rows], None] - between.places[which]) * np.exp(
                -1j * between.yaws
            )[which]
            bound[rows] = shape.gap(local).min(axis=1) - self.allowance[point[rows]]
            bound[rows] -= moves[step[rows]] * PROBES[1] / 2
        least = np.full(len(moves), most)
        np.minimum.at(least, step, bound)
        return least


class Ground:
    """The union of the discs and of swept ground."""

    def __init__(self, field: ClearanceField, swept: Swept) -> None:
        self._field, self.swept, self.tiles = field, swept, field.tiles
        self._radius = field.margins.body_radius
        self._edges: dict[int, np.ndarray] = {}  # of swept ground, off the discs, by tile

    @property
    def nbytes(self) -> int:
        return sum(points.nbytes for points in self._edges.values())

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which points are on it, and in no obstacle."""
        return (self.is_swept(points) | self._on_discs(points)) & ~self._field.solids.contain(
            points
        )

    def is_swept(self, points: np.ndarray) -> np.ndarray:
        return self.swept.depth(points) >= -SLACK * self._radius

    def hits(self) -> np.ndarray:
        """The sorted laser hits that stand on it or near it."""
        hits = self._field.solids.hits.points()
        on_swept = self.swept.depth(hits) > -NEAR_SWEPT * self._radius
        return np.union1d(self._field.hits_in_free_space, hits[on_swept])

    def rim(
        self,
        around: np.ndarray,
        reach: float,
        standing: tuple[Footprint, Poses] | None = None,
        hits: np.ndarray | None = None,
        overhang: float = 0.0,
    ) -> Rim:
        """All within `reach` of some points. A body that is `standing` adds its own ground.

        `overhang` is the metres by which a body may leave swept ground.
        """
        field, radius, tiles = self._field, self._radius, self.tiles
        arcs, slots = field.boundary.near(around, reach), tiles.near(around, reach + tiles.pitch)
        arcs = arcs[~self.is_swept(arcs)] if self.swept.in_use else arcs
        edges = np.concatenate(
            [NO_POINTS, *(self._edges.get(s, NO_POINTS) for s in slots.tolist())]
        )
        if standing:
            shape, pose = standing
            loop = shape.outline(HIDDEN * radius)
            own = pose.places + (
                loop + shape.measure(loop * (1 + 1e-6))[1] * SLACK * radius
            ) * np.exp(1j * pose.yaws)
            arcs, edges = (p[shape.gap(pose.local(p)) > SLACK * radius] for p in (arcs, edges))
            edges = np.append(edges, own[~self.holds(own)])
        solids = field.solids.near(around, reach, hits)
        allowances = (
            field.margins.padding + HIDDEN * radius,
            2 * HIDDEN * radius,
            HIDDEN * radius - overhang,
        )
        parts = solids, arcs, edges
        return Rim(np.concatenate(parts), np.repeat(allowances, [len(part) for part in parts]))

    def update(self, slots: np.ndarray) -> None:
        """Trace the edge of swept ground again in these tiles."""
        for batch in batches(slots) if self.swept.in_use else ():
            tile, points = self._trace(batch)
            exposed = ~self._on_discs(points)
            tile, points = tile[exposed], points[exposed]
            for slot in batch.tolist():
                self._edges.pop(slot, None)
            for row in np.unique(tile).tolist():
                self._edges[int(batch[row])] = points[tile == row]

    def _trace(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the edge crosses the lines of the fine lattice, and those halfway between them."""
        lattice = self.swept.depths
        side = SIDE * lattice.per_side
        own = np.s_[:, side : 2 * side + 1, side : 2 * side + 1]
        depth = self.swept.metres(lattice.windows(slots, 1)[own].astype(np.float32))
        depth += SLACK * self._radius
        tiles, points = [], []
        for across, along, values in ((1, 1j, depth), (1j, 1, depth.transpose(0, 2, 1))):
            for shift, lines in ((0, values[:, :-1]), (0.5, (values[:, :-1] + values[:, 1:]) / 2)):
                tile, line, first = np.nonzero((lines[..., :-1] < 0) != (lines[..., 1:] < 0))
                here, there = lines[tile, line, first], lines[tile, line, first + 1]
                tiles.append(tile)
                points.append(across * (line + shift) + along * (first + here / (here - there)))
        tile = np.concatenate(tiles)
        corner = self.tiles.origin.data[slots[tile]] + lattice.first
        return tile, corner + lattice.pitch * np.concatenate(points)

    def _on_discs(self, points: np.ndarray) -> np.ndarray:
        field, discs = self._field, self._field.discs
        inside = field.lower_bound(self.tiles.patch(points)) > 0
        rest = points[~inside]
        inside[~inside] = discs.depth(rest, self.tiles.index_of(rest), discs.samples.widest) > 0
        return inside
