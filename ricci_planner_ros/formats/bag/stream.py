"""Play a bag's poses and scans to a recorder, in the global frame, a few seconds at a time."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.geometry import MAX_COORDINATE
from ...core.planner import Planner
from ...core.recording.recorder import CLOCK_RESET, Recorder
from ...core.scan import Scan
from ...progress import Progress
from ...sensors.cloud import place_cloud
from ...sensors.laser import place_scan, sweep_times
from ...sensors.mounting import Mounting
from ...sensors.poses import LOCALISER_TOPICS, Storeys, position_stddev
from ..options import ReadOptions
from ..positions import OTHER_STOREY
from ..table.headings import check_along_track
from .reader import Bag, edge_of, frame_of, pose_of, stamp_of, transform_of
from .side_topics import SideTopics
from .source import Source, check_child, choose_sensor_topics
from .tf_buffer import MAX_CORRECTION_AGE, Edge, Poses, Transform, Transforms

WAIT = 5.0  # s that a message waits for the transforms recorded after it
CLOUD_PERIOD = 0.3  # s; clouds wait whole for their transforms, so more would cost much memory
BAG_COLUMNS = {"height": "z", "cost": "time", "yaw": "none"}

Event = tuple[float, Callable[[], None]]  # its stamp, and what to tell the recorder


class BagStream:
    def __init__(self, bag: Bag, source: Source, options: ReadOptions, planner: Planner) -> None:
        named = {role: name.lower() for role, name in options.named_columns.items()}
        if not named.items() <= BAG_COLUMNS.items():
            raise InputError("a bag offers only the columns height=z, cost=time and yaw=none")
        self._bag, self._source, self._radius = bag, source, planner.settings.robot_radius
        self.recorder = Recorder(
            planner, options, options.source_radius, "height" in named, "cost" in named
        )
        self._uses_headings = planner.settings.heading_matters and "yaw" not in named
        check_child(source)
        self._options, self._storeys = options, Storeys()
        self._scan_topics = choose_sensor_topics(bag, source, options)
        self._side = SideTopics(bag, source, options, self.recorder)
        self._left_out: Counter[str] = Counter()
        for topic in bag.topics("PointCloud2") if not options.cloud_topic else ():
            if topic not in self._scan_topics:
                reason = f"clouds on {topic}, whose frame is not mounted on the robot"
                self._left_out[reason] = bag.counts[topic]
        self.scans = self.clouds = 0
        self._stddev = 0.0  # m, the localiser's last word on itself
        self._restart()

    @property
    def left_out(self) -> Counter[str]:
        """What has taught nothing, by reason."""
        return self._left_out + self._side.left_out + self.recorder.held_back

    def _restart(self) -> None:
        self._transforms = Transforms(self._source.tree.static, self._source.clock)
        # Waiting to be placed: time of recording and stamp; then a stddev and whether there is a
        # heading, or a message, or an action.
        self._poses: deque[tuple[float, float, float, bool]] = deque()
        self._scans: deque[tuple[float, float, Any, str]] = deque()
        self._others: deque[tuple[float, float, Callable[[], None]]] = deque()
        self._latest = -math.inf
        self._last_scans: dict[str, Scan] = {}
        self._last_clouds: dict[str, float] = {}  # s
        self._has_heading = True

    def read(self, progress: Progress | None = None) -> Iterator[np.ndarray]:
        """Yields the (n, 2) positions of each few seconds, before they are learned."""
        source, bag = self._source, self._bag
        localiser = self._localiser_topic()
        topics = {source.topic, source.tree.topic, localiser, *self._scan_topics} & set(bag.types)
        topics |= self._side.topics
        total = sum(bag.counts[topic] for topic in topics)
        clock, due = source.clock, -math.inf
        messages = bag.messages(topics, self._side.graphs)
        for count, (topic, received, message) in enumerate(messages, 1):
            if topic == localiser:
                self._stddev = position_stddev(message.pose.covariance)
            if self._side.wants(topic, received):
                self._queue_other(topic, received, message)
            if topic in self._scan_topics:
                self._queue_scan(topic, received, message)
            for edge, stamp, transform in self._edges(topic, message):
                stamp = stamp or received  # Some drivers leave the stamp at zero.
                if edge == clock and stamp < self._latest - CLOCK_RESET:
                    yield from self._place(math.inf)
                    self._restart()
                self._transforms.add(edge, received, stamp, transform)
                if edge == clock:
                    self._latest = stamp
                    self._poses.append((received, stamp, self._stddev, self._has_heading))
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
        if source.topic in candidates or self._bag.types[source.topic] == "Odometry":
            return source.topic
        usual = (source.tree.topic.removesuffix("tf") + name for name in LOCALISER_TOPICS)
        found = (topic for topic in usual if topic in candidates)
        return next((t for t in found if frame_of(self._bag.first(t)) == source.frame), "")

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

    def _queue_scan(self, topic: str, received: float, message: Any) -> None:
        stamp, sensor = stamp_of(message) or received, f"{frame_of(message)} on {topic}"
        if not self._has_heading:
            self._left_out["scans at poses with no orientation"] += 1
        elif (
            hasattr(message, "ranges")
            or abs(stamp - self._last_clouds.get(sensor, -math.inf)) >= CLOUD_PERIOD
        ):
            self._last_clouds[sensor] = stamp
            self._scans.append((received, stamp, message, sensor))

    def _place(self, until: float) -> Iterator[np.ndarray]:
        positions, poses = self._place_poses(np.array(_take(self._poses, until)).reshape(-1, 4))
        if len(positions):
            yield positions
        scans = _take(self._scans, until)
        by_laser = [
            self._place_scans(sensor, [scan[:3] for scan in scans if scan[3] == sensor])
            for sensor in sorted({scan[3] for scan in scans})
        ]
        others = [(stamp, tell) for _, stamp, tell in _take(self._others, until)]
        for _, tell in heapq.merge(poses, *by_laser, others, key=lambda event: event[0]):
            tell()

    def _place_poses(self, waiting: np.ndarray) -> tuple[np.ndarray, list[Event]]:
        if not len(waiting):
            return np.empty((0, 2)), []
        _, stamps, stddevs, has_heading = waiting.T
        poses, recorder = self._bodies(stamps), self.recorder
        good = poses.valid & (np.abs(poses.position) <= MAX_COORDINATE).all(axis=1)
        self._count(f"poses with no valid transform to {self._source.frame}", ~good)
        elsewhere = np.zeros(len(good), bool)
        elsewhere[good] = ~self._storeys.admit(poses.position[good], self._options)
        self._count(OTHER_STOREY, elsewhere)
        good &= ~elsewhere
        x, y, yaws, _ = poses.planar.T
        if self._uses_headings:
            check_along_track(
                (x + 1j * y)[good], np.where(has_heading, yaws, np.nan)[good], self._radius
            )
        known = (has_heading > 0) & ("yaw" not in self._options.named_columns)
        headings = [yaw if own else None for yaw, own in zip(yaws.tolist(), known, strict=True)]
        rows = zip(
            stamps.tolist(),
            x.tolist(),
            y.tolist(),
            headings,
            poses.position[:, 2].tolist(),
            stddevs.tolist(),
            strict=True,
        )
        return poses.position[good, :2], [
            (row[0], partial(self._add_pose, *row) if usable else recorder.interrupt)
            for row, usable in zip(rows, good.tolist(), strict=True)
        ]

    def _add_pose(
        self, time: float, x: float, y: float, yaw: float | None, z: float, stddev: float
    ) -> None:
        self.recorder.add_pose(time, x, y, yaw, z, stddev)
        self._side.slam.add_pose(time, x, y, math.nan if yaw is None else yaw)

    def _bodies(self, times: np.ndarray) -> Poses:
        poses = self._transforms.along(self._source.chain, times)
        mount = self._source.child and self._mountings(self._source.child, times)
        return poses.then(mount.inverse()) if mount else poses

    def _mountings(self, frame: str, times: np.ndarray) -> Poses | None:
        if (chains := self._source.mounting(frame)) is None:
            return None
        to_base, to_frame = (self._transforms.along(chain, times) for chain in chains)
        return to_base.inverse().then(to_frame)

    def _place_scans(self, sensor: str, scans: list[tuple[float, float, Any]]) -> Iterator[Event]:
        frame = frame_of(scans[0][2])
        mounts = self._mountings(frame, np.array([stamp for _, stamp, _ in scans]))
        if mounts is None:
            reason = f"scans with no transform from {self._source.base} to {frame}"
            self._left_out[reason] += len(scans)
            return
        for (_, stamp, message), position, axes, valid in zip(
            scans, mounts.position, mounts.rotation.as_matrix(), mounts.valid, strict=True
        ):
            try:
                scan = self._place_scan(message, stamp, Mounting(position, axes), valid)
            except InputError as error:
                self._left_out[f"scans because {error}"] += 1
                continue
            if scan.is_news(self._last_scans.get(sensor), self._radius):
                self._last_scans[sensor] = scan
                self.scans += hasattr(message, "ranges")
                self.clouds += not hasattr(message, "ranges")
                yield scan.time, partial(self.recorder.add_scan, replace(scan, sensor=sensor))

    def _place_scan(self, message: Any, stamp: float, mounting: Mounting, is_mounted: bool) -> Scan:
        is_laser = hasattr(message, "ranges")
        times = sweep_times(message, stamp) if is_laser else np.array([stamp])
        bodies = self._bodies(times)
        if not (is_mounted and bodies.valid.all()):
            raise InputError("there was no pose at their time")
        if not self._storeys.admit(bodies.position, self._options).all():
            raise InputError("they lay outside min_z to max_z")
        if is_laser:
            return place_scan(message, mounting, times, bodies.planar, self._options)
        return place_cloud(message, mounting, stamp, bodies.planar[0], self._options)

    def _count(self, reason: str, which: np.ndarray) -> None:
        if which.any():
            self._left_out[reason] += int(which.sum())


def _take(queue: deque[Any], until: float) -> list[Any]:
    taken = []
    while queue and queue[0][0] <= until:
        taken.append(queue.popleft())
    return taken
