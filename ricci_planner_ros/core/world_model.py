"""The memory and everything derived from it, kept up to date tile by tile."""

import numpy as np

from .arrays import distinct
from .body.rim import Ground
from .body.room import Room
from .freespace.blockers import Blockers
from .freespace.clearance import ClearanceField
from .freespace.discs import Discs
from .geometry import box_round
from .grid.tiles import Tiles, batches, cells_where, slot_of
from .memory.borrowed import BorrowedFloor
from .memory.store import Store
from .metric.conformal import ConformalField
from .metric.constraints import DirectionRules
from .metric.density import Density
from .metric.metric import FloorMetric
from .metric.randers import Randers
from .obstacles.obstacle_set import ObstacleSet
from .roadmap.coarse_graph import CoarseGraph
from .roadmap.fine_graph import FineGraph
from .roadmap.nodes import Nodes
from .settings import Settings

EDGE_REACH = 5  # cells from a changed cell to the furthest edge whose cost it can alter
# A tile is new; its discs changed; it needs measuring; and even its clearance is out of date.
NEW, LEARNED, STALE, UNPROVED = 1, 2, 4, 8


class WorldModel:
    """memory → freespace → metric → roadmap; each stage reads only those before it."""

    def __init__(self, settings: Settings, obstacles: ObstacleSet, pitch: float) -> None:
        self.tiles, self.obstacles, self.margins = Tiles(pitch), obstacles, settings.margins

        self.store = Store(self.tiles, settings.robot_radius, settings.max_samples)
        self.samples, self.traffic = self.store.samples, self.store.traffic
        self.borrowed = BorrowedFloor(self.samples)

        self.blockers = Blockers(obstacles, self.store.walls, self.store.map)
        self.discs = Discs(self.samples, self.borrowed)
        self.clearance = ClearanceField(self.discs, self.blockers, self.margins)

        self.field = ConformalField(self.clearance, self.store.walls, self.margins)
        self.density = Density(self.store.passes, self.samples, self.borrowed)
        randers = Randers(self.traffic, settings) if settings.directed else None
        rules = DirectionRules(randers, settings.one_way, settings.max_slope) if randers else None
        self.metric = FloorMetric(self.field, self.density, self.clearance, randers, rules)

        self.nodes = Nodes(self.clearance, self.margins)
        self.fine = FineGraph(self.nodes, self.metric, self.clearance)
        self.coarse = CoarseGraph(self.fine)

        self.body: tuple[Ground, Room] | None = None
        if settings.heading_matters:
            self.samples.reach_edges = True
            ground = Ground(self.clearance, self.store.swept)
            self.body = ground, Room(self.clearance, ground, settings.shape)

        self.builds = 0  # counts the refreshes that changed something
        self._tiles_built = 1
        self._revision_taken = 0
        self._due = self.tiles.tile_layer(np.uint8)  # the flags of what waits to be built
        self._moved = np.empty(0, int)  # cells whose clearance changed since the last refresh
        self._is_built = True

    @property
    def nbytes(self) -> int:
        tiles = self.tiles.nbytes + self.store.walls.tiles.nbytes
        edges = self.clearance.boundary.nbytes + (self.body[0].nbytes if self.body else 0)
        return tiles + edges + self.coarse.nbytes

    def refresh(self) -> None:
        """Rebuild what the changes since the last call can reach, and no more."""
        tiles, randers = self.tiles, self.metric.randers
        self._take_changes()
        if self._is_built:
            return
        self.builds, self._is_built = self.builds + 1, True
        stale, learned, new = (
            np.flatnonzero(self._due.data & flag) for flag in (STALE, LEARNED, NEW)
        )
        self._due.data[: tiles.count] = 0
        moved, self._moved = np.append(self._measure(stale), self._moved), self._moved[:0]
        if self.body:
            self.body[1].update(stale)

        shaded = tiles.near(
            self.store.walls.take_shaded(), self.store.walls.tiles.size / 2 + tiles.pitch
        )
        moved = distinct(moved, self.field.keep_opacity(distinct(shaded, new)))
        self.field.update(distinct(tiles.near_cells(moved, tiles.size), new))
        denser = self.density.update(distinct(learned, new))
        reconnect = distinct(tiles.near_cells(moved, EDGE_REACH * tiles.pitch), tiles.ring(denser))
        if randers:
            reconnect = distinct(reconnect, randers.update(new))

        # A hub follows the nodes and the density even where no edge has changed.
        self.coarse.update(distinct(self.fine.update(reconnect), slot_of(moved), denser))

    def refresh_along(self, path: np.ndarray) -> None:
        """Only as much as it takes to check a path. The rest waits for `refresh`."""
        if self.body or self.metric.randers or not len(path):
            self.refresh()
            return
        self._take_changes()
        tiles = self.tiles
        if (longest := float(np.abs(np.diff(path)).max(initial=0))) > tiles.size:
            slots = tiles.in_box(box_round(path), tiles.pitch)
        else:
            slots = tiles.near(path, longest / 2 + 2 * tiles.pitch)
        slots = slots[self._due.data[slots] & UNPROVED > 0]
        self._due.data[slots] &= ~np.uint8(UNPROVED)
        for batch in batches(slots):
            differs = self.clearance.keep(self.clearance.measure(batch))
            self._moved = distinct(self._moved, cells_where(batch, differs))

    def _take_changes(self) -> None:
        """Bring the discs and their boundary up to date, and flag the tiles that depend on them."""
        changes = self.obstacles.has_changes or self.borrowed.has_changes
        if self._revision_taken == self.store.revision and not changes:
            return
        self._revision_taken, self._is_built = self.store.revision, False
        tiles, borrowed = self.tiles, self.borrowed.update()
        self._due.data[self._tiles_built : tiles.count] = NEW | STALE | UNPROVED
        self._tiles_built = tiles.count
        learned = self.discs.update(np.append(self.samples.take_changes(), borrowed))
        self.clearance.boundary.update(learned)
        reach = self.samples.widest + self.margins.horizon + tiles.pitch
        blocked = self._near_changed_obstacles(learned, self.store.walls.take_changes())
        self._due.data[np.append(tiles.near_cells(learned, reach), blocked)] |= STALE | UNPROVED
        self._due.data[slot_of(learned)] |= LEARNED

    def _measure(self, slots: np.ndarray) -> np.ndarray:
        """One measurement serves three stages. Returns the cells that differ in any."""
        differing = [np.empty(0, int)]
        for batch in batches(slots):
            measured = self.clearance.measure(batch)
            differs = self.clearance.keep(measured) | self.field.keep_bumps(measured)
            differing.append(cells_where(batch, differs | self.nodes.keep(measured)))
        return np.concatenate(differing)

    def _near_changed_obstacles(self, learned: np.ndarray, walls: np.ndarray) -> np.ndarray:
        tiles = self.tiles
        reach = self.margins.horizon + self.margins.padding + tiles.pitch
        slots = [tiles.near(self.clearance.sort_hits(learned), reach)]
        slots.append(tiles.near(walls, reach + self.store.walls.tiles.pitch / 2))
        slots.append(tiles.near(self.store.map.take_changes(), reach))
        slots += [tiles.in_box(box, reach) for box in self.obstacles.take_changes()]
        return np.concatenate(slots)
