"""Worlds, samples and requests, and the score of an answer. All of it is seeded."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.formats.maps import read_map
from ricci_planner_ros.sim import scenes, worlds
from ricci_planner_ros.sim.ground_truth import TrueMap, length, walk

RADIUS = 0.2  # m
DENSITY = 100  # samples/m²
Solver = Callable[[np.ndarray, np.ndarray], np.ndarray | None]  # None is a refusal


def load_worlds(paths: Iterable[Path]) -> dict[str, TrueMap]:
    """The maps in these YAML files and folders, or generated worlds if there are none."""
    files = [
        f for path in paths for f in (sorted(path.glob("*.yaml")) if path.is_dir() else [path])
    ]
    if files:
        return {file.stem: TrueMap(read_map(file).free) for file in files}
    return {
        "home": scenes.home(),
        "clutter": worlds.clutter(30, np.random.default_rng(0)),
        "racks": worlds.warehouse(),
    }


@dataclass
class Case:
    """Every pair is solvable: both ends lie in the area that the robot's disc can reach."""

    world: TrueMap
    samples: np.ndarray
    pairs: np.ndarray
    shortest: np.ndarray
    marching_times: np.ndarray  # s that scikit-fmm took for each

    @classmethod
    def on(
        cls, world: TrueMap, count: int, ends: np.ndarray | None = None, seed: int = 0
    ) -> "Case":
        rng = np.random.default_rng(seed)
        samples = world.sample(round(DENSITY * world.area(RADIUS)), RADIUS, rng)
        places = (
            world.sample(2 * count, RADIUS, rng) if ends is None else rng.choice(ends, 2 * count)
        )
        pairs = places.reshape(-1, 2, 2)
        marched = [timed(lambda pair=pair: world.shortest(*pair, RADIUS)) for pair in pairs]
        return cls(world, samples, pairs, *np.array(marched).T)

    def score(self, solve: Solver) -> np.ndarray:
        """A row for each pair: ms, then NaN if refused or length ratio, clearance and turning."""
        rows = np.full((len(self.pairs), 4), np.nan)
        answers = [timed(lambda pair=pair: solve(*pair)) for pair in self.pairs]
        for row, (start, goal), shortest, (path, took) in zip(
            rows, self.pairs, self.shortest, answers, strict=True
        ):
            row[0] = 1000 * took
            if path is not None:
                whole = np.vstack([start, path, goal])  # Stopping short earns nothing.
                row[1:] = length(whole) / shortest, self.world.path_clearance(path), turning(path)
        return rows


def timed(work: Callable[[], object]) -> tuple:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def turning(path: np.ndarray) -> float:
    """Radians turned per metre."""
    steps = np.diff(walk(path, 0.05), axis=0) @ [1, 1j]
    steps = steps[np.abs(steps) > 1e-6]
    return float(np.abs(np.angle(steps[1:] / steps[:-1])).sum() / max(length(path), 0.05))


def solver_of(planner: Planner) -> Solver:
    def solve(start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        try:
            return planner.plan(start, goal).points
        except PlanningError:
            return None

    return solve


def summary(rows: np.ndarray) -> dict[str, object]:
    """Times are over all requests, refusals included; the rest is over the answers."""
    times, (ratio, clearance, turns) = rows[:, 0], rows[~np.isnan(rows[:, 1]), 1:].T
    quality = {"answered": f"{len(ratio)}/{len(rows)}", "touch a wall": int((clearance == 0).sum())}
    if len(ratio):
        quality |= {
            "length": f"{np.median(ratio):.3f}",
            "clearance, m": f"{np.median(clearance):.2f}",
            "least, m": f"{clearance.min():.3f}",
            "turning, rad/m": f"{np.median(turns):.2f}",
        }
    return quality | {"ms": f"{np.median(times):.1f}", "p95 ms": f"{np.percentile(times, 95):.1f}"}
