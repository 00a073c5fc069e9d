"""QPRL on grids, in Gymnasium and on the simulated robot; and DQN with hindsight replay."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple
from unittest.mock import patch

import gymnasium
import numpy as np

from ricci_planner_ros.qprl import Policy, StateUnknown, learn_in
from ricci_planner_ros.qprl.collecting import hold, state_of
from ricci_planner_ros.qprl.driving import learn_to_drive
from ricci_planner_ros.qprl.model import GEOMETRY, Latent, Model
from ricci_planner_ros.sim import slope
from ricci_planner_ros.sim.grid_worlds import COSTS, GridWorld

from .cases import timed
from .report import machine, table

BUDGETS, GOALS, OFF = (1000, 2500, 5000, 20_000), 500, 1000.0
Rows = Iterator[dict[str, object]]
_encode = Model.encode


def without_potential(model: Model, *arguments: Any) -> Latent:
    latent = _encode(model, *arguments)
    return latent._replace(geometry=latent.geometry * (np.arange(GEOMETRY) > 0))


def score(world: GridWorld, act: Callable[..., int]) -> dict[str, object]:
    def guarded(*ends: np.ndarray) -> int:
        try:
            return act(*ends)
        except StateUnknown:
            return 0

    rng = np.random.default_rng(100)
    pairs = np.array([rng.choice(len(world.cells), 2, replace=False) for _ in range(GOALS)])
    reached, costs, falls = np.array([world.run(guarded, *pair) for pair in pairs]).T
    ratios = (costs / world.optimum[tuple(pairs.T)])[reached > 0]
    return {
        "reached, %": round(100 * reached.mean(), 1),
        "cost ÷ optimum": round(ratios.mean(), 4),
        "falls": int(falls.sum()),
    }


def on_grid(
    kind: str, seed: int, variant: str = "whole", budget: int = BUDGETS[-1]
) -> dict[str, object]:
    rng = np.random.default_rng(seed)
    world = getattr(GridWorld, f"with_{kind}")(20, rng)
    log, settings = (
        world.random_transitions(budget, rng),
        {} if variant == "whole" else {"max_drop": OFF},
    )
    with patch.object(Model, "encode", without_potential) if variant == "no Φ" else nullcontext():
        policy, took = timed(lambda: Policy.learn(*log, seed=seed, **settings))
        figures = score(world, policy.act)
    return {"seed": seed, "variant": variant, "transitions": budget, **figures, "s": round(took)}


class GoalGrid(gymnasium.Env):
    """A grid world as hindsight replay needs it. A reward is a move's cost, negated."""

    def __init__(self, world: GridWorld) -> None:
        box = gymnasium.spaces.Box(0, 1, (40,))
        self.world, self.action_space = world, gymnasium.spaces.Discrete(4)
        self.observation_space = gymnasium.spaces.Dict(
            dict.fromkeys(self.seen([0, 0], [0, 0]), box)
        )

    @staticmethod
    def seen(cell: np.ndarray, goal: np.ndarray) -> dict[str, np.ndarray]:
        """One-hot rows and columns, which a small network tells apart more easily than numbers."""
        cell, goal = (np.eye(20, dtype=np.float32)[at].ravel() for at in (cell, goal))
        return {"observation": cell, "achieved_goal": cell, "desired_goal": goal}

    def reset(self, *, seed: int | None = None, options: None = None) -> tuple:
        super().reset(seed=seed)
        self._ends, self._steps = self.np_random.choice(len(self.world.cells), 2, replace=False), 0
        return self.seen(*self.world.cells[self._ends]), {}

    def step(self, action: int) -> tuple:
        self._ends[0], self._steps = self.world.after[self._ends[0], action], self._steps + 1
        seen, info = self.seen(*self.world.cells[self._ends]), {"cost": COSTS[action]}
        reward = self.compute_reward(seen["achieved_goal"], seen["desired_goal"], [info])[0]
        return seen, reward, self._ends[0] == self._ends[1], self._steps >= 50, info

    def compute_reward(self, achieved: np.ndarray, desired: np.ndarray, infos: list) -> np.ndarray:
        return -np.array([info["cost"] for info in infos]) * (achieved != desired).any(axis=-1)


def hindsight(seed: int) -> Rows:
    import torch
    from stable_baselines3 import DQN, HerReplayBuffer

    torch.set_num_threads(1)
    world = GridWorld.with_walls(20, np.random.default_rng(seed))
    model = DQN(
        "MultiInputPolicy", GoalGrid(world), 1e-3, BUDGETS[-1], 200, 128, gamma=0.95, train_freq=1,
        replay_buffer_class=HerReplayBuffer, replay_buffer_kwargs={"copy_info_dict": True},
        target_update_interval=200, exploration_final_eps=0.3,
        policy_kwargs={"net_arch": [128, 128]}, seed=seed,
    )  # fmt: skip
    for budget in BUDGETS:
        more = budget - model.num_timesteps
        _, took = timed(lambda more=more: model.learn(more, reset_num_timesteps=False))
        figures = score(
            world, lambda *ends: model.predict(GoalGrid.seen(*ends), deterministic=True)[0]
        )
        yield {
            "seed": seed,
            "variant": "DQN + HER",
            "transitions": budget,
            **figures,
            "s": round(took),
        }


def push_goal(observation: dict[str, np.ndarray]) -> np.ndarray:
    goal = np.full(25, np.nan)
    goal[3:5] = observation["desired_goal"][:2]
    return goal


def within(distance: float) -> Callable[[Any], bool]:
    return lambda seen: np.linalg.norm(seen["achieved_goal"] - seen["desired_goal"]) <= distance


class Task(NamedTuple):
    name: str
    options: dict[str, Any]  # of the environment
    learning: dict[str, int]
    goal_of: Callable[[Any], Any]
    succeeded: Callable[[Any], bool]  # from an episode's last observation


TASKS = {
    "car": Task(
        "MountainCar-v0",
        {},
        {"repeat": 3, "rounds": 2},
        lambda _: (0.5, np.nan),
        lambda seen: seen[0] >= 0.5,
    ),
    "maze": Task(
        "gymnasium_robotics:PointMaze_Medium-v3",
        {"continuing_task": False},
        {"repeat": 10, "transitions": 40_000},
        lambda seen: (*seen["desired_goal"], np.nan, np.nan),
        within(0.45),
    ),
    "lander": Task(
        "LunarLander-v3",
        {},
        {"repeat": 4, "rounds": 3, "transitions": 150_000},
        lambda _: (0, 0, 0, 0, 0, 0, 1, 1),
        lambda seen: abs(seen[0]) < 0.2 and np.abs(seen[2:6]).max() < 0.1 and seen[6:].all(),
    ),
    "push": Task(
        "gymnasium_robotics:FetchPush-v4",
        {},
        {"rounds": 2, "transitions": 60_000},
        push_goal,
        within(0.05),
    ),
}


def in_gymnasium(task: str, seed: int) -> dict[str, object]:
    name, options, learning, goal_of, succeeded = TASKS[task]
    env, rows = gymnasium.make(name, **options), []
    policy, took = timed(lambda: learn_in(env, seed=seed, **learning))
    for episode in range(100):
        seen, steps, ended, refused = env.reset(seed=10_000 + episode)[0], 0, False, False
        at_once = succeeded(seen)
        while not (ended or refused):
            try:
                action = policy.act(state_of(env, seen), goal_of(seen))
            except StateUnknown:
                steps, refused = env.spec.max_episode_steps, True
            else:
                seen, cost, ended = hold(env, action, learning.get("repeat", 1))
                steps += cost
        rows.append((succeeded(seen) and not refused, refused, at_once, steps))
    names = "succeeded", "refused", "began at the goal", "mean steps"
    totals = np.sum(rows, axis=0) / (1, 1, 1, 100)
    return {
        "task": name,
        "seed": seed,
        **dict(zip(names, totals.tolist(), strict=True)),
        "s": round(took),
    }


def robot(seed: int) -> dict[str, object]:
    policy, took = timed(lambda: learn_to_drive([slope.wander(3 * 3600, seed)], seed=seed))
    rng = np.random.default_rng(100 + seed)
    pairs = slope.WORLD.sample(200, 0.6, rng).reshape(-1, 2, 2)
    trips = [slope.drive_by(policy, (*a, rng.uniform(-np.pi, np.pi)), b) for a, b in pairs]
    return {
        "seed": seed,
        "reached, of 100": sum(trip.reached for trip in trips),
        "with contact": sum(trip.contacts > 0 for trip in trips),
        "s": round(took),
    }


def main() -> None:
    parts: dict[str, Callable[[int], Any]] = {
        "grid": lambda seed: [on_grid("walls", seed)],
        "no-potential": lambda seed: [on_grid("walls", seed, "no Φ")],
        "curve": lambda seed: (on_grid("walls", seed, budget=budget) for budget in BUDGETS[:-1]),
        "cliffs": lambda seed: (on_grid("cliffs", seed, v) for v in ("whole", "no safety layer")),
        "hindsight": hindsight,
        "robot": lambda seed: [robot(seed)],
        **{task: lambda seed, task=task: [in_gymnasium(task, seed)] for task in TASKS},
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print(machine())
    table(options.part, (row for seed in range(options.seeds) for row in parts[options.part](seed)))


if __name__ == "__main__":
    main()
