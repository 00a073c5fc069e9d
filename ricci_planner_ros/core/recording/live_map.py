"""The map that a map server or a SLAM system keeps publishing."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..memory.known_map import Map, check_size
from ..planner import Planner
from ..shapes import Mask

OCCUPIED_FROM = 65  # per cent, as map_saver has it


class LiveMap:
    """Each version replaces the last, so a wall that SLAM has withdrawn does not linger."""

    def __init__(self, planner: Planner, take: Callable[[Map, Map | None], None]) -> None:
        """`take` is given each version, and the one before it."""
        self._planner, self._take = planner, take
        self.map: Map | None = None
        self.is_growing = False  # whether SLAM makes it, as more floor or a trajectory shows

    def set(
        self,
        data: ArrayLike,
        shape: tuple[int, int],
        resolution: float,
        origin: tuple[float, float],
    ) -> None:
        """Take an occupancy grid of `shape` rows and columns: 0 is free, and -1 unknown."""
        cells = _cells(data, shape, "the map")
        if cells.size:
            masks = (Mask(kind, resolution, origin) for kind in _free_and_occupied(cells))
            last, new = self.map, Map(*masks)
            self._become(new)
            self.is_growing = self.is_growing or bool(last and new.extends(last))

    def patch(self, data: ArrayLike, shape: tuple[int, int], row: int, column: int) -> None:
        cells = _cells(data, shape, "a map update")
        part = np.s_[row : row + shape[0], column : column + shape[1]]
        if not self.map or min(row, column) < 0 or self.map.free.cells[part].shape != shape:
            raise InputError("a map update lies outside the map, or came before it")
        free, occupied = self.map.free.cells.copy(), self.map.occupied.cells.copy()
        free[part], occupied[part] = _free_and_occupied(cells)
        self._become(
            Map(replace(self.map.free, cells=free), replace(self.map.occupied, cells=occupied))
        )

    def reapply(self) -> None:
        """Call after the memory was forgotten or replaced."""
        if self.map:
            self._become(self.map)

    def _become(self, new: Map) -> None:
        for mask in new.free, new.occupied:
            check_size(mask, self._planner.settings.robot_radius)
        self._take(new, self.map)
        self.map = new


def _cells(data: ArrayLike, shape: tuple[int, int], what: str) -> np.ndarray:
    cells = np.asarray(data).astype(np.int8, copy=False)
    if cells.size != shape[0] * shape[1]:
        raise InputError(f"{what} has {cells.size} cells, not {shape[1]} × {shape[0]}")
    return cells.reshape(shape)


def _free_and_occupied(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cells == 0, cells >= OCCUPIED_FROM
