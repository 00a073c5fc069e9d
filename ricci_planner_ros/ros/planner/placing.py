"""Bring points, markers and masks from their messages onto the floor of the global frame."""

from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import OccupancyGrid, Path
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from ...core.errors import InputError
from ...core.shapes import Disc, Mask, Polygon
from ...sensors import shadows
from ...sensors.spatial import Pose3D
from ..messages import read_pose_3d, unit_quaternion, xyz_of
from ..poses import PoseSource

SOLIDS = {
    Marker.CUBE: shadows.box_shadow,
    Marker.CYLINDER: shadows.cylinder_shadow,
    Marker.SPHERE: shadows.ellipsoid_shadow,
}


def place(poses: PoseSource, header: Header, points: Iterable[Point], what: str) -> np.ndarray:
    """The places x + iy under points that are given in the header's frame."""
    return poses.frame_pose(header, what).floor_points(list(map(xyz_of, points)), what)


def headings_of(poses: PoseSource, path: Path) -> np.ndarray:
    """The heading of each of a path's poses in the global frame, in radians."""
    what = "a pose of the path"
    turns = Rotation.from_quat([unit_quaternion(p.pose.orientation, what) for p in path.poses])
    return poses.frame_pose(path.header, "the path").compose(Pose3D(rotation=turns)).heading(what)


def shadow_of(poses: PoseSource, marker: Marker) -> Disc | Polygon:
    """The floor under a marker as RViz draws it."""
    if marker.type not in (*SOLIDS, Marker.LINE_STRIP):
        raise InputError("it is not a CYLINDER, SPHERE, CUBE or LINE_STRIP")
    pose = poses.frame_pose(marker.header, "it").compose(read_pose_3d(marker.pose, "its pose"))
    if marker.type == Marker.LINE_STRIP:
        return shadows.strip_shadow(pose, list(map(xyz_of, marker.points)), marker.scale.x)
    return SOLIDS[marker.type](pose, xyz_of(marker.scale))


def mask_of(poses: PoseSource, grid: OccupancyGrid, least: int) -> Mask:
    """The cells of `least` or more. Like Nav2's costmaps, this ignores the origin's orientation.

    A grid's stamp says nothing, so it is placed by the latest transform.
    """
    info, corner = grid.info, grid.info.origin.position
    frame = poses.frame_pose(Header(frame_id=grid.header.frame_id), "it")
    if len(grid.data) != info.width * info.height:
        raise InputError(f"it has {len(grid.data)} cells, not {info.width} × {info.height}")
    cells = np.asarray(grid.data, np.int8).reshape(info.height, info.width) >= least
    return shadows.mask_shadow(frame, Mask(cells, info.resolution, (corner.x, corner.y)), corner.z)
