"""Path messages whose poses exist only while they are being sent."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header

_scratch = threading.local()


def lazy_path(poses: np.ndarray, header: Header) -> Path:
    """A path of (n, 3) x, y and yaw, for publishing or as a result.

    Building a pose costs ten times as much as refilling one, and rclpy keeps every action result
    for a while. So the message holds only the array, and each thread refills one set of poses.
    """
    path = Path(header=header)
    path._poses = _Poses(poses, header)  # The property would check or copy every pose.
    return path


class _Poses(Sequence[PoseStamped]):
    def __init__(self, poses: np.ndarray, header: Header) -> None:
        half_yaw = poses[:, 2] / 2
        self._rows = np.column_stack([poses[:, :2], np.sin(half_yaw), np.cos(half_yaw)])
        self._header = header

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __iter__(self) -> Iterator[PoseStamped]:
        spare = vars(_scratch).setdefault("poses", [])
        spare += [PoseStamped(header=self._header) for _ in range(len(self) - len(spare))]
        for stamped, (x, y, z, w) in zip(spare, self._rows.tolist(), strict=False):
            stamped.header = self._header
            position, orientation = stamped.pose.position, stamped.pose.orientation
            position.x, position.y, orientation.z, orientation.w = x, y, z, w
        return iter(spare[: len(self)])
