"""Tell Nav2's lifecycle manager, and the controller, that the planner lives."""

import threading
import uuid
from collections.abc import Callable
from functools import partial

from bond.msg import Status
from rclpy.node import Node
from std_msgs.msg import Empty

from ..inbox import NeverWakes

PERIOD = 0.1  # s of wall time
BOND_TIMEOUT = 4.0  # s
# A worker that has been on one job this long is not watching the path; or has hung.
TOO_BUSY, HUNG = 2.0, 120.0  # s


class Heartbeat:
    """Beats from its own thread, whatever the executor or simulated time is doing, for as long as
    the worker lives.

    The manager's half of the bond needs only to hear ours, so nothing is subscribed.
    """

    def __init__(self, node: Node, for_controller: bool, busy_for: Callable[[], float]) -> None:
        self._node, self._busy_for = node, busy_for
        publisher = partial(node.create_publisher, callback_group=NeverWakes())
        self._bond = publisher(Status, "bond", 5)
        self._alive = publisher(Empty, "planner_heartbeat", 1) if for_controller else None
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        self._stopping.clear()
        self._thread = threading.Thread(target=self._beat, name="heartbeat")
        self._thread.start()

    def stop(self) -> None:
        if self._thread:
            self._stopping.set()
            self._thread.join()
            self._thread = None

    def _beat(self) -> None:
        status = Status(
            id=self._node.get_name(),
            instance_id=str(uuid.uuid4()),
            heartbeat_timeout=BOND_TIMEOUT,
            heartbeat_period=PERIOD,
        )
        while True:
            status.active = not self._stopping.is_set()
            status.header.stamp = self._node.get_clock().now().to_msg()
            if self._busy_for() < HUNG or not status.active:
                self._bond.publish(status)
            if not status.active:
                return
            if self._alive and self._busy_for() < TOO_BUSY:
                self._alive.publish(Empty())
            self._stopping.wait(PERIOD)
