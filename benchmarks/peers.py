"""The planners that are raced. Each builder returns a solver, and the bytes that it keeps."""

import numpy as np
import pyastar2d
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from ricci_planner_ros import Planner
from ricci_planner_ros.core.links import backtrack

from .cases import RADIUS, Case, Solver, solver_of


def ours(case: Case) -> tuple[Solver, int]:
    planner = Planner(RADIUS)
    planner.add_samples(case.samples)
    planner.refresh()
    return solver_of(planner), planner.atlas.nbytes


def grid_a_star(case: Case) -> tuple[Solver, int]:
    """On the true map at its own resolution, inflated with the shape of Nav2's stock layer."""
    world = type(case.world)(case.world.free)  # A copy, so that the distance transform is timed.
    inflation = np.exp(-3.0 * (world.room - RADIUS)) * (world.room < 0.7)
    fits = world.room >= RADIUS - world.resolution / 2
    costs = np.where(fits, 1 + 4 * inflation, np.inf).astype(np.float32)

    def solve(start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        ends = world.cell_of(start), world.cell_of(goal)
        cells = pyastar2d.astar_path(costs, *ends, allow_diagonal=True)
        if cells is None:
            return None
        return (cells[:, ::-1] + 0.5) * world.resolution + world.free.origin

    return solve, costs.nbytes


def neighbour_graph(samples: np.ndarray, reach: float) -> tuple[Solver, int]:
    """scipy's Dijkstra over all pairs of samples within `reach`, between the nearest samples."""
    tree = cKDTree(samples)
    graph = tree.sparse_distance_matrix(tree, reach, output_type="coo_matrix").tocsr()

    def solve(start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        source, sink = tree.query([start, goal])[1].tolist()
        cost, previous = dijkstra(graph, indices=source, return_predecessors=True)
        return samples[backtrack(previous, sink)] if cost[sink] < np.inf else None

    return solve, samples.nbytes + graph.data.nbytes + graph.indices.nbytes


PEERS = {
    "this planner": ours,
    "pyastar2d": grid_a_star,
    "Dijkstra": lambda case: neighbour_graph(case.samples, 1.32 * RADIUS),
}
