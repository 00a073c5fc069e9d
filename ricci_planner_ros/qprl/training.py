"""Algorithm 1: each step updates the encoder and T, Φ and Ψ, and the policy and its multiplier."""

from functools import partial
from typing import Any

import numpy as np

from ..core.extras import needs_extra
from ..learning.descent import Tree, minimise
from ..learning.networks import spread_evenly
from ..progress import Progress
from .model import NETWORKS, Latent, Model, unclipped_distance
from .routes import routes_of, strays_of
from .settings import PolicySettings
from .transitions import Transitions

with needs_extra("train", "training"):
    import jax
    import jax.numpy as jnp

BATCH, GOALS, RATE = 128, 16, 4e-3
# The encoder's highest frequency: for discrete states; and for continuous ones, in inverse blurs
SHARPEST, RESOLVED, RESOLVED_RANGE = 30.0, 0.17, (4.0, 11.0)
MOST_LISTED = 2500  # discrete states, to the nearest of which T then rounds
FALLBACKS = 24  # logged actions, spread evenly, where they are continuous
COSTLY = 99  # percentile of the steps' costs, in which ε is given
PRICED_FROM = 0.8  # of ε, so that no route needs a step which the layer may refuse
ALLOWED_EXCESS = 1e-4  # mean violation, above which λ rises
ENTROPY = 0.1  # costs that a nat is worth
TRANSITION, SLOPE, CONSTRAINT, STRANGENESS = 30.0, 3.0, 3.0, 5.0  # weights of the losses
held = jax.lax.stop_gradient


def train(log: Transitions, settings: PolicySettings, progress: Progress | None) -> Model:
    rng = np.random.default_rng(settings.seed)
    drop = settings.max_drop * float(np.percentile(log.costs[log.costs > 0], COSTLY))
    routes = routes_of(log, PRICED_FROM * drop, rng)
    choices = 2 * np.eye(len(log.choices)) - 1
    if not len(choices):
        choices = log.actions[spread_evenly(log.actions, FALLBACKS)]
    scale = float(routes.to_goals[routes.to_goals < routes.cap].mean()) / 8
    strays = strays_of(log, routes, rng)
    sharpest = (
        SHARPEST if routes.is_discrete else np.clip(RESOLVED / strays.blur.mean(), *RESOLVED_RANGE)
    )
    model = Model.new(log.pace, sharpest, scale, choices, drop, rng)
    if routes.is_discrete and len(routes.nodes) <= MOST_LISTED:
        model = model._replace(listed=routes.nodes.astype(np.float32))
    data = routes._asdict() | {
        "rows": _balanced(routes.starts, rng),
        "goal_states": routes.nodes[routes.goals],
        "strays": strays,
        "moved": 1.0 * (routes.starts != routes.ends),
        **{name: getattr(log, name) for name in ("states", "actions", "next_states", "costs")},
    }
    loss = partial(_loss, model, bool(len(log.choices)))
    learned = {name: getattr(model, name) for name in (*NETWORKS, "log_multiplier")}
    return model._replace(
        **minimise(loss, learned, data, settings.steps, RATE, settings.seed, progress)
    )


def _balanced(nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows to draw from, so that a state where the log lingered counts no more than another."""
    weights = 1 / np.bincount(nodes)[nodes]
    return rng.choice(len(nodes), 500_000, p=weights / weights.sum())


def _loss(fixed: Model, is_choice: bool, learned: Tree, data: Tree, key: Any) -> Any:
    model, keys = fixed._replace(**learned), jax.random.split(key, 4)
    rows = data["rows"][jax.random.randint(keys[0], (BATCH,), 0, len(data["rows"]))]
    columns = jax.random.randint(keys[1], (GOALS,), 0, len(data["goals"]))
    strays = data["strays"]
    drawn = jax.random.randint(keys[2], (BATCH // 2,), 0, len(strays.states))
    shift = strays.blur * jax.random.normal(keys[3], (BATCH, len(model.pace)))
    states = (
        data["states"][rows] + shift,
        data["next_states"][rows] + shift,
        data["goal_states"][columns],
        strays.states[drawn],
    )
    latents, edges = model.encode(jnp.concatenate(states), jnp), np.cumsum([0, *map(len, states)])
    here, there, goals, astray = (latents.part(np.s_[edges[k] : edges[k + 1]]) for k in range(4))

    predicted, cost = model.move(here, data["actions"][rows], jnp)
    errors = jnp.column_stack([(predicted - there.state) / model.pace, cost - data["costs"][rows]])
    transition = _huber(errors).sum(axis=1).mean()
    strangeness = _strangeness_loss(data, drawn, columns, here, astray, goals)
    # The policy meets far goals, near ones, and starts that are a little off the data.
    near = model.encode(data["nodes"][strays.origins[drawn]], jnp)
    starts, ends = (
        Latent(*map(jnp.concatenate, zip(*parts, strict=True)))
        for parts in (
            (here.part(np.s_[:64]), astray.part(np.s_[:32]), astray.part(np.s_[32:])),
            (there.part(np.s_[64:]), near.part(np.s_[:32]), there.part(np.s_[:32])),
        )
    )
    return (
        TRANSITION * transition
        + STRANGENESS * strangeness
        + _quasi_potential_loss(
            model, data, rows, columns, *(z.geometry for z in (here, there, goals))
        )
        + _policy_loss(model, is_choice, starts, ends)
    )


def _strangeness_loss(
    data: Tree, drawn: Any, columns: Any, logged: Latent, astray: Latent, goals: Latent
) -> Any:
    """Learn how far a state is off the data, and that leaving the data is no short cut."""
    away, nearest = data["strays"].away[drawn], data["strays"].nodes[drawn, None]
    loss = (
        _huber(astray.strangeness - away).mean() + _huber(jnp.maximum(logged.strangeness, 0)).mean()
    )
    distances = unclipped_distance(astray.geometry[:, None], goals.geometry, jnp)
    gain = jnp.maximum(data["to_goals"][nearest, columns] - distances, 0)
    return loss + (_huber(gain) * (away[:, None] > 0)).mean() / 5


def _quasi_potential_loss(
    model: Model, data: Tree, rows: Any, columns: Any, start: Any, end: Any, goal: Any
) -> Any:
    first, last, cap = data["starts"][rows, None], data["ends"][rows, None], data["cap"]
    before, after = (unclipped_distance(s[:, None], goal, jnp) for s in (start, end))
    wanted, wanted_after = (data["to_goals"][nodes, columns] for nodes in (first, last))
    back = unclipped_distance(goal, start[:, None], jnp)
    costs = _misfit(before, wanted, cap) + _misfit(back, data["from_goals"][first, columns], cap)
    # An action is chosen by how d changes in one step, so that is fitted for its own sake.
    reachable = (wanted < cap) & (wanted_after < cap)
    slope = (_huber(after - before - (wanted_after - wanted), 3.0) * reachable).mean()
    potential = sum(
        _huber(geometry[:, :1] - data["potentials"][nodes]).mean()
        for geometry, nodes in ((start, first), (end, last))
    )
    # A logged step bounds d from above. Held to its cost, it also shapes d close to every goal.
    excess = unclipped_distance(start, end, jnp) - data["costs"][rows] * data["moved"][rows]
    is_safe = jnp.abs(held(end - start)[:, 0]) < PRICED_FROM * model.drop
    constraint = _huber(excess * is_safe).mean()
    return costs / jnp.sqrt(model.scale) + SLOPE * slope + potential + CONSTRAINT * constraint


def _policy_loss(model: Model, is_choice: bool, here: Latent, goal: Latent) -> Any:
    critic, here, goal = held((model, here, goal))
    outputs, multiplier = model.propose(here, goal, jnp), jnp.exp(critic.log_multiplier)
    if is_choice:
        here, goal = here.part(np.s_[:, None]), goal.part(np.s_[:, None])
        ahead, excess = critic.outlook(here, model.choices, goal, jnp)
        logs = jax.nn.log_softmax(outputs)
        # This has the minimiser of the expected cost less some entropy, and no gradient that dies.
        costs = -(jax.nn.softmax(-(ahead + multiplier * excess) / ENTROPY) * logs).sum(axis=1)
        excess = (jnp.exp(logs) * excess).sum(axis=1)
    else:
        ahead, excess = critic.outlook(here, jnp.tanh(outputs), goal, jnp)
        costs = ahead + multiplier * excess + ENTROPY / 20 * (outputs**2).sum(axis=1)
    return costs.mean() - model.log_multiplier.clip(-3, 5) * held(excess.mean() - ALLOWED_EXCESS)


def _misfit(distances: Any, wanted: Any, cap: Any) -> Any:
    """Where there is no route, any distance over the cap will do."""
    errors = distances - wanted
    return _huber(jnp.where(wanted < cap, errors, jnp.minimum(errors, 0))).mean()


def _huber(errors: Any, knee: float = 0.5) -> Any:
    """The square of a small error, growing only linearly beyond the knee."""
    return 2 * knee * (jnp.sqrt(errors**2 + knee**2) - knee)
