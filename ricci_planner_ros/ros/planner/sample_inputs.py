"""Learn the samples that others send."""

from collections.abc import Iterator

import numpy as np
from geometry_msgs.msg import PoseArray

from ...core.errors import InputError
from ...core.geometry import to_xy
from .context import Context
from .placing import place
from .settings import SourceSettings

STEP_SAMPLES = 4000  # learned between two chances to plan
MOST_WAITING = 5_000_000  # samples
STEP_SIDE = 40  # robot radii: the width of the strips or squares that ground is learned in


class SampleInputs:
    def __init__(self, context: Context, sources: SourceSettings) -> None:
        self._context, self._planner, self._sources = context, context.planner, sources
        self._received = self._learned = 0  # samples
        context.subscribe(PoseArray, "samples", self._take_samples, 100)

    def _take_samples(self, message: PoseArray) -> None:
        try:
            positions = (pose.position for pose in message.poses)
            points = place(self._context.poses, message.header, positions, "the samples")
        except InputError as error:
            self._context.log.warning(f"Ignored: {error}")
            return
        can_wait = self._received - self._learned < MOST_WAITING
        if can_wait and self._context.worker.post_background(self._learn_samples(points)):
            self._received += len(points)
        else:
            self._context.log.warning("Ignored: samples come faster than they can be learned.")

    def _learn_samples(self, points: np.ndarray) -> Iterator[None]:
        """Neighbours are learned together, so that each tile is built about once."""
        strips = points.real // (STEP_SIDE * self._planner.settings.robot_radius)
        points, radius = points[np.lexsort((points.imag, strips))], self._sources.samples_radius
        for first in range(0, len(points), STEP_SAMPLES):
            chunk = to_xy(points[first : first + STEP_SAMPLES])
            self._learned += len(chunk)
            self._planner.add_samples(chunk, radius)
            self._planner.refresh()
            yield
