"""Where proven ground would have to be joined for two components to meet."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

from ..arrays import best_per_group, distinct
from ..geometry import to_xy, tree_of
from ..grid.tiles import cell_at
from ..roadmap.fine_graph import backtrack
from ..world_model import WorldModel

MOST_POINTS = 10_000  # that stand for the borders when choosing a chain of components
LONGEST_CUT, SAME_CUT = 10.0, 5.0  # robot radii along a driven way, and between two that are one
DRIVEN = 0.5  # passes
PROBES = np.linspace(0, 1, 21)  # along a cut

Gap = tuple[complex, complex]


class ComponentBorders:
    """The nodes on the border of each component: those that lack an edge."""

    def __init__(self, model: WorldModel, components: np.ndarray) -> None:
        coarse, used = model.coarse, slice(model.tiles.count)
        on_border = (model.fine.weight.data[used] == np.inf).any(axis=2)
        tile, place = np.nonzero(on_border & (coarse.of_cell.data[used] > 0))
        self._points = model.nodes.at(cell_at(tile, place))
        self._component = components[coarse.of_cell.data[tile, place]].astype(np.int64)
        self._model = model

    def of(self, component: int) -> np.ndarray:
        return self._points[self._component == component]

    def cut_ways(self, ours: int, theirs: int) -> list[Gap]:
        """The two ends of each stretch that was driven, is not proven now, and leads to theirs."""
        driven = self._passes(self._points) >= DRIVEN
        beyond, is_ours = self._component == theirs, self._component == ours
        while len(joined := self._cuts(driven & ~beyond & ~is_ours, driven & beyond)[0]):
            beyond |= np.isin(self._component, self._component[joined])
        near, far = (self._points[ends] for ends in self._cuts(driven & is_ours, driven & beyond))
        ways = []
        while len(near):
            ways.append((complex(near[0]), complex(far[0])))
            apart = np.abs(near - near[0]) > SAME_CUT * self._model.margins.body_radius
            near, far = near[apart], far[apart]
        return ways

    def gaps(self, ours: int, theirs: int) -> list[Gap]:
        """The two ends of each gap along the chain of components whose gaps are narrowest."""
        chain = self._chain(ours, theirs)
        return [self._narrowest(*pair) for pair in pairwise(chain)]

    def _passes(self, points: np.ndarray) -> np.ndarray:
        return self._model.density.passes.flat[self._model.tiles.index_of(points)]

    def _cuts(self, these: np.ndarray, those: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of rows, from two masks, between which all was driven. The busiest come first."""
        near, far = np.flatnonzero(these), np.flatnonzero(those)
        most = LONGEST_CUT * self._model.margins.body_radius
        length, nearest = tree_of(self._points[far]).query(
            to_xy(self._points[near]), distance_upper_bound=most
        )
        near, far = near[length < most], far[nearest[length < most]]
        lines = self._points[near, None] * (1 - PROBES) + self._points[far, None] * PROBES
        passes = self._passes(lines).min(axis=1)
        order = np.argsort(-passes, kind="stable")[: np.count_nonzero(passes >= DRIVEN)]
        return near[order], far[order]

    def _narrowest(self, one: int, other: int) -> Gap:
        near, far = self.of(one), self.of(other)
        distance, nearest = tree_of(far).query(to_xy(near))
        return complex(near[distance.argmin()]), complex(far[nearest[distance.argmin()]])

    def _chain(self, ours: int, theirs: int) -> list[int]:
        labels, firsts = np.unique(self._component, return_index=True)
        some = distinct(
            firsts, np.arange(0, len(self._points), len(self._points) // MOST_POINTS + 1)
        )
        if len(labels) == 2 or len(some) < 4:
            return [ours, theirs]
        points, component = self._points[some] - self._points[0], self._component[some]
        triangles = Delaunay(to_xy(points), qhull_options="QJ").simplices
        a, b = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
        a, b = a[component[a] != component[b]], b[component[a] != component[b]]
        size, widths = int(labels[-1]) + 1, np.abs(points[a] - points[b])
        best = best_per_group(component[a] * size + component[b], widths)
        graph = csr_matrix(
            (widths[best] ** 2 + 1e-9, (component[a][best], component[b][best])), (size, size)
        )
        chain = backtrack(dijkstra(graph, False, ours, return_predecessors=True)[1], theirs)
        return chain if len(chain) > 1 else [ours, theirs]
