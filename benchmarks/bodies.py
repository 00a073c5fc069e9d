"""A rectangular robot and a car-like one, judged by independent code on the true map."""

import argparse
import math
import time
from collections.abc import Iterable, Iterator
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
from ricci_planner_ros.sim.worlds import Box, floor

from .body_oracle import Ompl, requests_that_fit
from .cases import RADIUS, load_worlds, timed
from .report import machine, resident_mb, table

CORNERS = np.array(RECTANGLE)
SPARE = 0.1  # m
ACROSS_HALL = (2, 2, 0), (98.5, 97.73, 0)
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


def refusals() -> Iterator[dict[str, object]]:
    """A car in a 100 m hall, sent to goals that only its inscribed disc could reach."""
    walls = {
        "a bent slot at the goal": [(94, 94, 95, 100), (95.55, 94, 100, 97.45), (94, 98, 100, 100)],
        "one bent slot midway": wall_with_slots([50]),
        "ten of them": wall_with_slots(range(10, 90, 8)),
    }
    for name, boxes in walls.items():
        for reversing in (False, True):
            world = floor(100, 100, boxes, 0.05)
            planner = mapped(
                world, minimum_turning_radius=TURNING_RADIUS, allow_reversing=reversing
            )
            planner.refresh()
            Path("/proc/self/clear_refs").write_text("5")  # The peak starts afresh.
            before, polls = resident_mb(), [time.perf_counter()]
            try:
                planner.plan(*ACROSS_HALL, cancelled=lambda p=polls: p.append(time.perf_counter()))
                outcome = "a path"
            except PlanningError as refusal:
                outcome = type(refusal).__name__
            polls.append(time.perf_counter())
            yield {
                "in the way": name,
                "reversing": reversing,
                "outcome": outcome,
                "s": f"{polls[-1] - polls[0]:.2f}",
                "longest between polls, s": f"{np.diff(polls).max():.3f}",
                "MB more": f"{resident_mb(key='VmHWM') - before:.0f}",
            }


def wall_with_slots(heights: Iterable[float]) -> list[Box]:
    """It is 4 m thick. Each slot is 0.55 m wide, and has two square bends."""
    boxes, left, right = [], 0.0, 0.0
    for y in heights:
        boxes += [(50, left, 51.45, y), (51.45, right, 52, y), (52, right, 54, y + 2.45)]
        left, right = y + 0.55, y + 3
    return [*boxes, (50, left, 51.45, 100), (51.45, right, 54, 100)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["homes", "cars", "laps", "refusals"])
    parser.add_argument("maps", type=Path, nargs="*", help="map YAML files, or folders of them")
    parser.add_argument("--requests", type=int, default=100, help="for each row")
    parser.add_argument("--raced", type=int, default=20, help="of them that OMPL gets 10 s for")
    options = parser.parse_args()
    print(machine())
    if options.part == "laps":
        table("One taught lap", laps(options.requests))
    elif options.part == "refusals":
        table("A car's refusals", refusals())
    elif options.part == "homes":
        table("A rectangle", homes(load_worlds(options.maps), options.requests))
    else:
        table("A car", cars(load_worlds(options.maps), options.requests, options.raced))


if __name__ == "__main__":
    main()
