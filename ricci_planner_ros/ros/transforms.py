"""tf2's buffer, filled in batches."""

import math
from importlib.util import find_spec

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from ..core.errors import InputError
from .inbox import Inbox
from .messages import seconds

MOST_AHEAD = 2.0  # s; a localiser dates its transform up to about a second ahead


class TransformError(InputError):
    """A pose cannot be expressed in the global frame."""


def tf2_installed() -> bool:
    return find_spec("tf2_ros") is not None


class Transforms:
    """Stands where a TransformListener would, which wakes the executor for each message."""

    def __init__(self, node: Node) -> None:
        import tf2_ros
        from tf2_msgs.msg import TFMessage

        self._clock, self._restarted = node.get_clock(), False
        self._buffer = tf2_ros.Buffer()
        self._failure = tf2_ros.TransformException
        self._moving = Inbox(node, TFMessage, "/tf", QoSProfile(depth=300))
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = Inbox(node, TFMessage, "/tf_static", latched)

    def lookup(self, target: str, source: str, time: float | None = None) -> TransformStamped:
        """The transform at `time`, or the latest. Never waits; raises TransformError."""
        for message in self._static.take():
            for transform in message.transforms:
                self._buffer.set_transform_static(transform, self._static.topic)
        # After a restart, one transform from before it would make tf2 refuse all the new ones.
        newest = self._clock.now().nanoseconds / 1e9 + MOST_AHEAD if self._restarted else math.inf
        for message in self._moving.take():
            for transform in message.transforms:
                if seconds(transform.header.stamp) <= newest:
                    self._buffer.set_transform(transform, self._moving.topic)
        stamp = Time(nanoseconds=max(round((time or 0) * 1e9), 0))
        try:
            return self._buffer.lookup_transform_core(target, source, stamp)
        except self._failure as error:
            raise TransformError(f"no transform from '{source}' to '{target}': {error}") from error

    def restart(self) -> None:
        """The clock has gone back: forget all but the static transforms."""
        self._restarted = True
        self._buffer.clear()

    def destroy(self) -> None:
        self._moving.destroy()
        self._static.destroy()
