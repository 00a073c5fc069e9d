"""Where proven ground would have to be joined for two islands to meet."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

from .atlas import Atlas
from .geometry import best_per_group, distinct, to_xy, tree_of
from .links import backtrack
from .tiles import CELLS

MOST_POINTS = 10_000  # that stand for the shores when choosing a chain of islands


class Shores:
    """The nodes on the edge of each island: those that lack a link."""

    def __init__(self, atlas: Atlas, islands: np.ndarray) -> None:
        regions, used = atlas.regions, slice(atlas.tiles.count)
        on_edge = (atlas.links.weight.data[used] == np.inf).any(axis=2)
        tile, place = np.nonzero(on_edge & (regions.of_cell.data[used] > 0))
        self._points = atlas.ground.nodes(tile * CELLS + place)
        self._island = islands[regions.of_cell.data[tile, place]].astype(np.int64)

    def of(self, island: int) -> np.ndarray:
        return self._points[self._island == island]

    def gaps(self, ours: int, theirs: int) -> list[tuple[complex, complex]]:
        """The two ends of each gap along the chain of islands whose gaps are narrowest."""
        chain = self._chain(ours, theirs)
        return [self._narrowest(*pair) for pair in pairwise(chain)]

    def _narrowest(self, one: int, other: int) -> tuple[complex, complex]:
        near, far = self.of(one), self.of(other)
        distance, nearest = tree_of(far).query(to_xy(near))
        return complex(near[distance.argmin()]), complex(far[nearest[distance.argmin()]])

    def _chain(self, ours: int, theirs: int) -> list[int]:
        labels, firsts = np.unique(self._island, return_index=True)
        some = distinct(
            firsts, np.arange(0, len(self._points), len(self._points) // MOST_POINTS + 1)
        )
        if len(labels) == 2 or len(some) < 4:
            return [ours, theirs]
        points, island = self._points[some] - self._points[0], self._island[some]
        triangles = Delaunay(to_xy(points), qhull_options="QJ").simplices
        a, b = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
        a, b = a[island[a] != island[b]], b[island[a] != island[b]]
        size, widths = int(labels[-1]) + 1, np.abs(points[a] - points[b])
        best = best_per_group(island[a] * size + island[b], widths)
        graph = csr_matrix(
            (widths[best] ** 2 + 1e-9, (island[a][best], island[b][best])), (size, size)
        )
        chain = backtrack(dijkstra(graph, False, ours, return_predecessors=True)[1], theirs)
        return chain if len(chain) > 1 else [ours, theirs]
