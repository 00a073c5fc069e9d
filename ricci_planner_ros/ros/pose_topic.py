"""A pose topic, read with whatever type and durability its publisher has."""

import time
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ..core.errors import InputError
from .inbox import Inbox

KINDS = {kind.__name__: kind for kind in (Odometry, PoseStamped, PoseWithCovarianceStamped)}
DEPTH = 200
LOOK_PERIOD = 0.5  # s of wall time between looks at the publishers


class PoseTopic:
    """A subscription to poses that adapts to its publisher.

    `is_latched` is true while a publisher like AMCL is there, which is silent at rest.
    """

    def __init__(self, node: Node, kind: type, topic: str) -> None:
        self._node, self._kind, self.is_latched = node, kind, False
        self._looked = 0.0  # s, monotonic
        try:
            self._inbox = self._subscribe(topic)
        except InvalidTopicNameException as error:
            raise InputError(f"pose_topic {topic!r} is no topic name") from error
        self.name = self._inbox.topic

    def take(self) -> list[Any]:
        return self._inbox.take()

    def follow_publisher(self) -> None:
        """Subscribe again if the publisher's type or durability has changed.

        Call from the executor, which must not be waiting on a subscription that goes.
        """
        if time.monotonic() - self._looked < LOOK_PERIOD:
            return
        self._looked = time.monotonic()
        offers = {
            (KINDS.get(info.topic_type.rpartition("/")[2]), _latches(info.qos_profile))
            for info in self._node.get_publishers_info_by_topic(self.name)
        }
        kind, latched = offers.pop() if len(offers) == 1 else (None, False)
        if (kind or self._kind, latched) != (self._kind, self.is_latched):
            self._inbox.destroy()
            self._kind, self.is_latched = kind or self._kind, latched
            self._inbox = self._subscribe(self.name)

    def destroy(self) -> None:
        self._inbox.destroy()

    def _subscribe(self, topic: str) -> Inbox:
        qos = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
        if self.is_latched:
            qos = QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return Inbox(self._node, self._kind, topic, qos)


def _latches(qos: QoSProfile) -> bool:
    reliable = qos.reliability == ReliabilityPolicy.RELIABLE
    return reliable and qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
