"""The paper's two tables and two curves, with this planner's `allow_unknown` beside them."""

import argparse
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial import cKDTree

from ricci_planner_ros.core.geometry import arc_lengths, to_xy
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import TrueMap

from .cases import RADIUS, load_worlds
from .report import OUT, table
from .ricci_2024 import METHODS

MAZE_CELLS = 10
REPEATS, PAIRS = 20, 10
COUNTS = (100, 300, 500, 700, 900)
Sampler = Callable[[int, np.random.Generator], np.ndarray]


def maze_sampler(maze: TrueMap) -> Sampler:
    """Places on the lines between the centres of neighbouring cells that no wall parts."""
    centres = np.array([worlds.maze_centre(*cell) for cell in np.ndindex(MAZE_CELLS, MAZE_CELLS)])
    starts, steps = np.vstack([centres, centres]), np.repeat(np.eye(2), len(centres), axis=0)
    lines = np.flatnonzero(maze.clearance(starts + steps / 2) > 0)

    def sample(count: int, rng: np.random.Generator) -> np.ndarray:
        chosen = rng.choice(lines, count)
        return starts[chosen] + steps[chosen] * rng.random((count, 1))

    return sample


def walks_there(world: TrueMap, waypoints: np.ndarray, rng: np.random.Generator) -> bool:
    """The paper's policy: step 1 to 10 cm at each waypoint in turn, never into a wall."""
    here = waypoints[0]
    for waypoint in waypoints[1:]:
        for stride in rng.uniform(0.01, 0.1, 20):
            left = abs(waypoint - here)
            there = waypoint if left <= stride else here + (waypoint - here) * stride / left
            probes = np.linspace(here, there, 5)
            if left == 0 or not world.free.at(probes.real, probes.imag).all():
                break
            here = there
    return bool(abs(here - waypoints[-1]) <= 0.2)


def trials(world: TrueMap, sample: Sampler, count: int, repeats: int) -> dict[str, np.ndarray]:
    """For each method, rows of feasible rate, infeasibility, wall-free, success and distance."""
    floor = cKDTree(world.centres(world.free.cells))
    rows: dict[str, list[tuple]] = {name: [] for name in METHODS}
    for repeat in range(repeats):
        rng = np.random.default_rng(repeat)
        samples, pairs = sample(count, rng), sample(2 * PAIRS, rng).reshape(-1, 2, 2)
        for name, method in METHODS.items():
            for (start, goal), path in zip(pairs, method(samples, pairs), strict=True):
                distance = np.hypot(*(goal - start))
                if path is None:
                    rows[name].append((np.nan, np.nan, False, False, distance))
                    continue
                along = arc_lengths(path @ [1, 1j])
                even = np.interp(np.linspace(0, along[-1], 101), along, path @ [1, 1j])
                free = world.free.at(even.real, even.imag)
                depth = floor.query(to_xy(even))[0] * ~free
                clear = world.path_clearance(path) > 0
                success = clear or walks_there(world, even, rng)
                rows[name].append((free.mean(), depth.mean(), clear, success, distance))
    return {name: np.array(results, float) for name, results in rows.items()}


def report(name: str, home: TrueMap) -> None:
    maze = worlds.maze(MAZE_CELLS, np.random.default_rng(0))
    settings: dict[str, tuple[TrueMap, Sampler]] = {
        "maze": (maze, maze_sampler(maze)),
        name: (home, lambda count, rng: home.sample(count, RADIUS, rng)),
    }
    results = {world: trials(*setting, 1000, REPEATS) for world, setting in settings.items()}
    table(
        "The paper's measures, with 1,000 samples",
        (
            {
                "world": world,
                "method": method,
                "answered": f"{np.isfinite(rows[:, 0]).sum()}/{len(rows)}",
                "feasible rate (least)": (
                    f"{np.nanmean(rows[:, 0]):.3f} ({np.nanmin(rows[:, 0]):.2f})"
                ),
                "infeasibility, cm (most)": (
                    f"{100 * np.nanmean(rows[:, 1]):.2f} ({100 * np.nanmax(rows[:, 1]):.1f})"
                ),
                "wall-free paths": f"{rows[:, 2].mean():.1%}",
            }
            for world, by_method in results.items()
            for method, rows in by_method.items()
        ),
    )
    fewer = [trials(*settings["maze"], count, REPEATS // 5) for count in COUNTS]
    figure, (by_count, by_distance) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    for method, rows in results["maze"].items():
        by_count.plot(COUNTS, [np.nanmean(r[method][:, 0]) for r in fewer], "o-", label=method)
        bands = np.array_split(rows[rows[:, 4].argsort()], 5)
        by_distance.plot(*np.array([band[:, [4, 3]].mean(axis=0) for band in bands]).T, "o-")
    by_count.set(xlabel="samples of the maze", ylabel="feasible rate")
    by_distance.set(xlabel="distance from start to goal, m", ylabel="success of the walking policy")
    by_count.legend()
    OUT.mkdir(exist_ok=True)
    figure.savefig(OUT / "paper.png", dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", nargs="?", type=Path, help="a map YAML; default: a generated home")
    path = parser.parse_args().map
    report(*next(iter(load_worlds([path] if path else []).items())))
