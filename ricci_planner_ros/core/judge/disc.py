"""The judge of a round robot that turns on the spot, and of any other body's inscribed disc."""

from functools import cached_property

import numpy as np

from ..freespace.certificate import Certificate
from ..geometry import segment_clearance
from ..poses import Poses, Stop
from ..settings import Settings
from ..world_model import WorldModel
from .base import Judge

ROUNDING = 1e-8  # m; it covers coordinates as large as those of UTM


class DiscJudge(Judge):
    def __init__(self, model: WorldModel, settings: Settings, standing: Stop | None) -> None:
        super().__init__(model, settings, standing)
        self.certificate = Certificate(model.clearance)

    @cached_property
    def own_clearance(self) -> float:
        """What the robot proves by standing where it does."""
        if self.standing is None:
            return 0.0
        to_solid = self.model.solids.distances(np.array([self.standing.place]), 2 * self.radius)[0]
        return float(np.clip(to_solid - self.model.margins.padding, 0, self.radius))

    def clearances(self, path: Poses) -> np.ndarray:
        proved = self.certificate.along(path.places)
        if self.standing and proved.min() < self.required:
            self._add_own_disc(path.places, self.standing.place, proved)
        return proved

    def obstacle_clearances(self, path: Poses) -> np.ndarray:
        most = 2 * self.radius
        ends = self.model.solids.distances(path.places, most).clip(max=most)
        return segment_clearance(ends[:-1], ends[1:], np.abs(np.diff(path.places)))

    def _add_own_disc(self, path: np.ndarray, standing: complex, proved: np.ndarray) -> None:
        """Raise `proved` along any straight run of steps that leads away from the robot."""
        away = np.abs(path - standing)
        near = np.flatnonzero(away <= self.radius + self.model.margins.horizon)
        own = np.array(self.own_clearance)
        clearances = segment_clearance(own, self.certificate.at(path[near]), away[near])
        for end, clearance in zip(near, clearances, strict=True):
            in_line = away + np.abs(path - path[end]) <= away[end] + ROUNDING
            steps = in_line[:-1] & in_line[1:]
            proved[steps] = np.maximum(proved[steps], clearance)
