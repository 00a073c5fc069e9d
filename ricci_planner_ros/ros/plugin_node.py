"""The planner as the Nav2 plugin's child process. Its standard input is a socket to the plugin."""

import json
import os
import signal
import socket
import sys
import threading
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from visualization_msgs.msg import MarkerArray

from ..core.errors import RicciError
from .planner.heartbeat import HUNG
from .planner_node import PlannerNode, run_planner
from .plugin.link import Frame, Kind, Link
from .plugin.server import PluginServer
from .plugin.setup import parameters_of

HANDOVER_PERIOD = 1.0  # s of wall time
SPARE_TIME = 10.0  # s beyond max_planning_time that the plugin waits, enough for a restart


class PluginNode(PlannerNode):
    """The planner node, taking its settings, costmap and requests from the plugin.

    `handover` has the rules that a predecessor was given while it ran, which must still hold.
    """

    def __init__(self, link: Link, setup: Frame, handover: dict[str, Any]) -> None:
        self._link, self._given = link, parameters_of(setup)
        self._changed = handover.get("parameters", {})
        values = self._given | self._changed
        super().__init__([Parameter(name, value=v) for name, v in values.items()], serves=False)
        for name in sorted(name for name in values if not self.has_parameter(name)):
            self.get_logger().warning(f"Ignored: {name} is not a parameter of this planner.")
        self._at_start = self._values()
        self.session = self.configure()
        self._server = PluginServer(self.session, link)
        context = self.session.context
        context.paused = handover.get("paused", False)
        if markers := handover.get("markers"):
            array = deserialize_message(bytes.fromhex(markers), MarkerArray)
            context.post_rule(lambda: self.session.obstacles.take(array), "an inherited marker")
        self._handed_over, self._wanted_active = json.dumps(handover).encode(), False
        self._lifecycle = self.create_guard_condition(self._follow_lifecycle)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(HANDOVER_PERIOD, self._hand_over, clock=steady)
        self._hand_over()
        threading.Thread(target=self._listen, name="link", daemon=True).start()

    def _listen(self) -> None:
        try:
            while (frame := self._link.receive()) and self._obey(frame):
                pass
        finally:
            signal.alarm(round(HUNG))  # With the plugin gone, nothing else would end a hang.
            os.kill(os.getpid(), signal.SIGTERM)

    def _obey(self, frame: Frame) -> bool:
        """Act on a frame from the plugin, and return whether the node should keep running."""
        if frame.kind is Kind.COSTMAP:
            self._server.take_costmap(frame)
        elif frame.kind is Kind.REQUEST:
            self._server.take_request(frame)
        elif frame.kind is Kind.ACTIVE:
            self._wanted_active = bool(frame.numbers[0])
            self._lifecycle.trigger()
        elif parameters_of(frame) != self._given:
            self.get_logger().warning("The robot's footprint has changed, so the planner restarts.")
            return False
        return True

    def _follow_lifecycle(self) -> None:
        if self._wanted_active != self.session.context.active:
            self.trigger_activate() if self._wanted_active else self.trigger_deactivate()

    def _values(self) -> dict[str, Any]:
        return {name: self.get_parameter(name).value for name in self.get_parameters_by_prefix("")}

    def _hand_over(self) -> None:
        context = self.session.context
        context.worker.post(self._note_rules)
        if context.worker.busy_for < HUNG:
            patience = context.planner.settings.max_planning_time + SPARE_TIME
            self._link.send(Kind.HANDOVER, [patience], self._handed_over)

    def _note_rules(self) -> None:
        values = self._values().items()
        self._changed |= {n: v for n, v in values if v != self._at_start[n] or n in self._changed}
        markers = serialize_message(MarkerArray(markers=self.session.obstacles.lasting_markers()))
        paused = self.session.context.paused
        rules = {"parameters": self._changed, "paused": paused, "markers": markers.hex()}
        self._handed_over = json.dumps(rules).encode()


def main(args: list[str] | None = None) -> int:
    try:
        link = Link(socket.socket(fileno=sys.stdin.fileno()))
    except OSError:
        print("error: only the Nav2 plugin starts plugin_node; run planner_node", file=sys.stderr)
        return 2

    def make_node() -> PluginNode:
        handover = {}
        while (frame := link.receive()) and frame.kind is Kind.HANDOVER:
            handover = json.loads(frame.data)
        try:
            if frame is None:
                raise RicciError("the plugin has gone")
            return PluginNode(link, frame, handover)
        except RicciError as error:
            link.send(Kind.ANSWER, [], str(error).encode())
            raise

    return run_planner(make_node, args)
