"""All that blocks known ground just now."""

import numpy as np

from ..errors import InputError
from ..geometry import NO_POINTS, within_box
from ..grid.point_index import PointIndex
from ..grid.tiles import Tiles
from ..settings import Settings
from ..shapes import MaskShape, Shape
from .laser_hits import LaserHits

OUTLINE_SPACING = 0.1  # robot radii; a corner can hide half of this between two points
MOST_MASK_POINTS = 20_000_000  # of outline: 400 km for a robot of radius 0.2 m
MOST_CHANGES = 256  # boxes that wait for a refresh


class ObstacleSet:
    """Named shapes and laser hits, all reduced to points that a path must keep away from."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.hits = LaserHits(settings)
        self.shapes: dict[str, Shape] = {}
        self._outlines: dict[str, np.ndarray] = {}
        self._masks: dict[str, PointIndex] = {}  # Their outlines are too long to search whole.
        self._changed: list[np.ndarray] = []

    def configure(self, settings: Settings) -> None:
        self.settings = self.hits.settings = settings

    def place(self, name: str, shape: Shape) -> bool:
        """Returns whether anything changed."""
        spacing = OUTLINE_SPACING * self.settings.robot_radius
        is_mask = isinstance(shape, MaskShape)
        others = sum(
            len(self._outlines[other]) for other in self.shapes.keys() - {name, *self._masks}
        )
        room = MOST_MASK_POINTS if is_mask else self.settings.max_obstacle_points - others
        if shape.perimeter / spacing > room or len(outline := shape.outline(spacing)) > room:
            limit = (
                f"the limit of {room * spacing:.0f} m"
                if is_mask
                else "is left under max_obstacle_points"
            )
            raise InputError(
                f"obstacle {name!r} has {shape.perimeter:.0f} m of outline, more than {limit}"
            )
        if name in self.shapes and np.array_equal(outline, self._outlines[name]):
            return False
        self.remove(name)
        if len(outline):
            self.shapes[name], self._outlines[name] = shape, outline
            self._note(outline)
            if is_mask:
                self._masks[name] = PointIndex(Tiles(self.settings.lattice_pitch), outline)
        return True

    def remove(self, name: str) -> np.ndarray:
        """Returns its outline."""
        self._masks.pop(name, None)
        outline = self._outlines.pop(name, NO_POINTS)
        if self.shapes.pop(name, None):
            self._note(outline)
        return outline

    def near(
        self, points: np.ndarray, distance: float, hits: np.ndarray | None = None
    ) -> np.ndarray:
        """Obstacle points that include every one within `distance` of the points.

        `hits` takes the place of those that stand.
        """
        hits = self.hits.points() if hits is None else hits
        if not len(points) or not (len(hits) or self.shapes):
            return NO_POINTS
        small = (outline for name, outline in self._outlines.items() if name not in self._masks)
        every = np.concatenate(
            [hits, *small, *(m.near(points, distance) for m in self._masks.values())]
        )
        return every[within_box(every, points, distance)]

    def contain(self, points: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(points), bool)
        for name, shape in self.shapes.items():
            if name in self._masks:
                inside |= shape.contains(points)
                continue
            near = within_box(points, self._outlines[name], self.settings.robot_radius)
            if near.any():
                inside[near] |= shape.contains(points[near])
        return inside

    @property
    def has_changes(self) -> bool:
        return bool(self._changed) or self.hits.has_changes

    def take_changes(self) -> list[np.ndarray]:
        """Two corners of a box round each shape that came or went."""
        boxes, self._changed, self.hits.has_changes = self._changed, [], False
        return boxes

    def _note(self, outline: np.ndarray) -> None:
        if len(self._changed) > MOST_CHANGES:  # Nobody is planning; keep one box round them all.
            outline, self._changed = np.concatenate([outline, *self._changed]), []
        x, y = outline.real, outline.imag
        self._changed.append(np.array([complex(x.min(), y.min()), complex(x.max(), y.max())]))
