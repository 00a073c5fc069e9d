"""slam_toolbox numbers its nodes, and announces each on `pose`, with its time and its heading."""

from collections import deque

import numpy as np

from .matching import equal_places, match_nodes
from .nodes import NEW, Nodes
from .track import TimedPose

MOST_ANNOUNCED = 1000  # poses that are kept; a graph normally follows within ten


class ToolboxGraph:
    """An announcement has no number, but a node is exactly where it was announced until a loop
    is closed. Nodes that moved before any graph showed them are found by counting: between two
    nodes that were recognised, there must be as many announcements as numbers."""

    def __init__(self) -> None:
        self.nodes, self._ids = Nodes(), np.empty(0, int)
        self._announced: deque[TimedPose] = deque(maxlen=MOST_ANNOUNCED)
        self._heard = 0  # announcements in all; the count before each is its serial
        self._last: tuple[int, int] | None = None  # the id and serial of the last node recognised

    def announce(self, pose: TimedPose) -> None:
        self._announced.append(pose)
        self._heard += 1

    def update(self, ids: np.ndarray, current: Nodes) -> None:
        """Take a graph whose nodes have these rising ids."""
        announced = np.array(self._announced).reshape(-1, 4)
        places, first_serial = announced[:, 1] + 1j * announced[:, 2], self._heard - len(announced)
        indices, rows = equal_places(current.places, places)
        found = list(zip(ids[indices].tolist(), (rows + first_serial).tolist(), strict=True))
        before = np.where(np.isin(ids, self._ids), self._ids.searchsorted(ids), NEW)
        if self._last:
            found = [node for node in found if node[1] > self._last[1]]
        if not self._continues(ids, found):  # An id may now mean another node.
            before[before != match_nodes(self.nodes, current)] = NEW
            self._last = None
        found = [self._last, *found] if self._last else found

        # Each node as it was last known: in the previous graph, or else when it was announced.
        known, kept = Nodes(current.places.copy()), before != NEW
        known.places[kept] = self.nodes.places[before[kept]]
        known.carried[kept] = self.nodes.carried[before[kept]]
        rows = _serials(ids, found) - first_serial
        fresh = (rows >= 0) & ~known.is_timed
        known.places[fresh], known.carried[fresh] = places[rows[fresh]], announced[rows[fresh]]
        current.inherit(known, np.where(kept | fresh, np.arange(len(ids)), NEW))
        self.nodes, self._ids, self._last = current, ids, found[-1] if found else None

    def _continues(self, ids: np.ndarray, found: list[tuple[int, int]]) -> bool:
        """Whether the graph has grown by just the nodes that were announced."""
        if self._last and found:
            return found[0][0] - self._last[0] == found[0][1] - self._last[1]
        return not found and len(self._ids) > 0 and ids[-1] == self._ids[-1]


def _serials(ids: np.ndarray, found: list[tuple[int, int]]) -> np.ndarray:
    """Which announcement was each node's, or a negative number if that is not certain."""
    if not found:
        return np.full(len(ids), -1)
    known_ids, serials = np.array(sorted(found)).T
    offsets = np.r_[np.nan, serials - known_ids, np.nan]
    below = offsets[known_ids.searchsorted(ids, "right")]
    above = offsets[known_ids.searchsorted(ids, "left") + 1]
    return np.where(below == above, ids + below, -1).astype(int)
