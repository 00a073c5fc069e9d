"""Play a bag's poses and scans to a recorder, in the global frame, a few seconds at a time."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.geometry import MAX_COORDINATE
from ...core.planner import Planner
from ...core.recording.recorder import CLOCK_RESET, Recorder
from ...core.scan import Scan
from ..options import ReadOptions
from ..rows import Progress
from .reader import Bag, edge_of, frame_of, pose_of, stamp_of, transform_of
from .side_topics import SideTopics
from .source import Source, choose_scan_topics
from .tf_buffer import MAX_CORRECTION_AGE, Edge, Transform, Transforms

WAIT = 5.0  # s that a message waits for the transforms recorded after it
MAX_TILT = math.radians(10)  # A laser tilted further sees floor or ceiling, not walls.
BAG_COLUMNS = {"height": "z", "cost": "time"}

Event = tuple[float, Callable[[], None]]  # its stamp, and what to tell the recorder


class BagStream:
    def __init__(self, bag: Bag, source: Source, options: ReadOptions, planner: Planner) -> None:
        named = {role: name.lower() for role, name in options.named_columns.items()}
        if any(named.get(role, name) != name for role, name in BAG_COLUMNS.items()):
            raise InputError("a bag offers only the columns height=z and cost=time")
        self._bag, self._source, self._radius = bag, source, planner.settings.robot_radius
        self.recorder = Recorder(
            planner, options, options.source_radius, "height" in named, "cost" in named
        )
        self._scan_topics = choose_scan_topics(bag, options)
        self._side = SideTopics(bag, source, options, self.recorder)
        self._left_out: Counter[str] = Counter()
        self.scans = 0
        self._stddev = 0.0  # m, the localiser's last word on itself
        self._restart()

    @property
    def left_out(self) -> Counter[str]:
        """What has taught nothing, by reason."""
        return self._left_out + self.recorder.held_back

    def _restart(self) -> None:
        self._transforms = Transforms(self._source.tree.static, self._source.clock)
        # Waiting to be placed: time of recording, stamp, and a stddev, a message or an action.
        self._poses: deque[tuple[float, float, float]] = deque()
        self._scans: deque[tuple[float, float, Any]] = deque()
        self._others: deque[tuple[float, float, Callable[[], None]]] = deque()
        self._latest = -math.inf
        self._last_scans: dict[str, Scan] = {}
        self._has_heading = True

    def read(self, progress: Progress | None = None) -> Iterator[np.ndarray]:
        """Yields the (n, 2) positions of each few seconds, before they are learned."""
        source, bag = self._source, self._bag
        localiser = self._localiser_topic()
        topics = {source.topic, source.tree.topic, localiser, *self._scan_topics} & set(bag.types)
        topics |= self._side.topics
        total = sum(bag.counts[topic] for topic in topics)
        clock, due = source.clock, -math.inf
        for count, (topic, received, message) in enumerate(bag.messages(topics), 1):
            if topic == localiser:
                variance = np.max(message.pose.covariance[[0, 7]])
                self._stddev = math.sqrt(max(variance, 0)) if variance == variance else math.inf
            if topic in self._side.topics:
                self._queue_other(topic, received, message)
            if topic in self._scan_topics:
                self._queue_scan(received, message)
            for edge, stamp, transform in self._edges(topic, message):
                stamp = stamp or received  # Some drivers leave the stamp at zero.
                if edge == clock and stamp < self._latest - CLOCK_RESET:
                    yield from self._place(math.inf)
                    self._restart()
                self._transforms.add(edge, received, stamp, transform)
                if edge == clock:
                    self._latest = stamp
                    self._poses.append((received, stamp, self._stddev))
            if received > due:
                yield from self._place(received - WAIT)
                self._transforms.forget_before(received - 2 * WAIT - MAX_CORRECTION_AGE)
                due = received + 2 * WAIT
                if progress:
                    progress(count / total)
        yield from self._place(math.inf)
        self.recorder.interrupt()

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

    def _queue_other(self, topic: str, received: float, message: Any) -> None:
        if topic == self._side.map and not self.recorder.live_map.map:
            self._side.take(topic, message)  # It also holds for the poses that are waiting.
        else:
            self._others.append((received, self._latest, partial(self._side.take, topic, message)))

    def _queue_scan(self, received: float, message: Any) -> None:
        if self._has_heading:
            self._scans.append((received, stamp_of(message) or received, message))
        else:
            self._left_out["scans at poses with no orientation"] += 1

    def _place(self, until: float) -> Iterator[np.ndarray]:
        positions, poses = self._place_poses(np.array(_take(self._poses, until)).reshape(-1, 3))
        if len(positions):
            yield positions
        scans = _take(self._scans, until)
        by_laser = [
            self._place_scans(laser, [scan for scan in scans if frame_of(scan[2]) == laser])
            for laser in sorted({frame_of(message) for _, _, message in scans})
        ]
        others = [(stamp, tell) for _, stamp, tell in _take(self._others, until)]
        for _, tell in heapq.merge(poses, *by_laser, others, key=lambda event: event[0]):
            tell()

    def _place_poses(self, waiting: np.ndarray) -> tuple[np.ndarray, list[Event]]:
        if not len(waiting):
            return np.empty((0, 2)), []
        _, stamps, stddevs = waiting.T
        poses, recorder = self._transforms.along(self._source.chain, stamps), self.recorder
        good = poses.valid & (np.abs(poses.position) <= MAX_COORDINATE).all(axis=1)
        self._count(f"poses with no valid transform to {self._source.frame}", ~good)
        (x, y, z), ahead = poses.position.T, poses.rotation.as_matrix()[:, :, 0]
        rows = np.column_stack([stamps, x, y, np.arctan2(ahead[:, 1], ahead[:, 0]), z, stddevs])
        return poses.position[good, :2], [
            (row[0], partial(recorder.add_pose, *row) if usable else recorder.interrupt)
            for row, usable in zip(rows.tolist(), good.tolist(), strict=True)
        ]

    def _place_scans(self, laser: str, scans: list[tuple[float, float, Any]]) -> Iterator[Event]:
        mounting = self._source.mounting(laser)
        if mounting is None:
            reason = f"scans with no transform from {self._source.base} to {laser}"
            self._left_out[reason] += len(scans)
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
            if scan.is_news(self._last_scans.get(laser), self._radius):
                self._last_scans[laser] = scan
                self.scans += 1
                yield scan.time, partial(self.recorder.add_scan, scan)

    def _count(self, reason: str, which: np.ndarray) -> None:
        if which.any():
            self._left_out[reason] += int(which.sum())


def _take(queue: deque[Any], until: float) -> list[Any]:
    taken = []
    while queue and queue[0][0] <= until:
        taken.append(queue.popleft())
    return taken
