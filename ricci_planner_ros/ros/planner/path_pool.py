"""Path messages made of reused poses."""

from collections import deque
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header

KEPT_POSES = 8000
KEPT_PATHS = 4  # however long they are


class PathPool:
    """Building a pose costs ten times as much as refilling one, and rclpy keeps every action
    result for a while, which makes each garbage collection slower. So only the newest paths stay
    whole, and the poses of older ones are used again.
    """

    def __init__(self) -> None:
        self._lent: deque[tuple[Path, Callable[[], None]]] = deque()
        self._lent_poses = 0
        self._spare: list[PoseStamped] = []

    def fill(
        self, poses: np.ndarray, header: Header, on_recall: Callable[[], None] = lambda: None
    ) -> Path:
        """A path of (n, 3) x, y and yaw. `on_recall` is called when its poses are taken back."""
        while self._lent_poses + len(poses) > KEPT_POSES and len(self._lent) >= KEPT_PATHS:
            old, recalled = self._lent.popleft()
            self._lent_poses -= len(old.poses)
            self._spare += old.poses
            old.poses = []
            recalled()
        half_yaw = poses[:, 2] / 2
        rows = np.column_stack([poses[:, :2], np.sin(half_yaw), np.cos(half_yaw)]).tolist()
        path = Path(header=header)
        for x, y, z, w in rows:
            stamped = self._spare.pop() if self._spare else PoseStamped(header=header)
            stamped.header = header
            position, orientation = stamped.pose.position, stamped.pose.orientation
            position.x, position.y, orientation.z, orientation.w = x, y, z, w
            path.poses.append(stamped)
        if rows:
            self._lent.append((path, on_recall))
            self._lent_poses += len(rows)
        return path
