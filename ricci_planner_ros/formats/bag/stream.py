"""Stream a bag's poses and scans into the global frame, a few seconds at a time."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.geometry import MAX_COORDINATE
from ...core.memory.jump_filter import JumpFilter
from ...core.scan import Scan
from ..options import ReadOptions
from ..rows import Progress, Rows
from .reader import Bag, edge_of, frame_of, pose_of, stamp_of, transform_of
from .source import Source, choose_scan_topics
from .tf_buffer import MAX_CORRECTION_AGE, Edge, Transform, Transforms

WAIT = 5.0  # s that a message waits for the transforms recorded after it
CLOCK_RESET = 1.0  # s; a longer step back in time is a new run, such as a restarted simulation
MAX_TILT = math.radians(10)  # A laser tilted further sees floor or ceiling, not walls.
# A scan adds nothing unless the laser has moved half a robot radius or passed one of these.
SCAN_TURN = 0.1  # rad
SCAN_PAUSE = 1.0  # s
BAG_COLUMNS = {"height": "z", "cost": "time"}


class BagStream:
    """Iterate for `Rows` and `Scan`s. Afterwards `left_out` counts the rest, by reason."""

    def __init__(self, bag: Bag, source: Source, options: ReadOptions, radius: float) -> None:
        named = options.named_columns
        self._extras = [role for role in BAG_COLUMNS if role in named]
        if any(named[role].lower() != BAG_COLUMNS[role] for role in self._extras):
            raise InputError("a bag offers only the columns height=z and cost=time")
        self._bag, self._source, self._options = bag, source, options
        self._track, self._breaks = JumpFilter(radius, options), 0
        self._scan_step = radius / 2  # m
        self._scan_topics = choose_scan_topics(bag, options)
        self.left_out: Counter[str] = Counter()
        self._restart()

    def _restart(self) -> None:
        self._transforms = Transforms(self._source.tree.static, self._source.clock)
        # Waiting to be placed: time of recording, stamp, and for a scan its message.
        self._stamps: deque[tuple[float, float]] = deque()
        self._scans: deque[tuple[float, float, Any]] = deque()
        self._latest = -math.inf
        self._last_stamp = math.inf  # so that the first pose begins a new stretch
        self._last_scans: dict[str, Scan] = {}
        self._lost = False
        self._has_heading = True

    def read(self, progress: Progress | None = None) -> Iterator[Rows | Scan]:
        source, bag = self._source, self._bag
        localiser = self._localiser_topic()
        topics = {source.topic, source.tree.topic, localiser, *self._scan_topics} & set(bag.types)
        total = sum(bag.counts[topic] for topic in topics)
        clock, due = source.clock, -math.inf
        for count, (topic, received, message) in enumerate(bag.messages(topics), 1):
            if topic == localiser:
                variance = np.max(message.pose.covariance[[0, 7]])
                self._lost = not variance <= self._options.max_pose_stddev**2
            if topic in self._scan_topics:
                self._queue_scan(received, message)
            for edge, stamp, transform in self._edges(topic, message):
                stamp = stamp or received  # Some drivers leave the stamp at zero.
                if edge == clock and stamp < self._latest - CLOCK_RESET:
                    yield from self._place(math.inf)
                    self._restart()
                self._transforms.add(edge, received, stamp, transform)
                if edge == clock:
                    self._queue_pose(received, stamp)
            if received > due:
                yield from self._place(received - WAIT)
                self._transforms.forget_before(received - 2 * WAIT - MAX_CORRECTION_AGE)
                due = received + 2 * WAIT
                if progress:
                    progress(count / total)
        yield from self._place(math.inf)

    def _localiser_topic(self) -> str:
        """The topic whose covariance says when the source is not to be trusted, if any."""
        source = self._source
        candidates = self._bag.topics("PoseWithCovarianceStamped")
        if source.topic in candidates:
            return source.topic
        amcl = source.tree.topic.removesuffix("tf") + "amcl_pose"
        if amcl in candidates and frame_of(self._bag.first(amcl)) == source.frame:
            return amcl
        return ""

    def _edges(self, topic: str, message: Any) -> list[tuple[Edge, float, Transform]]:
        if topic == self._source.tree.topic:
            return [(edge_of(t), stamp_of(t), transform_of(t)) for t in message.transforms]
        if topic != self._source.topic:
            return []
        edge = frame_of(message), topic
        if edge != self._source.clock:
            raise InputError(f"{topic} changes frame from {self._source.clock[0]!r} to {edge[0]!r}")
        pose = pose_of(message)
        self._has_heading = any(pose[3:])  # A beacon knows none, but its position still counts.
        return [(edge, stamp_of(message), pose if self._has_heading else (*pose[:6], 1.0))]

    def _queue_pose(self, received: float, stamp: float) -> None:
        self._latest = stamp
        self._stamps.append((received, math.nan if self._lost else stamp))

    def _queue_scan(self, received: float, message: Any) -> None:
        if self._lost:
            self.left_out["scans while localisation was unsure (--max-pose-stddev)"] += 1
        elif not self._has_heading:
            self.left_out["scans at poses with no orientation"] += 1
        else:
            self._scans.append((received, stamp_of(message) or received, message))

    def _place(self, until: float) -> Iterator[Rows | Scan]:
        if stamps := [stamp for _, stamp in _take(self._stamps, until)]:
            yield from self._place_poses(np.array(stamps))
        scans = _take(self._scans, until)
        by_laser = [
            self._place_scans(laser, [scan for scan in scans if frame_of(scan[2]) == laser])
            for laser in sorted({frame_of(message) for _, _, message in scans})
        ]
        yield from heapq.merge(*by_laser, key=lambda scan: scan.time)

    def _place_poses(self, stamps: np.ndarray) -> Iterator[Rows]:
        unsure = np.isnan(stamps)
        poses = self._transforms.along(self._source.chain, np.nan_to_num(stamps))
        in_range = (np.abs(poses.position) <= MAX_COORDINATE).all(axis=1)
        good = poses.valid & in_range & ~unsure
        self._count("poses while localisation was unsure (--max-pose-stddev)", unsure)
        self._count(f"poses with no valid transform to {self._source.frame}", ~good & ~unsure)
        stretches = self._number_stretches(poses.position, stamps, good)
        extras = {"height": poses.position[:, 2], "cost": stamps}
        values = np.column_stack([poses.position[:, :2], *(extras[role] for role in self._extras)])
        if good.any():
            yield Rows(values[good], ("x", "y", *self._extras), stretches[good], self._source.frame)

    def _number_stretches(
        self, positions: np.ndarray, stamps: np.ndarray, good: np.ndarray
    ) -> np.ndarray:
        """Break the track by the rule that the node uses on live poses, and at each bad pose."""
        numbers, track = [], self._track
        for (x, y, z), stamp, usable in zip(
            positions.tolist(), stamps.tolist(), good.tolist(), strict=True
        ):
            if not (usable and stamp >= self._last_stamp):
                track.interrupt()
                self._breaks += 1
            if usable:
                track.add(x, y, z, stamp)
                self._last_stamp = stamp
            numbers.append(self._breaks + track.jumps)
        track.take()  # The rows go on with their stamps, so its own copy is not needed.
        if track.jumps:
            self.left_out["steps that looked like jumps of localisation"] = track.jumps
        return np.array(numbers)

    def _place_scans(self, laser: str, scans: list[tuple[float, float, Any]]) -> Iterator[Scan]:
        mounting = self._source.mounting(laser)
        if mounting is None:
            reason = f"scans with no transform from {self._source.base} to {laser}"
            self.left_out[reason] += len(scans)
            return
        stamps = np.array([stamp for _, stamp, _ in scans])
        body = self._transforms.along(self._source.chain, stamps)
        to_base, to_laser = (self._transforms.along(chain, stamps) for chain in mounting)
        sensor = body.then(to_base.inverse()).then(to_laser)
        axes = sensor.rotation.as_matrix()
        level = np.abs(axes[:, 2, 2]) >= math.cos(MAX_TILT)
        self._count("scans with no pose at their time", ~sensor.valid)
        self._count("scans from a laser that was not level", sensor.valid & ~level)
        for k in np.flatnonzero(sensor.valid & level):
            message = scans[k][2]
            angles = message.angle_min + message.angle_increment * np.arange(len(message.ranges))
            x, y, _ = sensor.position[k]
            scan = Scan(
                message.ranges,
                angles * np.sign(axes[k, 2, 2]),
                (x, y, math.atan2(axes[k, 1, 0], axes[k, 0, 0])),
                stamps[k],
                message.range_min,
                message.range_max,
                (body.position[k, 0], body.position[k, 1]),
            )
            if self._is_news(scan, self._last_scans.get(laser)):
                self._last_scans[laser] = scan
                yield scan

    def _is_news(self, scan: Scan, last: Scan | None) -> bool:
        return (
            last is None
            or abs(scan.origin - last.origin) >= self._scan_step
            or abs(math.remainder(scan.pose[2] - last.pose[2], math.tau)) >= SCAN_TURN
            or abs(scan.time - last.time) >= SCAN_PAUSE
        )

    def _count(self, reason: str, which: np.ndarray) -> None:
        if which.any():
            self.left_out[reason] += int(which.sum())


def _take(queue: deque[Any], until: float) -> list[Any]:
    taken = []
    while queue and queue[0][0] <= until:
        taken.append(queue.popleft())
    return taken
