"""Teach a planner from rows of positions: a table's, a GPX file's or a GPS receiver's."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from ..core.datum import Datum
from ..core.errors import InputError
from ..core.geo import Projection
from ..core.geometry import from_xy
from ..core.memory.lines import lines_of
from ..core.memory.steps import LONE_STEP, UNSUPPORTED, StepFilter, steps_between
from ..core.planner import Planner
from ..core.poses import Poses
from ..core.recording.history import TAKEN_BACK
from ..core.recording.keyframes import UNSURE
from ..core.recording.recorder import Recorder
from ..sensors.poses import Storeys, stddev_of
from .interleaving import check_one_mover
from .jump_filter import JumpFilter
from .options import ReadOptions
from .rows import Rows
from .table.headings import QUATERNION, check_along_track, yaws_of

OTHER_STOREY = "poses outside min_z to max_z"
NO_HEADING = "footprints, for want of a heading; those rows prove only the inscribed circle"
# The options that have something to act on, once the rows have each role.
USED_WITH = {
    "time": {"jump_speed", "correction_window"},
    "xx": {"max_pose_stddev", "sure_pose_stddev"},
    "z": {"min_z", "max_z"},
    "cost": {"use_costs"},
}


class Extent:
    """How many positions there were, and how far apart."""

    def __init__(self) -> None:
        self.count = 0
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)

    def add(self, xy: np.ndarray) -> None:
        self.count += len(xy)
        self._low = np.minimum(self._low, xy.min(axis=0, initial=np.inf))
        self._high = np.maximum(self._high, xy.max(axis=0, initial=-np.inf))

    def fault(self, radius: float) -> str:
        if not self.count:
            return "it holds no usable position"
        (x, y), span = self._low, float(np.hypot(*(self._high - self._low)))
        if span >= 2 * radius:
            return ""
        in_degrees = span > 0 and 1 < max(abs(x), abs(y)) <= 180
        hint = "; if they are latitude and longitude, name them with --columns lat=A,lon=B"
        return (
            f"the robot never moved: all {self.count:,} positions lie within "
            f"{span:.2f} m of ({x:.2f}, {y:.2f}){hint if in_degrees else ''}"
        )


class PositionFeed:
    """Takes chunks, and joins each mover's track across them."""

    def __init__(self, planner: Planner, options: ReadOptions, is_track: bool) -> None:
        self._planner, self._options, self._is_track = planner, options, is_track
        self.radius = options.source_radius or planner.settings.robot_radius
        self.extent, self.may_be_track, self.in_degrees = Extent(), False, False
        self.used = {"source_radius"}  # the options that have had an effect
        self._left_out: Counter[str] = Counter()
        self._storeys, self._was_empty = Storeys(), not planner.sample_count
        self._movers: dict[int, tuple[np.ndarray, StepFilter]] = {}  # with each one's last row
        self._jumps: dict[int, JumpFilter] = {}
        self._recorder: Recorder | None = None
        self._projection: Projection | None = None

    def add(self, rows: Rows) -> None:
        self.used.update(*(USED_WITH.get(role, ()) for role in rows.roles))
        rows = self._in_metres(rows) if rows.in_degrees else rows
        rows = self._with_headings(rows)
        if "z" in rows.roles:
            positions = np.column_stack([rows.xy, rows.column("z")])
            rows = self._less(rows, ~self._storeys.admit(positions, self._options), OTHER_STOREY)
        if self._is_track and rows.from_localiser and rows.ids is None:
            check_one_mover(rows.xy @ [1, 1j], self.radius)
            self._record(rows)
        else:
            limit = self._options.sure_limit(self._planner.settings.robot_radius)
            unsure = _stddevs(rows) > limit
            rows = self._less(rows, unsure, f"poses {UNSURE} (sure_pose_stddev)")
            self._add_tracks(rows) if self._is_track else self._add_samples(rows)
        self.extent.add(rows.xy[np.isfinite(rows.xy[:, 0])])

    def finish(self) -> Counter[str]:
        """Returns what was left out, by reason."""
        for mover, jumps in self._jumps.items():
            for rows in jumps.rest():
                self._add_track(mover, rows)
            self._left_out[TAKEN_BACK] += jumps.taken_back
            self._left_out[UNSUPPORTED] += jumps.count
        self._left_out[UNSUPPORTED] += sum(steps.left_out for _, steps in self._movers.values())
        if not self._recorder:
            return self._left_out
        self._recorder.interrupt()
        return self._left_out + self._recorder.held_back

    def _less(self, rows: Rows, which: np.ndarray, reason: str) -> Rows:
        """A row that is left out stays as NaN, to break its track."""
        which = which & np.isfinite(rows.xy[:, 0])
        self._left_out[reason] += int(which.sum())
        rows.xy[which] = np.nan
        return rows

    def _with_headings(self, rows: Rows) -> Rows:
        """With a column "yaw" only if these are the poses of a robot whose heading matters."""
        settings, yaws = self._planner.settings, rows.column("yaw")
        if "qw" in rows.roles:
            yaws = yaws_of(np.column_stack([rows.column(role) for role in QUATERNION]))
        others = [k for k, role in enumerate(rows.roles) if role not in ("yaw", *QUATERNION)]
        values, roles = rows.values[:, others], tuple(rows.roles[k] for k in others)
        if not (settings.heading_matters and self.radius == settings.robot_radius):
            return replace(rows, values=values, roles=roles)
        yaws = np.where(np.isfinite(yaws), yaws, np.nan)
        self._left_out[NO_HEADING] += int(np.isnan(yaws).sum())
        if self._is_track:
            for _, own in rows.by_id():
                check_along_track(rows.xy[own] @ [1, 1j], yaws[own], self.radius)
        elif (np.abs(yaws) > math.tau + 0.01).any():
            raise InputError(
                "its headings exceed a full turn; if they are degrees, put deg in their name"
            )
        return replace(rows, values=np.column_stack([values, yaws]), roles=(*roles, "yaw"))

    def _in_metres(self, rows: Rows) -> Rows:
        planner, self.in_degrees = self._planner, True
        has_fix = (
            np.isfinite(rows.xy).all(axis=1) & rows.xy.any(axis=1) & ~(rows.column("status") < 0)
        )
        self._left_out["rows with no GPS fix"] += int(np.count_nonzero(~has_fix))
        values = rows.values.copy()
        values[:, :2] = np.nan
        if has_fix.any():
            if planner.datum is None and not self._was_empty:
                raise InputError(
                    "the memory has no datum, so latitude and longitude cannot be placed in it; "
                    "give navsat_transform's with --datum LAT,LON,YAW"
                )
            latitude, longitude = rows.xy[has_fix][0].tolist()
            planner.datum = planner.datum or Datum(
                latitude, (longitude + 180) % 360 - 180 if longitude > 180 else longitude,
                local_cartesian=self._options.local_cartesian,
            )  # fmt: skip
            self._projection = self._projection or Projection(planner.datum)
            values[has_fix, :2] = self._projection.to_metres(rows.xy[has_fix])
        return replace(rows, values=values)

    def _add_samples(self, rows: Rows) -> None:
        if not self.extent.count:
            order = slice(None) if rows.ids is None else np.argsort(rows.ids, kind="stable")
            short = np.hypot(*np.diff(rows.xy[order], axis=0).T) <= LONE_STEP * self.radius
            self.may_be_track = bool(len(short) and short.mean() >= 0.9)
        kept, yaws = np.isfinite(rows.xy[:, 0]), rows.column("yaw")
        headed = kept & np.isfinite(yaws)
        self._planner.add_samples(rows.xy[kept & ~headed], radius=self.radius)
        self._planner.add_samples(rows.xy[headed], radius=self.radius, yaw=yaws[headed])

    def _record(self, rows: Rows) -> None:
        """A localiser's own poses follow the node's rules in full."""
        self.used.add("correction_window")
        self._recorder = recorder = self._recorder or Recorder(
            self._planner, self._options, self.radius, height="height" in rows.roles
        )
        rows = self._less(rows, ~np.isfinite(rows.column("time")), "rows with no time")
        heights = np.nan_to_num(rows.column("height"))
        poses = np.column_stack(
            [rows.column("time"), rows.xy, rows.column("yaw"), heights, _stddevs(rows)]
        )
        for time, x, y, yaw, *rest in poses.tolist():
            if math.isfinite(time + x + y):
                recorder.add_pose(time, x, y, None if math.isnan(yaw) else yaw, *rest)
            else:
                recorder.interrupt()

    def _add_tracks(self, rows: Rows) -> None:
        for mover, own in rows.by_id():
            numbers = [rows.lines[row] for row in own] if "cost" in rows.roles else ()  # for errors
            ready = [replace(rows, values=rows.values[own], lines=numbers, ids=None)]
            check_one_mover(ready[0].xy @ [1, 1j], self.radius)
            if "time" in rows.roles:
                if mover not in self._jumps:
                    self._jumps[mover] = JumpFilter(self.radius, self._options)
                ready = self._jumps[mover].add(ready[0], _stddevs(ready[0]))
            for track in ready:
                self._add_track(mover, track)

    def _add_track(self, mover: int, rows: Rows) -> None:
        last, judge = self._movers.get(mover) or (rows.values[:0], StepFilter(self.radius))
        track = replace(rows, values=np.vstack([last, rows.values]))
        self._movers[mover] = track.values[-1:].copy(), judge
        places, kept = track.xy @ [1, 1j], np.isfinite(track.xy[:, 0])
        steps = steps_between(places, *map(track.column, ("time", "height", "cost", "yaw")))
        if (falls := np.flatnonzero(steps["cost"] < 0)).size:
            line = rows.lines[falls[0] + 1 - len(places)]
            raise InputError(f"line {line}: cost falls, but it must be a running total")
        steps["duration"][steps["duration"] == 0] = np.nan  # The clock is coarser than the log.
        steps = judge.believed(steps[kept[:-1] & kept[1:]], self._options.jump_speed)
        poses = Poses(from_xy(track.xy[kept], "a track"), track.column("yaw")[kept])
        self._planner.add_lines(lines_of(poses, track.column("time")[kept], steps), self.radius)


def _stddevs(rows: Rows) -> np.ndarray:
    if "xx" not in rows.roles:
        return np.zeros(len(rows.values))
    return stddev_of(rows.column("xx"), np.nan_to_num(rows.column("xy")), rows.column("yy"))
