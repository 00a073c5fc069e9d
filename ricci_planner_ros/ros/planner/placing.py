"""Bring points and grids from messages into the global frame."""

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import Header

from ...core.errors import InputError
from ...core.geometry import Rigid
from ...core.shapes import Mask
from ..messages import to_pose
from ..poses import PoseSource


def place(
    poses: PoseSource, header: Header, points: np.ndarray, what: str, within: Pose | None = None
) -> np.ndarray:
    """Points x + iy, given in the header's frame or relative to a pose `within` it."""
    x, y, yaw = poses.to_global(PoseStamped(header=header, pose=within or to_pose(0, 0)), what)
    return complex(x, y) + points * np.exp(1j * yaw)


def motion_from(poses: PoseSource, header: Header, what: str) -> Rigid:
    """From a grid's frame to the global one. A grid's stamp says nothing, so it is the latest."""
    origin = PoseStamped(header=Header(frame_id=header.frame_id), pose=to_pose(0, 0))
    return Rigid.between((0, 0, 0), poses.to_global(origin, what))


def mask_of(poses: PoseSource, grid: OccupancyGrid, least: int, what: str) -> Mask:
    """The cells of `least` or more. Like Nav2's costmaps, this ignores the origin's yaw."""
    info, motion = grid.info, motion_from(poses, grid.header, what)
    if len(grid.data) != info.width * info.height:
        raise InputError(f"it has {len(grid.data)} cells, not {info.width} × {info.height}")
    cells = np.asarray(grid.data, np.int8).reshape(info.height, info.width) >= least
    return Mask(cells, info.resolution, (info.origin.position.x, info.origin.position.y)).moved(
        motion
    )
