"""A subscription that is read in batches.

rclpy's executor rebuilds its whole wait set for every message, which costs several times more
than the message itself. Fast topics therefore queue in the middleware until somebody asks.
"""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription


class NeverWakes(ReentrantCallbackGroup):
    """Keeps its members out of the wait set. A publisher's are its two handlers of QoS events,
    which only repeat the warning that the subscriber gets."""

    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    """Keeps the newest `qos.depth` messages of a topic."""

    def __init__(self, node: Node, kind: type, topic: str, qos: QoSProfile) -> None:
        self._node = node
        self._depth = qos.depth
        self._subscription: Subscription = node.create_subscription(
            kind, topic, lambda message: None, qos, callback_group=NeverWakes()
        )
        self.topic: str = self._subscription.topic_name

    def take(self) -> list[Any]:
        """What has arrived since the last call, oldest first."""
        subscription, messages = self._subscription, list[Any]()
        with subscription.handle:
            while len(messages) < self._depth:
                taken = subscription.handle.take_message(subscription.msg_type, False)
                if taken is None:
                    break
                messages.append(taken[0])
        return messages

    def destroy(self) -> None:
        self._node.destroy_subscription(self._subscription)
