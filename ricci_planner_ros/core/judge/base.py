"""The rules that bind every kind of body, and the verdict on a path."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ProofFailed
from ..geometry import arc_lengths, format_point, to_xy
from ..metric.metric import OPEN
from ..plan import Plan
from ..poses import Poses, Stop, wrapped
from ..settings import Settings
from ..world_model import WorldModel

# In robot radii:
GUESS_CLEARANCE = 0.75  # that even an unproven path keeps from obstacles
NUDGE = 0.25  # No rule of direction binds a path this short: it is not worth a lap of the site.

UNPROVEN = "proves too little clearance"  # What is to blame is found out only for a refusal.


class Judge(ABC):
    """Holds for as long as the model does not change.

    `standing` is where the robot really stands, so that the ground under its body is known.
    """

    is_relaxed = False  # whether it lets the body overhang swept ground; see `BodyJudge`

    def __init__(self, model: WorldModel, settings: Settings, standing: Stop | None) -> None:
        self.model, self.settings, self.standing = model, settings, standing
        self.required, self.radius = model.margins.required, model.margins.body_radius

    @abstractmethod
    def clearances(self, path: Poses) -> np.ndarray:
        """The clearance that floor and solids prove all through each step, in metres."""

    @abstractmethod
    def obstacle_clearances(self, path: Poses) -> np.ndarray:
        """The same from solids alone, for short steps. It is exact up to a robot radius."""

    def strict(self) -> "Judge":
        """The same judge, but not relaxed."""
        return self

    def undrivable(self, path: Poses) -> dict[str, np.ndarray]:
        """The steps that the wheels cannot make, under what a refusal says of them."""
        return {}

    def check(self, path: Poses, slack: float = 0.0, steering: bool = True) -> "Verdict":
        """Judge a path by every rule, or by all but those of `steering`.

        `slack` is metres of clearance that it may lack.
        """
        steps = path if len(path) > 1 else path[[0, 0]]
        clearance = self.clearances(steps)
        unproven = ~(clearance >= self.required - slack)
        breaches = {UNPROVEN: unproven}
        starts, moves = steps.places[:-1], steps.places[1:] - steps.places[:-1]
        proven_moves = np.where(unproven, 0, moves)  # The others have failed, and may be very long.
        closing = self.model.metric.closing(starts, proven_moves)
        if (closing != OPEN).any():
            is_nudge = np.abs(moves).sum() <= NUDGE * self.radius
            for number, layer in enumerate(self.model.metric.layers):
                if not (layer.is_directed and is_nudge):
                    breaches[layer.breach] = closing == number
        for breach, closed in self._closed_now(starts, proven_moves).items():
            breaches[breach] = breaches.get(breach, False) | closed
        return Verdict(
            self, path, clearance, breaches | (self.undrivable(steps) if steering else {})
        )

    def allows(
        self, starts: np.ndarray, steps: np.ndarray, clearance: np.ndarray, margin: float = 1.0
    ) -> np.ndarray:
        """For a search: which separate steps, of known clearance, `check` will pass."""
        allowed = clearance >= self.required
        starts, steps = starts[allowed], steps[allowed]
        is_open = self.model.metric.closing(starts, steps, margin) == OPEN
        for closed in self._closed_now(starts, steps).values():
            is_open &= ~closed
        allowed[allowed] = is_open
        return allowed

    def unobstructed(self, path: Poses) -> np.ndarray:
        """The short steps that a guess may take: nothing known stands there or forbids them."""
        clear = self.obstacle_clearances(path) >= GUESS_CLEARANCE * self.radius
        closed = self._closed_now(path.places[:-1], np.diff(path.places))
        return clear & ~np.logical_or.reduce([np.zeros_like(clear), *closed.values()])

    def _closed_now(self, starts: np.ndarray, steps: np.ndarray) -> dict[str, np.ndarray]:
        layers = self.model.user_layers.values()
        return {layer.breach: layer.closes_now(starts, steps) for layer in layers}


@dataclass(frozen=True, eq=False)
class Verdict:
    """A path of one point counts as having one step."""

    judge: Judge
    path: Poses
    clearance: np.ndarray  # m proved through each step
    breaches: dict[str, np.ndarray]  # the steps that break each rule, under what a refusal says

    @property
    def allowed(self) -> np.ndarray:
        return ~np.logical_or.reduce(list(self.breaches.values()))

    def with_breach(self, breach: str, steps: np.ndarray) -> "Verdict":
        return replace(self, breaches=self.breaches | {breach: steps})

    def worst(self) -> tuple[complex, str]:
        """Of a path that is not allowed: where it fails, and what it does there."""
        breach, steps = next(item for item in self.breaches.items() if item[1].any())
        step = int(np.where(steps, self.clearance, np.inf).argmin())
        place = complex(self.path.places[step])
        if breach != UNPROVEN:
            return place, f"{breach} at {format_point(place)}"
        judge, ends = self.judge, self.path[[step, min(step + 1, len(self.path) - 1)]]
        margins, culprit = judge.model.margins, None
        if judge.obstacle_clearances(ends)[0] < judge.required + margins.padding:
            reach = judge.settings.shape.circumscribed + margins.horizon
            culprit = judge.model.solids.nearest(ends.places, reach)
        return place, (
            f"proves {self.clearance[step]:.3f} m at {format_point(place)}, under min_clearance "
            f"({judge.required:.3f} m), for {culprit.name if culprit else 'lack of known ground'}"
        )

    def plan(self) -> Plan:
        """The certified plan. Raises ProofFailed if any step breaks a rule."""
        if not self.allowed.all():
            raise ProofFailed(f"the path failed its last check: it {self.worst()[1]}")
        judge, places, clearance = self.judge, self.path.places, float(self.clearance.min())
        if judge.is_relaxed:
            clearance = float(judge.strict().check(self.path).clearance.min())
        length, randers = float(arc_lengths(places)[-1]), judge.model.randers
        potential, residual = randers.cost(places) if randers else (0.0, length)
        yaws = None if np.isnan(self.path.yaws[0]) else wrapped(self.path.yaws)
        relaxed = clearance < judge.required
        return Plan(to_xy(places), length, clearance, (), potential, residual, yaws, relaxed)
