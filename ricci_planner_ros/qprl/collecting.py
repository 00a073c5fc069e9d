"""Learn in a Gymnasium environment: collect transitions, train, and explore with the result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import InputError
from ..core.extras import needs_extra
from ..core.schema import setting
from ..learning.seeds import Seeded
from ..progress import Progress, progress_bar
from .policy import Policy, StateUnknown
from .transitions import FEWEST, MOST

LONGEST_HOLD = 40  # transitions for which a random action may be kept
LONGEST_EPISODE = 1000  # transitions, for an environment that sets no limit
GUIDED = 150  # transitions at most that lead to a rare state, before wandering on from there

Cost = Callable[[float, dict[str, Any]], float]  # of one step, from its reward and its info


@dataclass(frozen=True)
class CollectionSettings(Seeded):
    transitions: int = setting(100_000, "How many to collect in all.", "", FEWEST, MOST)
    rounds: int = setting(1, "Of collecting and training. The first is random.", "", 1, 100)
    repeat: int = setting(1, "Steps of the environment in one transition.", "", 1, 1000)


class Log(NamedTuple):
    states: np.ndarray
    actions: np.ndarray
    next_states: np.ndarray
    costs: np.ndarray


def state_of(env: Any, observation: Any) -> np.ndarray:
    """An observation as a policy sees it: flat, and without a goal environment's goals."""
    spaces, space = _spaces(), env.observation_space
    if isinstance(space, spaces.Dict) and "desired_goal" in space.spaces:
        space, observation = space["observation"], observation["observation"]
    return np.array(spaces.flatten(space, observation), float)


def learn_in(
    env: Any,
    transitions: int = CollectionSettings.transitions,
    rounds: int = CollectionSettings.rounds,
    repeat: int = CollectionSettings.repeat,
    cost: Cost | None = None,
    seed: int = 0,
    **settings: Any,
) -> Policy:
    """Each step costs 1, unless `cost` says otherwise. Other keywords are `PolicySettings`."""
    CollectionSettings(seed, transitions, rounds, repeat)
    logs, policy = [], None
    for number in range(rounds):
        with progress_bar(f"collecting, round {number + 1} of {rounds}") as progress:
            share = transitions // rounds
            logs.append(collect(env, share, repeat, cost, seed + number, policy, progress))
        whole = Log(*map(np.concatenate, zip(*logs, strict=True)))
        policy = Policy.learn(*whole, seed=seed, **settings)
    assert policy is not None
    return policy


def collect(
    env: Any,
    transitions: int,
    repeat: int = 1,
    cost: Cost | None = None,
    seed: int = 0,
    guide: Policy | None = None,
    progress: Progress | None = None,
) -> Log:
    """Random actions, each kept for a random while. A `guide` first leads to a rare state."""
    CollectionSettings(seed, transitions, 1, repeat)
    space, rng = env.action_space, np.random.default_rng(seed)
    if not isinstance(space, _spaces().Discrete | _spaces().Box):
        raise InputError(f"actions must be Discrete or a Box, not {space}")
    space.seed(seed)
    rows: list[tuple[Any, ...]] = []
    while len(rows) < transitions:
        state = state_of(env, env.reset(seed=int(rng.integers(2**31)))[0])
        # Landmarks are spread evenly, however seldom the log went there.
        goal = guide.state_box.out_of(rng.choice(guide.landmarks)) if guide else state
        guided = rng.integers(GUIDED) if guide else 0
        change, action = LONGEST_HOLD ** -rng.random(), space.sample()
        for step in range(min(LONGEST_EPISODE, transitions - len(rows))):
            action = space.sample() if rng.random() < change else action
            if guide and step < guided:
                try:
                    action = np.asarray(guide.act(state, goal), space.dtype).reshape(space.shape)[
                        ()
                    ]
                except StateUnknown:
                    guided = 0
            observation, spent, ended = hold(env, action, repeat, cost)
            after = state_of(env, observation)
            rows.append((state, np.ravel(action) if space.shape else action, after, spent))
            state = after
            if ended:
                break
        if progress:
            progress(len(rows) / transitions)
    return Log(*map(np.array, zip(*rows, strict=True)))


def hold(env: Any, action: Any, repeat: int, cost: Cost | None = None) -> tuple[Any, float, bool]:
    """Keep one action for some steps. Returns the observation, the cost, and whether it ended."""
    spent = 0.0
    for _ in range(repeat):
        observation, reward, terminated, truncated, info = env.step(action)
        spent += cost(reward, info) if cost else 1.0
        if terminated or truncated:
            break
    return observation, spent, terminated or truncated


def _spaces() -> Any:
    with needs_extra("train", "collecting"):
        from gymnasium import spaces
    return spaces
