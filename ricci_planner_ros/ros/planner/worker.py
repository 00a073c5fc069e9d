"""The one thread that touches the planner, so that the executor is always free to answer."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from rclpy.node import Node
from rclpy.task import Future

from ...core.errors import InputError, RicciError

T = TypeVar("T")
MOST_JOBS = 2000  # that may wait, and as many background tasks


class Worker:
    """Jobs run in order. Background tasks run one step at a time, whenever no job is waiting."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._jobs: deque[Callable[[], object]] = deque()
        self._background: deque[Iterator[None]] = deque()
        self._pending: set[Callable[[], object]] = set()
        self._wake = threading.Condition()
        self._stopping = False
        self._began: float | None = None  # s, monotonic, of the job that is running
        self._thread = threading.Thread(target=self._run, name="planner")
        self._thread.start()

    @property
    def has_background_work(self) -> bool:
        return bool(self._background)

    @property
    def busy_for(self) -> float:
        """Seconds that the present job has taken."""
        began = self._began
        return 0.0 if began is None else time.monotonic() - began

    def post(self, job: Callable[[], object]) -> bool:
        """Queue a job, unless that very job is waiting already. False if the queue is full."""
        with self._wake:
            if len(self._jobs) >= MOST_JOBS:
                return job in self._pending
            if job not in self._pending:
                self._pending.add(job)
                self._jobs.append(job)
                self._wake.notify()
            return True

    def post_background(self, steps: Iterator[None]) -> bool:
        with self._wake:
            if len(self._background) >= MOST_JOBS:
                return False
            self._background.append(steps)
            self._wake.notify()
            return True

    def submit(self, job: Callable[[], T], future: Future | None = None) -> Any:
        """Queue a job, and return its result for a callback of the executor to await."""
        executor = self._node.executor
        result = future or Future(executor=executor)

        def run() -> None:
            if result.done():
                return
            try:
                result.set_result(job())
            except Exception as error:
                result.set_exception(error)
            if executor:
                executor.wake()

        if not self.post(run):
            result.set_exception(InputError("the planner is overloaded or has hung"))
        return result

    def do_background_step(self) -> None:
        """Advance the oldest background task by one step. Call only from a job."""
        finished = True
        try:
            finished = next(self._background[0], True) is True
        finally:
            if finished:
                self._background.popleft()

    def stop(self) -> None:
        """Finish everything that is queued, so that nothing received is lost, and end."""
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self._thread.join()

    def _run(self) -> None:
        while job := self._next():
            self._began = time.monotonic()
            try:
                job()
            except RicciError as error:
                self._node.get_logger().warning(f"Ignored: {error}")
            except Exception:  # A fault in one job must not silence the node for good.
                self._node.get_logger().error(traceback.format_exc())
            self._began = None

    def _next(self) -> Callable[[], object] | None:
        with self._wake:
            self._wake.wait_for(lambda: self._jobs or self._background or self._stopping)
            if self._jobs:
                self._pending.discard(self._jobs[0])
                return self._jobs.popleft()
            return self.do_background_step if self._background else None
