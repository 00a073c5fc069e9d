"""The planners that are raced. Each builder returns a solver, and the bytes that it keeps."""

import numpy as np
import pyastar2d
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import cKDTree

from ricci_planner_ros import Planner
from ricci_planner_ros.core.roadmap.fine_graph import backtrack
from ricci_planner_ros.core.shapes import Mask
from ricci_planner_ros.sim.ground_truth import TrueMap

from .cases import RADIUS, Case, Solver, solver_of

INFLATION_DECAY, INFLATION_RADIUS = 3.0, 0.7  # 1/m and m, as in Nav2's stock parameters
INFLATION_COST = 4.0  # extra cost of a metre beside a wall
LONGEST_EDGE = 1.32 * RADIUS  # m; two samples this far apart prove 0.75 radii between them
FIRST_DETOUR = 1.5  # times the straight distance that Dijkstra first searches to


def ours(case: Case) -> tuple[Solver, int]:
    planner = Planner(RADIUS)
    planner.add_samples(case.samples)
    planner.refresh()
    return solver_of(planner), planner.model.nbytes


def grid_a_star(case: Case, pitch: float) -> tuple[Solver, int]:
    """On the true map sampled at `pitch`, inflated with the shape of Nav2's stock layer."""
    truth, (left, right, bottom, top) = case.world, case.world.free.extent
    x, y = np.meshgrid(
        np.arange(left + pitch / 2, right, pitch), np.arange(bottom + pitch / 2, top, pitch)
    )
    rows, columns = (
        ((v - low) // truth.resolution).astype(int) for v, low in ((y, bottom), (x, left))
    )
    to_wall = TrueMap(truth.free).to_wall[rows, columns]  # A copy, so that the transform is timed.
    inflation = np.exp(-INFLATION_DECAY * (to_wall - RADIUS)) * (to_wall < INFLATION_RADIUS)
    fits = to_wall >= RADIUS - pitch / 2
    costs = np.where(fits, 1 + INFLATION_COST * inflation, np.inf).astype(np.float32)
    world = TrueMap(Mask(fits, pitch, truth.free.origin))

    def solve(start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        ends = world.cell_of(start), world.cell_of(goal)
        cells = pyastar2d.astar_path(costs, *ends, allow_diagonal=True)
        if cells is None:
            return None
        return (cells[:, ::-1] + 0.5) * world.resolution + world.free.origin

    return solve, costs.nbytes


def neighbour_graph(samples: np.ndarray, reach: float) -> tuple[Solver, int]:
    """scipy's Dijkstra over all pairs of samples within `reach`, between the nearest samples.

    It cannot stop at the goal, so it is given a limit, which doubles until the goal is within it.
    """
    tree = cKDTree(samples)
    graph = tree.sparse_distance_matrix(tree, reach, output_type="coo_matrix").tocsr()
    component = connected_components(graph)[1]

    def solve(start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        source, sink = tree.query([start, goal])[1].tolist()
        if component[source] != component[sink]:
            return None
        limit = FIRST_DETOUR * np.linalg.norm(goal - start) + reach
        while True:
            cost, previous = dijkstra(graph, indices=source, return_predecessors=True, limit=limit)
            if cost[sink] < np.inf:
                return samples[backtrack(previous, sink)]
            limit *= 2

    return solve, samples.nbytes + graph.data.nbytes + graph.indices.nbytes


PEERS = {
    "this planner": ours,
    "pyastar2d, 5 cm": lambda case: grid_a_star(case, 0.05),
    "pyastar2d, 10 cm": lambda case: grid_a_star(case, 0.1),
    "Dijkstra": lambda case: neighbour_graph(case.samples, LONGEST_EDGE),
}
