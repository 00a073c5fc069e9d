"""Drive given routes of a building never seen, each from 1,000 samples and the laser."""

import ast
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..sim.scenes import load_scene
from .graph import Graph
from .report import detour, report
from .scenarios import explore
from .session import Session


def play(folder: Path, scene: str, routes: Path, gazebo: bool) -> bool:
    world, drives = load_scene(scene), []
    for number, (start, goal) in enumerate(read_ends(routes), 1):
        with Graph(folder / str(number)) as graph:
            session = Session(graph, scene, (start[0], start[1], 0.0), gazebo)
            drives.append(explore(session, (goal[0], goal[1], 0.0), seed=number))
        print(f"Route {number}: {drives[-1].state}", flush=True)
    succeeded = report(drives, world)
    if good := [drive for drive in drives if drive.succeeded]:
        print(
            f"{len(good)} of {len(drives)} succeeded, in {sum(d.length for d in good):.1f} m: "
            f"on average {np.mean([detour(d, world) for d in good]):.2f} of the shortest."
        )
    return succeeded


def read_ends(file: Path) -> list[np.ndarray]:
    """The first and last point of each line, which is written [(x, y), (x, y), ...]."""
    ends = []
    for number, line in enumerate(file.read_text(errors="replace").splitlines(), 1):
        try:
            if line.strip():
                ends.append(np.array(ast.literal_eval(line), float)[[0, -1]].reshape(2, 2))
        except (ValueError, SyntaxError, TypeError, IndexError) as error:
            raise InputError(f"{file}, line {number}: expected [(x, y), (x, y), ...]") from error
    if not ends:
        raise InputError(f"{file} has no routes")
    return ends
