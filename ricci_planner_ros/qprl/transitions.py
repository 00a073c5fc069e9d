"""Logged transitions, checked and put on a common scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError

FEWEST, MOST = 100, 5_000_000
MOST_DIMENSIONS, MOST_ACTIONS = 200, 64
HUGE = 1e15


@dataclass(frozen=True, eq=False)
class Box:
    """Maps what was logged to [−1, 1] along each axis."""

    middle: np.ndarray
    half: np.ndarray

    @classmethod
    def around(cls, values: np.ndarray) -> "Box":
        low, high = values.min(axis=0), values.max(axis=0)
        return cls((low + high) / 2, np.maximum((high - low) / 2, 1e-6))

    def into(self, values: np.ndarray) -> np.ndarray:
        return (values - self.middle) / self.half

    def out_of(self, values: np.ndarray) -> np.ndarray:
        return self.middle + values * self.half


@dataclass(frozen=True, eq=False)
class Transitions:
    """States are in `state_box`'s units, and costs in `cost_unit`s: about 1 for a step."""

    states: np.ndarray
    actions: np.ndarray  # one-hot over `choices`, or in `action_box`'s units
    next_states: np.ndarray
    costs: np.ndarray
    state_box: Box
    action_box: Box
    choices: np.ndarray  # the integer actions; empty if they are continuous
    cost_unit: float

    @cached_property
    def pace(self) -> np.ndarray:
        """A usual step along each axis. One that hardly changes must not seem to matter most."""
        pace = np.sqrt(((self.next_states - self.states) ** 2).mean(axis=0))
        return np.maximum(pace, pace.max() / 20)

    @classmethod
    def of(
        cls, states: ArrayLike, actions: ArrayLike, next_states: ArrayLike, costs: ArrayLike
    ) -> "Transitions":
        here, there = _numbers(states, "states", 2), _numbers(next_states, "next_states", 2)
        spent, done = _numbers(costs, "costs", 1), _numbers(actions, "actions", 1, 2)
        if here.shape != there.shape or not len(here) == len(done) == len(spent):
            raise InputError(
                f"each transition needs a row of each, but the shapes are {here.shape}, "
                f"{done.shape}, {there.shape} and {spent.shape}"
            )
        if not FEWEST <= len(here) <= MOST:
            raise InputError(f"there are {len(here):,} transitions; give {FEWEST} to {MOST:,}")
        if spent.min() < 0 or not spent.any():
            raise InputError(
                f"costs must not be negative, nor all zero, but row {spent.argmin() + 1} has "
                f"{spent.min():g}; are they rewards?"
            )
        if (here == there).all():
            raise InputError("no transition changes the state")
        choices = np.unique(done) if done.ndim == 1 else np.empty(0)
        if len(choices) > MOST_ACTIONS or (choices % 1).any():
            raise InputError(
                f"discrete actions must be up to {MOST_ACTIONS} different integers; give "
                "continuous ones as an (n, k) array"
            )
        if not np.ptp(done, axis=0).any():
            raise InputError("every transition has the same action, so there is nothing to choose")
        done = done[:, None] == choices if len(choices) else done
        box, action_box = Box.around(np.vstack([here, there])), Box.around(done * 1.0)
        unit = float(spent.mean())
        return cls(
            box.into(here), action_box.into(done), box.into(there), spent / unit, box, action_box,
            choices.astype(int), unit,
        )  # fmt: skip


def _numbers(given: ArrayLike, name: str, *dimensions: int) -> np.ndarray:
    try:
        array = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers") from None
    if array.ndim not in dimensions or not 0 < np.prod(array.shape[1:]) <= MOST_DIMENSIONS:
        shapes = " or ".join(("(n,)", f"(n, 1 to {MOST_DIMENSIONS})")[d - 1] for d in dimensions)
        raise InputError(f"{name} must have shape {shapes}, not {array.shape}")
    if len(wrong := np.argwhere(~(np.abs(array) < HUGE))):
        raise InputError(f"row {wrong[0, 0] + 1} of {name} is not finite")
    return array
