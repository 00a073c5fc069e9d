"""What the readers of tables, arrays and bags hand over: positions, a chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

CHUNK_ROWS = 100_000

Progress = Callable[[float], None]  # Called with the share of the file read so far, 0 to 1.


@dataclass(frozen=True, eq=False)
class Rows:
    """Consecutive positions. Rows with different `ids` are never joined into one track."""

    values: np.ndarray  # one column for each role
    roles: tuple[str, ...]  # "x", "y", then "height", "cost" and "time" if the user named them
    ids: np.ndarray | None = None  # integers
    frame: str = ""
    lines: Sequence[int] = ()  # each row's number in its file, from 1

    @property
    def xy(self) -> np.ndarray:
        return self.values[:, :2]

    def by_id(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each id, and the indices of its rows."""
        if self.ids is None:
            yield 0, np.arange(len(self.values))
            return
        order = np.argsort(self.ids, kind="stable")
        ids, starts = np.unique(self.ids[order], return_index=True)
        yield from zip(ids.tolist(), np.split(order, starts[1:]), strict=True)
