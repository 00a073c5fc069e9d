"""Restart with a saved memory and a new origin: in the same home, in another, and in a hall."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ricci_planner_ros import Planner, PlanningError, Recorder
from ricci_planner_ros.core.geometry import Rigid, from_xy, to_xy
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.errands import Errands
from ricci_planner_ros.sim.ground_truth import TrueMap
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error

from .cases import RADIUS, load_worlds
from .evidence import CLEARANCE, OVERLAP, TRACK_STEP, offices, record
from .report import table

FIRST_DAY = 300.0  # m
STOPS = (0.0, 2.0, 5.0, 10.0, 20.0)  # m of the second run, at which requests are put
GOALS = 10  # at each stop
FURTHEST_ORIGIN = 10.0  # m
WRONG = 0.5  # m by which an alignment misplaces the robot


class Home:
    """A world, and the memory of a first day in it."""

    def __init__(self, world: TrueMap, error: float, file: Path) -> None:
        self.world, self.file, self._error = world, file, ErrorModel(error)
        rng = np.random.default_rng(0)
        self._errands = Errands(world, CLEARANCE, rng)
        self.ground, told = self.drive(FIRST_DAY, rng)
        record(Recorder(planner := Planner(RADIUS)), world, self.ground, told)
        planner.save(file)

    def drive(self, metres: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """True places, and those that a localiser reports."""
        true = self._errands.drive(metres, TRACK_STEP)
        return true, true + wandering_error(true, self._error, rng)


def trial(home: Home, memory: Home, rng: np.random.Generator) -> Iterator[dict]:
    """Yields what happened at each stop."""
    true, told = home.drive(STOPS[-1] + 1, rng)
    shift = FURTHEST_ORIGIN * np.sqrt(rng.random()) * np.exp(2j * np.pi * rng.random())
    frame = Rigid(np.exp(2j * np.pi * rng.random()), shift)  # from the world's to the robot's
    recorder, first = Recorder(planner := Planner.load(memory.file)), 0
    for stop in STOPS:
        last = round(stop / TRACK_STEP) + 1
        record(recorder, home.world, true[:last], told[:last], frame, first)
        first, here, ledger = last, frame.of_points(from_xy(told)[last - 1]), planner.keeper.ledger
        off = abs(ledger.view.inverse.of_points(here) - complex(*true[last - 1]))
        clearances = []
        for goal in frame.of_points(from_xy(rng.choice(home.ground, GOALS))):
            try:
                plan = planner.plan(*to_xy(np.array([here, goal])), start_is_measured=True)
            except PlanningError:
                continue
            path = to_xy(frame.inverse.of_points(from_xy(plan.points)))
            clearances.append(home.world.path_clearance(path))
        yield {
            "trusted": not ledger.doubt,
            "wrongly": not ledger.doubt and (memory is not home or off > WRONG),
            "answered": len(clearances),
            "cross": sum(each == 0 for each in clearances),
            "overlap": sum(each < RADIUS - OVERLAP for each in clearances),
        }


def rows(case: str, pairs: list[tuple[Home, Home]], trials: int) -> Iterator[dict]:
    results = [
        list(trial(*pairs[seed % len(pairs)], np.random.default_rng(seed)))
        for seed in range(trials)
    ]
    for stop, found in zip(STOPS, zip(*results, strict=True), strict=True):
        counts = {key: sum(each[key] for each in found) for key in found[0]}
        yield {"case": case, "m": stop, "trials": trials, "requests": GOALS * trials, **counts}


def hall() -> TrueMap:
    """The same after half a turn."""
    pillars = [(x, y, x + 0.4, y + 0.4) for x in (2.8, 5.8, 8.8) for y in (2.3, 5.3)]
    return worlds.floor(12, 8, pillars)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, help="map YAML files, or folders of them")
    parser.add_argument("--trials", type=int, nargs=3, default=[70, 200, 200], help="of each case")
    parser.add_argument("--error", type=float, default=0.07, help="of the poses, in metres")
    arguments = parser.parse_args()
    sites = load_worlds(arguments.maps) if arguments.maps else offices(4)
    with tempfile.TemporaryDirectory() as folder:
        *homes, symmetric = (
            Home(world, arguments.error, Path(folder, str(number)))
            for number, world in enumerate([*sites.values(), hall()])
        )
        cases = {
            "the same home": [(home, home) for home in homes],
            "another home": [(a, b) for a in homes for b in homes if a is not b],
            "a symmetric hall": [(symmetric, symmetric)],
        }
        for (case, pairs), trials in zip(cases.items(), arguments.trials, strict=True):
            if trials:
                table("After a restart with a new origin", rows(case, pairs, trials))


if __name__ == "__main__":
    main()
