"""Where the robot is, from tf2 or from a pose topic."""

import bisect
import math
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from ..core.errors import InputError
from ..core.recording.recorder import CLOCK_RESET
from ..core.schema import Checked, setting
from ..sensors.poses import is_body, not_the_body, position_stddev
from ..sensors.spatial import Pose3D
from .messages import (
    Pose2D,
    frame_of,
    read_pose,
    read_pose_3d,
    read_transform,
    read_transform_3d,
    seconds,
    tilt_of,
)
from .pose_topic import PoseTopic
from .transforms import TransformError, Transforms, tf2_installed

TOPICS = {
    "odometry": (Odometry, "odom"),
    "pose": (PoseStamped, "pose"),
    "pose_with_covariance": (PoseWithCovarianceStamped, "amcl_pose"),
}
# s of wall time between batches of `on_pose`; just over a usual laser's, which then does the waking
REPORT_PERIOD = 0.12
HISTORY = 2000  # poses: 4 s at 500 Hz


@dataclass(frozen=True)
class PoseSettings(Checked):
    global_frame: str = setting("map", "The frame of the memory, of goals and of paths.")
    robot_base_frame: str = setting("base_link", "The frame at the centre of the robot's body.")
    pose_source: str = setting(
        "tf",
        "Where the robot's pose comes from: tf2, or a topic of Odometry, PoseStamped or "
        "PoseWithCovarianceStamped in the global frame, which is cheaper. Any of the three "
        "types is read on any topic.",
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
    stddev: float | None = None  # m, of the position along its least certain direction
    tilt: float = 0.0  # rad

    @property
    def planar(self) -> Pose2D:
        return self.x, self.y, self.yaw


class PoseSource:
    """The robot's recent poses. Its methods never wait, and any thread may call them.

    `on_pose` is called from the executor for each valid pose, in order, in batches about ten
    times a second; with tf2, for the newest pose alone.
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
        self._inbox: PoseTopic | None = None
        if settings.pose_source != "tf":
            kind, usual_topic = TOPICS[settings.pose_source]
            self._inbox = PoseTopic(node, kind, settings.pose_topic or usual_topic)
        self._transforms = Transforms(node) if tf2_installed() else None
        self._problem = f"nothing has arrived on {self._inbox.name}" if self._inbox else ""
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer: Any = node.create_timer(REPORT_PERIOD, self.report, clock=steady)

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

    @property
    def may_be_silent(self) -> bool:
        """Whether the poses come from a localiser that publishes only when the robot has moved."""
        return bool(self._inbox and self._inbox.is_latched)

    def current(self, to_drive: bool = True) -> RobotPose:
        """The newest pose. Raises TransformError, with the cause, if it is missing or stale.

        The last word of a silent localiser will do to plan from, but not `to_drive` by.
        """
        pose = self.latest()
        if pose is None:
            raise TransformError(f"the robot's pose is unknown: {self._problem}")
        age, limit = self.now() - pose.time, self.settings.pose_timeout
        if age > limit and (to_drive or not self.may_be_silent):
            cause = f"; {self._problem}" if self._problem else ""
            if self.may_be_silent:
                cause += "; a latched topic is too slow to drive by, so use tf"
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
            after.stddev,
            after.tilt,
        )

    def lookup(self, target: str, source: str, time: float | None = None) -> TransformStamped:
        """tf2's transform at `time`, or its latest. Raises TransformError."""
        with self._lock:
            if self._transforms is None:
                raise TransformError(f"no transform from '{source}' to '{target}' without tf2_ros")
            return self._transforms.lookup(target, source, time)

    def to_global(self, message: PoseStamped, what: str = "the pose") -> Pose2D:
        """A stamped pose's x, y and heading in the global frame.

        Raises InputError for a broken pose, and TransformError for an unusable frame.
        """
        pose = read_pose_3d(message.pose, what)
        return self.frame_pose(message.header, what).compose(pose).planar(what)

    def frame_pose(self, header: Header, what: str) -> Pose3D:
        """Where a header's frame is in the global one. Raises TransformError.

        It is looked up at the stamp, or with the latest transform if tf2 has none for then. The
        robot's frame is refused in that case, unless the stamp is recent: the robot may have moved.
        """
        frame, target, time = frame_of(header), self.settings.global_frame, seconds(header.stamp)
        if not frame:
            raise TransformError(f"{what} has an empty frame_id; the global frame is '{target}'")
        if frame == target:
            return Pose3D()
        try:
            found = self.lookup(target, frame, time)
        except TransformError:
            old = self.now() - time > self.settings.pose_timeout
            if old and frame == self.settings.robot_base_frame:
                raise
            found = self.lookup(target, frame)
        return read_transform_3d(found.transform)

    def report(self) -> None:
        """Pass the waiting poses to `on_pose` now. Call from the executor."""
        with self._lock:
            if self._timer:  # Each wake of the executor is costly.
                self._timer.reset()
            self._receive()
            if self._inbox:
                self._inbox.follow_publisher()
            poses = list(self._unreported)
            self._unreported.clear()
        if self._on_pose:
            for pose in poses:
                self._on_pose(pose)

    def _receive(self) -> None:
        now = self.now()
        if now < self._clock_read - CLOCK_RESET:  # A bag or a simulation restarted.
            self._history.clear()
            if self._transforms:
                self._transforms.restart()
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
        moved = found.transform
        return RobotPose(
            *read_transform(moved), stamp, moved.translation.z, None, tilt_of(moved.rotation)
        )

    def _from_message(self, message: Any) -> RobotPose:
        frame, wanted = frame_of(message.header), self.settings.global_frame
        if frame != wanted:
            raise InputError(f"a pose is in frame '{frame}', but global_frame is '{wanted}'")
        pose, stddev = message.pose, None
        if not isinstance(message, PoseStamped):
            pose, stddev = pose.pose, position_stddev(pose.covariance)
        stamp = seconds(message.header.stamp) or self.now()
        planar, z, tilt = read_pose(pose, "a pose"), pose.position.z, tilt_of(pose.orientation)
        child, base = (
            getattr(message, "child_frame_id", "").lstrip("/"),
            self.settings.robot_base_frame,
        )
        if not is_body(child, base):
            try:
                mount = self.lookup(child, base).transform
            except TransformError as error:
                raise not_the_body(child) from error
            body = read_pose_3d(pose).compose(read_transform_3d(mount))
            planar, z, tilt = body.planar("the robot"), float(body.position[2]), body.tilt
        return RobotPose(*planar, stamp, z, stddev, tilt)
