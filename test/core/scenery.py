"""Small worlds and planners that the core's tests share."""

import dataclasses

import numpy as np

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.core.geometry import Rigid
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


def drive(recorder, world, corners, time=0.0, frame=None, wait=0):
    """Drive with a laser, then `wait` seconds. `frame` takes the world into the robot's frame.

    Returns the time at the end.
    """
    places = walk(corners, 0.1) if len(corners) > 1 else np.array(corners, float)
    for step, place in enumerate(np.vstack([places, places[-1:].repeat(5 * wait, axis=0)])):
        time, told = time + 0.2, (frame or Rigid()).of_pose((*place, 0.0))
        recorder.add_pose(time, *told)
        if step % 3 == 0 or step == len(places) - 1:
            scan = scan_of(world, (*place, 0), time, step)
            recorder.add_scan(dataclasses.replace(scan, pose=told, body=None))
    recorder.flush()
    return time
