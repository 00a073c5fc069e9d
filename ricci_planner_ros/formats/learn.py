"""Teach a planner from a file of any supported kind."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.errors import InputError, MemoryFileError
from ..core.memory.file import is_memory
from ..core.memory.ingest import LONGEST_STEP
from ..core.planner import Planner
from ..core.scan import Scan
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
        feed = _Feed(planner, options, options.track)
        feed.add_all(read_rows(path, options, progress))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except InputError as error:
        if str(path) in str(error):
            raise
        raise type(error)(f"{path}: {error}") from error
    order = "in driving order" if options.track else "unordered"
    return Learned(f"{feed.positions:,} positions, {order}", may_be_track=feed.may_be_track)


def _learn_bag(
    planner: Planner, path: Path, options: ReadOptions, progress: Progress | None
) -> Learned:
    feed = _Feed(planner, options, is_track=True)
    with open_bag(path) as bag:
        source = choose_source(bag, options, options.frame or planner.frame)
        stream = BagStream(bag, source, options, planner.settings.robot_radius)
        try:
            feed.add_all(stream.read(progress))
        except _NothingLearned as error:
            raise InputError("; ".join([str(error), *_left_out(stream)])) from error
    scans = f" and {feed.scans:,} scans" if feed.scans else ""
    drift = ", which drifts" if is_odometry(source.frame) else ""
    return Learned(
        f"{feed.positions:,} poses from {source.topic}{scans}, in frame {source.frame}{drift}",
        _left_out(stream),
    )


def _left_out(stream: BagStream) -> tuple[str, ...]:
    return tuple(f"left out {count:,} {reason}" for reason, count in stream.left_out.items())


def _learn_map(planner: Planner, path: Path, options: ReadOptions) -> Learned:
    free = read_map(path).free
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
    planner.add_map(free)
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


class _NothingLearned(InputError):
    pass


class _Feed:
    """Passes chunks to the planner, joining each track across them."""

    def __init__(self, planner: Planner, options: ReadOptions, is_track: bool) -> None:
        self._planner, self._options, self._is_track = planner, options, is_track
        self._last_rows: dict[int, np.ndarray] = {}
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)
        self.positions = self.scans = 0
        self.may_be_track = False

    def add_all(self, items: Iterable[Rows | Scan]) -> None:
        for item in items:
            if isinstance(item, Scan):
                self._planner.add_scan(item)
                self.scans += 1
            else:
                self._add_rows(item)
        if not self.positions:
            raise _NothingLearned("it holds no usable position")
        span = float(np.hypot(*(self._high - self._low)))
        radius = self._options.source_radius or self._planner.settings.robot_radius
        if span < 2 * radius and not self.scans:
            x, y = self._low
            in_degrees = span > 0 and 1 < max(abs(x), abs(y)) <= 180
            hint = "; if they are latitude and longitude, project them" if in_degrees else ""
            raise _NothingLearned(
                f"the robot never moved: all {self.positions:,} positions lie within "
                f"{span:.2f} m of ({x:.2f}, {y:.2f}){hint}"
            )

    def _add_rows(self, rows: Rows) -> None:
        if not self.positions:
            _claim_frame(self._planner, rows.frame, self._options)
            self.may_be_track = not self._is_track and _lie_in_order(rows)
        self.positions += len(rows.xy)
        self._low = np.minimum(self._low, rows.xy.min(axis=0))
        self._high = np.maximum(self._high, rows.xy.max(axis=0))
        radius = self._options.source_radius
        if not self._is_track:
            self._planner.add_samples(rows.xy, radius=radius)
            return
        for mover, own in rows.by_id():
            values = np.vstack([self._last_rows.get(mover, rows.values[:0]), rows.values[own]])
            self._last_rows[mover] = values[-1].copy()
            extras = dict(zip(rows.roles[2:], values.T[2:], strict=True))
            if "cost" in extras and (falls := np.flatnonzero(np.diff(extras["cost"]) < 0)).size:
                line = rows.lines[own[falls[0] + 1 - len(values)]]
                raise InputError(f"line {line}: cost falls, but it must be a running total")
            self._planner.add_track(values[:, :2], radius=radius, **extras)


def _lie_in_order(rows: Rows) -> bool:
    order = slice(None) if rows.ids is None else np.argsort(rows.ids, kind="stable")
    steps = np.hypot(*np.diff(rows.xy[order], axis=0).T)
    return bool(len(steps) and np.mean(steps <= LONGEST_STEP) >= 0.9)
