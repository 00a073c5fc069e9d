"""The judge of a body whose heading matters."""

import math
from collections.abc import Callable

import numpy as np

from ..body.proof import BodyCertificate
from ..body.rim import Rim
from ..poses import Poses, Stop
from ..settings import Settings
from ..world_model import WorldModel
from .base import Judge

OVERHANG = 0.2  # robot radii by which a relaxed judge lets the body leave swept ground
MOST_SLIP = 0.002  # robot radii sideways in a step
MOST_SLIP_SHARE = 0.01  # of the step's length


class BodyJudge(Judge):
    """A `relaxed` one is for a route that was taught pose by pose, and that pose error has bent.

    It lets the body overhang swept ground a little, but come no nearer to an obstacle. Setting
    `min_clearance` rules that out.
    """

    def __init__(
        self,
        model: WorldModel,
        settings: Settings,
        standing: Stop | None,
        relaxed: bool = False,
        poll: Callable[[], None] = lambda: None,
    ) -> None:
        assert model.body is not None
        super().__init__(model, settings, standing)
        self.is_relaxed = relaxed and settings.min_clearance is None
        pose = standing.pose if standing and not math.isnan(standing.yaw) else None
        overhang = OVERHANG * self.radius if self.is_relaxed else 0.0
        self.certificate = BodyCertificate(model.body.ground, settings, pose, overhang, poll)

    def strict(self) -> Judge:
        return BodyJudge(self.model, self.settings, self.standing, poll=self.certificate.poll)

    def clearances(self, path: Poses) -> np.ndarray:
        return self.certificate.along(path)

    def obstacle_clearances(self, path: Poses) -> np.ndarray:
        solids, shape, most = self.model.solids, self.settings.shape, self.model.margins.horizon
        points = solids.near(path.places, shape.circumscribed + most)
        gaps = Rim(points, np.zeros(len(points))).gaps(shape, path, most)
        clearance = np.where(solids.contain(path.places), 0, self.radius + gaps)
        return np.minimum(clearance[:-1], clearance[1:])

    def undrivable(self, path: Poses) -> dict[str, np.ndarray]:
        settings, (ahead, left, turn) = self.settings, path.steps()
        most_slip = np.minimum(MOST_SLIP * self.radius, MOST_SLIP_SHARE * np.abs(ahead))
        too_tight = np.abs(turn) * settings.minimum_turning_radius > np.abs(ahead)
        return {
            "slides sideways": ~(np.abs(left) <= most_slip),
            "bends tighter than minimum_turning_radius": too_tight,
            "reverses although allow_reversing is off": (ahead < 0)
            & (not settings.allow_reversing),
        }
