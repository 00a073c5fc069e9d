"""The errors of a simulated robot's odometry and localiser."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from ..control.kinematics import Pose, wrap
from ..core.geometry import Rigid
from ..core.schema import Checked, setting
from .ground_truth import length

FIX_EVERY = 0.1  # m and rad of motion, added together


@dataclass(frozen=True)
class ErrorModel(Checked):
    pose_error: float = setting(
        0.0, "Standard deviation of the localised position along each axis.", "m", 0.0, 5.0
    )
    error_length: float = setting(
        5.0, "Driving over which that error is correlated.", "m", 0.1, 1000.0
    )
    odometry_drift: float = setting(
        0.0,
        "Odometry overstates distances and turns by this share, and veers by as many rad/m.",
        "", 0.0, 0.5,
    )  # fmt: skip


def wandering_error(
    path: np.ndarray, model: ErrorModel, rng: np.random.Generator, rough: bool = False
) -> np.ndarray:
    """(n, 2) errors along evenly spaced true positions: smooth, or as `rough` as a random walk."""
    steps = model.error_length * (len(path) - 1) / length(path)  # over which it is correlated
    keep, lead = math.exp(-1 / steps if rough else -2 / steps), math.ceil(10 * steps)
    error = lfilter(
        [math.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=(lead + len(path), 2)), axis=0
    )
    if not rough:
        error = lfilter(
            [(1 - keep) * math.sqrt((1 + keep) ** 2 / (1 + keep**2))], [1, -keep], error, axis=0
        )
    return model.pose_error * error[lead:]


class Localiser:
    """Follows a true pose, and gives what odometry and a localiser would say of it.

    Like AMCL, it fixes the pose now and then, and trusts odometry in between.
    """

    def __init__(self, start: Pose, model: ErrorModel, seed: int = 0) -> None:
        self.odometry = self.pose = self._true = start
        self.stddev = model.pose_error  # m, as it reports
        self.correction = Rigid()  # from odometry to the map
        self._model, self._rng = model, np.random.default_rng(seed)
        self._push = self._error = 0j  # Two stages make the error smooth. It starts from none.
        self._since_fix = 0.0

    def follow(self, true: Pose) -> None:
        move = (complex(*true[:2]) - complex(*self._true[:2])) * cmath.exp(-1j * self._true[2])
        turn, self._true = wrap(true[2] - self._true[2]), true
        self._reckon(move, turn)
        self._wander(abs(move))
        self._since_fix += abs(move) + abs(turn)
        if self._since_fix >= FIX_EVERY:
            fix = true[0] + self._error.real, true[1] + self._error.imag, true[2]
            self.correction, self._since_fix = Rigid.between(self.odometry, fix), 0.0
        x, y, yaw = self.correction.of_pose(self.odometry)
        self.pose = x, y, wrap(yaw)

    def _reckon(self, move: complex, turn: float) -> None:
        (x, y, yaw), drift = self.odometry, self._model.odometry_drift
        place = complex(x, y) + move * (1 + drift) * cmath.exp(1j * yaw)
        self.odometry = place.real, place.imag, wrap(yaw + turn * (1 + drift) + abs(move) * drift)

    def _wander(self, distance: float) -> None:
        keep = math.exp(-2 * distance / self._model.error_length)
        noise = complex(*self._rng.normal(size=2))
        self._push = keep * self._push + math.sqrt(2 * (1 - keep**2)) * noise
        self._error = keep * self._error + (1 - keep) * self._push * self._model.pose_error
