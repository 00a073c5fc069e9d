"""The places where an obstacle or a cost layer shuts a way that the floor alone would allow."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from ..arrays import among, best_per_group, distinct
from ..freespace.solids import Culprit
from ..geometry import subdivide, to_xy, tree_of
from ..grid.tiles import NEIGHBOURS, as_points, batches, cells_where
from ..grid.window import Window
from ..roadmap.fine_graph import UNREACHED, backtrack, fixed_degree_graph
from ..world_model import WorldModel
from .request import Request

DRIVEN = 0.5  # passes
FLOOR_FROM = 0.9  # of the robot's radius, or of min_clearance if less, that a cell's disc must have
NEAREST_TILES = 2000  # in which a body's refusal looks for obstacles
SAME_PLACE = 5.0  # robot radii
MOST_WAYS = 16  # that a refusal lists
_BESIDE = Window(1, corners=False)


class Block(NamedTuple):
    culprits: list[Culprit]  # nearest first
    near: complex  # where proven ground stops
    far: complex  # and begins again


Way = list[Block]  # those on one way to the goal, in order


def shut_ways(request: Request, components: np.ndarray, ours: int, theirs: int) -> list[Way]:
    """One for each place at which a way from our component to theirs is first shut.

    Pose error lays floor under every wall. So if only such floor leads on, just one way is given.
    """
    likely, possible = _shut_cells(request, request.model.tiles.slots)
    ways = _Crossings(request, components, likely).ways(ours, theirs)
    return ways or _Crossings(request, components, possible).ways(ours, theirs)[:1]


def culprits_on(model: WorldModel, line: np.ndarray, reach: float) -> list[Culprit]:
    """All that stands on a polyline or within `reach` metres of it, nearest first."""
    points, tiles = subdivide(line, model.tiles.pitch / 2), model.tiles
    culprits = model.solids.around(points, reach)
    for layer in model.user_layers.values():
        i, j = tiles.cell_of(points)
        if len(closed := points[np.isinf(layer.at_cells((i + 1j * j) * tiles.pitch))]):
            culprits.append(Culprit(layer.name, complex(closed[len(closed) // 2]), 0.0))
    return sorted(culprits, key=lambda culprit: culprit.distance)


def on_known_ground(request: Request, start: complex, goal: complex) -> list[Culprit]:
    """What stands where there surely was a way, on the ground nearest to two ends."""
    model, tiles = request.model, request.model.tiles
    centres = tiles.centres(tiles.slots)
    slots = tiles.slots[
        np.argsort(np.abs(centres - start) + np.abs(centres - goal))[:NEAREST_TILES]
    ]
    cells = _shut_cells(request, slots)[0]
    points = tiles.point_of(cells)
    culprits = model.solids.around(points, tiles.pitch) if len(cells) else []
    for layer in model.user_layers.values():
        if len(closed := points[layer.may_close(cells)]):
            culprits.append(Culprit(layer.name, complex(closed[len(closed) // 2]), 0.0))
    return culprits


def _shut_cells(request: Request, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cells of floor that a solid or a cost layer has left without a node: those that surely
    were a way, and all of them."""
    model, margins, tiles = request.model, request.margins, request.model.tiles
    known, radius = model.store.map, margins.body_radius
    reach = margins.required + margins.padding + tiles.pitch
    likely, possible = [np.empty(0, int)], [np.empty(0, int)]
    for batch in batches(slots[(model.fine.cost_per_metre.data[slots] == 0).any(axis=1)]):
        request.poll()
        # Unordered samples miss a cell here and there, so a disc in the next one will do.
        radii = maximum_filter(model.discs.at(_BESIDE.cells(tiles, batch))[1], (1, 3, 3))
        has_disc = radii[(..., *_BESIDE.inner)] > FLOOR_FROM * min(margins.required, radius)
        no_node = model.fine.cost_per_metre.data[batch] == 0
        cells = cells_where(batch, no_node)
        cells = cells[has_disc.reshape(no_node.shape)[no_node] | known.free(tiles.point_of(cells))]
        points = tiles.point_of(cells)
        to_solid = model.solids.distances(points, reach)
        for layer in model.user_layers.values():
            to_solid[layer.may_close(tiles.shifted(cells, ((0, 0), *NEIGHBOURS))).any(axis=1)] = 0
        cells, points, to_solid = (column[to_solid < reach] for column in (cells, points, to_solid))
        to_map = np.where(known.occupied(points), 0, known.distance(points, reach))
        remembered = tree_of(model.store.walls.near(points, radius))
        is_sure = (model.density.passes.flat[cells] >= DRIVEN) | known.free(points)
        is_sure |= remembered.query(to_xy(points), distance_upper_bound=radius)[0] == np.inf
        likely.append(cells[is_sure & (to_map > np.maximum(to_solid, radius))])
        possible.append(cells)
    return distinct(*likely), distinct(*possible)


class _Crossings:
    """Each shut cell goes to the component of the nearest node. A *crossing* is a pair of cells
    that touch and went to different components."""

    def __init__(self, request: Request, components: np.ndarray, shut: np.ndarray) -> None:
        self._request, self._model = request, request.model
        model, tiles = request.model, request.model.tiles
        beside = distinct(tiles.shifted(shut, NEIGHBOURS))
        self._cells = cells = distinct(shut, beside[model.fine.cost_per_metre.flat[beside] > 0])
        around = tiles.shifted(cells, NEIGHBOURS)
        self._is_node = model.fine.cost_per_metre.flat[cells] > 0
        self._targets = cells.searchsorted(around).clip(max=len(cells) - 1).astype(np.int32)
        self._linked = among(around.ravel(), cells).reshape(around.shape)
        self._linked &= ~(self._is_node[:, None] & self._is_node[self._targets])
        self._components = components

    def ways(self, ours: int, theirs: int) -> list[Way]:
        """The shortest stretches of shut ground come first."""
        if not self._is_node.any():
            return []
        self._request.poll()
        lengths = np.where(self._linked, np.abs(as_points(NEIGHBOURS)), np.inf)
        depth, self._previous, node = dijkstra(
            fixed_degree_graph(self._targets, lengths), indices=np.flatnonzero(self._is_node),
            min_only=True, return_predecessors=True, limit=UNREACHED,
        )  # fmt: skip
        self._request.poll()
        label = self._components[self._model.coarse.of_cell.flat[self._cells[node.clip(0)]]]
        here, step = np.nonzero(self._linked & (node >= 0)[:, None])
        there = self._targets[here, step]
        here, there = here[label[here] != label[there]], there[label[here] != label[there]]
        if not len(here):
            return []
        width = depth[here] + depth[there] + 1
        best = self._best_of_each_place(here, there, label, width)
        here, there, width = here[best], there[best], width[best]

        # Which components lead on to theirs without coming back through ours, and by what crossing.
        size, onward = len(self._components), np.flatnonzero(label[here] != ours)
        pairs = label[there[onward]].astype(np.int64) * size + label[here[onward]]
        onward = onward[best_per_group(pairs, width[onward])]
        sides = label[there[onward]], label[here[onward]]
        left, after = dijkstra(
            csr_matrix((width[onward], sides), (size, size)),
            indices=theirs,
            return_predecessors=True,
        )
        leaving = {(label[here[row]], label[there[row]]): row for row in onward.tolist()}
        totals = np.where(label[here] == ours, width + left[label[there]], np.inf)
        ways: list[Way] = []
        for first in np.argsort(totals)[: min(np.isfinite(totals).sum(), MOST_WAYS)].tolist():
            chain = backtrack(after, int(label[there[first]]))[::-1]
            rows = [first, *(leaving[pair] for pair in pairwise(chain))]
            way = self._merged([self._block(here[row], there[row]) for row in rows])
            if way and not any(self._is_same(way[0], other[0]) for other in ways):
                ways.append(way)
        return ways

    def _best_of_each_place(
        self, here: np.ndarray, there: np.ndarray, label: np.ndarray, width: np.ndarray
    ) -> np.ndarray:
        """Rows of the busiest, and then narrowest, crossing in each unbroken line of them.

        Where parts of a line were driven, such as the doors of a wall, each is a place of its own.
        """
        passes = self._model.density.passes.flat[self._cells].astype(float)
        passes = np.minimum(passes[here], passes[there])
        is_driven = passes >= DRIVEN
        line = self._lines(here, there)
        rows = np.flatnonzero(is_driven | ~np.isin(line, line[is_driven]))
        keys = np.column_stack(
            [self._lines(here[rows], there[rows]), label[here[rows]], label[there[rows]]]
        )
        place = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        return rows[best_per_group(place, np.where(is_driven, -passes, width)[rows])]

    def _lines(self, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        """A label for each crossing, shared by those that touch."""
        member = np.zeros(len(self._cells), bool)
        member[here] = member[there] = True
        row, step = np.nonzero(self._linked & member[:, None] & member[self._targets])
        graph = csr_matrix((np.ones(len(row)), (row, self._targets[row, step])), (len(member),) * 2)
        return connected_components(graph, directed=False)[1][here]

    def _block(self, here: int, there: int) -> Block | None:
        model, margins = self._model, self._model.margins
        rows = backtrack(self._previous, int(here)) + backtrack(self._previous, int(there))[::-1]
        line = model.nodes.at(self._cells[rows])
        reach = margins.required + margins.padding
        found = culprits_on(model, line, reach + model.tiles.pitch)
        culprits = found[:1] + [culprit for culprit in found[1:] if culprit.distance < reach / 2]
        return Block(culprits, complex(line[0]), complex(line[-1])) if culprits else None

    def _merged(self, blocks: list[Block | None]) -> Way:
        """A few nodes beside an obstacle can make a component of their own."""
        way: Way = []
        for block in filter(None, blocks):
            if way and self._is_same(way[-1], block):
                way[-1] = way[-1]._replace(far=block.far)
            else:
                way.append(block)
        return way

    def _is_same(self, one: Block, other: Block) -> bool:
        apart = abs(one.culprits[0].point - other.culprits[0].point)
        names = [{culprit.name for culprit in block.culprits} for block in (one, other)]
        return names[1] <= names[0] and apart < SAME_PLACE * self._model.margins.body_radius
