"""A private ROS graph: nodes as child processes, and one node here to talk to them."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.task import Future

from ..core.errors import RicciError
from .processes import Process, isolate, node_command

T = TypeVar("T")
PATIENCE = 60.0  # s of wall time; only a failure ever waits this long


class GraphError(RicciError):
    """A process died, or something that was awaited did not happen."""


class Graph:
    """A context manager. Callbacks of `node` run only inside the methods that wait."""

    def __init__(self, folder: Path) -> None:
        isolate()
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context)
        self.node = Node("observer", context=self.context, start_parameter_services=False)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._processes: list[Process] = []
        self._actions: dict[str, ActionClient] = {}

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.stop()
        for client in self._actions.values():
            client.destroy()
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.try_shutdown()

    def launch(
        self, name: str, command: Sequence[object], environment: Mapping[str, str] | None = None
    ) -> Process:
        log = self.folder / f"{len(self._processes)}-{name}.log"
        self._processes.append(Process(command, log, environment))
        return self._processes[-1]

    def start(self, module: str, *ros_args: str, **parameters: Any) -> Process:
        """Run the `main` of `ricci_planner_ros.ros.<module>` with these ROS parameters."""
        file = self.folder / f"{len(self._processes)}-{module}.yaml"
        return self.launch(module, [*node_command(module, parameters, file), *ros_args])

    def until(
        self, condition: Callable[[], T | None], what: str = "", timeout: float = PATIENCE
    ) -> T:
        """Spin until the condition's value is true, and return that value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            for process in self._processes:
                if not process.stopped and process.poll() is not None:
                    raise GraphError(f"{process.log} ended early:\n{process.output[-3000:]}")
            if time.monotonic() > deadline:
                logs = "".join(f"\n{p.log}:\n{p.output[-1500:]}" for p in self._processes)
                raise GraphError(f"waited {timeout:g} s for {what or 'a condition'}{logs}")
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def spin(self, duration: float) -> None:
        end = time.monotonic() + duration
        self.until(lambda: time.monotonic() >= end, timeout=duration + PATIENCE)

    def result(self, future: Future, what: str = "a reply") -> Any:
        self.until(future.done, what)
        return future.result()

    def record(self, kind: type, topic: str, qos: QoSProfile | int = 100) -> list[Any]:
        """A list that grows by each message on the topic."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def publisher(
        self, kind: type, topic: str, qos: QoSProfile | int = 10, listeners: int = 1
    ) -> Publisher:
        """A publisher, once that many subscriptions have matched it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(lambda: publisher.get_subscription_count() >= listeners, f"listeners on {topic}")
        return publisher

    def call(self, kind: Any, service: str, request: Any = None) -> Any:
        client = self.node.create_client(kind, service)
        try:
            self.until(client.service_is_ready, f"the service {service}")
            return self.result(client.call_async(request or kind.Request()), f"{service} to reply")
        finally:
            self.node.destroy_client(client)

    def action(self, kind: type, name: str) -> ActionClient:
        """The client of an action, once its server is there."""
        if name not in self._actions:
            self._actions[name] = ActionClient(self.node, kind, name)
        self.until(self._actions[name].server_is_ready, f"the action {name}")
        return self._actions[name]

    def await_planner(self, name: str = "ricci_planner") -> None:
        """Wait until a planner node is active."""

        def active() -> bool:
            state = self.call(GetState, f"{name}/get_state").current_state
            return bool(state.id == State.PRIMARY_STATE_ACTIVE)

        self.until(active, f"{name} to become active")
