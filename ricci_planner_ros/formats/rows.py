"""What the readers of tables, arrays and bags hand over: positions, a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

CHUNK_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Rows:
    """Consecutive positions. Rows with different `ids` are never joined into one track."""

    values: np.ndarray  # one column for each role
    # "x", "y", then any of "height", "cost", "time", "z", "status", the covariances "xx", "xy" and
    # "yy", and "yaw" or "qx" to "qw"
    roles: tuple[str, ...]
    ids: np.ndarray | None = None  # integers
    frame: str = ""
    lines: Sequence[int] = ()  # each row's number in its file, from 1
    in_degrees: bool = False  # x is then the latitude, and y the longitude
    from_localiser: bool = False  # one robot's poses, with their times, as ROS reported them

    @property
    def xy(self) -> np.ndarray:
        return self.values[:, :2]

    def column(self, role: str) -> np.ndarray:
        """NaN if there is none."""
        if role in self.roles:
            return self.values[:, self.roles.index(role)]
        return np.full(len(self.values), np.nan)

    def by_id(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each id, and the indices of its rows."""
        if self.ids is None:
            yield 0, np.arange(len(self.values))
            return
        order = np.argsort(self.ids, kind="stable")
        ids, starts = np.unique(self.ids[order], return_index=True)
        yield from zip(ids.tolist(), np.split(order, starts[1:]), strict=True)
