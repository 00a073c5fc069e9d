"""What the parts of a configured planner node share."""

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from ...core.errors import RicciError
from ...core.geometry import Rigid, from_xy
from ...core.planner import Planner
from ...core.recording.recorder import Recorder
from ...core.trust import TrustSettings
from ..error_codes import reason_of
from ..inbox import NeverWakes
from ..messages import Pose2D
from ..parameters import Parameters
from ..poses import PoseSettings, PoseSource, RobotPose
from .settings import OperationSettings, RoleSettings, SourceSettings
from .worker import Worker


@dataclass
class Health:
    """What the node reports of itself on /diagnostics."""

    planning_times: deque[float] = field(default_factory=lambda: deque(maxlen=100))  # s
    last_refusal: str = ""
    warnings: dict[str, str] = field(default_factory=dict)  # standing problems, by subject


class Context:
    """The planner, its worker and the robot's poses, with helpers that tie topics to them.

    `planner` and `recorder` belong to the worker's thread.
    """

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
        """Run `job` on the worker with the newest message, skipping any that it has replaced."""
        newest: deque[Any] = deque(maxlen=1)

        def run() -> None:
            if newest:
                job(newest.pop())

        def receive(message: Any) -> None:
            newest.append(message)
            self.post_rule(run, f"a message on {topic}")

        self.subscribe(kind, topic, receive, qos)

    def subscribe_queued(
        self, kind: type, topic: str, job: Callable[[Any], None], qos: Any
    ) -> None:
        """Run `job` on the worker with every message, in order."""
        what = f"a message on {topic}"
        self.subscribe(kind, topic, lambda m: self.post_rule(partial(job, m), what), qos)

    def post_rule(self, job: Callable[[], object], what: str) -> None:
        """Give the worker a job that applies a rule. If the job is lost, or raises an error that
        it does not handle, nothing can tell which rules hold, and planning stops for good."""
        if not self.worker.post(_Rule(self, job, what)):
            self.suspend("lost", f"restart the node: {what} was lost to overload")

    @contextmanager
    def suspend_on_failure(self, subject: str, consequence: str) -> Iterator[None]:
        """Any error in the block ends it, and suspends planning with `consequence` and the cause.

        Success lifts nothing: that is for the caller, who knows whether the rule is whole again.
        """
        try:
            yield
        except Exception as error:
            if not isinstance(error, RicciError) and subject not in self.planner.suspensions:
                self.log.error(traceback.format_exc())
            self.suspend(subject, f"{consequence}: {reason_of(error)}")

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


@dataclass(frozen=True)
class _Rule:
    """Two of these with the same job are equal, so the worker queues a repeated job only once."""

    context: Context
    job: Callable[[], object]
    what: str

    def __call__(self) -> None:
        with self.context.suspend_on_failure("lost", f"restart the node: {self.what} was lost"):
            self.job()


def public_name(role: RoleSettings, name: str) -> str:
    """Where to offer something that Nav2's planner_server offers too."""
    return f"~/{name}" if role.beside_nav2 else name
