"""List, compare and drop a saved memory's recordings, and forget a region of it."""

import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.geometry import to_xy
from ..core.planner import Planner
from ..formats import listing
from ..formats.memory_backups import MemoryFile, sole_writer
from ..formats.options import region_of
from .canvas import Canvas, bounds_of, check_format
from .console import report
from .inputs import check_outputs
from .options import add_picture
from .pictures import FIELD, MAX_SPECKS, PATH, REMEMBERED, START, WARNING

NAME_HELP = "A recording's name, or the first eight characters of its id."
KNOWN = "#d9dee4"


def add_to(commands: Any) -> None:
    def add(name: str, purpose: str, run: Callable[[Namespace], None]) -> Any:
        command = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        command.add_argument("memory", type=Path, metavar="MEMORY", help="A saved memory.")
        command.set_defaults(run=run)
        return command

    command = add("recordings", "list a memory's recordings, and how well each fits", _list)
    command.add_argument("--json", action="store_true", help="Print them as JSON.")
    command = add("compare", "draw what one recording changes", _compare)
    command.add_argument("name", metavar="NAME", help=NAME_HELP)
    add_picture(command)
    command = add("drop", "take recordings out of a memory, after a backup", _drop)
    command.add_argument("names", nargs="+", metavar="NAME", help=NAME_HELP)
    command = add("forget", "forget a region of a memory, after a backup", _forget)
    command.add_argument(
        "--region", nargs="+", required=True, metavar="METRES",
        help="X Y RADIUS, or X Y X Y X Y ... for a polygon.",
    )  # fmt: skip


def _list(arguments: Namespace) -> None:
    recordings = MemoryFile(arguments.memory).read().memory.in_order
    if arguments.json:
        print(json.dumps([listing.as_json(each) for each in recordings]))
        return
    for line in listing.as_table(recordings):
        report(line)


def _compare(arguments: Namespace) -> None:
    check_outputs([arguments.memory], arguments.output)
    check_format(arguments.output)
    planner = Planner.load(arguments.memory)
    changes, radius = planner.compare_recording(arguments.name), planner.settings.robot_radius
    recording = planner.keeper.ledger.named(arguments.name)
    every = np.vstack(changes)
    area = len(changes.new_floor) * planner.settings.lattice_pitch**2
    facts = [f"{recording.metres:,.0f} m driven", f"about {area:,.1f} m² of new floor"]
    canvas = Canvas(
        bounds_of(every if len(every) else np.zeros((1, 2)), 10 * radius),
        f"What {recording.name} {'would change' if recording.held_back else 'changes'}",
        "; ".join(filter(None, [*facts, listing.placement(recording)])),
        in_window=arguments.output is None,
    )
    walls = np.vstack([planner.walls, to_xy(planner.model.store.map.points)])
    for label, points, colour, width in (
        ("other floor", planner.samples, KNOWN, 1.0),
        ("floor that it confirms", changes.covered, FIELD[0], 1.0),
        ("new floor", changes.new_floor, START, 1.0),
        ("walls", walls, REMEMBERED, 0.4),
        ("new walls", changes.new_walls, PATH, 0.6),
        ("walls that it saw gone", changes.gone_walls, WARNING, 0.6),
    ):
        points = points[canvas.in_view(points)]
        if len(points):
            size = max(width * radius * canvas.points_per_metre(), 1.0)
            x, y = points[:: len(points) // (10 * MAX_SPECKS) + 1].T
            canvas.axes.plot(x, y, "o", color=colour, markersize=size, markeredgewidth=0)
            canvas.key(label, colour)
    canvas.finish(arguments.output)


def _drop(arguments: Namespace) -> None:
    def change(planner: Planner) -> None:
        planner.drop([planner.keeper.ledger.named(name) for name in arguments.names])

    _with_backup(arguments.memory, change)


def _forget(arguments: Namespace) -> None:
    region = region_of(" ".join(arguments.region), "--region")
    _with_backup(arguments.memory, lambda planner: planner.forget(region))


def _with_backup(path: Path, change: Callable[[Planner], object]) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    with sole_writer(path):
        planner = Planner.load(path)
        before = planner.sample_count
        change(planner)
        backup = MemoryFile(path).copy_aside("backup")
        planner.save(path)
    report(f"{path}: {planner.sample_count:,} of {before:,} samples remain; the backup is {backup}")
