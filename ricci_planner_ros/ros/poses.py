"""Where the robot is, from tf2 or from a pose topic."""

import bisect
import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ..core.errors import InputError
from ..core.schema import Checked, setting
from .inbox import Inbox
from .messages import Pose2D, compose, frame_of, read_pose, read_transform, seconds
from .transforms import TransformError, Transforms, tf2_installed

TOPICS = {
    "odometry": (Odometry, "odom"),
    "pose": (PoseStamped, "pose"),
    "pose_with_covariance": (PoseWithCovarianceStamped, "amcl_pose"),
}
REPORT_PERIOD = 0.2  # s of wall time between batches of `on_pose`; half this with tf2
HISTORY = 2000  # poses: 4 s at 500 Hz


@dataclass(frozen=True)
class PoseSettings(Checked):
    global_frame: str = setting("map", "The frame of the memory, of goals and of paths.")
    robot_base_frame: str = setting("base_link", "The frame at the centre of the robot's body.")
    pose_source: str = setting(
        "tf",
        "Where the robot's pose comes from: tf2, or a topic of Odometry, PoseStamped or "
        "PoseWithCovarianceStamped in the global frame, which is cheaper.",
        choices=("tf", *TOPICS),
    )
    pose_topic: str | None = setting(
        None, "The topic of the poses. Unset: odom, pose or amcl_pose, to suit pose_source."
    )
    pose_timeout: float = setting(0.5, "An older pose is stale.", "s", 0.01, 3600.0)
    transform_tolerance: float = setting(
        0.3, "How long a scan waits for the pose at its own time.", "s", 0.0, 10.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("global_frame", "robot_base_frame"):
            frame = getattr(self, name)
            if not frame or frame.startswith("/"):
                raise InputError(f"{name} must be a name with no leading slash, not {frame!r}")


@dataclass(frozen=True)
class RobotPose:
    x: float  # m
    y: float  # m
    yaw: float  # rad
    time: float  # s, on the node's clock
    z: float = 0.0  # m
    variance: float | None = None  # m², of the position along its least certain direction

    @property
    def planar(self) -> Pose2D:
        return self.x, self.y, self.yaw


def position_variance(covariance: Sequence[float]) -> float:
    """The larger eigenvalue of a pose covariance's x-y block; inf if that is not a number."""
    xx, xy, yy = float(covariance[0]), float(covariance[1]), float(covariance[7])
    variance = (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)
    return math.inf if math.isnan(variance) else variance


class PoseSource:
    """The robot's recent poses. Its methods never wait, and any thread may call them.

    `on_pose` is called from the executor for each valid pose, in order, in batches five times a
    second; with tf2, for the newest pose ten times a second.
    """

    def __init__(
        self,
        node: Node,
        settings: PoseSettings,
        on_pose: Callable[[RobotPose], None] | None = None,
    ) -> None:
        if settings.pose_source == "tf" and not tf2_installed():
            raise InputError(
                f"pose_source is tf, but tf2_ros is not installed; install it, or set "
                f"pose_source to one of {', '.join(TOPICS)}"
            )
        self.settings = settings
        self._node, self._on_pose = node, on_pose
        self._lock = threading.RLock()
        self._history: deque[RobotPose] = deque(maxlen=HISTORY)
        self._unreported: deque[RobotPose] = deque(maxlen=HISTORY)
        self._clock_read = -math.inf
        self._inbox = None if settings.pose_source == "tf" else self._subscribe()
        self._transforms = Transforms(node) if tf2_installed() else None
        self._problem = f"nothing has arrived on {self._inbox.topic}" if self._inbox else ""
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        period = REPORT_PERIOD if self._inbox else REPORT_PERIOD / 2
        self._timer = on_pose and node.create_timer(period, self.report, clock=steady)

    def destroy(self) -> None:
        with self._lock:
            if self._timer:
                self._node.destroy_timer(self._timer)
            for part in (self._inbox, self._transforms):
                if part:
                    part.destroy()
            self._timer = self._inbox = self._transforms = None

    def now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def latest(self) -> RobotPose | None:
        """The newest pose, however old."""
        with self._lock:
            self._receive()
            return self._history[-1] if self._history else None

    def age(self) -> float:
        """Seconds since the newest pose; inf if there is none."""
        pose = self.latest()
        return self.now() - pose.time if pose else math.inf

    def current(self) -> RobotPose:
        """The newest pose. Raises TransformError, with the cause, if it is missing or stale."""
        pose = self.latest()
        if pose is None:
            raise TransformError(f"the robot's pose is unknown: {self._problem}")
        age, limit = self.now() - pose.time, self.settings.pose_timeout
        if age > limit:
            cause = f"; {self._problem}" if self._problem else ""
            raise TransformError(
                f"the robot's pose is stale: {age:.2f} s old, with pose_timeout {limit:g} s{cause}"
            )
        if age < -max(limit, 1.0):
            raise TransformError(
                f"the robot's pose is {-age:.1f} s in the future; check use_sim_time"
            )
        return pose

    def at(self, time: float) -> RobotPose | None:
        """The pose at a past time, interpolated; None if poses do not lie close on both sides."""
        with self._lock:
            if self.settings.pose_source == "tf":
                try:
                    return self._from_tf(time)
                except InputError:
                    return None
            self._receive()
            index = bisect.bisect_left(self._history, time, key=lambda pose: pose.time)
            if index == len(self._history):
                return None
            before, after = self._history[max(index - 1, 0)], self._history[index]
        if after.time == time:
            return after
        if index == 0 or after.time - before.time > self.settings.pose_timeout:
            return None
        share = (time - before.time) / (after.time - before.time)
        return RobotPose(
            before.x + share * (after.x - before.x),
            before.y + share * (after.y - before.y),
            before.yaw + share * math.remainder(after.yaw - before.yaw, math.tau),
            time,
            after.z,
            after.variance,
        )

    def lookup(self, target: str, source: str, time: float | None = None) -> TransformStamped:
        """tf2's transform at `time`, or its latest. Raises TransformError."""
        with self._lock:
            if self._transforms is None:
                raise TransformError(f"no transform from '{source}' to '{target}' without tf2_ros")
            return self._transforms.lookup(target, source, time)

    def to_global(self, message: PoseStamped, what: str = "the pose") -> Pose2D:
        """Raises InputError for a broken pose, and TransformError for an unusable frame.

        A pose in the global frame is taken as it is, whatever its stamp. Any other is transformed
        at its stamp, or with the latest transform if tf2 has none for then. A pose relative to
        the robot is refused in that case, unless it is recent: the robot may have moved.
        """
        pose, frame = read_pose(message.pose, what), frame_of(message.header)
        target, time = self.settings.global_frame, seconds(message.header.stamp)
        if not frame:
            raise TransformError(f"{what} has an empty frame_id; the global frame is '{target}'")
        if frame == target:
            return pose
        try:
            found = self.lookup(target, frame, time)
        except TransformError:
            old = self.now() - time > self.settings.pose_timeout
            if old and frame == self.settings.robot_base_frame:
                raise
            found = self.lookup(target, frame)
        return compose(read_transform(found.transform), pose)

    def _subscribe(self) -> Inbox:
        kind, usual_topic = TOPICS[self.settings.pose_source]
        qos = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
        try:
            return Inbox(self._node, kind, self.settings.pose_topic or usual_topic, qos)
        except InvalidTopicNameException as error:
            raise InputError(f"pose_topic {self.settings.pose_topic!r} is no topic name") from error

    def report(self) -> None:
        """Pass the waiting poses to `on_pose` now. Call from the executor."""
        with self._lock:
            self._receive()
            poses = list(self._unreported)
            self._unreported.clear()
        if self._on_pose:
            for pose in poses:
                self._on_pose(pose)

    def _receive(self) -> None:
        now = self.now()
        if now < self._clock_read - 1.0 and self._transforms:  # A bag or a simulation restarted.
            self._transforms.clear()
        self._clock_read = now
        for message in self._inbox.take() if self._inbox else ():
            try:
                self._keep(self._from_message(message))
            except InputError as error:
                self._problem = str(error)
                self._node.get_logger().warning(f"Ignored: {error}", throttle_duration_sec=5.0)
        if self.settings.pose_source == "tf":
            try:
                self._keep(self._from_tf(None))
            except InputError as error:
                self._problem = str(error)

    def _keep(self, pose: RobotPose) -> None:
        self._problem = ""
        if self._history and pose.time <= self._history[-1].time:
            if self._history[-1].time - pose.time < self.settings.pose_timeout:
                return  # Repeated, or overtaken on the way.
            self._history.clear()  # The sender's clock was set back.
        self._history.append(pose)
        self._unreported.append(pose)

    def _from_tf(self, time: float | None) -> RobotPose:
        found = self.lookup(self.settings.global_frame, self.settings.robot_base_frame, time)
        stamp = seconds(found.header.stamp) or self.now()  # A wholly static chain has no time.
        return RobotPose(*read_transform(found.transform), stamp, found.transform.translation.z)

    def _from_message(self, message: Any) -> RobotPose:
        frame, wanted = frame_of(message.header), self.settings.global_frame
        if frame != wanted:
            raise InputError(f"a pose is in frame '{frame}', but global_frame is '{wanted}'")
        pose, variance = message.pose, None
        if not isinstance(message, PoseStamped):
            pose, variance = pose.pose, position_variance(pose.covariance)
        stamp = seconds(message.header.stamp) or self.now()
        return RobotPose(*read_pose(pose, "a pose"), stamp, pose.position.z, variance)
