"""Small worlds and planners that the core's tests share."""

import numpy as np

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.sim.ground_truth import walk
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error
from ricci_planner_ros.sim.robot import Robot, RobotModel

R = 0.2


def sampled(world, density=100, seed=0, **settings):
    planner = Planner(R, **settings)
    planner.add_samples(world.sample(int(density * world.area(R)), R, np.random.default_rng(seed)))
    return planner


def tracked(*tracks, **settings):
    planner = Planner(R, **settings)
    for corners in tracks:
        planner.add_track(walk(corners, 0.1))
    return planner


def doorless(seed, laps):
    """Two busy routes with 15 cm of pose error, either side of a wall along y = 0."""
    planner, rng = Planner(R), np.random.default_rng(seed)
    for y in -0.4, 0.4:
        true = walk([(0, y), (10, y)] * laps, 0.05)
        planner.add_track(true + wandering_error(true, ErrorModel(0.15), rng))
    return planner, ((5, -0.4), (5, 0.4))


def lattice(width, height, step=0.1):
    return np.mgrid[0 : width + 1e-9 : step, 0 : height + 1e-9 : step].reshape(2, -1).T


def scan_of(world, pose, time=0.0, seed=0, **model):
    robot = Robot(world, pose, RobotModel(**{"laser_range": 20.0, **model}), seed)
    robot.time = time
    return robot.scan()


def clearance_or_refused(planner, world, start, goal):
    """The true clearance of the certified path, or inf."""
    try:
        return world.path_clearance(planner.plan(start, goal).points)
    except PlanningError:
        return np.inf


def restarted(planner, folder):
    planner.save(folder / "memory")
    return Planner.load(folder / "memory")
