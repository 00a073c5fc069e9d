"""The safety layer: the policy's action stands unless it breaks the bound on Φ, or d says no."""

import numpy as np

from .model import Latent, Model, unclipped_distance

# Steps' costs by which another action must seem better than the policy's own. Among listed states T
# is all but exact; elsewhere the policy averages its errors out.
BENEFIT = {True: 0.02, False: 0.3}
HEADWAY = 0.2  # steps' costs by which d must fall, or the action counts as stalling
LONGEST_PRELUDE = 4  # steps of one action that may come before the one that gains


def screened(model: Model, here: Latent, proposal: np.ndarray, goal: Latent) -> np.ndarray:
    actions, is_listed = np.vstack([proposal, model.choices]), len(model.listed) > 0
    ahead, excess = model.outlook(here, actions, goal)
    if is_listed:
        ahead += _underestimate(
            model, model.encode(model.snapped(model.move(here, actions)[0])), goal
        )
    ahead[0] -= BENEFIT[is_listed]
    ahead[excess > excess.min()] = np.inf  # The least is nearly always 0.
    if is_listed:
        return actions[ahead.argmin()]
    # Where d is too flat, standing still would seem cheapest.
    gains = unclipped_distance(here.geometry, goal.geometry) + model.move(here, actions)[1] - ahead
    if not (moving := gains > HEADWAY).any():
        safe = actions[ahead < np.inf]
        return safe[_two_moves_on(model, here, safe, goal).argmin()]
    return actions[np.where(moving, ahead, np.inf).argmin()]


def _underestimate(model: Model, states: Latent, goal: Latent) -> np.ndarray:
    """By how much d promises more than the best safe step from each state can keep."""
    ahead, excess = model.outlook(states.part(np.s_[:, None]), model.choices, goal)
    best = np.where(excess > excess.min(axis=1, keepdims=True), np.inf, ahead).min(axis=1)
    now = unclipped_distance(states.geometry, goal.geometry)
    return np.where(np.abs(now) > 1e-3, np.maximum(best - now, 0), 0)


def _two_moves_on(model: Model, here: Latent, actions: np.ndarray, goal: Latent) -> np.ndarray:
    """The least d after each action is kept for a while and any other follows, as when a robot must
    turn before it can get nearer."""
    best, safe = np.full(len(actions), np.inf), np.ones(len(actions), bool)
    for step in range(LONGEST_PRELUDE):
        here = model.encode(model.move(here, actions)[0])
        safe &= here.strangeness < 0.5
        each = here.part(np.s_[:, None])
        ahead, excess = model.outlook(each, model.choices, goal)
        rest = np.where(excess > 0, np.inf, ahead - model.move(each, model.choices)[1]).min(axis=1)
        best = np.minimum(best, rest + HEADWAY * step / 2 + 1e3 * ~safe)
    return best
