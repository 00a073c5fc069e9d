"""How time and memory grow with the floor."""

import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ricci_planner_ros import Disc, Planner
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.robot import Robot

from .cases import DENSITY, RADIUS, solver_of, timed
from .report import machine, resident_mb, table

REQUESTS = 200


def long_track() -> dict[str, object]:
    """10 km, zigzagging across a 3 × 3 km site."""
    along = np.arange(0, 10_000, 0.1)
    corners = np.array([0, 3000 + 1000j, 2000j, 3000 + 3000j, 2487 + 3000j])
    track = np.interp(along, np.r_[0, np.abs(np.diff(corners)).cumsum()], corners)
    xy, planner = np.column_stack([track.real, track.imag]), Planner(RADIUS)
    _, learning = timed(lambda: (planner.add_track(xy), planner.refresh()))
    plan, planning = timed(lambda: planner.plan(xy[0], xy[10_000]))
    return {
        "samples": planner.sample_count,
        "build s": f"{learning:.1f}",
        f"a {plan.length:.0f} m plan, ms": f"{1000 * planning:.0f}",
        "peak MB of the process": f"{resident_mb(key='VmHWM'):.0f}",
    }


class Floor:
    """A cluttered hall with about this much floor, less patches that are learned later."""

    def __init__(self, area: float) -> None:
        rng = np.random.default_rng(0)
        world = worlds.clutter(np.sqrt(area / 0.81), rng)
        self.area = world.area(RADIUS)
        samples = world.sample(round(DENSITY * self.area), RADIUS, rng)
        squares = np.floor(samples) @ [1, 1j]
        kinds, counts = np.unique(squares, return_counts=True)
        later = rng.choice(kinds[counts > 0.8 * DENSITY], 60, replace=False)
        self.patches = [samples[squares == square] for square in later]
        known = samples[~np.isin(squares, later)]
        starts = rng.choice(samples, 20 * REQUESTS)
        headings = rng.uniform(0, 2 * np.pi, len(starts))
        goals = starts + 20 * np.column_stack([np.cos(headings), np.sin(headings)])
        solvable = world.clearance(goals) > 2 * RADIUS
        self.pairs = np.stack([starts, goals], axis=1)[solvable][:REQUESTS]
        self.places = world.sample(60, 3 * RADIUS, rng)
        self._scans = [Robot(world, (*place, 0.0)).scan() for place in self.places]
        tracemalloc.start()
        self.planner = Planner(RADIUS)
        self.planner.add_samples(known)
        self.planner.refresh()
        # The tiles are mapped directly, so tracemalloc sees only the rest.
        kept = tracemalloc.get_traced_memory()[0] + self.planner.model.tiles.nbytes
        self.bytes_a_sample = kept / self.planner.sample_count
        tracemalloc.stop()

    def changes(self, kind: str) -> Iterator[float]:
        """Seconds for each of 60 changes, with the tiles brought up to date."""
        planner = self.planner
        for number, place in enumerate(map(tuple, self.places)):
            change = {
                "1 m² of samples": partial(planner.add_samples, self.patches[number]),
                "a scan": partial(
                    planner.add_scan, replace(self._scans[number], time=60.0 * number)
                ),
                "a moved obstacle": partial(planner.set_obstacle, "cart", Disc(place, 0.25)),
                "forgetting a disc of 0.5 m": partial(planner.forget, Disc(place, 0.5)),
            }[kind]
            yield timed(change)[1] + timed(planner.refresh)[1]

    def queries(self) -> Iterator[float]:
        return (timed(lambda p=pair: solver_of(self.planner)(*p))[1] for pair in self.pairs)


def floors() -> Iterator[dict]:
    both = Floor(1000), Floor(10_000)
    # The two take turns, so that a busy moment slows both alike.
    times = {
        "20 m query": np.median(
            list(zip(*(floor.queries() for floor in both), strict=True)), axis=0
        )
    }
    sizes = [floor.planner.sample_count for floor in both]
    for kind in "1 m² of samples", "a scan", "a moved obstacle", "forgetting a disc of 0.5 m":
        times[kind] = np.median(
            list(zip(*(floor.changes(kind) for floor in both), strict=True)), axis=0
        )
    for number, floor in enumerate(both):
        yield {
            "floor, m²": f"{floor.area:.0f}",
            "samples kept": sizes[number],
            "bytes a sample": f"{floor.bytes_a_sample:.0f}",
            **{f"{kind}, ms": f"{1000 * pair[number]:.2f}" for kind, pair in times.items()},
        }


if __name__ == "__main__":
    print(machine())
    table("A 10 km track", [long_track()])  # First, so that the peak is its own.
    table("Growing floors", floors())
