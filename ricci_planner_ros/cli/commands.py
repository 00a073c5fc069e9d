"""What each command does."""

import json
import math
from argparse import Namespace
from pathlib import Path

import numpy as np

from ..core.body_settings import BodySettings
from ..core.errors import InputError, PlanningError
from ..core.geo import Projection
from ..core.memory.known_map import Map
from ..core.plan import Plan
from ..core.planner import Planner
from ..core.settings import Settings
from ..formats.learn import Learned
from ..formats.maps import read_map
from ..formats.memory_backups import sole_writer
from ..views import survey
from . import pictures
from .canvas import check_format
from .console import report
from .inputs import (
    check_folder,
    check_options_used,
    check_outputs,
    load_memory,
    open_planner,
    read_inputs,
    say_left_out,
    teach,
)
from .options import given

ISLANDS_LISTED = 5


def learn(arguments: Namespace) -> None:
    """Nothing is saved unless every file has been read."""
    check_folder(arguments.output)
    with sole_writer(arguments.output):
        _learn(arguments, arguments.output)


def _learn(arguments: Namespace, output: Path) -> None:
    version = _version_of(output)
    planner, files = (
        _open_memory(arguments) if version else open_planner(arguments, arguments.files)
    )
    if arguments.site and planner.site not in ("", arguments.site):
        raise InputError(f"the memory is of site {planner.site!r}, not of {arguments.site!r}")
    planner.site = planner.site or arguments.site
    before = planner.sample_count if version else 0
    learned = {path: teach(planner, path, arguments) for path in files}
    check_options_used(planner, arguments, learned)
    if _version_of(output) != version:
        raise InputError(f"{output} was changed by another program meanwhile; run this again")
    planner.save(output)
    for path, lesson in learned.items():
        hint = " (add --track if they are in driving order)" if lesson.may_be_track else ""
        report(f"{path}: {lesson.summary}{hint}")
    say_left_out(learned)
    report(f"{output}: {planner.sample_count:,} samples, {planner.sample_count - before:,} new")


def _version_of(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


def _open_memory(arguments: Namespace) -> tuple[Planner, list[Path]]:
    output, settings = arguments.output, given(arguments, Settings)
    body = {name: settings.pop(name) for name in ("robot_radius", "footprint") if name in settings}
    planner = load_memory(output, arguments, **settings)
    ours, theirs = planner.settings, BodySettings(**body) if body else planner.settings
    if (ours.robot_radius, ours.footprint) != (theirs.robot_radius, theirs.footprint):
        shape = (
            f"footprint {ours.footprint}" if ours.footprint else f"radius {ours.robot_radius:g} m"
        )
        raise InputError(
            f"{output} is for a robot of {shape}; use "
            "--source-radius for another robot's track, or learn it into a new memory to convert it"
        )
    return planner, [path for path in arguments.files if path.resolve() != output.resolve()]


def plan(arguments: Namespace) -> None:
    check_outputs(arguments.files, arguments.output, arguments.plot, arguments.animate)
    check_format(arguments.plot)
    check_format(arguments.animate, animated=True)
    backdrop = _backdrop(arguments)
    start, goal = arguments.start, arguments.goal
    if not {len(start), len(goal)} <= {2, 3}:
        raise InputError("--start and --goal each take X Y, or X Y YAW")
    planner, learned = read_inputs(arguments)
    projection = _projection(planner) if arguments.lat_lon else None
    if projection:
        start[:2], goal[:2] = projection.to_metres([start[:2], goal[:2]]).tolist()
    steps: list[tuple[str, np.ndarray]] = []
    try:
        path = planner.plan(
            start, goal, trace=(lambda *step: steps.append(step)) if arguments.animate else None
        )
    except InputError:
        raise
    except PlanningError as refusal:
        if arguments.plot:
            pictures.refusal(planner, start, goal, refusal, backdrop).finish(arguments.plot)
        remarks = [remark for lesson in learned.values() for remark in lesson.left_out]
        datum = None if projection else planner.datum
        if datum and math.dist(start[:2], (datum.latitude, datum.longitude)) < 1:
            remarks.append("if the start and the goal are in degrees, add --lat-lon")
        if _track_would_help(arguments, learned, start, goal):
            remarks.append("if the rows are in driving order, --track gives a path")
        raise type(refusal)("; ".join([str(refusal), *remarks]), refusal.gap) from refusal
    say_left_out(learned)
    degrees = projection.to_degrees(path.points) if projection else None
    if arguments.output:
        _write_path(arguments.output, path, degrees)
    if arguments.plot:
        pictures.route(planner, start, goal, path, backdrop).finish(arguments.plot)
    if arguments.animate:
        pictures.save_settling(planner, start, goal, path, steps, backdrop, arguments.animate)
    if arguments.json:
        print(
            json.dumps(
                _plan_as_json(path) | ({} if degrees is None else {"lat_lon": degrees.tolist()})
            )
        )
    else:
        report(_plan_in_words(path, planner.settings, goal))


def _write_path(file: Path, path: Plan, degrees: np.ndarray | None) -> None:
    rows, digits, names = (
        (path.points, 6, "x,y") if degrees is None else (degrees, 9, "latitude,longitude")
    )
    if path.yaws is not None:
        rows, names = np.column_stack([rows, path.yaws]), f"{names},yaw"
    np.savetxt(file, rows, f"%.{digits}f", ",", header=names, comments="")


def _projection(planner: Planner) -> Projection:
    if planner.datum is None:
        raise InputError("--lat-lon needs a datum, and these files have none; give it with --datum")
    return Projection(planner.datum)


def _track_would_help(
    arguments: Namespace, learned: dict[Path, Learned], start: list[float], goal: list[float]
) -> bool:
    if not any(lesson.may_be_track for lesson in learned.values()):
        return False
    planner, files = open_planner(arguments, arguments.files)
    try:
        for path in files:
            teach(
                planner, path, arguments, **({"track": True} if learned[path].may_be_track else {})
            )
        planner.plan(start, goal)
    except (PlanningError, InputError):
        return False
    return True


def _plan_as_json(path: Plan) -> dict[str, object]:
    return {
        "points": path.points.tolist(),
        "headings": path.headings.tolist(),
        "length": path.length,
        "clearance": path.clearance,
        "certified": bool(path.certified),
        "relaxed": path.relaxed,
        "unproven": [[int(first), int(last)] for first, last in path.unproven],
        "cost": path.cost,
        "potential": path.potential,
        "residual": path.residual,
    }


def _plan_in_words(path: Plan, settings: Settings, goal: list[float]) -> str:
    words = f"{path.length:.2f} m in {len(path.points)} points, "
    if path.certified:
        words += f"certified to keep {path.clearance:.3f} m clear"
        if path.relaxed:
            words += ", which is under min_clearance: it repeats a route that was taught"
    else:
        stretches = (
            " to ".join(_place(path.points[end]) for end in ends) for ends in path.unproven
        )
        words += f"NOT certified: unproven from {', and from '.join(stretches)}"
    if (short := np.hypot(*(path.points[-1] - goal[:2]))) >= 0.005:
        words += f"; it ends {short:.2f} m from the goal"
    if settings.directed:
        words += (
            f"; cost {path.cost:.2f} = potential {path.potential:.2f} "
            f"+ residual {path.residual:.2f}"
        )
    return words


def show(arguments: Namespace) -> None:
    check_outputs(arguments.files, arguments.output)
    check_format(arguments.output)
    backdrop = _backdrop(arguments)
    planner, learned = read_inputs(arguments)
    say_left_out(learned)
    title = planner.site or ", ".join(path.name for path in arguments.files)
    in_window = arguments.output is None
    pictures.overview(planner, title, backdrop, in_window).finish(arguments.output)


def info(arguments: Namespace) -> None:
    planner, learned = read_inputs(arguments)
    say_left_out(learned)
    ground, samples = survey(planner), planner.samples
    islands = [
        {"area": float(area), "at": pictures.heart(ground.points[ground.island == label]).tolist()}
        for label, area in enumerate(ground.island_areas[:ISLANDS_LISTED])
    ]
    corners = [samples.min(axis=0).tolist(), samples.max(axis=0).tolist()] if len(samples) else []
    size = sum(map(_size_of, arguments.files))
    figures = {
        "frame": planner.frame,
        "site": planner.site,
        "datum": planner.datum and vars(planner.datum),
        "robot_radius": planner.settings.robot_radius,
        "samples": planner.sample_count,
        "max_samples": planner.settings.max_samples,
        "recordings": len(planner.recordings),
        "bytes": size,
        "extent": corners,
        "area": float(ground.area),
        "islands": len(ground.island_areas),
        "largest_islands": islands,
    }
    if arguments.json:
        print(json.dumps(figures))
        return
    report(f"frame    {planner.frame or 'not recorded'}")
    report(f"site     {planner.site or 'not recorded'}")
    if planner.datum:
        report(f"datum    {planner.datum}")
    report(f"radius   {planner.settings.robot_radius:g} m")
    report(
        f"size     {planner.sample_count:,} of at most {planner.settings.max_samples:,} samples, "
        f"{size / 1000:,.1f} kB on disk"
    )
    report(f"extent   {' to '.join(map(_place, corners)) or 'none'}")
    report(f"area     {ground.area:,.1f} m² that the robot's centre may use")
    report(f"islands  {len(ground.island_areas):,}")
    for island in islands:
        report(f"         {island['area']:,.2f} m² around {_place(island['at'])}")


def _size_of(path: Path) -> int:
    return sum(part.stat().st_size for part in (path.iterdir() if path.is_dir() else [path]))


def _backdrop(arguments: Namespace) -> Map | None:
    return read_map(arguments.map) if arguments.map else None


def _place(point: np.ndarray) -> str:
    return f"({point[0]:.2f}, {point[1]:.2f})"
