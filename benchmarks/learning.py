"""Time and memory of `ricci-planner learn`, and the paths that recordings give.

python -m benchmarks.learning [--poses 1000000 10000000] [--data FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.formats.maps import read_map
from ricci_planner_ros.sim.ground_truth import TrueMap

CHUNK = 100_000
PAIRS = 200
RECORDINGS = (
    ("bags/nav2_turtlebot.mcap", "", "nav2/depot.yaml"),
    ("thor/exp-1-run-2.csv", "--columns 3,4,2 --track --source-radius 0.2", "thor/thor1.yaml"),
)


def patrol(count: int) -> Iterator[np.ndarray]:
    """Time, x, y and yaw at 50 Hz and about 1 m/s, on a curve that fills a 100 × 60 m hall."""
    for first in range(0, count, CHUNK):
        t = np.arange(first, min(first + CHUNK, count)) / 50
        a, b = 0.02, 0.02 * np.sqrt(2)  # rad/s; their ratio is irrational, so no lap repeats
        yaw = np.arctan2(30 * b * np.cos(b * t), 50 * a * np.cos(a * t))
        yield np.column_stack([t, 50 * np.sin(a * t), 30 * np.sin(b * t), yaw])


def write_poses(path: Path, count: int) -> None:
    with path.open("w") as file:
        file.write("time,x,y,yaw\n")
        for chunk in patrol(count):
            np.savetxt(file, chunk, "%.4f", ",")


def learn(source: Path, memory: Path, options: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB of the real command, start-up and saving included."""
    memory.unlink(missing_ok=True)
    command = [sys.executable, "-m", "ricci_planner_ros.cli", "learn", str(source)]
    command += ["-o", str(memory), "--robot-radius", "0.2", *options.split()]
    began = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"learning {source} failed")
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def measure_scaling(counts: list[int], scratch: Path) -> None:
    print("| Poses | Rows | Wall (s) | CPU (s) | Peak memory (MB) |\n|-|-|-|-|-|")
    for count in counts:
        write_poses(scratch / "poses.csv", count)
        for name, options in (("unordered", ""), ("`--track`", "--track")):
            wall, cpu, peak = learn(scratch / "poses.csv", scratch / "memory", options)
            print(f"| {count:,} | {name} | {wall:.1f} | {cpu:.1f} | {peak:.0f} |", flush=True)


def judge_recordings(data: Path, scratch: Path) -> None:
    print("\n| Recording | Answered | Touch a wall | Least true clearance (m) |\n|-|-|-|-|")
    for recording, options, floor in RECORDINGS:
        learn(data / recording, scratch / "memory", options)
        planner, truth = Planner.load(scratch / "memory"), TrueMap(read_map(data / floor).free)
        clearances = []
        for start, goal in np.random.default_rng(0).choice(planner.samples, (PAIRS, 2)):
            try:
                clearances.append(truth.path_clearance(planner.plan(start, goal).points))
            except PlanningError:
                continue
        print(
            f"| {recording} | {len(clearances)} of {PAIRS} | {clearances.count(0)} "
            f"| {min(clearances, default=np.nan):.3f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--poses", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--data", type=Path, help="a folder with the recordings and their maps")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure_scaling(arguments.poses, Path(scratch))
        if arguments.data:
            judge_recordings(arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
