"""Teach a planner from a file of any supported kind."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.archive import is_archive
from ..core.datum import Datum
from ..core.errors import InputError, MemoryFileError
from ..core.memory import file as memory_file
from ..core.planner import Planner
from ..core.schema import describe
from ..core.trust import TrustSettings
from ..progress import Progress
from .bag.fixes import named_fix_topic, only_fix_topic, read_fixes
from .bag.reader import Bag, is_bag, open_bag
from .bag.source import NoPoses, choose_source
from .bag.stream import BagStream
from .bag.tf_buffer import is_odometry
from .faults import blaming
from .gpx import read_gpx
from .identity import id_of
from .listing import placement
from .maps import origin_yaw, read_map
from .options import ReadOptions
from .positions import Extent, PositionFeed
from .rows import Rows
from .table.reader import read_rows

# The options that act on each kind of file.
FOR_TABLES = {"track", "columns", "robot_base_frame"}
FOR_BAGS = {
    *FOR_TABLES, "source_radius", "topic", "scan_topic", "cloud_topic", "map_topic",
    "trajectory_topic", *(entry.name for entry in describe(TrustSettings)),
}  # fmt: skip
FOR_SCANS = {"scan_range", "scan_margin", "scan_inf_is_free", "hit_lifetime", "laser_max_tilt"}
FOR_CLOUDS = {"scan_range", "scan_margin", "hit_lifetime", "cloud_min_height", "cloud_max_height"}


@dataclass(frozen=True)
class Learned:
    """What a file gave, in one-line texts for the user."""

    summary: str
    left_out: tuple[str, ...] = ()
    may_be_track: bool = False  # The rows were taken as unordered, but lie as a track's do.
    used: frozenset[str] = frozenset()  # the options that had something to act on


def learn_file(
    planner: Planner,
    path: str | Path,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
) -> Learned:
    """Add a pose table, .npy array, GPX track, bag, map or saved memory to `planner`.

    It becomes a recording with the file's name; a saved memory adds its own. A file that has been
    learned before changes nothing, and nor does one that raises an `InputError`.
    """
    path, options = Path(path), options or ReadOptions()
    with blaming(path):
        if not path.stat().st_size and path.is_file():
            raise InputError("the file is empty")
        claim_datum(planner, options.stated_datum())
        if path.suffix.lower() in (".pgm", ".png"):
            raise InputError("an image has no scale; give the map's YAML file instead")
        before = {each.id: each for each in planner.recordings}
        if path.is_file() and is_archive(path):
            learned = _learn_memory(planner, path, options)
        else:
            learned = _learn_recording(planner, path, options, progress)
    remarks = (
        f"{each.name} was {placement(each)}"
        for each in planner.recordings
        if each.id not in before and placement(each)
    )
    return replace(learned, left_out=(*learned.left_out, *remarks))


def _learn_recording(
    planner: Planner, path: Path, options: ReadOptions, progress: Progress | None
) -> Learned:
    is_map = path.suffix.lower() in (".yaml", ".yml") and not is_bag(path)
    # A pipe can be read only once.
    id = id_of(path, options, is_map) if path.is_file() or path.is_dir() else ""
    if holder := planner.keeper.collect().memory.holder_of(id):
        every = frozenset({*FOR_BAGS, *FOR_SCANS, *FOR_CLOUDS, "use_costs", "local_cartesian"})
        return Learned(f"nothing new: it is already in the recording {holder.name}", used=every)
    with planner.recording_of(path.name, id):
        if is_bag(path):
            with open_bag(path) as bag:
                return _learn_bag(planner, bag, options, progress)
        if path.suffix.lower() == ".gpx":
            return _learn_rows(planner, read_gpx(path), options, {"track"}, is_track=True)
        if is_map:
            return _learn_map(planner, path, options)
        rows = read_rows(path, options, progress)
        return _learn_rows(planner, rows, options, FOR_TABLES, options.track)


def _learn_rows(
    planner: Planner, chunks: Iterable[Rows], options: ReadOptions, used: set[str], is_track: bool
) -> Learned:
    feed = PositionFeed(planner, options, is_track)
    for number, rows in enumerate(chunks):
        if not number:
            _claim_frame(planner, rows.frame, options)
        feed.add(rows)
    left_out = _texts(feed.finish())
    empty = "" if _has_taught(planner) else "it taught nothing"
    if fault := feed.extent.fault(feed.radius) or empty:
        raise InputError("; ".join([fault, *left_out]))
    order = "in driving order" if is_track else "unordered"
    datum = f", about the datum {planner.datum}" if feed.in_degrees else ""
    summary = f"{feed.extent.count:,} positions, {order}{datum}"
    return Learned(summary, left_out, feed.may_be_track, frozenset(used | feed.used))


def _learn_bag(
    planner: Planner, bag: Bag, options: ReadOptions, progress: Progress | None
) -> Learned:
    gps = named_fix_topic(bag, options)
    try:
        source = None if gps else choose_source(bag, options, options.frame or planner.frame)
    except NoPoses as error:
        source, gps = None, only_fix_topic(bag, error)
    if source is None:
        learned = _learn_rows(planner, read_fixes(bag, gps), options, {"track", "topic"}, True)
        scans = sum(bag.counts[topic] for topic in bag.topics("LaserScan", "PointCloud2"))
        unplaced = _texts(Counter({"scans and clouds, since a GPS fix has no heading": scans}))
        return replace(
            learned, summary=f"{gps}: {learned.summary}", left_out=learned.left_out + unplaced
        )
    stream, extent = BagStream(bag, source, options, planner), Extent()
    _claim_frame(planner, source.frame, options, source.drifts)
    for positions in stream.read(progress):
        extent.add(positions)
    radius = options.source_radius or planner.settings.robot_radius
    fault = "" if stream.scans and extent.count else extent.fault(radius)
    if fault or not _has_taught(planner):
        raise InputError("; ".join([fault or "it taught nothing", *_texts(stream.left_out)]))
    counts = {"scans": stream.scans, "clouds": stream.clouds}
    sensed = "".join(f" and {count:,} {what}" for what, count in counts.items() if count)
    walls = ", within its map" if stream.recorder.live_map.map else ""
    drift = (
        ", which drifts"
        if is_odometry(source.frame)
        else (", which is fixed to odometry and drifts" if source.drifts else "")
    )
    return Learned(
        f"{extent.count:,} poses from {source.topic}{sensed}{walls}, "
        f"in frame {source.frame}{drift}",
        _texts(stream.left_out),
        used=frozenset(
            FOR_BAGS.union(FOR_SCANS if stream.scans else (), FOR_CLOUDS if stream.clouds else ())
        ),
    )


def _has_taught(planner: Planner) -> bool:
    return bool(planner.sample_count or planner.keeper.ledger.doubt)


def _texts(left_out: Counter[str]) -> tuple[str, ...]:
    return tuple(f"left out {count:,} {reason}" for reason, count in left_out.items() if count)


def _learn_map(planner: Planner, path: Path, options: ReadOptions) -> Learned:
    grid = read_map(path)
    free = grid.free
    area = float(free.cells.sum()) * free.resolution**2
    if not area:
        raise InputError("the map has no free cells")
    _claim_frame(planner, "", options)
    planner.add_map(free, grid.occupied)
    yaw = origin_yaw(path)
    remark = f"left out the origin's yaw of {yaw:g} rad, as Nav2's costmap and AMCL do"
    return Learned(f"a map with {area:,.1f} m² of free floor", (remark,) if yaw else ())


def _learn_memory(planner: Planner, path: Path, options: ReadOptions) -> Learned:
    other = memory_file.read(path)
    if planner.site and other.site and other.site != planner.site:
        raise MemoryFileError(f"it is a memory of site {other.site!r}, not of {planner.site!r}")
    _claim_frame(planner, other.frame, options)
    planner.take_in(other)
    count = len(other.memory.recordings)
    return Learned(f"a memory of {count:,} {'recording' if count == 1 else 'recordings'}")


def claim_datum(planner: Planner, stated: Datum | None) -> None:
    if stated and planner.datum not in (None, stated):
        raise InputError(f"the memory's datum is {planner.datum}, not {stated}")
    planner.datum = planner.datum or stated


def _claim_frame(planner: Planner, stated: str, options: ReadOptions, drifts: bool = False) -> None:
    """Record the frame that a file states, unless its positions cannot join the planner's."""
    if stated and options.frame and stated != options.frame:
        raise InputError(f"it is in frame {stated!r}, not in {options.frame!r}")
    frame = stated or options.frame or planner.frame
    if planner.frame and frame != planner.frame:
        raise InputError(f"it is in frame {frame!r}, but the memory is in {planner.frame!r}")
    if (drifts or is_odometry(frame)) and not options.frame and planner.sample_count:
        raise InputError(
            f"frame {frame!r} is odometry, and starts somewhere else on every run; if this "
            f"file and what is already learned come from one run, say so with --frame {frame}"
        )
    planner.frame = frame
