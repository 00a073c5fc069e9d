"""A goal-conditioned policy: learn it, ask it, save it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.archive import Format
from ..core.errors import InvalidRequest, PlanningError
from ..learning.networks import read_layers, read_numbers, saved_layers, spread_evenly
from ..progress import Progress, progress_bar
from .model import NETWORKS, Latent, Model, unclipped_distance
from .safety_layer import screened
from .settings import PolicySettings
from .transitions import Box, Transitions

FORMAT = Format("policy", 1)
LANDMARKS = 2000  # logged states that are kept, to tell what is near the data
FAR = 2.0  # times the furthest that a logged state is from them
FILLINGS = 12  # logged states that lend a goal the parts which it leaves open


class StateUnknown(PlanningError):
    """A state or a goal is far from all that was logged."""


@dataclass(eq=False)
class Policy:
    """Made by `learn` or `load`. A part of a goal that is NaN may take any value."""

    model: Model
    state_box: Box
    action_box: Box
    choices: np.ndarray  # the integer actions; empty if they are continuous
    cost_unit: float
    landmarks: np.ndarray  # in `state_box`'s units
    reach: float  # likewise
    about: dict[str, Any] = field(default_factory=dict)  # anything fit for JSON; saved with it

    @classmethod
    def learn(
        cls,
        states: ArrayLike,
        actions: ArrayLike,
        next_states: ArrayLike,
        costs: ArrayLike,
        seed: int = 0,
        progress: Progress | None = None,
        **settings: Any,
    ) -> "Policy":
        """From (n, d) states, and (n,) integer or (n, k) actions. Keywords are `PolicySettings`."""
        chosen, log = (
            PolicySettings(seed, **settings),
            Transitions.of(states, actions, next_states, costs),
        )
        from .training import train

        with progress_bar("training") as bar:
            model = train(log, chosen, progress or bar)
        return cls(
            model, log.state_box, log.action_box, log.choices, log.cost_unit, *_coverage(log)
        )

    def act(self, state: ArrayLike, goal: ArrayLike) -> Any:
        """An integer or a (k,) action. Raises `StateUnknown` far from the data."""
        model = self.model
        here, there = self._ends(state, goal)
        outputs = model.propose(here, there)
        proposal = model.choices[outputs.argmax()] if len(self.choices) else np.tanh(outputs)
        action = screened(model, here, proposal, there)
        return (
            int(self.choices[action.argmax()])
            if len(self.choices)
            else self.action_box.out_of(action)
        )

    def distance(self, state: ArrayLike, goal: ArrayLike) -> float:
        """The cost to go, in the log's units. It is a quasimetric, whatever was learned."""
        here, there = self._ends(state, goal)
        return max(float(unclipped_distance(here.geometry, there.geometry)), 0.0) * self.cost_unit

    def potential(self, state: ArrayLike) -> float:
        """Φ: the part of any cost that depends only on a route's two ends."""
        return float(self._latents(state, "state").geometry[0, 0]) * self.cost_unit

    def save(self, path: str | Path) -> None:
        arrays = {"landmarks": self.landmarks, "integers": self.choices}
        arrays |= {
            name: np.array([box.middle, box.half])
            for name, box in (("states", self.state_box), ("actions", self.action_box))
        }
        for name, part in self.model._asdict().items():
            arrays |= dict(saved_layers(name, part)) if name in NETWORKS else {name: part}
        header = {
            "cost_unit": self.cost_unit,
            "reach": self.reach,
            "layers": len(self.model.encoder),
            "about": self.about,
        }
        FORMAT.write(path, header, arrays.items())

    @classmethod
    def load(cls, path: str | Path) -> "Policy":
        with FORMAT.reading(path) as (header, read):
            parts: list[Any] = [
                read_layers(read, name, header["layers"])
                if name in NETWORKS
                else read_numbers(read, name)
                for name in Model._fields
            ]
            states, actions = (Box(*read_numbers(read, name)) for name in ("states", "actions"))
            return cls(
                Model(*parts), states, actions, read("integers"), float(header["cost_unit"]),
                read_numbers(read, "landmarks"), float(header["reach"]), dict(header["about"]),
            )  # fmt: skip

    def _ends(self, state: ArrayLike, goal: ArrayLike) -> tuple[Latent, Latent]:
        here, goals = self._latents(state, "state"), self._latents(goal, "goal")
        nearest = unclipped_distance(here.geometry, goals.geometry).argmin()
        return here.part(0), goals.part(nearest)

    def _latents(self, given: ArrayLike, name: str) -> Latent:
        """A row for a state; or one for each way of filling in a goal."""
        try:
            values = np.asarray(given, float)
            known = np.isfinite(values)
            if values.shape != self.state_box.middle.shape or np.isinf(values).any():
                raise ValueError
            if not (known.any() if name == "goal" else known.all()):
                raise ValueError
        except (TypeError, ValueError):
            count = len(self.state_box.middle)
            raise InvalidRequest(
                f"the {name} must be {count} finite numbers, not {given!r}"
            ) from None
        point = self.state_box.into(values)
        offsets = self.landmarks[:, known] - point[known]
        away = np.einsum("ij,ij->i", offsets, offsets) ** 0.5
        if away.min() > self.reach:
            nearest = self.state_box.out_of(self.landmarks[away.argmin()])
            raise StateUnknown(
                f"the {name} {_written(values)} is far from all that was logged; the nearest is "
                f"about {_written(nearest)}"
            )
        if known.all():
            return self.model.encode(point[None])
        lenders = self.landmarks[np.argsort(away)[:FILLINGS]]
        return self.model.encode(np.where(known, point, lenders))


def _coverage(log: Transitions) -> tuple[np.ndarray, float]:
    states = np.vstack([log.states, log.next_states])
    states = states[:: len(states) // 50_000 + 1]
    landmarks = states[spread_evenly(states, LANDMARKS)]
    gap = np.linalg.norm(landmarks[:-1] - landmarks[-1], axis=1).min()
    return landmarks, FAR * float(gap)


def _written(values: np.ndarray) -> str:
    return f"({', '.join(f'{value:.4g}' for value in values)})"
