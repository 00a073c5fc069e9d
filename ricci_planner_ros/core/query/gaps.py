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

Gap = tuple[complex, complex]


class ComponentBorders:
    """The nodes on the border of each component: those that lack an edge."""

    def __init__(self, model: WorldModel, components: np.ndarray) -> None:
        coarse, used = model.coarse, slice(model.tiles.count)
        on_border = (model.fine.weight.data[used] == np.inf).any(axis=2)
        tile, place = np.nonzero(on_border & (coarse.of_cell.data[used] > 0))
        self._points = model.nodes.at(cell_at(tile, place))
        self._component = components[coarse.of_cell.data[tile, place]].astype(np.int64)

    def of(self, component: int) -> np.ndarray:
        return self._points[self._component == component]

    def gaps(self, ours: int, theirs: int) -> list[Gap]:
        """The two ends of each gap along the chain of components whose gaps are narrowest."""
        chain = self._chain(ours, theirs)
        return [self._narrowest(*pair) for pair in pairwise(chain)]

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
