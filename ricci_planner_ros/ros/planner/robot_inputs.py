"""Learn from the robot's motion and its laser, and hear its localiser correct itself."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path

from ...core.errors import InputError
from ...core.scan import Scan
from ..messages import LATCHED, frame_of, read_path, read_pose, seconds
from ..parameters import Parameters
from ..poses import RobotPose, position_variance
from ..scans import LaserSettings, ScanSource
from .context import Context
from .settings import SourceSettings

WAITING_SCANS = 5  # a worker that falls behind skips to the newest


class RobotInputs:
    """The executor queues poses and scans in order, and the worker hands them to the recorder."""

    def __init__(self, context: Context, parameters: Parameters) -> None:
        self._context, self._planner, self._recorder = context, context.planner, context.recorder
        self._variance = 0.0  # m², localisation's last word on itself
        self._queue: deque[Callable[[], object]] = deque()
        self._scans: deque[tuple[Scan, bool]] = deque(maxlen=WAITING_SCANS)
        self._trajectory: Path | None = None
        self._woke_up = not self._planner.sample_count  # An empty memory cannot be the wrong one.

        context.on_pose = self._take_pose
        context.subscribe(PoseWithCovarianceStamped, "initialpose", self._take_initial_pose, 1)
        context.subscribe(Path, "corrected_trajectory", self._take_trajectory, 1)
        if context.poses.settings.pose_source == "tf":
            context.subscribe(
                PoseWithCovarianceStamped, "amcl_pose", self._take_covariance, LATCHED
            )
        if parameters.get(SourceSettings).use_scan:
            laser = parameters.get(LaserSettings)
            context.on_close(
                ScanSource(context.node, laser, context.poses, self._take_scan).destroy
            )

    @property
    def status(self) -> str:
        """Why nothing is being learned, if that is so."""
        if self._context.paused:
            return "paused on request"
        reason = self._recorder.holding
        return f"held back {reason}" if reason else ""

    def close(self) -> None:
        """Call once the worker has stopped."""
        self._recorder.interrupt()

    def _take_covariance(self, message: PoseWithCovarianceStamped) -> None:
        self._variance = position_variance(message.pose.covariance)

    def _take_pose(self, pose: RobotPose) -> None:
        if pose.variance is not None:
            self._variance = pose.variance
        learn = self._context.active and not self._context.paused
        if learn and not self._woke_up:
            self._woke_up = True
            self._enqueue(partial(self._check_waking_place, pose))
        stddev = math.sqrt(max(self._variance, 0))
        self._enqueue(
            partial(self._recorder.add_pose, pose.time, *pose.planar, pose.z, stddev, learn)
        )

    def _take_scan(self, scan: Scan) -> None:
        if self._context.active:
            self._context.poses.report()  # The poses that led here must come first.
            self._scans.append((scan, self._woke_up and not self._context.paused))
            self._enqueue(partial(self._learn_scan, scan.time))

    def _take_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        def tell() -> None:
            self._recorder.relocalise(*read_pose(message.pose.pose, "initialpose"))

        if frame_of(message.header) in (self._context.poses.settings.global_frame, ""):
            self._context.poses.report()
            self._enqueue(tell)

    def _take_trajectory(self, message: Path) -> None:
        self._trajectory = message  # Each replaces the last, so a busy worker may skip some.
        self._context.poses.report()
        self._enqueue(self._learn_trajectory)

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

    def _learn_scan(self, time: float) -> None:
        if self._scans and self._scans[0][0].time == time:
            self._recorder.add_scan(*self._scans.popleft())

    def _learn_trajectory(self) -> None:
        message, self._trajectory = self._trajectory, None
        if not (message and message.poses):
            return
        frame, wanted, problem = frame_of(message.header), self._planner.frame, ""
        try:
            if frame != wanted:
                raise InputError(f"it is in frame '{frame}', not '{wanted}'")
            times = [seconds(stamped.header.stamp) for stamped in message.poses]
            self._recorder.add_trajectory(times, read_path(message))
        except InputError as error:
            problem = f"The corrected trajectory was refused: {error}"
        self._context.warn("trajectory", problem)

    def _check_waking_place(self, pose: RobotPose) -> None:
        away = np.hypot(*(self._planner.samples - (pose.x, pose.y)).T).min(initial=math.inf)
        if away > 2 * self._planner.settings.robot_radius:
            self._context.warn(
                "waking",
                f"The robot woke up {away:.2f} m off known ground. If this frame is not the one "
                "that the memory was learned in, call forget_session and use another memory_file.",
            )
