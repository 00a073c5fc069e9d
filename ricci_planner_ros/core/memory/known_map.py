"""The maps that the planner has been given. Their walls are hard limits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..geometry import NO_POINTS, Rigid, from_xy, to_xy, tree_of
from ..grid.point_index import PointIndex
from ..grid.tiles import Tiles
from ..obstacles.mask_outline import MOST_POINTS
from ..obstacles.obstacle_set import OUTLINE_SPACING
from ..shapes import Mask, MaskShape

MAX_CELLS = 150_000_000  # 600 × 600 m at 5 cm
KEPT = 0.5  # share of a map's walls, and of its floor, that its next version keeps at least
LONGEST_SIDE = 10_000  # robot radii: the side of a square as large as the largest map


def check_size(grid: Mask, body_radius: float) -> None:
    """Raise InputError for a grid that is too large to hold as a map."""
    left, right, bottom, top = grid.extent
    from_xy([(left, bottom), (right, top)], "a map's corners")
    if grid.cells.size > MAX_CELLS:
        raise InputError(f"the map has more than the limit of {MAX_CELLS:,} cells; crop it")
    if grid.cells.size * grid.resolution**2 > (most := (LONGEST_SIDE * body_radius) ** 2):
        raise InputError(
            f"the map covers more than the limit of {most / 1e6:g} km²; "
            "crop it, or check its resolution"
        )
    longest = MOST_POINTS * OUTLINE_SPACING * body_radius
    if 4 * grid.cells.size * grid.resolution > longest and MaskShape(grid).perimeter > longest:
        raise InputError(f"the map has more than the limit of {longest / 1000:g} km of edge")


@dataclass(frozen=True, eq=False)
class Map:
    """A cell that is neither free nor occupied is unknown."""

    free: Mask
    occupied: Mask

    def __post_init__(self) -> None:
        left, right, bottom, top = self.free.extent
        from_xy([(left, bottom), (right, top)], "a map's corners")
        if (self.free.extent, self.free.cells.shape) != (
            self.occupied.extent,
            self.occupied.cells.shape,
        ):
            raise InputError("a map's free and occupied masks must cover the same cells")

    @classmethod
    def of_floor(cls, free: Mask) -> "Map":
        """With walls on the false cells that touch true ones."""
        rim = ndimage.binary_dilation(free.cells, np.ones((3, 3))) & ~free.cells
        return cls(free, replace(free, cells=rim))

    def moved(self, motion: Rigid) -> "Map":
        if motion == Rigid():
            return self
        return Map(*(mask.moved(motion, grow=False) for mask in (self.free, self.occupied)))

    def same_as(self, other: "Map") -> bool:
        return (
            self.free.extent == other.free.extent
            and np.array_equal(self.free.cells, other.free.cells)
            and np.array_equal(self.occupied.cells, other.occupied.cells)
        )

    def extends(self, older: "Map") -> bool:
        """Whether it has floor where an older map knew nothing, and most of that one's walls."""
        known = replace(older.free, cells=older.free.cells | older.occupied.cells)
        is_larger = (self.free.cells & ~known.resampled_like(self.free)).any()
        return bool(is_larger) and older.occupied.share_in(self.occupied) >= KEPT

    def overruled_by(self, newer: "Map") -> "Map":
        """Less the cells of which a newer map knows."""
        known = replace(newer.free, cells=newer.free.cells | newer.occupied.cells)
        kept = ~known.resampled_like(self.free)
        return Map(*(replace(mask, cells=mask.cells & kept) for mask in (self.free, self.occupied)))


def newest_of(newest_first: Iterable[Map]) -> tuple[Map, ...]:
    """Oldest first, each less the cells of which a newer one knows."""
    kept: list[Map] = []
    for each in newest_first:
        for newer in kept:
            each = each.overruled_by(newer)
        if not kept or each.free.cells.any() or each.occupied.cells.any():
            kept.append(each)
    return tuple(kept[::-1])


def with_map(maps: tuple[Map, ...], new: Map, replacing: Map | None) -> tuple[Map, ...]:
    kept = (old for old in maps[::-1] if not (replacing and old.same_as(replacing)))
    return newest_of([new, *kept])


class KnownMap:
    def __init__(self, tiles: Tiles, body_radius: float) -> None:
        self._tiles, self._spacing = tiles, OUTLINE_SPACING * body_radius
        self.maps: tuple[Map, ...] = ()
        self.revision = 0
        self._outline = PointIndex(tiles, NO_POINTS)
        self._built: tuple[tuple[Map, ...], PointIndex] = (), self._outline  # at `take_changes`

    def set(self, maps: tuple[Map, ...]) -> None:
        if len(maps) == len(self.maps) and all(map(Map.same_as, maps, self.maps)):
            return
        outlines = [MaskShape(each.occupied).outline(self._spacing) for each in maps]
        self.maps, self._outline = (
            maps,
            PointIndex(self._tiles, np.concatenate([NO_POINTS, *outlines])),
        )
        self.revision += 1

    @property
    def points(self) -> np.ndarray:
        """On all the walls' faces."""
        return self._outline.points

    def near(self, places: np.ndarray, distance: float) -> np.ndarray:
        """Points on walls' faces that include every one within `distance` of the places."""
        return self._outline.near(places, distance)

    def distance(self, points: np.ndarray, most: float) -> np.ndarray:
        """To the nearest wall's face, or inf beyond `most`."""
        return tree_of(self.near(points, most)).query(to_xy(points), distance_upper_bound=most)[0]

    def occupied(self, points: np.ndarray) -> np.ndarray:
        return _any_at([each.occupied for each in self.maps], points)

    def free(self, points: np.ndarray) -> np.ndarray:
        return _any_at([each.free for each in self.maps], points)

    def take_changes(self) -> np.ndarray:
        """Places near all the walls that came or went since the last call."""
        (maps, outline), self._built = self._built, (self.maps, self._outline)
        if outline is self._outline:
            return NO_POINTS
        faces = np.setxor1d(outline.points, self._outline.points)
        centres = self._tiles.centres(self._tiles.slots)
        filled = self.occupied(centres) != _any_at([each.occupied for each in maps], centres)
        return np.concatenate([faces, centres[filled]])


def _any_at(masks: list[Mask], points: np.ndarray) -> np.ndarray:
    found = np.zeros(points.shape, bool)
    for mask in masks:
        found |= mask.at(points.real, points.imag)
    return found
