"""Poses, paths, stamps and status reports, to and from their messages."""

import math
from collections.abc import Mapping

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Polygon, Pose, PoseStamped, Quaternion, Transform, Vector3
from nav_msgs.msg import Path
from numpy.typing import ArrayLike
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from ..core.errors import InputError
from ..sensors.spatial import Pose3D

Pose2D = tuple[float, float, float]  # x and y in m, yaw in rad
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def nanoseconds(stamp: Time) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def seconds(stamp: Time) -> float:
    return nanoseconds(stamp) / 1e9


def to_stamp(time: float) -> Time:
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def frame_of(header: Header) -> str:
    """The frame's name, without the leading slash that ROS 1 allowed."""
    return header.frame_id.lstrip("/")


def unit_quaternion(q: Quaternion, what: str = "the pose") -> tuple[float, float, float, float]:
    """x, y, z and w, normalised. `what` names the culprit in the InputError."""
    norm = math.hypot(q.x, q.y, q.z, q.w)
    if not 1e-6 < norm < math.inf:
        raise InputError(f"{what} has no valid orientation: its quaternion's length is {norm:g}")
    return q.x / norm, q.y / norm, q.z / norm, q.w / norm


def yaw_of(orientation: Quaternion, what: str = "the pose") -> float:
    x, y, z, w = unit_quaternion(orientation, what)
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def tilt_of(orientation: Quaternion) -> float:
    """The angle between the z axis and straight up, in radians."""
    x, y, _, _ = unit_quaternion(orientation)
    return math.acos(max(1 - 2 * (x * x + y * y), -1.0))


def xyz_of(vector: Point | Vector3) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def read_pose(pose: Pose, what: str = "the pose") -> Pose2D:
    """x, y and yaw. Raises InputError for a NaN, an infinity or a zero quaternion."""
    return *_finite(pose.position, what)[:2], yaw_of(pose.orientation, what)


def read_transform(transform: Transform, what: str = "the transform") -> Pose2D:
    return *_finite(transform.translation, what)[:2], yaw_of(transform.rotation, what)


def read_pose_3d(pose: Pose, what: str = "the pose") -> Pose3D:
    return _spatial(pose.position, pose.orientation, what)


def read_transform_3d(transform: Transform, what: str = "the transform") -> Pose3D:
    return _spatial(transform.translation, transform.rotation, what)


def _spatial(position: Point | Vector3, orientation: Quaternion, what: str) -> Pose3D:
    xyz = np.array(_finite(position, what))
    return Pose3D(xyz, Rotation.from_quat(unit_quaternion(orientation, what)))


def _finite(position: Point | Vector3, what: str) -> tuple[float, float, float]:
    x, y, z = xyz_of(position)
    if not math.isfinite(x + y + z):
        raise InputError(f"{what} is not a finite position: ({x:g}, {y:g}, {z:g})")
    return x, y, z


def read_path(path: Path) -> np.ndarray:
    """(n, 3) rows of x, y and yaw."""
    poses = [read_pose(p.pose, f"pose {i} of the path") for i, p in enumerate(path.poses)]
    return np.array(poses).reshape(-1, 3)


def bounding_box(polygon: Polygon) -> tuple[float, float, float, float]:
    """Left, bottom, right and top."""
    xs, ys = [point.x for point in polygon.points], [point.y for point in polygon.points]
    return min(xs), min(ys), max(xs), max(ys)


def to_quaternion(yaw: float) -> Quaternion:
    return Quaternion(x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def to_pose(x: float, y: float, yaw: float = 0.0) -> Pose:
    return Pose(position=Point(x=float(x), y=float(y), z=0.0), orientation=to_quaternion(yaw))


def to_path(poses: ArrayLike, header: Header) -> Path:
    """A Path from (n, 3) rows of x, y and yaw."""
    rows = np.asarray(poses, float).tolist()
    return Path(header=header, poses=[PoseStamped(header=header, pose=to_pose(*r)) for r in rows])


def to_status(
    name: str, message: str, values: Mapping[str, object], level: bytes = DiagnosticStatus.OK
) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=message, values=pairs)


def status_values(status: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}
