"""What the parts of a configured planner node share."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from ...core.geometry import Rigid, from_xy
from ...core.planner import Planner
from ...core.recording.recorder import Recorder
from ...core.trust import TrustSettings
from ..inbox import NeverWakes
from ..messages import Pose2D
from ..parameters import Parameters
from ..poses import PoseSettings, PoseSource, RobotPose
from .settings import OperationSettings, RoleSettings, SourceSettings
from .worker import Worker


@dataclass
class Health:
    """For /diagnostics."""

    planning_times: deque[float] = field(default_factory=lambda: deque(maxlen=100))  # s
    last_refusal: str = ""
    warnings: dict[str, str] = field(default_factory=dict)  # standing problems, by subject


class Context:
    """`planner` and `recorder` belong to the worker's thread."""

    def __init__(self, node: Node, parameters: Parameters, planner: Planner) -> None:
        self.node, self.planner, self.log = node, planner, node.get_logger()
        self.role = parameters.get(RoleSettings)
        self.operation = parameters.get(OperationSettings)
        self.health = Health()
        self.active = False
        self.paused = False
        height = parameters.get(SourceSettings).record_height
        self.recorder = Recorder(planner, parameters.get(TrustSettings), height=height)
        self.on_pose: Callable[[Any], None] = lambda pose: None
        self.poses = PoseSource(node, parameters.get(PoseSettings), lambda pose: self.on_pose(pose))
        self.worker = Worker(node)
        self._undo: list[Callable[[], object]] = [self.poses.destroy]

    @property
    def pose_is_trusted(self) -> bool:
        return not (self.paused or self.recorder.doubt(self.poses.now()))

    def aligned(self, pose: RobotPose) -> Pose2D:
        """Where the robot is by its scans, if they match a map, or else by its localiser."""
        alignment = self.recorder.alignment(self.poses.now()) or Rigid()
        return alignment.of_pose(pose.planar)

    def follow(self, poses: np.ndarray) -> None:
        """The robot is about to drive these (n, 3) poses."""
        self.recorder.follow(from_xy(poses[:, :2]))

    def header(self) -> Header:
        stamp = self.node.get_clock().now().to_msg()
        return Header(stamp=stamp, frame_id=self.poses.settings.global_frame)

    def subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], qos: Any) -> None:
        subscription = self.node.create_subscription(kind, topic, callback, qos)
        self.on_close(lambda: self.node.destroy_subscription(subscription))

    def subscribe_latest(
        self, kind: type, topic: str, job: Callable[[Any], None], qos: Any
    ) -> None:
        """For the worker, where each message replaces the last."""
        newest: deque[Any] = deque(maxlen=1)

        def run() -> None:
            if newest:
                job(newest.pop())

        def receive(message: Any) -> None:
            newest.append(message)
            self._post_or_stop(run, topic)

        self.subscribe(kind, topic, receive, qos)

    def subscribe_queued(
        self, kind: type, topic: str, job: Callable[[Any], None], qos: Any
    ) -> None:
        """For the worker, where no message may be lost."""
        self.subscribe(kind, topic, lambda m: self._post_or_stop(partial(job, m), topic), qos)

    def _post_or_stop(self, job: Callable[[], None], topic: str) -> None:
        if not self.worker.post(job):
            self.suspend("lost", f"messages on {topic} were lost to overload; restart the node")

    def suspend(self, subject: str, reason: str) -> None:
        """Refuse every plan, until `reason` is empty."""
        if reason:
            self.planner.suspensions[subject] = reason
        else:
            self.planner.suspensions.pop(subject, None)
        self.warn(subject, reason and f"Planning is suspended: {reason}.")

    def publisher(self, kind: type, topic: str, qos: Any) -> Any:
        publisher = self.node.create_publisher(kind, topic, qos, callback_group=NeverWakes())
        self.on_close(lambda: self.node.destroy_publisher(publisher))
        return publisher

    def every(self, period: float, job: Callable[[], object]) -> Any:
        """Give the worker a job at this period of wall time."""
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        timer = self.node.create_timer(period, lambda: self.worker.post(job), clock=steady)
        self.on_close(lambda: self.node.destroy_timer(timer))
        return timer

    def warn(self, subject: str, text: str) -> None:
        """Log a standing problem once, and show it in diagnostics until `text` is empty."""
        if not text:
            self.health.warnings.pop(subject, None)
            return
        if subject not in self.health.warnings:
            self.log.warning(text)
        self.health.warnings[subject] = text

    def note_planning(self, began: float, refusal: str = "") -> None:
        self.health.planning_times.append(time.monotonic() - began)
        self.health.last_refusal = refusal or self.health.last_refusal

    def on_close(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    def close(self) -> None:
        self.worker.stop()
        for undo in reversed(self._undo):
            undo()


def public_name(role: RoleSettings, name: str) -> str:
    """Where to offer something that Nav2's planner_server offers too."""
    return f"~/{name}" if role.beside_nav2 else name
