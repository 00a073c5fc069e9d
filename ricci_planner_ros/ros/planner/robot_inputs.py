"""Learn from the robot's motion and its laser, and hear its localiser correct itself."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped

from ...core.errors import InputError
from ...core.scan import Scan
from ...sensors.outages import Outage, Outages
from ...sensors.poses import LOCALISER_TOPICS, Storeys, position_stddev
from ..error_codes import reason_of
from ..messages import frame_of, read_pose, seconds
from ..parameters import Parameters
from ..pose_topic import PoseTopic
from ..poses import RobotPose
from ..scans import LaserSettings, ScanSource, topic_of
from .context import Context
from .corrections import Corrections
from .settings import SourceSettings

WAITING_SCANS = 5  # of each sensor; a worker that falls behind skips to the newest
MOST_QUEUED = 20_000  # poses and scans; the oldest go first
ODOMETRY_FRAME = "odom"


class RobotInputs:
    """The executor queues poses and scans in order, and the worker hands them to the recorder."""

    def __init__(self, context: Context, parameters: Parameters, has_costmap: bool) -> None:
        """If the planner `has_costmap`, that costmap's sensors stand in for any that are blind."""
        self._context, self._planner, self._recorder = context, context.planner, context.recorder
        self._storeys, self._sources = Storeys(), parameters.get(SourceSettings)
        self._stddev = 0.0  # m, localisation's last word on itself
        self._queue: deque[Callable[[], object]] = deque(maxlen=MOST_QUEUED)
        self._scans: dict[str, deque[tuple[Scan, bool]]] = {}
        self._outages, self._has_costmap = Outages(), has_costmap
        self._woke_up = not self._planner.sample_count  # An empty memory cannot be the wrong one.

        context.on_pose = self._take_pose
        context.subscribe(PoseWithCovarianceStamped, "initialpose", self._take_initial_pose, 1)
        self._corrections = Corrections(context, self._enqueue)
        uses_tf = context.poses.settings.pose_source == "tf"
        self._localisers = [
            PoseTopic(context.node, PoseWithCovarianceStamped, topic)
            for topic in (LOCALISER_TOPICS if uses_tf else ())
        ]
        self._needs_localiser = uses_tf and not (self._woke_up or self._sources.odometry_is_global)
        self._sensors = ScanSource(
            context.node, parameters.get(LaserSettings), context.poses, self._take_scan,
            self._sources.use_scan, self._sources.cloud_topics, self._take_drop,
        )  # fmt: skip
        context.on_close(self._sensors.destroy)
        for localiser in self._localisers:
            context.on_close(localiser.destroy)

    @property
    def status(self) -> str:
        """Why nothing is being learned, if that is so."""
        if self._context.paused:
            return "paused on request"
        reason = self._recorder.holding
        return f"held back {reason}" if reason else ""

    def check(self) -> None:
        """On the worker: stop planning if the sensors or the frames cannot be trusted."""
        context, sensors = self._context, self._sensors
        if sensors.conflict and "lasers" not in self._planner.suspensions:
            self._recorder.take_back()
            context.suspend("lasers", sensors.conflict)
        self._check_outages()
        if self._needs_localiser:
            reason = (
                f"'{self._planner.frame}' is fixed to {ODOMETRY_FRAME}, which drifts and starts "
                "somewhere else on every run, so the memory may not fit; run a localiser, or set "
                "odometry_is_global"
            )
            context.suspend("odometry", reason if self._is_only_odometry() else "")

    def close(self) -> None:
        """End the track that is being learned. Call once the worker has stopped."""
        self._recorder.interrupt()

    def _check_outages(self) -> None:
        context, outages = self._context, self._outages
        patience = math.inf if self._has_costmap else context.operation.dropped_scan_patience
        blind = outages.blind(time.monotonic(), patience, self._planner.settings.hit_lifetime)
        others = {name: outage for name, outage in outages.by_sensor.items() if name not in blind}
        context.suspend("blind", f"every scan is dropped {_described(blind)}" if blind else "")
        context.warn("scans", f"Scans are dropped {_described(others)}." if others else "")

    def _is_only_odometry(self) -> bool:
        try:
            link = self._context.poses.lookup(self._planner.frame, ODOMETRY_FRAME)
        except InputError:
            return False
        return self._planner.frame != ODOMETRY_FRAME and not seconds(link.header.stamp)

    def _hear_localiser(self) -> None:
        for topic in self._localisers:
            topic.follow_publisher()
            for message in topic.take():
                if (
                    hasattr(message.pose, "covariance")
                    and frame_of(message.header) == self._planner.frame
                ):
                    self._stddev = position_stddev(message.pose.covariance)

    def _is_on_our_storey(self, pose: RobotPose) -> bool:
        problem = f"the robot is at a height of {pose.z:.1f} m, outside min_z to max_z"
        try:
            ours = self._storeys.admits(pose.x, pose.y, pose.z, self._recorder.trust)
        except InputError as error:
            ours, problem = False, str(error)
        self._context.suspend("storey", "" if ours else problem)
        return ours

    def _take_pose(self, pose: RobotPose) -> None:
        self._hear_localiser()
        self._stddev = self._stddev if pose.stddev is None else pose.stddev
        learn = self._is_on_our_storey(pose) and self._context.active and not self._context.paused
        if learn and not self._woke_up:
            self._woke_up = True
            self._enqueue(partial(self._check_waking_place, pose))
        self._enqueue(
            partial(self._recorder.add_pose, pose.time, *pose.planar, pose.z, self._stddev, learn)
        )
        self._corrections.take_pose(pose)

    def _take_scan(self, scan: Scan) -> None:
        now = time.monotonic()
        if not self._context.active:
            self._enqueue(partial(self._outages.used, scan.sensor, topic_of(scan.sensor), now))
            return
        self._context.poses.report()  # The poses that led here must come first.
        waiting = self._scans.setdefault(scan.sensor, deque(maxlen=WAITING_SCANS))
        misplaced = self._context.paused or "storey" in self._planner.suspensions
        # The last word of a silent localiser places obstacles well enough, but proves nothing.
        misplaced |= self._context.poses.at(scan.time) is None
        waiting.append((scan, self._woke_up and not misplaced))
        self._enqueue(partial(self._learn_scan, waiting, scan.time, now))

    def _take_drop(self, sensor: str, reason: str) -> None:
        now = time.monotonic()
        self._enqueue(partial(self._outages.dropped, sensor, topic_of(sensor), now, reason))

    def _take_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        def tell() -> None:
            self._recorder.relocalise(*read_pose(message.pose.pose, "initialpose"))

        if frame_of(message.header) in (self._context.poses.settings.global_frame, ""):
            self._context.poses.report()
            self._enqueue(tell)

    def _enqueue(self, job: Callable[[], object]) -> None:
        self._queue.append(job)
        self._context.worker.post(self._learn)

    def _learn(self) -> None:
        for _ in range(len(self._queue)):
            try:
                self._queue.popleft()()
            except InputError as error:
                self._context.log.warning(f"Ignored: {error}", throttle_duration_sec=5.0)
        self._recorder.flush()
        self.check()

    def _learn_scan(self, waiting: deque[tuple[Scan, bool]], stamp: float, arrived: float) -> None:
        for scan, learn in list(waiting):
            if scan.time == stamp and not self._sensors.conflict:
                try:
                    self._recorder.add_scan(scan, learn)
                except Exception as error:  # Whatever the cause, its obstacles are not known.
                    reason = reason_of(error)
                    self._outages.dropped(scan.sensor, topic_of(scan.sensor), arrived, reason)
                else:
                    self._outages.used(scan.sensor, topic_of(scan.sensor), arrived)

    def _check_waking_place(self, pose: RobotPose) -> None:
        away = np.hypot(*(self._planner.samples - (pose.x, pose.y)).T).min(initial=math.inf)
        if away > 2 * self._planner.settings.robot_radius:
            self._context.warn(
                "waking",
                f"The robot woke up {away:.2f} m off known ground. If this frame is not the one "
                "that the memory was learned in, call forget_session and use another memory_file.",
            )


def _described(outages: dict[str, Outage]) -> str:
    return " and ".join(f"from {name} ({outage.reason})" for name, outage in outages.items())
