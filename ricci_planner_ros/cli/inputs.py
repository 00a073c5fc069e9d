"""From the files on the command line to a planner, and checks on the files to be written."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.archive import Format, is_archive
from ..core.errors import InputError
from ..core.planner import Planner
from ..core.settings import Settings
from ..formats.learn import FOR_CLOUDS, FOR_SCANS, Learned, claim_datum, learn_file
from ..formats.options import ReadOptions
from ..progress import progress_bar
from .console import one_line, say
from .options import given, option_of, with_options


def holds_memory(path: Path) -> bool:
    return path.is_file() and is_archive(path)


def load_memory(path: Path, arguments: argparse.Namespace, **settings: Any) -> Planner:
    planner, options = Planner.load(path, **settings), ReadOptions(**given(arguments, ReadOptions))
    if options.frame and planner.frame not in ("", options.frame):
        raise InputError(f"{path} is in frame {planner.frame!r}, not in {options.frame!r}")
    planner.frame = planner.frame or options.frame
    claim_datum(planner, options.stated_datum())
    return planner


def open_planner(
    arguments: argparse.Namespace, files: Sequence[Path]
) -> tuple[Planner, list[Path]]:
    """The first saved memory among the files, else a new planner; and the files left to read."""
    for path in files:
        if not path.exists():
            raise InputError(f"{path}: there is no such file")
    settings = given(arguments, Settings)
    memory = next(filter(holds_memory, files), None)
    if memory:
        others = [path for path in files if path != memory]
        return load_memory(memory, arguments, **settings), others
    if not settings.keys() & {"robot_radius", "footprint"}:
        raise InputError(
            "give the radius of the robot's body in metres, with --robot-radius, or its --footprint"
        )
    return Planner(**settings), list(files)


def teach(planner: Planner, path: Path, arguments: argparse.Namespace, **overrides: Any) -> Learned:
    options = ReadOptions(**(given(arguments, ReadOptions) | overrides))
    with progress_bar(one_line(path.name)) as progress:
        return learn_file(planner, path, options, progress)


def read_inputs(arguments: argparse.Namespace) -> tuple[Planner, dict[Path, Learned]]:
    planner, files = open_planner(arguments, arguments.files)
    learned = {path: teach(planner, path, arguments) for path in files}
    check_options_used(planner, arguments, learned)
    return planner, learned


def check_options_used(
    planner: Planner, arguments: argparse.Namespace, learned: dict[Path, Learned]
) -> None:
    """An option that nothing could act on would only seem to protect."""
    wanted = {
        *given(arguments, ReadOptions),
        *given(arguments, Settings).keys() & {*FOR_SCANS, *FOR_CLOUDS, "use_costs"},
    }
    used = {"frame", "datum"}.union(*(lesson.used for lesson in learned.values()))
    used |= {"use_costs"} if planner.model.traffic.tables.keys() & {"effort", "height"} else set()
    used |= {"local_cartesian"} if planner.datum and planner.datum.local_cartesian else set()
    if idle := sorted(wanted - used):
        raise InputError(
            f"{' and '.join(map(option_of, idle))} would have no effect, because these files have "
            "nothing of that kind; leave it out"
        )


def say_left_out(learned: dict[Path, Learned]) -> None:
    for path, lesson in learned.items():
        for remark in lesson.left_out:
            say(f"{path}: {with_options(remark)}")


def check_folder(output: Path) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder; name a file")
    if not output.parent.is_dir():
        raise InputError(f"{output}: there is no folder {output.parent}")


def check_outputs(
    inputs: Sequence[Path], *outputs: Path | None, replacing: Format | None = None
) -> None:
    """Refuse, before any long work, to write where it would fail or destroy what was learned."""
    wanted = [output for output in outputs if output]
    if len({output.resolve() for output in wanted}) < len(wanted):
        raise InputError("each output needs a file of its own")
    for output in wanted:
        check_folder(output)
        is_input = output.exists() and any(p.exists() and output.samefile(p) for p in inputs)
        is_saved = holds_memory(output) and not (replacing and replacing.holds(output))
        if is_input or is_saved:
            what = "an input" if is_input else "a saved memory, skill or policy"
            raise InputError(f"{output} is {what}, and would be overwritten; choose another name")
