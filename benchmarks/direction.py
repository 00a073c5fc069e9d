"""Direction-dependent costs against exact optima, and what they cost in time."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ricci_planner_ros import Planner
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import walk
from ricci_planner_ros.sim.terraces import Terraces

from .cases import RADIUS, Case, solver_of, summary, timed
from .report import machine, table

PAIRS = 100
SHRINK = 100  # the elevation grid is this many times smaller each way, so slopes stay as they are
CELL = np.array([74.0, 92.0]) / SHRINK  # m east and north
CLIMB = 3.0  # a metre of ascent costs as much as this many on the level


def ratios(values: list[float], asked: int) -> dict[str, str]:
    spread = {"median": np.median(values), "mean": np.mean(values), "worst": np.max(values)}
    return {"answered": f"{len(values)}/{asked}"} | {
        f"{name} cost ÷ optimum": f"{value:.3f}" for name, value in spread.items()
    }


def slowdown(on: Planner, pairs: np.ndarray) -> str:
    off = Planner(RADIUS)
    off.merge(on)
    solvers = solver_of(off), solver_of(on)
    times = [[timed(lambda s=solve, p=pair: s(*p))[1] for solve in solvers] for pair in pairs]
    before, after = np.median(times, axis=0)
    return f"{after / before:.2f}"


def grid_world() -> dict[str, str]:
    rng = np.random.default_rng(0)
    world, planner = Terraces(20, rng), Planner(RADIUS, use_costs=True)
    for _ in range(100):
        track, cost = world.log_of(world.wander(400, rng))
        planner.add_track(track, cost=cost)
    pairs = np.array([rng.choice(world.cells, 2, replace=False) for _ in range(PAIRS)])
    paths = [(solver_of(planner)(*pair), pair) for pair in pairs]
    found = [world.cost_of(path) / world.optimum(*pair) for path, pair in paths if path is not None]
    return {**ratios(found, PAIRS), "time ÷ off": slowdown(planner, pairs)}


def effort(xy: np.ndarray, height: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(xy, axis=0).T) + CLIMB * np.diff(height, axis=0).clip(0)


def terrain(file: Path, limit: float) -> dict[str, object]:
    """The middle 60 × 60 cells, swept both ways along both axes."""
    elevation = np.load(file)["elevation"][::-1].T / SHRINK
    i, j = np.array(elevation.shape) // 2 - 30
    elevation, rng = elevation[i : i + 60, j : j + 60], np.random.default_rng(0)

    def height_at(xy: np.ndarray) -> np.ndarray:
        return ndimage.map_coordinates(elevation, (xy / CELL).T, order=1, mode="nearest")

    planner, (width, depth) = Planner(RADIUS, use_costs=True, max_slope=limit), 59 * CELL
    lines = [[(0, y), (width, y)] for y in np.arange(0, depth, 0.1)]
    lines += [[(x, 0), (x, depth)] for x in np.arange(0, width, 0.1)]
    xy = np.vstack([walk([there, back, there], 0.05) for there, back in lines])
    planner.add_track(xy, height=height_at(xy), cost=np.r_[0, effort(xy, height_at(xy)).cumsum()])

    cells = np.indices((60, 60)).reshape(2, -1).T
    a, b = np.nonzero(np.abs(cells[:, None] - cells).max(axis=2) == 1)
    run, rise = np.hypot(*((cells[a] - cells[b]) * CELL).T), elevation.flat[b] - elevation.flat[a]
    legal = rise <= limit * run
    graph = csr_matrix(((run + CLIMB * rise.clip(0))[legal], (a[legal], b[legal])), (3600, 3600))
    ends = rng.choice(np.flatnonzero((cells % 59 > 0).all(axis=1)), (PAIRS, 2))
    optima = dijkstra(graph, indices=ends[:, 0])[np.arange(PAIRS), ends[:, 1]]
    pairs, optima = cells[ends[optima < np.inf]] * CELL, optima[optima < np.inf]
    found, steepest = [], 0.0
    for pair, optimum in zip(pairs, optima, strict=True):
        if (path := solver_of(planner)(*pair)) is not None:
            whole = np.vstack([pair[0], path, pair[1]])
            found.append(effort(whole, height_at(whole)).sum() / optimum)
            slopes = np.diff(height_at(path)) / np.hypot(*np.diff(path, axis=0).T)
            steepest = max(steepest, slopes.max())
    steep = {"limit": limit, "steepest step": f"{steepest:.3f}"}
    return {**steep, **ratios(found, len(pairs)), "time ÷ off": slowdown(planner, pairs)}


def aisles() -> Iterator[dict]:
    """A warehouse whose aisles were driven up and down in turn, five times each."""
    case, planner = Case.on(worlds.warehouse(), PAIRS), Planner(RADIUS)
    planner.add_samples(case.samples)
    for number, x in enumerate(np.arange(5.25, 25, 3.5)):
        for offset in np.linspace(-0.8, 0.8, 5).repeat(3):
            xy = walk([(x + offset, 10), (x + offset, 40)][:: (-1) ** number], 0.1)
            planner.add_track(xy, cost=0.1 * np.arange(len(xy)))
    lanes = {"prefer_traffic": True, "one_way": True}
    everything = lanes | {"use_costs": True}
    for name, settings in {
        "off": {},
        "lanes": lanes,
        "and costs": everything,
        "and require_return": everything | {"require_return": True},
    }.items():
        planner.configure(**settings)
        planner.refresh()
        yield {"settings": name, **summary(case.score(solver_of(planner)))} | {
            "time ÷ off": slowdown(planner, case.pairs)
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "terrain", nargs="?", type=Path, help="matplotlib's jacksboro_fault_dem.npz"
    )
    file = parser.parse_args().terrain
    print(machine())
    table("Grid world, from random walks", [grid_world()])
    if file:
        table("Terrain", (terrain(file, limit) for limit in (0.2, 0.3, 0.4)))
    table("Aisles", aisles())
