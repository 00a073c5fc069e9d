"""Gradient descent. Importing this needs the extra `train`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import RicciError
from ..core.extras import needs_extra
from ..progress import Progress

with needs_extra("train", "training"):
    import jax
    import optax

ROUND = 100  # steps that are compiled together

Tree = Any  # arrays in nested lists and dictionaries
Loss = Callable[[Tree, Tree, Any], Any]  # of the parameters, the data and a random key


def minimise(
    loss: Loss,
    parameters: Tree,
    data: Tree,
    steps: int,
    rate: float,
    seed: int,
    progress: Progress | None,
) -> Tree:
    """Adam, at a learning rate that warms up and then falls to almost nothing."""
    rounds = -(-steps // ROUND)
    schedule = optax.warmup_cosine_decay_schedule(0, rate, ROUND / 2, rounds * ROUND, rate / 100)
    optimiser = optax.adam(schedule, b2=0.99)

    def step(data: Tree, carried: Tree, key: Any) -> tuple[Tree, None]:
        parameters, state = carried
        updates, state = optimiser.update(jax.grad(loss)(parameters, data, key), state)
        return (optax.apply_updates(parameters, updates), state), None

    @jax.jit
    def run_round(carried: Tree, data: Tree, key: Any) -> Tree:
        return jax.lax.scan(partial(step, data), carried, jax.random.split(key, ROUND))[0]

    carried, data = jax.device_put(((parameters, optimiser.init(parameters)), data))
    for done, key in enumerate(jax.random.split(jax.random.PRNGKey(seed), rounds), 1):
        carried = jax.block_until_ready(run_round(carried, data, key))
        if progress:
            progress(done / rounds)
    trained = jax.tree.map(np.asarray, carried[0])
    if not all(np.isfinite(array).all() for array in jax.tree.leaves(trained)):
        raise RicciError("training diverged; try another seed")
    return trained
