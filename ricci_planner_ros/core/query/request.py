"""What the stages of one request share."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import PlanningCancelled, PlanningTimeout
from ..judge.disc import DiscJudge
from ..poses import Poses, Stop
from ..settings import Settings
from ..world_model import WorldModel

Trace = Callable[[str, np.ndarray], None]  # is shown a label and (n, 2) points


class Previous(NamedTuple):
    """The last path, which the next to the same goal keeps to if it can."""

    goal: Stop
    poses: Poses
    excess: float = 0.0  # m by which a body's path was longer than its inscribed disc's
    is_taught: bool = False  # as `Seed` has it

    def leads_to(self, goal: Stop) -> bool:
        return np.array_equal(self.goal, goal, equal_nan=True)


class Request:
    """`standing` is the start, if the robot really stands there."""

    def __init__(
        self,
        model: WorldModel,
        settings: Settings,
        standing: Stop | None = None,
        cancelled: Callable[[], bool] = lambda: False,
        trace: Trace | None = None,
    ) -> None:
        self.model, self.settings, self.margins = model, settings, model.margins
        self.judge = DiscJudge(model, settings, standing)
        self._cancelled, self._trace = cancelled, trace
        self._began = time.monotonic()

    def poll(self) -> None:
        """Stop here if the caller has cancelled or the time is up."""
        if self._cancelled():
            raise PlanningCancelled("the request was cancelled")
        if time.monotonic() - self._began > self.settings.max_planning_time:
            raise PlanningTimeout(
                f"planning took more than max_planning_time ({self.settings.max_planning_time:g} s)"
            )

    def trace(self, label: str, xy: np.ndarray) -> None:
        self.poll()
        if self._trace:
            self._trace(label, xy)
