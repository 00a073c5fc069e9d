"""A year of recordings: their size, and the time to save, load, merge and drop them."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ricci_planner_ros import Planner, Recorder
from ricci_planner_ros.sim.errands import Errands
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error
from ricci_planner_ros.sim.worlds import warehouse

from .cases import RADIUS, timed
from .evidence import CLEARANCE, SPEED, TRACK_STEP
from .report import resident_mb, table

ERROR = ErrorModel(0.07)
SITES_APART = 100.0  # m


def days(count: int, metres: float, sites: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each day's places and times, in one warehouse after another."""
    rng = np.random.default_rng(0)
    errands = Errands(warehouse(), CLEARANCE, rng)
    for day in range(count):
        true = errands.drive(metres, TRACK_STEP)
        told = true + wandering_error(true, ERROR, rng) + (day % sites * SITES_APART, 0)
        yield told, 86_400 * day + np.arange(len(true)) * TRACK_STEP / SPEED


def learn(count: int, km: float, sites: int, folder: Path) -> None:
    """Save a year, and another robot's day."""
    planner, other = Planner(RADIUS), Planner(RADIUS)
    for day, (xy, times) in enumerate(days(count + 1, 1000 * km / count, sites)):
        learner = other if day == count else planner
        learner.begin_recording(f"day {day}")
        learner.add_track(xy, times=times)
    planner.save(folder / "year")
    other.save(folder / "day")


def jump(planner: Planner, track: np.ndarray) -> None:
    """A minute's driving is taken back."""
    recorder = Recorder(planner)
    for step, place in enumerate(track):
        recorder.add_pose(step * TRACK_STEP / SPEED, *place)
    recorder.take_back()


def measure(folder: Path) -> dict[str, object]:
    planner, loading = timed(lambda: Planner.load(folder / "year"))
    row: dict[str, object] = {
        "recordings": len(planner.recordings),
        "km": round(sum(each.metres for each in planner.recordings) / 1000),
        "file, MB": round((folder / "year").stat().st_size / 1e6),
        "in memory, MB": round((planner.keeper.ledger.memory.nbytes + planner.model.nbytes) / 1e6),
        "load, s": f"{loading:.2f}",
    }
    other, (minute, _) = Planner.load(folder / "day"), next(days(1, 60 * SPEED, 1))
    for name, work in {
        "save": lambda: planner.save(folder / "again"),
        "merge a day": lambda: planner.merge(other),
        "merge it again": lambda: planner.merge(other),
        "a jump": lambda: jump(planner, minute),
        "drop a day": lambda: planner.drop_recording(planner.recordings[-10].name),
    }.items():
        row[f"{name}, s"] = f"{timed(work)[1]:.2f}"
    return row | {"peak of the process, MB": round(resident_mb(key="VmHWM"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--km", type=float, default=1000.0)
    parser.add_argument("--sites", type=int, default=1, help="warehouses that the days share")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        learn(arguments.days, arguments.km, arguments.sites, Path(folder))
        table("A year", [{"sites": arguments.sites, **measure(Path(folder))}])


if __name__ == "__main__":
    main()
