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
        before = np.where(np.isin(ids, self._ids), self._ids.searchsorted(ids), NEW)
        found = self._recognised(ids, current)
        if not self._continues(ids, found):  # An id may now mean another node.
            before[before != match_nodes(self.nodes, current)] = NEW
            while self._last and len(self._announced) >= self._heard - self._last[1]:
                self._announced.popleft()  # Else the last run's origin would pass for this one's.
            self._last = None
            found = self._recognised(ids, current)
        found = [self._last, *found] if self._last else found

        # Each node as it was last known: in the previous graph, or else when it was announced.
        known, kept = Nodes(current.places.copy()), before != NEW
        known.places[kept] = self.nodes.places[before[kept]]
        known.carried[kept] = self.nodes.carried[before[kept]]
        announced, places = self._announcements()
        rows = _serials(ids, found) - (self._heard - len(announced))
        fresh = (rows >= 0) & ~known.is_timed
        known.places[fresh], known.carried[fresh] = places[rows[fresh]], announced[rows[fresh]]
        current.inherit(known, np.where(kept | fresh, np.arange(len(ids)), NEW))
        self.nodes, self._ids, self._last = current, ids, found[-1] if found else None

    def _announcements(self) -> tuple[np.ndarray, np.ndarray]:
        announced = np.array(self._announced).reshape(-1, 4)
        return announced, announced[:, 1] + 1j * announced[:, 2]

    def _recognised(self, ids: np.ndarray, current: Nodes) -> list[tuple[int, int]]:
        """The id and serial of each node after the last that is still where it was announced."""
        indices, rows = equal_places(current.places, self._announcements()[1])
        serials = rows + self._heard - len(self._announced)
        is_later = serials > (self._last[1] if self._last else -1)
        return list(zip(ids[indices][is_later].tolist(), serials[is_later].tolist(), strict=True))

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
