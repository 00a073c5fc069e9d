"""The paper's task in closed loop: 1,000 samples of a place never driven, and a noisy laser."""

import argparse
import math
from pathlib import Path

import numpy as np

from ricci_planner_ros import Planner
from ricci_planner_ros.control.navigator import Outcome
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.closed_loop import drive_to_goal
from ricci_planner_ros.sim.ground_truth import TrueMap
from ricci_planner_ros.sim.robot import Robot, RobotModel

from .cases import RADIUS, load_worlds
from .report import table

SAMPLES = 1000
CLEARANCE = 0.25  # m; starts and goals are places that the robot can reach with a little to spare


def explore(name: str, world: TrueMap, goals: int) -> dict:
    """Every goal has a new planner with new samples, so nothing was ever driven before."""
    ratios, contacts = [], 0
    for seed in range(goals):
        rng, planner = np.random.default_rng(seed), Planner(RADIUS, allow_unknown=True)
        planner.add_samples(world.sample(SAMPLES, RADIUS, rng))
        start, goal = world.sample(2, CLEARANCE, rng)
        robot = Robot(world, (*start, rng.uniform(-3, 3)), RobotModel(laser_range=30.0), seed)
        navigator = drive_to_goal(planner, robot, (*goal, 0.0))
        contacts += robot.contacts > 0
        miss = math.dist(robot.pose[:2], goal)
        if navigator.state is Outcome.REACHED and miss <= RADIUS:
            ratios.append((robot.driven + miss) / world.shortest(start, goal, RADIUS))
        else:
            print(f"<!-- {name}, seed {seed}: {navigator.reason} -->")
    return {
        "world": name,
        "reached": f"{len(ratios)}/{goals}",
        "with contact": contacts,
        "mean driven ÷ shortest": f"{np.mean(ratios):.3f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, help="map YAML files; default: a maze")
    parser.add_argument("--goals", type=int, default=50)
    arguments = parser.parse_args()
    maze = {"10 × 10 maze": worlds.maze(10, np.random.default_rng(0))}
    chosen = load_worlds(arguments.maps) if arguments.maps else maze
    table("Exploring", (explore(name, world, arguments.goals) for name, world in chosen.items()))
