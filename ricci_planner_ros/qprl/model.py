"""The networks of Algorithm 1. `xp` is numpy, or jax.numpy while they train."""

from typing import Any, NamedTuple

import numpy as np

from ..learning.networks import Array, Network, forward, new_network

SYMMETRIC, GROUPS, GROUP_SIZE = 15, 6, 8  # coordinates of Ψ
GEOMETRY, CONTEXT = 1 + SYMMETRIC + GROUPS * GROUP_SIZE, 32
WIDTH, FREQUENCIES = 128, 48
STRAYING = 3.0  # steps' costs for each usual step that a state lies off the data
NETWORKS = "encoder", "transition", "policy"


class Latent(NamedTuple):
    state: Array
    geometry: Array  # Φ, then the coordinates of Ψ; in steps' costs
    strangeness: Array  # usual steps off the data
    features: Array  # for T and the policy

    def part(self, index: Any) -> "Latent":
        return Latent(*(array[index] for array in self))


class Model(NamedTuple):
    frequencies: Array  # (dimensions, FREQUENCIES), of the encoder's Fourier features
    pace: Array  # a usual step along each axis
    scale: Array  # costs for each unit of the encoder's output
    choices: Array  # the actions that the safety layer may fall back on; all, if they are discrete
    drop: Array  # ε
    listed: Array  # all the states, if they are few and discrete; else none
    encoder: Network
    transition: Network
    policy: Network
    log_multiplier: Array  # log λ

    @classmethod
    def new(
        cls,
        pace: np.ndarray,
        sharpest: float,
        scale: float,
        choices: np.ndarray,
        drop: float,
        rng: np.random.Generator,
    ) -> "Model":
        ways = rng.normal(size=(len(pace), FREQUENCIES))
        frequencies = ways / np.linalg.norm(ways, axis=0) * np.geomspace(1, sharpest, FREQUENCIES)
        features, actions = len(pace) + CONTEXT, choices.shape[1]
        return cls(
            frequencies.astype(np.float32),
            pace.astype(np.float32),
            np.array(scale, np.float32),
            choices.astype(np.float32),
            np.array(drop, np.float32),
            np.empty((0, len(pace)), np.float32),
            new_network([len(pace) + 2 * FREQUENCIES, WIDTH, WIDTH, GEOMETRY + 1 + CONTEXT], rng),
            new_network([features + actions, WIDTH, WIDTH, len(pace) + 1], rng, 0.1),
            new_network([features + 2 * GEOMETRY, WIDTH, WIDTH, actions], rng, 0.1),
            np.zeros((), np.float32),
        )

    def encode(self, states: Array, xp: Any = np) -> Latent:
        phases = states @ self.frequencies
        # Faint high frequencies make the encoder smooth wherever the data allow.
        gain = (self.frequencies**2).sum(axis=0) ** -0.25
        waves = xp.concatenate([states, gain * xp.sin(phases), gain * xp.cos(phases)], -1)
        outputs = forward(self.encoder, waves)
        features = xp.concatenate([2 * states, outputs[..., GEOMETRY + 1 :]], -1)
        return Latent(
            states, outputs[..., :GEOMETRY] * self.scale, outputs[..., GEOMETRY], features
        )

    def move(self, here: Latent, actions: Array, xp: Any = np) -> tuple[Array, Array]:
        """T moves the latent's copy of the state, from which the rest follows. Also the cost."""
        outputs = forward(self.transition, _joined([here.features, 2 * actions], xp))
        return here.state + outputs[..., :-1] * self.pace, outputs[..., -1]

    def snapped(self, states: Array, xp: Any = np) -> Array:
        if not len(self.listed):
            return states
        nearness = states @ self.listed.T - (self.listed**2).sum(axis=1) / 2
        return xp.asarray(self.listed)[nearness.argmax(-1)]

    def propose(self, here: Latent, goal: Latent, xp: Any = np) -> Array:
        """The logits of discrete actions; or continuous ones, before their tanh."""
        towards = goal.geometry - here.geometry
        towards = 4 * towards / xp.sqrt((towards**2).sum(-1, keepdims=True) + 1)
        return forward(
            self.policy, _joined([here.features, here.geometry / self.scale, towards], xp)
        )

    def outlook(
        self, here: Latent, actions: Array, goal: Latent, xp: Any = np
    ) -> tuple[Array, Array]:
        """The cost of an action and of the way on, and by how much it breaks the bound on Φ."""
        states, cost = self.move(here, actions, xp)
        there = self.encode(self.snapped(states, xp), xp)
        cost += STRAYING * xp.maximum(there.strangeness, 0)
        change = there.geometry[..., 0] - here.geometry[..., 0]
        rest = unclipped_distance(there.geometry, goal.geometry, xp)
        return cost + rest, xp.maximum(xp.abs(change) - self.drop, 0)


def unclipped_distance(starts: Array, goals: Array, xp: Any = np) -> Array:
    """Φ(g) − Φ(s) + Ψ, between geometries. Each term obeys the triangle inequality."""
    gap = goals - starts
    one_way = gap[..., 1 + SYMMETRIC :].reshape(*gap.shape[:-1], GROUP_SIZE, GROUPS)
    # The floor keeps the gradient finite, and is too small to see.
    both_ways = xp.sqrt((gap[..., 1 : 1 + SYMMETRIC] ** 2).sum(-1) + 1e-24)
    return gap[..., 0] + both_ways + xp.maximum(one_way.max(-2), 0).sum(-1)


def _joined(parts: list[Array], xp: Any) -> Array:
    shape = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    return xp.concatenate([xp.broadcast_to(part, (*shape, part.shape[-1])) for part in parts], -1)
