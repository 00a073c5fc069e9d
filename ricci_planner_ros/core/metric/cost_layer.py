"""What every layer of cost has in common."""

import numpy as np

from ..grid.tiles import Patch, Tiles
from ..grid.traversal import pairs_parted

SEARCH_MARGIN = 0.9  # A search obeys tighter limits than the judge, so that its seed can be moved.


class CostLayer:
    """One reason why a metre may cost more, or a step may be closed. The defaults add nothing.

    `cells` and `steps` broadcast against each other, and only a step's direction matters.
    """

    breach = ""  # what a path does that it closes; it follows "the path" in a refusal
    in_use = True
    by_heading = False  # whether a step's direction matters; if not, factors are kept in the tiles
    is_directed = False  # whether it may treat a step and its reverse differently
    is_sharp = False  # whether its factor may change much from one cell to the next

    @property
    def varies_finely(self) -> bool:
        """Whether a route over whole tiles may misjudge it."""
        return self.is_sharp

    def factors(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray | float:
        """How many times as much a metre costs; inf closes the step."""
        return 1.0

    def cells_met(
        self, tiles: Tiles, starts: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows of steps, and (k, n) cells. A step is closed if all k cells of a column close it.

        By default it must pass between two closed cells. A track that is followed from sample to
        sample clips the corners of cells that it never drove in.
        """
        return pairs_parted(tiles, starts, steps)

    def closes(self, cells: np.ndarray, steps: np.ndarray, margin: float) -> np.ndarray:
        """Which steps are closed. A `margin` under 1 tightens any limit that the layer has."""
        return np.isinf(self.factors(cells, steps))

    def may_close(self, cells: np.ndarray) -> np.ndarray:
        """The cells in which some step is closed, even if only to a search."""
        return np.zeros(cells.shape, bool)

    def bend(self, patch: Patch, heading: np.ndarray) -> np.ndarray | float:
        """Its part of a geodesic's curvature to the left, in 1/m."""
        return 0.0
