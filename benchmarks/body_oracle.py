"""Which requests a body can meet on the true map: by a fine lattice, and by OMPL."""

import math
import time

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order

from ricci_planner_ros.sim.body_truth import signed_distance
from ricci_planner_ros.sim.ground_truth import TrueMap

PITCH, HEADINGS, STRIDE = 0.04, 48, 3  # m; a step is STRIDE cells long
YAWS = np.arange(HEADINGS) * math.tau / HEADINGS


def fitting(
    world: TrueMap, corners: np.ndarray, spare: float, stride: int, yaws: np.ndarray
) -> np.ndarray:
    """(yaws, rows, columns): whether the body has `spare` m all round, at each `stride`th cell."""
    from scipy.signal import fftconvolve

    size = world.resolution
    reach = math.ceil((np.hypot(*corners.T).max() + spare) / size) + 1
    y, x = np.mgrid[reach : -reach - 1 : -1, reach : -reach - 1 : -1] * size
    solid = np.pad(~world.free.cells, reach, constant_values=True).astype(np.float32)
    layers = []
    for cos, sin in zip(np.cos(yaws), np.sin(yaws), strict=True):
        body = signed_distance(corners, cos * x + sin * y, cos * y - sin * x) < spare + size / 2
        layers.append(
            fftconvolve(solid, body.astype(np.float32), "valid")[::stride, ::stride] < 0.5
        )
    return np.array(layers)


def requests_that_fit(
    world: TrueMap, corners: np.ndarray, spare: float, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, 2, 3) pairs that turning on the spot and driving forwards join, with `spare` m."""
    stride = max(round(PITCH / world.resolution), 1)
    fits = fitting(world, corners, spare, stride, YAWS)
    states = np.argwhere(fits)
    number = np.full(fits.shape, -1, np.int32)
    number[fits] = np.arange(len(states))
    number = np.pad(number, [(0, 0), (STRIDE, STRIDE), (STRIDE, STRIDE)], constant_values=-1)
    heading, row, column = (states + (0, STRIDE, STRIDE)).T  # noqa: RUF005
    up, across = (np.rint(STRIDE * f(YAWS)).astype(int)[heading] for f in (np.sin, np.cos))
    ends = np.array(
        [
            number[heading, row + up, column + across],
            *(number[(heading + turn) % HEADINGS, row, column] for turn in (1, -1)),
        ]
    )
    graph = csr_matrix(
        (np.ones((ends >= 0).sum()), (np.nonzero(ends >= 0)[1], ends[ends >= 0])),
        shape=(len(states),) * 2,
    )
    places = (states[:, :0:-1] * stride + 0.5) * world.resolution + world.free.origin
    poses = np.column_stack([places, YAWS[heading]])
    pairs: list[np.ndarray] = []
    while len(pairs) < count:
        start, *goals = rng.integers(len(states), size=3)
        reached = breadth_first_order(graph, start, return_predecessors=False)
        pairs += [poses[[start, goal]] for goal in np.array(goals)[np.isin(goals, reached)]]
    return np.array(pairs[:count])


class Ompl:
    """RRT* on the true map, in Dubins or Reeds-Shepp space, with its path simplified at the end."""

    def __init__(self, world: TrueMap, corners: np.ndarray, radius: float, reversing: bool) -> None:
        self._world, self._radius, self._reversing = world, radius, reversing
        self._yaws = np.arange(72) * math.tau / 72
        # A table keeps Python's share of each check small.
        self._fits = fitting(world, corners, 0.0, 1, self._yaws)
        labels = ndimage.label(self._fits.any(axis=0))[0]
        self.usable = self._fits & (labels == np.bincount(labels[labels > 0]).argmax())

    def shortest(self, start: np.ndarray, goal: np.ndarray, seconds: float) -> float:
        """The best length found, or inf."""
        from ompl import base, geometric, util

        util.setLogLevel(util.LogLevel.LOG_ERROR)
        world, (_, rows, columns) = self._world, self._fits.shape
        left, right, bottom, top = world.free.extent
        space = (base.ReedsSheppStateSpace if self._reversing else base.DubinsStateSpace)(
            self._radius
        )
        bounds = base.RealVectorBounds(2)
        for axis, (low, high) in enumerate([(left, right), (bottom, top)]):
            bounds.setLow(axis, low)
            bounds.setHigh(axis, high)
        space.setBounds(bounds)
        table, per_metre, per_radian = self._fits.tobytes(), 1 / world.resolution, 72 / math.tau

        def is_valid(state: object) -> bool:
            row, column = (state.getY() - bottom) * per_metre, (state.getX() - left) * per_metre
            inside = 0 <= row < rows and 0 <= column < columns
            return (
                inside
                and table[
                    (round(state.getYaw() * per_radian) % 72 * rows + int(row)) * columns
                    + int(column)
                ]
                > 0
            )

        setup = geometric.SimpleSetup(space)
        setup.setStateValidityChecker(is_valid)
        information = setup.getSpaceInformation()
        information.setStateValidityCheckingResolution(0.1 / space.getMaximumExtent())
        ends = [space.allocState(), space.allocState()]
        for state, (x, y, yaw) in zip(ends, (start, goal), strict=True):
            state.setXY(x, y)
            state.setYaw(math.remainder(yaw, math.tau))
        setup.setStartAndGoalStates(*ends)
        setup.setPlanner(geometric.RRTstar(information))
        began = time.monotonic()
        setup.solve(0.95 * seconds)
        if not setup.haveExactSolutionPath():
            return math.inf
        found = setup.getSolutionPath().length()
        setup.simplifySolution(max(seconds - (time.monotonic() - began), 0.1))
        return min(found, setup.getSolutionPath().length())
