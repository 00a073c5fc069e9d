"""The memory and everything derived from it, kept up to date tile by tile."""

from typing import NamedTuple

import numpy as np

from .arrays import distinct
from .body.rim import Ground
from .body.spare import Spare
from .cost_grid import CostSource
from .errors import InputError
from .freespace.clearance import ClearanceField
from .freespace.discs import Discs
from .freespace.solids import Solids
from .geometry import box_round
from .grid.tiles import Tiles, batches, cells_where, slot_of
from .memory.borrowed import BorrowedFloor
from .memory.store import Store
from .metric.conformal import ConformalField
from .metric.constraints import OneWay, SlopeLimit
from .metric.cost_layer import CostLayer
from .metric.density import Density
from .metric.metric import FloorMetric
from .metric.randers import Randers
from .metric.support import Support
from .metric.user_layer import UserLayer
from .obstacles.obstacle_set import ObstacleSet
from .roadmap.coarse_graph import CoarseGraph
from .roadmap.fine_graph import FineGraph
from .roadmap.nodes import Nodes
from .settings import Settings

EDGE_REACH = 5  # cells from a changed cell to the furthest edge whose cost it can alter
# What a tile is waiting for:
NEW = 1  # everything
LEARNED = 2  # its density, since its discs changed
STALE = 4  # a whole measurement
UNPROVED = 8  # even its clearance
REPRICED = 16  # its edges, since a cost layer changed


class BodyModel(NamedTuple):
    """What only a body whose heading matters needs."""

    ground: Ground
    spare: Spare


class WorldModel:
    """memory → freespace → metric → roadmap; each stage reads only those before it."""

    def __init__(self, settings: Settings, obstacles: ObstacleSet, pitch: float) -> None:
        self.tiles, self.obstacles, self.margins = Tiles(pitch), obstacles, settings.margins

        self.store = Store(self.tiles, settings.robot_radius, settings.max_samples)
        self.samples, self.traffic = self.store.samples, self.store.traffic
        self.borrowed = BorrowedFloor(self.samples)

        self.solids = Solids(obstacles, self.store.walls, self.store.map)
        self.discs = Discs(self.samples, self.borrowed)
        self.clearance = ClearanceField(self.discs, self.solids, self.margins)

        self.field = ConformalField(self.clearance, self.store.walls, self.margins)
        self.density = Density(self.store.passes, self.samples, self.borrowed)
        self.randers = Randers(self.traffic, settings) if settings.directed else None
        self.user_layers: dict[str, UserLayer] = {}
        self._own_layers: list[CostLayer] = [Support(self.clearance), self.density]
        if self.randers:
            self._own_layers.append(self.randers)
            if settings.one_way:
                self._own_layers.append(OneWay(self.randers))
            if settings.max_slope is not None:
                self._own_layers.append(SlopeLimit(self.randers, settings.max_slope))
        self.metric = FloorMetric(self.field, self.clearance)
        self.metric.use(self._own_layers)

        self.nodes = Nodes(self.clearance, self.margins)
        self.fine = FineGraph(self.nodes, self.metric, self.clearance)
        self.coarse = CoarseGraph(self.fine, self.density)

        self.body: BodyModel | None = None
        if settings.heading_matters:
            self.samples.reach_edges = True
            ground = Ground(self.clearance, self.store.swept)
            self.body = BodyModel(ground, Spare(self.clearance, ground, settings.shape))

        self.builds = 0  # counts the refreshes that changed something
        self._tiles_built = 1
        self._revision_taken = 0
        self._due = self.tiles.tile_layer(np.uint8)  # the flags of what waits to be built
        self._moved = np.empty(0, int)  # cells whose clearance changed since the last refresh
        self._is_built = True
        self.is_torn = False  # whether an update stopped midway, so that it must be built afresh

    @property
    def nbytes(self) -> int:
        tiles = self.tiles.nbytes + self.store.walls.tiles.nbytes
        edges = self.clearance.boundary.nbytes + (self.body.ground.nbytes if self.body else 0)
        return tiles + edges + self.coarse.nbytes

    def set_cost_layer(self, name: str, source: CostSource) -> None:
        layer = self.user_layers.get(name) or UserLayer(name, self.tiles)
        try:
            layer.follow(source)
        except InputError:
            if name not in self.user_layers:
                layer.release()
            raise
        self.user_layers[name], self._is_built = layer, False

    def remove_cost_layer(self, name: str) -> None:
        if layer := self.user_layers.pop(name, None):
            self._due.data[layer.release()] |= REPRICED
            self._is_built = False

    def refresh(self) -> None:
        """Rebuild what the changes since the last call can reach, and no more."""
        self.is_torn = True
        self._take_changes()
        if not self._is_built:
            self._build()
        self.is_torn = False

    def refresh_along(self, path: np.ndarray) -> None:
        """Only as much as it takes to judge a path. The rest waits for `refresh`."""
        if self.body or self.randers or not len(path):
            self.refresh()
            return
        self.is_torn = True
        self._take_changes()
        if not self._is_built:
            self._build_along(path)
        self.is_torn = False

    def _build(self) -> None:
        tiles = self.tiles
        self._update_costs()
        stale, repriced, new = (
            np.flatnonzero(self._due.data & flag) for flag in (STALE, REPRICED, NEW)
        )
        self._due.data[: tiles.count] = 0
        moved, self._moved = np.append(self._measure(stale), self._moved), self._moved[:0]
        if self.body:
            self.body.spare.update(stale)

        shaded = tiles.near(
            self.store.walls.take_shaded(), self.store.walls.tiles.size / 2 + tiles.pitch
        )
        moved = distinct(moved, self.field.keep_opacity(distinct(shaded, new)))
        self.field.update(distinct(tiles.near_cells(moved, tiles.size), new))
        reconnect = tiles.near_cells(moved, EDGE_REACH * tiles.pitch)
        reconnect = distinct(reconnect, tiles.ring(repriced))
        if self.randers:
            reconnect = distinct(reconnect, self.randers.update(new))

        # A hub follows the nodes and the density even where no edge has changed.
        self.coarse.update(distinct(self.fine.update(reconnect), slot_of(moved), repriced))
        self.builds, self._is_built = self.builds + 1, True

    def _build_along(self, path: np.ndarray) -> None:
        tiles = self.tiles
        if (longest := float(np.abs(np.diff(path)).max(initial=0))) > tiles.size:
            slots = tiles.in_box(box_round(path), tiles.pitch)
        else:
            slots = tiles.near(path, longest / 2 + 2 * tiles.pitch)
        unproved = slots[self._due.data[slots] & UNPROVED > 0]
        self._due.data[unproved] &= ~np.uint8(UNPROVED)
        for batch in batches(unproved):
            differs = self.clearance.keep(self.clearance.measure(batch))
            self._moved = distinct(self._moved, cells_where(batch, differs))
        self._update_costs()
        self.metric.update(slots)

    def _update_costs(self) -> None:
        """Bring the density and the user's layers up to date, and flag the tiles that differ."""
        due, learned = self._due.data, np.flatnonzero(self._due.data & LEARNED)
        due[learned] &= ~np.uint8(LEARNED)
        due[self.density.update(learned)] |= REPRICED
        for layer in self.user_layers.values():
            due[layer.update()] |= REPRICED
        self.metric.use([*self._own_layers, *self.user_layers.values()])

    def _take_changes(self) -> None:
        """Bring the discs and their boundary up to date, and flag the tiles that depend on them."""
        if any(layer.fault for layer in self.user_layers.values()):
            self._is_built = False  # It is read again, in case it has recovered.
        changes = self.obstacles.has_changes or self.borrowed.has_changes
        if self._revision_taken == self.store.revision and not changes:
            return
        self._revision_taken, self._is_built = self.store.revision, False
        tiles, borrowed = self.tiles, self.borrowed.update()
        self._due.data[self._tiles_built : tiles.count] |= NEW | LEARNED | STALE | UNPROVED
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
