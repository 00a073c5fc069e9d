"""All that blocks known ground just now."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..geometry import NO_POINTS, box_round, to_xy, within_box
from ..settings import Settings
from ..shapes import MaskShape, Shape
from .laser_hits import LaserHits
from .mask_outline import MaskOutline

OUTLINE_SPACING = 0.1  # robot radii; a corner can hide half of this between two points
NOTED_TO = 1.0  # robot radii


class ObstacleSet:
    """Named shapes and laser hits, all reduced to points that a path must keep away from."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.hits = LaserHits(settings)
        self.shapes: dict[str, Shape] = {}
        self._outlines: dict[str, np.ndarray] = {}
        self._masks: dict[str, MaskOutline] = {}  # Their outlines are too long to search whole.
        # Since the last refresh: the shapes that were placed, and the boxes that anything has left
        # or a mask has changed in. Neither grows with the number of moves.
        self._unbuilt: set[str] = set()
        self._changed: set[tuple[complex, ...]] = set()

    def configure(self, settings: Settings) -> None:
        self.settings = self.hits.settings = settings

    def place(self, name: str, shape: Shape) -> bool:
        """Returns whether anything changed."""
        spacing = OUTLINE_SPACING * self.settings.robot_radius
        if isinstance(shape, MaskShape):
            return self._place_mask(name, shape, spacing)
        others = sum(len(outline) for other, outline in self._outlines.items() if other != name)
        allowed = self.settings.max_obstacle_points - others
        if shape.perimeter / spacing > allowed or len(outline := shape.outline(spacing)) > allowed:
            raise InputError(
                f"obstacle {name!r} has {shape.perimeter:.0f} m of outline, more than is left "
                "under max_obstacle_points"
            )
        if name in self._outlines and np.array_equal(outline, self._outlines[name]):
            return False
        self.remove(name)
        self.shapes[name], self._outlines[name] = shape, outline
        self._unbuilt.add(name)
        return True

    def remove(self, name: str) -> np.ndarray:
        """Returns its outline."""
        self.shapes.pop(name, None)
        mask = self._masks.pop(name, None)
        outline = mask.index.points if mask else self._outlines.pop(name, NO_POINTS)
        if len(outline) and name not in self._unbuilt:
            self._note(outline)
        self._unbuilt.discard(name)
        return outline

    def _place_mask(self, name: str, shape: MaskShape, spacing: float) -> bool:
        mask = replace(shape.mask, cells=shape.mask.cells.copy())  # The caller may reuse its array.
        outline = self._masks.get(name) or MaskOutline(name, self.settings.lattice_pitch, spacing)
        boxes = outline.follow(mask)
        if name not in self._masks:
            self.remove(name)
        self.shapes[name], self._masks[name] = MaskShape(mask), outline
        for box in boxes:
            self._note(box)
        return bool(boxes)

    def points(self) -> np.ndarray:
        masks = (mask.index.points for mask in self._masks.values())
        return np.concatenate([self.hits.points(), *self._outlines.values(), *masks])

    def outlines_near(self, places: np.ndarray, distance: float) -> dict[str, np.ndarray]:
        """By name, points that include every one within `distance` of the places."""
        masks = {name: mask.index.near(places, distance) for name, mask in self._masks.items()}
        return self._outlines | masks

    def near(
        self, points: np.ndarray, distance: float, hits: np.ndarray | None = None
    ) -> np.ndarray:
        """Obstacle points that include every one within `distance` of the points.

        `hits` takes the place of those that stand.
        """
        hits = self.hits.points() if hits is None else hits
        if not len(points) or not (len(hits) or self.shapes):
            return NO_POINTS
        every = np.concatenate([hits, *self.outlines_near(points, distance).values()])
        return every[within_box(every, points, distance)]

    def contain(self, points: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(points), bool)
        for name in self.shapes:
            inside |= self.inside(name, points)
        return inside

    def inside(self, name: str, points: np.ndarray) -> np.ndarray:
        """Which points lie in the shape of this name."""
        shape = self.shapes[name]
        if name in self._masks:
            return shape.contains(points)
        inside = within_box(points, shape.box, 0)
        if inside.any():
            inside[inside] = shape.contains(points[inside])
        return inside

    @property
    def has_changes(self) -> bool:
        return bool(self._changed or self._unbuilt) or self.hits.has_changes

    def take_changes(self) -> list[np.ndarray]:
        """Two corners of a box round each shape that came or went."""
        boxes = [
            *map(np.array, self._changed),
            *(box_round(self._outlines[n]) for n in self._unbuilt),
        ]
        self._changed, self._unbuilt, self.hits.has_changes = set(), set(), False
        return boxes

    def _note(self, outline: np.ndarray) -> None:
        """Widened to a lattice, so that a place that keeps changing is noted once."""
        step = NOTED_TO * self.settings.robot_radius
        low, high = to_xy(box_round(outline)) / step
        self._changed.add((complex(*np.floor(low)) * step, complex(*np.ceil(high)) * step))
