"""A rectangular robot and a car-like one, judged by independent code on the true map."""

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.sim.bodies import RECTANGLE, TURNING_RADIUS
from ricci_planner_ros.sim.body_truth import body_gaps, gears_of, sharpest_bend, swept_gap
from ricci_planner_ros.sim.errands import Errands
from ricci_planner_ros.sim.ground_truth import TrueMap, length
from ricci_planner_ros.sim.laps import lap
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error
from ricci_planner_ros.sim.robot import Robot

from .body_oracle import Ompl, requests_that_fit
from .cases import RADIUS, load_worlds, timed
from .report import machine, table

CORNERS = np.array(RECTANGLE)
SPARE = 0.1  # m
SCANNED = 300.0  # m of errands, with a scan every 0.4 m


def scores(planner: Planner, world: TrueMap | None, pairs: np.ndarray) -> np.ndarray:
    """A row for each: ms, then NaN if refused, or length, gap, bend, cusps and the worst miss."""
    planner.refresh()
    rows = np.full((len(pairs), 7), np.nan)
    for row, (start, goal) in zip(rows, pairs, strict=True):
        poses, took = timed(lambda start=start, goal=goal: answer(planner, start, goal))
        row[0] = 1000 * took
        if poses is not None:
            misses = poses[[0, -1]] - (start, goal)
            row[1:] = (
                length(np.vstack([start, poses, goal])[:, :2]),
                swept_gap(world, CORNERS, poses) if world else np.nan,
                sharpest_bend(poses),
                np.count_nonzero(np.diff(gears_of(poses))),
                np.hypot(*misses[:, :2].T).max(),
                np.abs(np.angle(np.exp(1j * misses[:, 2]))).max(),
            )
    return rows


def answer(planner: Planner, start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
    try:
        return planner.plan(start, goal).poses()
    except PlanningError:
        return None


def summary(rows: np.ndarray) -> dict[str, object]:
    _, _, gap, bend, cusps, miss, turned = rows[~np.isnan(rows[:, 1])].T
    return {
        "answered": f"{len(gap)}/{len(rows)}",
        "overlap": int((gap < 0).sum()),
        "least gap, m": f"{gap.min(initial=1):.3f}",
        "least radius, m": f"{1 / bend.max(initial=1e-9):.3f}",
        "cusps: mean, most": f"{cusps.sum() / max(len(cusps), 1):.2f}, {cusps.max(initial=0):.0f}",
        "ends moved": int((miss > 0.005).sum()),
        "by m, rad": f"{miss.max(initial=0):.2f}, {turned.max(initial=0):.2f}",
        "ms": f"{np.median(rows[:, 0]):.0f} ({np.percentile(rows[:, 0], 95):.0f})",
    }


def mapped(world: TrueMap, **settings: object) -> Planner:
    planner = Planner(footprint=RECTANGLE, **settings)
    planner.add_map(world.free)
    return planner


def scanned(world: TrueMap, rng: np.random.Generator) -> Planner:
    planner = Planner(footprint=RECTANGLE)
    for step, (x, y) in enumerate(Errands(world, RADIUS + SPARE, rng).drive(SCANNED, 0.4)):
        scan = Robot(world, (x, y, rng.uniform(-math.pi, math.pi)), seed=step).scan()
        # The laser is carried by something smaller than the body, so no beam may be masked.
        planner.add_scan(replace(scan, time=float(step), body=(x, y)))
    return planner


def homes(worlds: dict[str, TrueMap], count: int) -> Iterator[dict[str, object]]:
    totals: dict[str, list[np.ndarray]] = {"the map": [], "scans": []}
    for name, world in worlds.items():
        rng = np.random.default_rng(0)
        pairs = requests_that_fit(world, CORNERS, SPARE, count, rng)
        for source, planner in (("the map", mapped(world)), ("scans", scanned(world, rng))):
            totals[source].append(rows := scores(planner, world, pairs))
            yield {"map": name, "from": source} | summary(rows)
    for source, parts in totals.items():
        yield {"map": "all", "from": source} | summary(np.vstack(parts))


def cars(worlds: dict[str, TrueMap], count: int, raced: int) -> Iterator[dict[str, object]]:
    for name, world in worlds.items():
        disc = Planner(RADIUS)
        disc.add_map(world.free)
        disc.refresh()
        for reversing in (False, True):
            rng, peer = np.random.default_rng(0), Ompl(world, CORNERS, TURNING_RADIUS, reversing)
            poses = np.column_stack(
                [world.centres(peer.usable.any(axis=0)), peer.usable[0][peer.usable.any(axis=0)]]
            )
            poses = rng.choice(poses, 6 * count)
            poses[:, 2] = rng.uniform(-math.pi, math.pi, len(poses))
            pairs = poses[body_gaps(world, CORNERS, poses) > 0][: 2 * count].reshape(-1, 2, 3)
            planner = mapped(
                world, minimum_turning_radius=TURNING_RADIUS, allow_reversing=reversing
            )
            rows = scores(planner, world, pairs)
            theirs = np.array([peer.shortest(*pair, 10.0) for pair in pairs[:raced]])
            ratios = (rows[:raced, 1] / theirs)[theirs < np.inf]
            yield (
                {"map": name, "reversing": reversing}
                | summary(rows)
                | {
                    "of OMPL's": f"{np.isfinite(ratios).sum()}/{len(ratios)}",
                    "ours alone": int(np.isfinite(rows[:raced, 1][theirs == np.inf]).sum()),
                    "length": f"{np.nanmedian(ratios):.3f}" if len(ratios) else "",
                    "memory ÷ disc's": f"{planner.model.nbytes / disc.model.nbytes:.2f}",
                }
            )


def laps(count: int) -> Iterator[dict[str, object]]:
    """Ten laps, each taught once with 3 cm of error. A request joins two of its reported poses."""
    for turning in (0.0, TURNING_RADIUS):
        for error in ("none", "smooth", "rough", "white"):
            rows = []
            for seed in range(10):
                rng = np.random.default_rng(seed)
                poses = lap(turning, rng)
                if error == "white":
                    poses[:, :2] += rng.normal(0, 0.03, (len(poses), 2))
                elif error != "none":
                    poses[:, :2] += wandering_error(
                        poses[:, :2], ErrorModel(0.03), rng, error == "rough"
                    )
                planner = Planner(
                    footprint=RECTANGLE,
                    minimum_turning_radius=turning,
                    allow_reversing=bool(turning),
                )
                planner.add_track(poses[:, :2], yaw=poses[:, 2])
                ends = np.sort(rng.integers(len(poses), size=(count // 10, 2)))
                rows.append(scores(planner, None, poses[np.vstack([(0, -1), ends[1:]])]))
            figures = summary(np.vstack(rows))
            yield {"turning radius": turning, "error": error} | {
                k: v for k, v in figures.items() if "gap" not in k and k != "overlap"
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["homes", "cars", "laps"])
    parser.add_argument("maps", type=Path, nargs="*", help="map YAML files, or folders of them")
    parser.add_argument("--requests", type=int, default=100, help="for each row")
    parser.add_argument("--raced", type=int, default=20, help="of them that OMPL gets 10 s for")
    options = parser.parse_args()
    print(machine())
    if options.part == "laps":
        table("One taught lap", laps(options.requests))
    elif options.part == "homes":
        table("A rectangle", homes(load_worlds(options.maps), options.requests))
    else:
        table("A car", cars(load_worlds(options.maps), options.requests, options.raced))


if __name__ == "__main__":
    main()
