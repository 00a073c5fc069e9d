"""Share the node's recordings with a fleet, through fleet_folder."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ...core.memory.snapshot import Snapshot
from ...formats.fleet import Fleet
from .context import Context

PERIOD = 2.0  # s of wall time between two looks at the folder
PROBLEMS_SHOWN = 3


class Sharing:
    """The folder is read and written on a thread of its own, since a network disk can hang."""

    def __init__(self, context: Context, folder: str) -> None:
        self._context, self._fleet = context, Fleet(context.planner, Path(folder).expanduser())
        self._thread = ThreadPoolExecutor(1, "fleet")
        self._exchange: Future[dict[str, Snapshot]] | None = None
        self._reported: set[str] = set()
        self._fleet.sync()  # What is there already must fit the robot's senses, like its own file.
        self._report()
        context.every(PERIOD, self._start)

    def close(self) -> None:
        """Call once the worker has stopped."""
        self._thread.shutdown()
        self._fleet.exchange(self._context.planner.memory(layers=False))

    def _start(self) -> None:
        if self._exchange is None:
            ours = self._context.planner.memory(layers=False)
            self._exchange = self._thread.submit(self._fleet.exchange, ours)
            self._exchange.add_done_callback(lambda _: self._context.worker.post(self._finish))
        else:
            self._finish()  # In case the worker was too busy to be told.

    def _finish(self) -> None:
        if self._exchange and self._exchange.done():
            done, self._exchange = self._exchange, None
            self._fleet.take_in(done.result())
            self._report()

    def _report(self) -> None:
        problems = sorted(self._fleet.problems.values())
        for problem in set(problems) - self._reported:
            self._context.log.warning(f"Skipped in fleet_folder: {problem}")
        self._reported = set(problems)
        more = len(problems) - PROBLEMS_SHOWN
        text = "; ".join(problems[:PROBLEMS_SHOWN]) + (f"; and {more} more" if more > 0 else "")
        self._context.warn("fleet", text and f"Some of fleet_folder is skipped: {text}.")
