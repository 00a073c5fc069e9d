"""The outline of a large mask, of which only a part changes at a time."""

import numpy as np

from ..errors import InputError
from ..geometry import NO_POINTS, within_box
from ..grid.changes import changed_boxes
from ..grid.point_index import PointIndex
from ..grid.tiles import Tiles
from ..shapes import Mask, MaskShape

MOST_POINTS = 20_000_000  # 400 km for a robot of radius 0.2 m
CHANGE_BLOCK = 2  # tiles along the side of a box round changed cells


class MaskOutline:
    def __init__(self, name: str, pitch: float, spacing: float) -> None:
        self._name, self._tiles, self._spacing = name, Tiles(pitch), spacing
        self._mask: Mask | None = None
        self.index = PointIndex(self._tiles, NO_POINTS)

    def follow(self, mask: Mask) -> list[np.ndarray]:
        """Become this mask's outline. Returns two corners of each box in which it differs."""
        boxes = changed_boxes(self._mask, mask, CHANGE_BLOCK * self._tiles.size)
        if boxes:
            corners, slack = np.concatenate(boxes), min(mask.resolution, self._spacing) / 8
            kept = self.index.points[~within_box(self.index.points, corners, slack)]
            fresh = self._outline_about(mask, corners, MOST_POINTS - len(kept))
            fresh = fresh[within_box(fresh, corners, slack)]
            self.index = PointIndex(self._tiles, np.concatenate([kept, fresh]))
        self._mask = mask
        return boxes

    def _outline_about(self, mask: Mask, corners: np.ndarray, allowed: int) -> np.ndarray:
        rim, x, y = mask.resolution * (2 + 2j), corners.real, corners.imag
        part = mask.cropped(complex(x.min(), y.min()) - rim, complex(x.max(), y.max()) + rim)
        if part is None:
            return NO_POINTS
        shape = MaskShape(part)
        if shape.perimeter / self._spacing > allowed:
            raise InputError(
                f"obstacle {self._name!r} has {shape.perimeter:.0f} m of outline, more than the "
                f"limit of {allowed * self._spacing:.0f} m"
            )
        return shape.outline(self._spacing)
