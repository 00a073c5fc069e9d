"""Learn from the real scans of CARMEN logs, then plan, and drop discs on the routes."""

import argparse
import gzip
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from ricci_planner_ros import Disc, Planner, Scan
from ricci_planner_ros.sim.ground_truth import TrueMap, distance_to, length
from ricci_planner_ros.views import survey

from .cases import RADIUS, Case, load_worlds, solver_of, summary, timed
from .report import machine, table

NO_RETURN = 50.0  # m; these lasers report about 80 m for it
DISC = 0.2  # m


def read_scans(log: Path) -> Iterator[Scan]:
    with gzip.open(log, "rt") as lines:
        for words in (line.split() for line in lines if line.startswith("FLASER")):
            count = int(words[1])
            x, y, yaw = map(float, words[2 + count : 5 + count])
            angles = np.pi * (np.arange(count) / count - 0.5)
            ranges = np.array(words[2 : 2 + count], float)
            yield Scan(ranges, angles, (x, y, yaw), float(words[-1]), range_max=NO_RETURN)


def learn(planner: Planner, log: Path, period: float) -> dict[str, str]:
    """Tiles are updated after a scan if `period` seconds of the log have passed."""
    times, updated = [], -np.inf
    for scan in read_scans(log):
        times.append(timed(lambda scan=scan: planner.add_scan(scan))[1])
        if abs(scan.time - updated) >= period:
            times[-1] += timed(planner.refresh)[1]
            updated = scan.time
    ms = 1000 * np.array(times)
    spread = {"median": np.median(ms), "mean": ms.mean(), "p95": np.percentile(ms, 95)}
    row = {"tiles updated": f"every {period:g} s" if period else "every scan", "scans": len(ms)}
    return row | {f"{name} ms": f"{value:.1f}" for name, value in spread.items()}


def coverage(planner: Planner, world: TrueMap) -> float:
    """The share of the reachable floor that lies within a robot radius of the main island."""
    ground = survey(planner)
    floor = world.centres(world.reachable(RADIUS))
    return float((cKDTree(ground.points[ground.island == 0]).query(floor)[0] <= RADIUS).mean())


def stages(planner: Planner, case: Case) -> Iterator[dict]:
    def row(stage: str, planner: Planner) -> dict:
        covered = f"{coverage(planner, case.world):.1%}"
        return {"when": stage, "covered": covered, **summary(case.score(solver_of(planner)))}

    yield row("after the last scan", planner)
    planner.expire_hits(planner.model.obstacles.hits.now + 2 * planner.settings.hit_lifetime)
    yield row("after hits lapse", planner)
    planner.clear_hits()
    yield row("after clearing", planner)
    with tempfile.TemporaryDirectory() as folder:
        planner.save(Path(folder, "memory"))
        yield row("after a restart", Planner.load(Path(folder, "memory")))


def drop_discs(planner: Planner, case: Case, count: int = 100) -> Counter[str]:
    solve, outcomes = solver_of(planner), Counter[str]()
    for pair in case.pairs:
        route = solve(*pair)
        if route is None or length(route) < 3 or outcomes["routes"] == count:
            continue
        inner = route[20:-20]
        centre = inner[case.world.clearance(inner).argmin()]
        planner.set_obstacle("disc", Disc(tuple(centre), DISC))
        detour = solve(*pair)
        planner.remove_obstacle("disc")
        again = solve(*pair)
        outcomes["routes"] += 1
        outcomes["refused"] += detour is None
        outcomes["rerouted"] += detour is not None
        outcomes["hit the disc or a wall"] += detour is not None and (
            distance_to(detour, centre[None])[0] < DISC + RADIUS - 0.001
            or not case.world.path_clearance(detour)
        )
        outcomes["old route returns"] += (
            again is not None and distance_to(route, again).max() < 0.01
        )
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a gzipped CARMEN log with corrected poses")
    parser.add_argument("map", type=Path, help="its true map's YAML file")
    arguments = parser.parse_args()
    print(machine())
    planner = Planner(RADIUS)
    rates = (Planner(RADIUS), 0.0), (planner, 1.0)
    table(
        "The cost of a scan", (learn(learner, arguments.log, period) for learner, period in rates)
    )
    case = Case.on(*load_worlds([arguments.map]).values(), 200)
    table("Plans between random reachable places", stages(planner, case))
    table("A disc at each route's narrowest point", [drop_discs(planner, case)])


if __name__ == "__main__":
    main()
