"""The ground that a whole footprint has covered, and the poses in which it did."""

from functools import cached_property

import numpy as np

from ..arrays import best_per_group, distinct, ragged
from ..footprint import Footprint
from ..geometry import Rigid
from ..grid.fine_lattice import FineLattice
from ..grid.layer import Layer
from ..grid.tiles import Tiles, as_points, cells_of, slot_of, square
from ..poses import Poses, wrapped
from .samples import Samples
from .steps import TOLERANCE

PER_SIDE = 4  # points along a cell; with fewer, a corner would lose more than the proof's slack
HEADINGS = 16  # Each cell keeps one pose for each of these, in each gear.
GEARS = 2
BAND = 0.25  # robot radii either side of the edge within which depth is kept
LONGEST_SHIFT = 1.0  # robot radii that the body moves between two stamps
LONGEST_SWING = 0.07  # robot radii that turning moves a corner between two stamps
WIDEST_TURN = 0.8  # rad in a step, beyond which nobody knows how it was made
GROUP = 12  # poses that are stamped at once
_FULL = 255  # the code of a depth of BAND or more; 0 is that far outside


class Swept:
    """Each point holds the most that it has been inside the body, so edges lie between points."""

    def __init__(self, samples: Samples) -> None:
        self._samples, self.tiles, self._radius = samples, samples.tiles, samples.body_radius
        self.in_use = False
        self._changed = self.tiles.tile_layer(bool)
        self.revision = 0

    @cached_property
    def depths(self) -> FineLattice:
        """Made on first use, like the poses, so that a round robot pays for neither."""
        return FineLattice(self.tiles, PER_SIDE, np.uint8)

    @cached_property
    def _poses(self) -> Layer:
        return self.tiles.cell_layer(np.uint8, columns=3 * HEADINGS * GEARS)  # 0 for none

    def depth(self, points: np.ndarray) -> np.ndarray:
        """How deep each point lies in swept ground, in metres; negative outside it."""
        return self.metres(self.depths.at(points) if self.in_use else np.zeros(len(points)))

    def metres(self, codes: np.ndarray) -> np.ndarray:
        return (codes * (2 / _FULL) - 1) * BAND * self._radius

    def add_motion(self, shape: Footprint, held: Poses, starts: Poses, ends: Poses) -> None:
        """Learn poses, and the steps between them that the body is believed to have made."""
        ahead, left, turn = starts.step_to(ends)
        length, swing = np.hypot(ahead, left), np.abs(turn) * shape.circumscribed
        # It is an arc, or so short or so straight that the order of turning and driving is moot.
        plain = (np.minimum(length, swing) <= self._radius) | (
            np.abs(left) <= TOLERANCE * self._radius
        )
        pieces = np.maximum(length / LONGEST_SHIFT, swing / LONGEST_SWING) / self._radius
        pieces = np.maximum(pieces, length / self.tiles.pitch).astype(int) + 1
        step, piece = ragged(pieces * (plain & (np.abs(turn) <= WIDEST_TURN)))
        between = starts[step].towards(ends[step], (piece + 1) / pieces[step])
        alone = held[
            ~np.isin(held.places + 1e3j * held.yaws, (ends.places + 1e3j * ends.yaws)[step])
        ]
        for poses, reversing in ((alone, np.zeros(len(alone), bool)), (between, ahead[step] < 0)):
            for first in range(0, len(poses), GROUP):
                self._stamp(shape, poses[first : first + GROUP])
            self.add_poses(poses, reversing)

    def add_poses(self, poses: Poses, reversing: np.ndarray) -> None:
        """The latest is kept, so that the last lap stays whole, and in each gear for its cusps."""
        index, turns = self.tiles.index_of(poses.places), poses.yaws * HEADINGS / (2 * np.pi)
        state = (index * HEADINGS + np.rint(turns).astype(int) % HEADINGS) * GEARS + reversing
        latest = best_per_group(state, -np.arange(len(state)))
        latest = latest[slot_of(index[latest]) > 0]
        offset = (poses.places - self.tiles.point_of(index))[latest] / self.tiles.pitch
        shares = np.column_stack([offset.real, offset.imag, (turns - np.rint(turns))[latest]])
        self._touch(slot_of(index[latest]))
        # Never quite on an edge, from which a restart could move it into the next one's place.
        self._poses.data.reshape(-1, 3)[state[latest]] = np.rint(128 + 252 * shares).clip(3, 253)

    def poses_in(self, cells: np.ndarray) -> tuple[Poses, np.ndarray, np.ndarray, np.ndarray]:
        """Those kept in some cells, with each one's row in `cells`, nearest heading and gear."""
        codes = np.zeros((0, HEADINGS, GEARS, 3), np.uint8)
        if self.in_use:
            codes = self._poses.data.reshape(-1, HEADINGS, GEARS, 3)[cells]
        row, heading, gear = np.nonzero(codes[..., 0])
        x, y, turns = (codes[row, heading, gear].T - 128.0) / 252
        places = self.tiles.point_of(cells[row]) + self.tiles.pitch * (x + 1j * y)
        return Poses(places, wrapped((heading + turns) * 2 * np.pi / HEADINGS)), row, heading, gear

    def count_in(self, cells: np.ndarray) -> np.ndarray:
        """How many poses are kept in each cell."""
        if not self.in_use:
            return np.zeros(len(cells), int)
        return np.count_nonzero(
            self._poses.data.reshape(-1, HEADINGS * GEARS, 3)[cells, :, 0], axis=1
        )

    def add_depths(self, places: np.ndarray, codes: np.ndarray) -> None:
        """Rows of codes for the cells at these places."""
        used = codes.any(axis=1)
        places, codes = places[used], codes[used]
        if not (fits := self.tiles.has_tile(places)).all():
            fits = self._samples.make_tiles(places, np.ones(len(places), bool), 0.0, spared=1)
        index, table = self.tiles.index_of(places[fits]), self._table
        self._touch(slot_of(index))
        table[index] = np.maximum(table[index], codes[fits])

    def add_resampled(
        self, radius: float, motion: Rigid, places: np.ndarray, codes: np.ndarray
    ) -> None:
        """The same, from a robot of any radius, and moved."""
        if radius == self._radius and motion == Rigid():
            self.add_depths(places, codes)
            return
        theirs = Swept(
            Samples(Tiles(self.tiles.pitch * radius / self._radius), radius, len(places) * 64)
        )
        theirs.add_depths(places, codes)
        reach = int(theirs.tiles.pitch / self.tiles.pitch / 2) + 1
        for part in np.array_split(places, len(places) * reach**2 // 2000 + 1):
            i, j = self.tiles.cell_of(motion.of_points(part))
            cells = (
                distinct((i + 1j * j)[:, None] + as_points(square(-reach, reach + 1)))
                * self.tiles.pitch
            )
            points = (cells[:, None] + self.depths.offsets).ravel()
            depths = theirs.depths.at(motion.inverse.of_points(points))
            self.add_depths(
                cells,
                self._codes(theirs.metres(depths)).reshape(len(cells), -1)
                * (depths > 0).reshape(len(cells), -1),
            )

    def export(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        if not self.in_use:
            return {}
        cells = cells_of(self.tiles.slots).ravel()
        cells = cells[self._table[cells].any(axis=1)]
        poses, _, _, gears = self.poses_in(cells)
        return {
            "swept": (self.tiles.point_of(cells), self._table[cells]),
            "poses": (poses.places, np.column_stack([poses.yaws, gears]).astype(np.float32)),
        }

    def forget(self, cells: np.ndarray) -> None:
        if self.in_use:
            self._touch(slot_of(cells))
            self._table[cells] = 0
            self._poses.data.reshape(-1, 3 * HEADINGS * GEARS)[cells] = 0

    def take_changes(self) -> np.ndarray:
        """The tiles changed since the last call."""
        return self._changed.take_flagged()

    @property
    def _table(self) -> np.ndarray:
        return self.depths.layer.data.reshape(-1, PER_SIDE**2)

    def _codes(self, metres: np.ndarray) -> np.ndarray:
        return ((metres / (BAND * self._radius) + 1) * _FULL / 2).clip(0, _FULL).astype(np.uint8)

    def _stamp(self, shape: Footprint, poses: Poses) -> None:
        pitch, rim = self.tiles.pitch, shape.reach + BAND * self._radius + self.tiles.pitch
        centres = poses.places + shape.centre * np.exp(1j * poses.yaws)
        if np.abs(centres - centres[0]).max() > 2 * rim:
            for half in np.array_split(np.arange(len(poses)), 2):
                self._stamp(shape, poses[half])
            return
        i, j = self.tiles.cell_of(centres)
        reach = int(rim / pitch)
        x, y = (np.arange(k.min() - reach, k.max() + reach + 1) for k in (i, j))
        cells = (x[:, None] + 1j * y).ravel() * pitch
        # Depth changes no faster than distance, so only cells on an edge need each of their points.
        coarse = -shape.gap(poses.local(cells[:, None]))
        best, doubt = coarse.max(axis=1), BAND * self._radius + abs(self.depths.first)
        codes = np.where(best >= doubt, _FULL, 0).astype(np.uint8)[:, None].repeat(PER_SIDE**2, 1)
        edge = (np.abs(best) < doubt) & (
            self._table[self.tiles.index_of(cells)].min(axis=1) < _FULL
        )
        points = cells[edge, None] + self.depths.offsets
        codes[edge] = self._codes(-shape.gap(poses.local(points[..., None])).min(axis=2))
        self.add_depths(cells, codes)

    def _touch(self, slots: np.ndarray) -> None:
        if len(slots):
            self.in_use = True
            self._changed.data[slots] = True
            self.revision += 1
