"""The path follower as a node: `waypoints` in, `cmd_vel` out."""

import time
from dataclasses import dataclass

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Empty, Header
from std_srvs.srv import Trigger

from ..control.follower import State, driver_for
from ..control.kinematics import STOP, Command, Pose, advance
from ..control.settings import ControlSettings
from ..core.errors import InputError
from ..core.scan import Scan
from ..core.schema import Checked, setting
from .inbox import Inbox
from .messages import LATCHED, frame_of, nanoseconds, read_path, to_status
from .parameters import Parameters
from .poses import PoseSettings, PoseSource
from .running import run
from .scans import LaserSettings, ScanSource
from .velocity import VelocitySettings, to_twist

STOP_REPEATS = 5  # zero commands after a drive; then cmd_vel is left to others
LONGEST_PREDICTION = 0.25  # s; the present command says little about an older pose
LEVELS = {
    State.BLOCKED: DiagnosticStatus.WARN,
    State.REJECTED: DiagnosticStatus.ERROR,
    State.FAILED: DiagnosticStatus.ERROR,
}


@dataclass(frozen=True)
class ControllerSettings(Checked):
    controller_frequency: float = setting(20.0, "Rate of commands.", "Hz", 10.0, 200.0)
    use_scan: bool = setting(
        True, "Drive only while every laser is heard, and stop short of what they show."
    )
    scan_timeout: float = setting(
        1.0, "Wait while a laser's last usable scan is older.", "s", 0.05, 60.0
    )
    heartbeat_timeout: float = setting(
        1.0,
        "Once the planner has been heard, this much wall time without it ends the drive.",
        "s", 0.3, 3600.0,
    )  # fmt: skip


GROUPS = ControlSettings, ControllerSettings, VelocitySettings, PoseSettings, LaserSettings


class ControllerNode(Node):
    def __init__(self) -> None:
        super().__init__("ricci_controller")
        parameters = Parameters(self, *GROUPS, on_change=self._retune)
        parameters.fix(*GROUPS[1:], until="the node is restarted")
        self._settings = parameters.get(ControllerSettings)
        self._follower = driver_for(parameters.get(ControlSettings))
        self._path_stamp = 0
        self._reported: tuple[State, int] | None = None
        self._stops_owed = 0
        self._sightings: dict[str, tuple[float, np.ndarray]] = {}  # by laser: a time, and hits
        self._planner_heard: float | None = None  # s, monotonic

        self._velocity = self.create_publisher(parameters.get(VelocitySettings).kind, "cmd_vel", 1)
        self._stamped = parameters.get(VelocitySettings).enable_stamped_cmd_vel
        self._status = self.create_publisher(DiagnosticStatus, "controller_status", LATCHED)
        self._poses = PoseSource(self, parameters.get(PoseSettings))
        self._scans = None
        if self._settings.use_scan:
            self._scans = ScanSource(self, parameters.get(LaserSettings), self._poses, self._see)
        newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._heartbeats = Inbox(self, Empty, "planner_heartbeat", newest)
        self.create_subscription(Path, "waypoints", self._take_path, 1)
        self.create_service(Trigger, "cancel_drive", self._cancel)
        self.create_timer(1 / self._settings.controller_frequency, self._control)
        self._report()

    def destroy_node(self) -> None:
        if self._follower.active or self._stops_owed:
            self._stop(State.CANCELLED, "the controller is shutting down")
            self._velocity.wait_for_all_acked(Duration(seconds=1))
        super().destroy_node()

    def _retune(self, settings: ControlSettings) -> None:
        if settings.heading_matters != self._follower.settings.heading_matters:
            raise InputError(
                "a footprint or a turning radius cannot come or go until the node is restarted"
            )
        self._follower.settings = settings

    def _see(self, scan: Scan) -> None:
        if not (scan.returned | scan.no_echo | np.isneginf(scan.ranges)).any():
            raise InputError("every beam of the scan is an error")
        hits = scan.without_body(self._follower.settings).hits()
        self._sightings[scan.sensor] = scan.time, hits
        self._follower.hits = np.concatenate([hits for _, hits in self._sightings.values()])

    def _take_path(self, message: Path) -> None:
        self._path_stamp = nanoseconds(message.header.stamp)
        self._reported = None
        if not message.poses:
            self._stop(State.CANCELLED, "told to stop by an empty path")
            return
        try:
            frame, wanted = frame_of(message.header), self._poses.settings.global_frame
            if frame != wanted:
                raise InputError(f"the path is in frame '{frame}', but global_frame is '{wanted}'")
            poses = read_path(message)
            self._follower.follow(poses, poses[-1, 2], self._pose(), self._poses.now())
        except InputError as error:
            self._follower.stop(State.REJECTED, str(error))
        self._report()

    def _cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = True
        response.message = "cancelled" if self._follower.active else "there was no drive to cancel"
        if self._follower.active:
            self._stop(State.CANCELLED, "cancelled on request")
        # Even at rest: the planner may be waiting for the way to clear, and must not drive on.
        values = {"state": "cancelled", "path_stamp": self._path_stamp, "cancel_requested": True}
        self._status.publish(to_status(self.get_name(), "cancelled on request", values))
        return response

    def _control(self) -> None:
        self._poses.latest()  # Keeps the queues short while idle.
        if self._heartbeats.take():
            self._planner_heard = time.monotonic()
        if self._follower.active:
            self._stops_owed = STOP_REPEATS
            self._send(self._next_command())
        elif self._stops_owed:
            self._stops_owed -= 1
            self._send(STOP)
        self._report()

    def _next_command(self) -> Command:
        now, limits = self._poses.now(), self._settings
        silence = 0.0 if self._planner_heard is None else time.monotonic() - self._planner_heard
        if silence > limits.heartbeat_timeout:
            return self._follower.stop(State.FAILED, f"no planner heartbeat for {silence:.1f} s")
        try:
            pose = self._pose()
        except InputError as error:
            return self._follower.hold(str(error), now)
        if blindness := self._blindness(now):
            return self._follower.hold(blindness, now)
        return self._follower.step(pose, now)

    def _blindness(self, now: float) -> str:
        if not self._scans:
            return ""
        if self._scans.unheard:
            return (
                f"no scan has come on {', '.join(sorted(self._scans.unheard))}; a robot with no "
                "laser is launched with use_scan:=false"
            )
        for laser in sorted(self._scans.lasers):
            age = abs(now - self._sightings[laser][0]) if laser in self._sightings else np.inf
            if age > self._settings.scan_timeout or self._scans.conflict:
                cause = self._scans.problem or "none has come"
                return f"no usable scan from {laser} within scan_timeout: {cause}"
        return ""

    def _pose(self) -> Pose:
        """The last pose, carried on to the present."""
        pose = self._poses.current()
        age = min(max(self._poses.now() - pose.time, 0.0), LONGEST_PREDICTION)
        return advance(pose.planar, self._follower.command, age)

    def _stop(self, state: State, reason: str) -> None:
        if self._follower.active or self._stops_owed:
            self._send(STOP)
        self._follower.stop(state, reason)
        self._report()

    def _send(self, command: Command) -> None:
        message = to_twist(command)
        if self._stamped:
            stamp, frame = self.get_clock().now().to_msg(), self._poses.settings.robot_base_frame
            message = TwistStamped(header=Header(stamp=stamp, frame_id=frame), twist=message)
        self._velocity.publish(message)

    def _report(self) -> None:
        state, reason = self._follower.state, self._follower.reason
        if self._reported == (state, self._path_stamp):
            return
        self._reported = state, self._path_stamp
        values = {"state": state.value, "path_stamp": self._path_stamp}
        level = LEVELS.get(state, DiagnosticStatus.OK)
        self._status.publish(to_status(self.get_name(), reason, values, level))
        if state in LEVELS:
            self.get_logger().warning(f"{state.value}: {reason}")


def main(args: list[str] | None = None) -> int:
    return run(ControllerNode, args)
