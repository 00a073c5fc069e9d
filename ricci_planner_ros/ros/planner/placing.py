"""Bring points and grids from messages into the global frame."""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import Header

from ...core.errors import InputError
from ...core.shapes import Mask
from ..messages import frame_of, to_pose
from ..poses import PoseSource


def place(
    poses: PoseSource, header: Header, points: np.ndarray, what: str, within: Pose | None = None
) -> np.ndarray:
    """Points x + iy, given in the header's frame or relative to a pose `within` it."""
    x, y, yaw = poses.to_global(PoseStamped(header=header, pose=within or to_pose(0, 0)), what)
    return complex(x, y) + points * np.exp(1j * yaw)


def mask_of(
    poses: PoseSource, grid: OccupancyGrid, wanted: Callable[[np.ndarray], np.ndarray], what: str
) -> Mask:
    """Like Nav2's costmaps, this ignores any rotation of the grid's origin."""
    frame, info = frame_of(grid.header), grid.info
    if frame != poses.settings.global_frame:
        raise InputError(f"{what} is in frame '{frame}', not '{poses.settings.global_frame}'")
    if len(grid.data) != info.width * info.height:
        raise InputError(f"{what} has {len(grid.data)} cells, not {info.width} × {info.height}")
    cells = np.asarray(grid.data, np.int8).reshape(info.height, info.width)
    return Mask(wanted(cells), info.resolution, (info.origin.position.x, info.origin.position.y))
