"""Learn with pose error, restart, and count the paths that cross or overlap a true wall."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ricci_planner_ros.core.geometry import Rigid
from ricci_planner_ros.core.memory.passes import Passes
from ricci_planner_ros.core.planner import Planner
from ricci_planner_ros.core.recording.recorder import Recorder
from ricci_planner_ros.core.scan import Scan
from ricci_planner_ros.sim.errands import Errands
from ricci_planner_ros.sim.ground_truth import TrueMap, length
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error
from ricci_planner_ros.sim.worlds import office

from .cases import RADIUS, load_worlds, solver_of
from .report import table

CLEARANCE = RADIUS + 0.1  # m that the true routes keep
OVERLAP = 0.02  # m of the body in a wall
TRACK_STEP, SCAN_STEP = 0.05, 0.4  # m
SPEED = 0.5  # m/s
ANGLES = np.linspace(-np.pi, np.pi, 360, endpoint=False)
LASER_RANGE, RANGE_NOISE = 12.0, 0.01  # m


def teach(
    planner: Planner,
    world: TrueMap,
    true: np.ndarray,
    told: np.ndarray,
    laser: bool,
    turn: float | np.ndarray = 0.0,
) -> None:
    """Positions are `TRACK_STEP` apart. `turn` is the error in the reported heading."""
    if not laser:
        planner.add_track(told)
        return
    rng, stride = np.random.default_rng(0), round(SCAN_STEP / TRACK_STEP)
    turn = np.broadcast_to(turn, len(true))
    for row in range(0, len(true), stride):
        planner.add_track(told[max(row - stride, 0) : row + 1])
        yaw = rng.uniform(-np.pi, np.pi)
        ranges = world.cast(true[row], ANGLES + yaw, LASER_RANGE) + rng.normal(
            0, RANGE_NOISE, len(ANGLES)
        )
        planner.add_scan(
            Scan(
                ranges,
                ANGLES,
                (*told[row], yaw + turn[row]),
                row * TRACK_STEP / SPEED,
                range_max=LASER_RANGE,
            )
        )


def record(
    recorder: Recorder,
    world: TrueMap,
    true: np.ndarray,
    told: np.ndarray,
    frame: Rigid | None = None,
    first: int = 0,
) -> None:
    """Drive with a laser, from row `first` on. `frame` takes the told places into the robot's."""
    rng, frame = np.random.default_rng(first), frame or Rigid()
    for row in range(first, len(true)):
        time, pose = row * TRACK_STEP / SPEED, frame.of_pose((*told[row], 0.0))
        recorder.add_pose(time, *pose)
        if row % round(SCAN_STEP / TRACK_STEP) == 0 or row == len(true) - 1:
            angles = ANGLES + rng.uniform(0, ANGLES[1] - ANGLES[0])
            ranges = world.cast(true[row], angles, LASER_RANGE)
            ranges += rng.normal(0, RANGE_NOISE, len(angles))
            recorder.add_scan(Scan(ranges, angles, pose, time, range_max=LASER_RANGE))


def restarted(planner: Planner) -> Planner:
    with tempfile.TemporaryDirectory() as folder:
        planner.save(Path(folder, "memory"))
        return Planner.load(Path(folder, "memory"))


def judge(
    planner: Planner, world: TrueMap, pairs: np.ndarray, shortest: Sequence[float] = ()
) -> np.ndarray:
    """A row for each pair: NaN if refused, else its true clearance and its length ratio."""
    rows, solve = np.full((len(pairs), 2), np.nan), solver_of(planner)
    for number, (start, goal) in enumerate(pairs):
        if (path := solve(start, goal)) is not None:
            ratio = (
                length(np.vstack([start, path, goal])) / shortest[number]
                if number < len(shortest)
                else np.nan
            )
            rows[number] = world.path_clearance(path), ratio
    return rows


def tally(rows: np.ndarray, radius: float = RADIUS) -> dict[str, object]:
    clearance, ratios = rows[:, 0], rows[np.isfinite(rows[:, 1]), 1]
    return {
        "answered": f"{np.isfinite(clearance).sum()}/{len(rows)}",
        "cross": int((clearance == 0).sum()),
        "overlap": int((clearance < radius - OVERLAP).sum()),
        "least, m": f"{np.nanmin(clearance, initial=9):.3f}",
        "length": f"{np.median(ratios):.3f}" if len(ratios) else "",
    }


class Site:
    """A world, its errands, and requests between the stations that they visit."""

    def __init__(self, world: TrueMap, distance: float, seed: int, requests: int = 100) -> None:
        self.world, self.rng = world, np.random.default_rng(seed)
        errands = Errands(world, CLEARANCE, self.rng)
        self.true = errands.drive(distance, TRACK_STEP)
        visited = errands.stations[sorted(errands.visited)]
        self.pairs = np.array([self.rng.choice(visited, 2, replace=False) for _ in range(requests)])
        self.shortest = [world.shortest(*pair, RADIUS) for pair in self.pairs[: requests // 4]]

    def told(self, error: float, rough: bool = False) -> np.ndarray:
        return self.true + wandering_error(
            self.true, ErrorModel(error), np.random.default_rng(len(self.true)), rough
        )

    def score(self, planner: Planner) -> np.ndarray:
        return judge(restarted(planner), self.world, self.pairs, self.shortest)


def offices(count: int) -> dict[str, TrueMap]:
    return {f"office {seed}": office(np.random.default_rng(seed)) for seed in range(count)}


def with_error(worlds: dict[str, TrueMap], arguments: argparse.Namespace) -> Iterator[dict]:
    sites = {
        name: Site(world, 1000 * arguments.km, seed)
        for seed, (name, world) in enumerate(worlds.items())
    }
    for error in arguments.errors:
        scores = {}
        for name, site in sites.items():
            planner = Planner(RADIUS)
            teach(
                planner, site.world, site.true, site.told(error, arguments.rough), arguments.laser
            )
            scores[name] = site.score(planner)
            if arguments.each:
                yield {"error, m": error, "world": name, **tally(scores[name])}
        yield {"error, m": error, "world": "all", **tally(np.vstack(list(scores.values())))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, help="map YAML files, or folders of them")
    parser.add_argument("--offices", type=int, default=4, help="how many, if no map is given")
    parser.add_argument("--km", type=float, default=3.0, help="driven in each world")
    parser.add_argument("--errors", type=float, nargs="+", default=[0.15], help="in metres")
    parser.add_argument("--laser", action="store_true")
    parser.add_argument("--rough", action="store_true", help="error like a random walk")
    parser.add_argument("--each", action="store_true", help="a row for each world")
    parser.add_argument("--no-density", action="store_true", help="count no passes")
    arguments = parser.parse_args()
    if arguments.no_density:
        Passes.add = lambda *_: None
    worlds = load_worlds(arguments.maps) if arguments.maps else offices(arguments.offices)
    table(f"After {arguments.km:g} km and a restart", with_error(worlds, arguments))


if __name__ == "__main__":
    main()
