"""The main loop of every node."""

import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import rclpy
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ..core.errors import RicciError

SHUTDOWN_PATIENCE = 1.0  # s


def run(make_node: Callable[[], Node], args: list[str] | None = None) -> int:
    """Spin a node until SIGINT or SIGTERM, and return the exit status.

    The node's `destroy_node` runs after the last callback, while it can still publish. rclpy's
    own signal handlers would shut the context down first, and a last stop command would be lost.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _frame: signals.append(received))
    rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node, executor = make_node(), SingleThreadedExecutor()
        try:
            executor.add_node(node)
            _spin(executor, lambda: bool(signals))
        finally:
            executor.shutdown(SHUTDOWN_PATIENCE)  # Humble's would wait for ever on a pending call.
            node.destroy_node()
            # Not after a failed `make_node`: Kilted would destroy the half-built node.
            rclpy.try_shutdown()
    except RicciError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def _spin(executor: Executor, stopping: Callable[[], bool]) -> None:
    """Python handles signals only in the main thread, so that one must not block in rclpy."""

    def work() -> None:
        while not stopping():
            executor.spin_once()

    with ThreadPoolExecutor(1, "executor") as thread:
        spinning = thread.submit(work)
        while wait([spinning], timeout=0.1).not_done:
            if stopping():
                executor.create_task(lambda: None)  # Makes `spin_once` return.
        spinning.result()
