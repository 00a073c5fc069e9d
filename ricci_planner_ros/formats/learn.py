"""Teach a planner from a file of any supported kind."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.errors import InputError, MemoryFileError
from ..core.geometry import from_xy
from ..core.memory.file import is_memory
from ..core.memory.steps import LONE_STEP, UNSUPPORTED, StepFilter, steps_between
from ..core.planner import Planner
from .bag.reader import is_bag, open_bag
from .bag.source import choose_source
from .bag.stream import BagStream
from .bag.tf_buffer import is_odometry
from .maps import read_map
from .options import ReadOptions
from .rows import Progress, Rows
from .table.reader import read_rows

MAX_MAP_SIDE = 10_000  # robot radii: the side of a square as large as the largest map


@dataclass(frozen=True)
class Learned:
    """What a file gave, in one-line texts for the user."""

    summary: str
    left_out: tuple[str, ...] = ()
    may_be_track: bool = False  # The rows were taken as unordered, but lie as a track's do.


def learn_file(
    planner: Planner,
    path: str | Path,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> Learned:
    """Add a pose table, .npy array, bag, map or saved memory to `planner`.

    Files are streamed, so after an `InputError` the planner may hold the part before the fault.
    """
    path, options = Path(path), options or ReadOptions()
    try:
        if not path.stat().st_size and path.is_file():
            raise InputError("the file is empty")
        if is_bag(path):
            return _learn_bag(planner, path, options, progress)
        if path.suffix.lower() in (".yaml", ".yml"):
            return _learn_map(planner, path, options)
        if path.suffix.lower() in (".pgm", ".png"):
            raise InputError("an image has no scale; give the map's YAML file instead")
        if path.is_file() and is_memory(path):
            return _learn_memory(planner, path, options)
        return _learn_table(planner, read_rows(path, options, progress), options)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except InputError as error:
        if str(path) in str(error):
            raise
        raise type(error)(f"{path}: {error}") from error


def _learn_table(planner: Planner, chunks: Iterable[Rows], options: ReadOptions) -> Learned:
    radius = options.source_radius or planner.settings.robot_radius
    extent, tracks, may_be_track = _Extent(), _Tracks(planner, radius, options.jump_speed), False
    for rows in chunks:
        if not extent.count:
            _claim_frame(planner, rows.frame, options)
            may_be_track = not options.track and _lie_in_order(rows, radius)
        extent.add(rows.xy)
        if options.track:
            tracks.add(rows)
        else:
            planner.add_samples(rows.xy, radius=radius)
    if fault := extent.fault(radius):
        raise InputError(fault)
    order = "in driving order" if options.track else "unordered"
    return Learned(f"{extent.count:,} positions, {order}", _texts(tracks.left_out), may_be_track)


def _learn_bag(
    planner: Planner, path: Path, options: ReadOptions, progress: Progress | None
) -> Learned:
    extent, radius = _Extent(), options.source_radius or planner.settings.robot_radius
    with open_bag(path) as bag:
        source = choose_source(bag, options, options.frame or planner.frame)
        stream = BagStream(bag, source, options, planner)
        _claim_frame(planner, source.frame, options)
        for positions in stream.read(progress):
            extent.add(positions)
    fault = "" if stream.scans and extent.count else extent.fault(radius)
    if fault or not planner.sample_count:
        raise InputError("; ".join([fault or "it taught nothing", *_texts(stream.left_out)]))
    scans = f" and {stream.scans:,} scans" if stream.scans else ""
    walls = ", within its map" if stream.recorder.live_map.map else ""
    drift = ", which drifts" if is_odometry(source.frame) else ""
    return Learned(
        f"{extent.count:,} poses from {source.topic}{scans}{walls}, in frame {source.frame}{drift}",
        _texts(stream.left_out),
    )


def _texts(left_out: Counter[str]) -> tuple[str, ...]:
    return tuple(f"left out {count:,} {reason}" for reason, count in left_out.items() if count)


def _learn_map(planner: Planner, path: Path, options: ReadOptions) -> Learned:
    grid = read_map(path)
    free = grid.free
    radius, cap = planner.settings.robot_radius, planner.settings.max_samples
    area = float(free.cells.sum()) * free.resolution**2
    if not area:
        raise InputError("the map has no free cells")
    if free.cells.size * free.resolution**2 > (MAX_MAP_SIDE * radius) ** 2:
        raise InputError(
            f"the map covers more than the limit of {(MAX_MAP_SIDE * radius / 1000) ** 2:g} km²; "
            "crop it, or check its resolution"
        )
    if (needed := area / (radius / 2) ** 2) > cap:
        raise InputError(
            f"its {area:,.0f} m² of floor need about {needed:,.0f} samples; raise max_samples "
            f"from {cap:,}"
        )
    _claim_frame(planner, "", options)
    planner.add_map(free, grid.occupied)
    return Learned(f"a map with {area:,.1f} m² of free floor")


def _learn_memory(planner: Planner, path: Path, options: ReadOptions) -> Learned:
    other = Planner.load(path)
    if planner.site and other.site and other.site != planner.site:
        raise MemoryFileError(f"it is a memory of site {other.site!r}, not of {planner.site!r}")
    _claim_frame(planner, other.frame, options)
    planner.site = planner.site or other.site
    planner.merge(other)
    return Learned(f"a memory of {other.sample_count:,} samples")


def _claim_frame(planner: Planner, stated: str, options: ReadOptions) -> None:
    """Record the frame that a file states, unless its positions cannot join the planner's."""
    if stated and options.frame and stated != options.frame:
        raise InputError(f"it is in frame {stated!r}, not in {options.frame!r}")
    frame = stated or options.frame or planner.frame
    if planner.frame and frame != planner.frame:
        raise InputError(f"it is in frame {frame!r}, but the memory is in {planner.frame!r}")
    if is_odometry(frame) and not options.frame and planner.sample_count:
        raise InputError(
            f"frame {frame!r} starts somewhere else on every run; if this file and what is "
            f"already learned come from one run, say so with --frame {frame}"
        )
    planner.frame = frame


class _Extent:
    """How many positions there were, and how far apart."""

    def __init__(self) -> None:
        self.count = 0
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)

    def add(self, xy: np.ndarray) -> None:
        self.count += len(xy)
        self._low = np.minimum(self._low, xy.min(axis=0))
        self._high = np.maximum(self._high, xy.max(axis=0))

    def fault(self, radius: float) -> str:
        if not self.count:
            return "it holds no usable position"
        (x, y), span = self._low, float(np.hypot(*(self._high - self._low)))
        if span >= 2 * radius:
            return ""
        in_degrees = span > 0 and 1 < max(abs(x), abs(y)) <= 180
        hint = "; if they are latitude and longitude, project them" if in_degrees else ""
        return (
            f"the robot never moved: all {self.count:,} positions lie within "
            f"{span:.2f} m of ({x:.2f}, {y:.2f}){hint}"
        )


class _Tracks:
    """Passes chunks to the planner, joining each mover's track across them."""

    def __init__(self, planner: Planner, radius: float, jump_speed: float) -> None:
        self._planner, self._radius, self._jump_speed = planner, radius, jump_speed
        self._movers: dict[int, tuple[np.ndarray, StepFilter]] = {}  # with each one's last row

    @property
    def left_out(self) -> Counter[str]:
        return Counter({UNSUPPORTED: sum(steps.left_out for _, steps in self._movers.values())})

    def add(self, rows: Rows) -> None:
        for mover, own in rows.by_id():
            last, judge = self._movers.get(mover) or (rows.values[:0], StepFilter(self._radius))
            values = np.vstack([last, rows.values[own]])
            self._movers[mover] = values[-1].copy(), judge
            columns = dict(zip(rows.roles, values.T, strict=True))
            places, unknown = from_xy(values[:, :2], "a track"), np.full(len(values), np.nan)
            extras = (columns.get(role, unknown) for role in ("time", "height", "cost"))
            steps = steps_between(places, *extras)
            if (falls := np.flatnonzero(steps["cost"] < 0)).size:
                line = rows.lines[own[falls[0] + 1 - len(values)]]
                raise InputError(f"line {line}: cost falls, but it must be a running total")
            self._planner.add_steps(places, judge.believed(steps, self._jump_speed), self._radius)


def _lie_in_order(rows: Rows, radius: float) -> bool:
    order = slice(None) if rows.ids is None else np.argsort(rows.ids, kind="stable")
    steps = np.hypot(*np.diff(rows.xy[order], axis=0).T)
    return bool(len(steps) and np.mean(steps <= LONE_STEP * radius) >= 0.9)
