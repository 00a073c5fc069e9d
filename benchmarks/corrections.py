"""Errors that are no noise: a loop closure, two runs that disagree, and a padded radius."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np

from ricci_planner_ros import Planner, Recorder, Scan

from .cases import RADIUS, load_worlds
from .evidence import ANGLES, LASER_RANGE, SPEED, TRACK_STEP, Site, offices, record, tally
from .report import table

SOUND, LOOP, AFTER = 300.0, 100.0, 30.0  # m driven with true poses, drifting, and true again
SHIFT, TURN = 0.5, np.radians(5)  # that the loop closure corrects
APART = 0.3  # m between two runs
SCAN_EVERY = 8  # poses


@contextmanager
def timing(planner: Planner, waits: list[float]) -> Iterator[None]:
    began = process_time()
    yield
    planner.refresh()
    waits.append(process_time() - began)


def loop_closure(site: Site, laser: bool, path: bool, waits: list[float]) -> Planner:
    """Error grows evenly round the loop: a shift, and a turn about where the loop closes.

    The seconds for which each correction keeps the planner busy are added to `waits`.
    """
    true = site.true @ [1, 1j]
    first, last = (round(metres / TRACK_STEP) for metres in (SOUND, SOUND + LOOP))
    share = np.zeros(len(true))
    share[first:last] = np.linspace(0, 1, last - first)
    shift = SHIFT * np.exp(1j * site.rng.uniform(0, 2 * np.pi))
    told = true[last] + (true - true[last]) * np.exp(1j * TURN * share) + shift * share
    times, recorder = np.arange(len(true)) * TRACK_STEP / SPEED, Recorder(Planner(RADIUS))
    for row, (time, place, yaw) in enumerate(zip(times, told, TURN * share, strict=True)):
        if row == last:
            recorder.planner.refresh()
        with timing(recorder.planner, waits) if row == last else nullcontext():
            recorder.add_pose(time, place.real, place.imag, yaw)
        if laser and row % SCAN_EVERY == 0:
            ranges = site.world.cast(site.true[row], ANGLES, LASER_RANGE)
            recorder.add_scan(Scan(ranges, ANGLES, (place.real, place.imag, yaw), time))
        if path and row == last:
            with timing(recorder.planner, waits):
                recorder.add_trajectory(
                    times[:row:10], np.pad(site.true, [(0, 0), (0, 1)])[:row:10]
                )
    recorder.interrupt()
    return recorder.planner


def two_runs(site: Site) -> Planner:
    planner, way = Planner(RADIUS), site.rng.uniform(0, 2 * np.pi)
    for error in (0.0, APART * np.array([np.cos(way), np.sin(way)])):
        record(Recorder(planner), site.world, site.true, site.true + error)
    return planner


def padded(site: Site) -> Planner:
    planner = Planner(1.25 * RADIUS)
    planner.add_track(site.true)
    return planner


def rows(sites: list[Site], only: str) -> Iterator[dict]:
    waits: list[float] = []
    closure = partial(loop_closure, waits=waits)
    cases: dict[str, Callable[[Site], Planner]] = {
        "loop closure": partial(closure, laser=False, path=False),
        "loop closure, with its Path": partial(closure, laser=False, path=True),
        "loop closure, laser": partial(closure, laser=True, path=False),
        "loop closure, laser and Path": partial(closure, laser=True, path=True),
        "two runs, laser": two_runs,
        "radius padded by 25%": padded,
    }
    for name, learn in cases.items():
        if only in name:
            waits.clear()
            scores = tally(np.vstack([site.score(learn(site)) for site in sites]))
            yield {"case": name, **scores, "longest wait, s": f"{max(waits, default=0):.2f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, help="map YAML files, or folders of them")
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    maps, only = (arguments := parser.parse_args()).maps, arguments.only
    worlds = load_worlds(maps) if maps else offices(4)
    sites = [Site(world, SOUND + LOOP + AFTER, seed) for seed, world in enumerate(worlds.values())]
    table("After a restart", rows(sites, only))


if __name__ == "__main__":
    main()
