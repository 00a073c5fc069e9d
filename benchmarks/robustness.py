"""Do pose noise, stray samples or a slit open a 10 cm wall between two rooms?"""

import argparse
from collections import Counter

import numpy as np

from ricci_planner_ros import Planner
from ricci_planner_ros.sim import worlds

from .cases import RADIUS, solver_of
from .report import table

CONDITIONS = [(50, 0.05, 0), (200, 0.05, 0), (50, 0, 0.01), (100, 0, 0.01), (200, 0, 0.01)]


def run(door: float, slit: float, density: int, noise: float, strays: float, count: int) -> dict:
    """Each request has samples of its own."""
    world, rng, outcomes = worlds.two_rooms(door, slit), np.random.default_rng(1), Counter[str]()
    places = rng.uniform((0, 0), (8, 6), (200_000, 2))
    fits = world.clearance(places) >= RADIUS
    for _ in range(count):
        samples = rng.choice(places[fits], round(density * 48 * fits.mean()), replace=False)
        planner = Planner(RADIUS)
        planner.add_samples(samples + rng.normal(0, noise, samples.shape))
        planner.add_samples(rng.choice(places, round(strays * len(samples))))
        start, goal = rng.uniform([(1, 0.6), (4.7, 0.6)], [(3.3, 2.5), (7, 2.5)])
        path = solver_of(planner)(start, goal)
        if path is None:
            outcomes["refused"] += 1
        elif not door or path[np.abs(path[:, 0] - 4).argmin(), 1] < 5.7 - door:
            outcomes["through the wall"] += 1
        else:
            outcomes["by the door" if world.path_clearance(path) else "clip the door"] += 1
    setting = {"door, m": door, "slit, m": slit, "samples/m²": density, "noise, m": noise}
    kinds = ("by the door", "refused", "clip the door", "through the wall")
    return setting | {"strays": f"{strays:.0%}"} | {kind: outcomes[kind] for kind in kinds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=200, help="for each row")
    requests = parser.parse_args().requests
    rows = [(door, 0, *condition) for door in (0.9, 0) for condition in CONDITIONS]
    rows += [(0.9, 0.35, 200, 0, 0), (0.9, 0.35, 200, 0.05, 0), (0, 0.35, 200, 0, 0)]
    table("Two rooms", (run(*row, requests) for row in rows))
