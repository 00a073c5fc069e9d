"""Carry out a goal_pose: send waypoints to the controller, and keep them valid."""

import math
import threading
import time
from collections import deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.time import Time

from ...control.navigator import STOP, Outcome
from ...control.pilot import Pilot
from ...core.errors import InputError
from ..messages import LATCHED, nanoseconds, status_values, to_status
from .context import Context
from .lazy_path import lazy_path
from .visualization import Visualization

WATCH_PERIOD = 0.2  # s of wall time
ANSWER_TIME = 2.0  # s of wall time for the controller to report on a path
LEVELS = {Outcome.WAITING: DiagnosticStatus.WARN, Outcome.REFUSED: DiagnosticStatus.ERROR}


class GoalPoseServer:
    """Plans for the newest goal_pose, and replans until the robot arrives or gives up.

    `cancel` and the `_receive` methods run on the executor, and the rest on the worker.
    """

    def __init__(self, context: Context, visualization: Visualization) -> None:
        self._context, self._visualization = context, visualization
        self._pilot: Pilot | None = None
        self._lock = threading.Lock()  # Keeps a path from following the stop that cancels it.
        self._order: PoseStamped | None = None  # the newest goal, until it is cancelled or ends
        self._newest: PoseStamped | None = None
        self._taken: PoseStamped | None = None  # the goal that `_pilot` is for
        self._why_cancelled = ""
        self._statuses: deque[DiagnosticStatus] = deque(maxlen=20)
        self._goal_stamp = 0
        self._last_stamp = 0  # ns; each path's stamp is its name, so no two may be equal
        self._sent: deque[int] = deque(maxlen=20)  # stamps of this pilot's latest paths
        self._drive: tuple[str, str] = ("", "")  # the controller's news of the last of them
        self._answer_due = math.inf  # s, monotonic
        self._learning_due = 0.0  # s, monotonic; a stream of samples must not hold a goal for ever
        self._reported: tuple[object, ...] = ()
        self._waypoints = context.publisher(Path, "waypoints", 1)
        self._status = context.publisher(DiagnosticStatus, "goal_status", LATCHED)
        context.subscribe(PoseStamped, "goal_pose", self._receive_goal, 1)
        context.subscribe(DiagnosticStatus, "controller_status", self._receive_status, 10)
        self._watch = context.every(WATCH_PERIOD, self._update)
        self._watch.cancel()
        self._report(None, "no goal yet")

    def cancel(self, reason: str) -> bool:
        """Stops the robot at once, whatever the worker is busy with."""
        with self._lock:
            if self._order is None:
                return False
            self._order, self._why_cancelled = None, reason
            self._send(STOP)
        self._context.worker.post(self._follow_order)
        return True

    def _receive_goal(self, message: PoseStamped) -> None:
        with self._lock:
            self._order = self._newest = message
        self._context.worker.post(self._follow_order)

    def _receive_status(self, status: DiagnosticStatus) -> None:
        if "cancel_requested" in status_values(status):
            self.cancel(status.message)
        else:
            self._statuses.append(status)
            self._context.worker.post(self._hear_all)

    def _follow_order(self) -> None:
        if self._newest is not None and self._newest is not self._taken:
            self._taken = self._newest
            self._take_goal(self._newest)
        if self._order is None:
            self._end(Outcome.CANCELLED, self._why_cancelled)

    def _end(self, state: Outcome, reason: str) -> None:
        if self._pilot and self._pilot.navigator.active:
            self._act(self._pilot, self._pilot.end(state, reason))

    def _hear_all(self) -> None:
        for _ in range(len(self._statuses)):
            self._hear(self._statuses.popleft())

    def _take_goal(self, message: PoseStamped) -> None:
        context = self._context
        try:
            if not context.active:
                raise InputError("the planner is not active")
            goal = context.poses.to_global(message, "the goal")
        except InputError as error:
            self._end(Outcome.CANCELLED, "a newer goal was given")
            self._close_order()
            self._goal_stamp = nanoseconds(message.header.stamp)
            self._report(Outcome.REFUSED, str(error))
            return
        self._goal_stamp, self._reported = nanoseconds(message.header.stamp), ()
        self._pilot = Pilot(context.recorder, goal, context.operation.goal_patience)
        self._sent.clear()
        self._drive, self._answer_due = ("", ""), math.inf
        self._learning_due = time.monotonic() + context.operation.goal_patience
        self._watch.reset()
        self._update()

    def _hear(self, status: DiagnosticStatus) -> None:
        values = status_values(status)
        stamps = [str(stamp) for stamp in self._sent]
        if values.get("state") == "cancelled" and values.get("path_stamp") in stamps:
            self._end(Outcome.CANCELLED, status.message)
        elif stamps and values.get("path_stamp") == stamps[-1]:
            self._drive, self._answer_due = (values.get("state", ""), status.message), math.inf
            self._update()

    def _update(self) -> None:
        pilot, context = self._pilot, self._context
        if not (pilot and pilot.navigator.active):
            self._watch.cancel()
            return
        navigator = pilot.navigator
        now, began, plan = context.poses.now(), time.monotonic(), navigator.plan
        if plan is None and context.worker.has_background_work and began < self._learning_due:
            self._act(pilot, pilot.end(Outcome.WAITING, "new samples are still being learned"))
            return
        try:
            pose = context.poses.current()
        except InputError as error:
            self._act(pilot, pilot.wait(now, str(error)))
            return
        (state, reason), self._drive = self._drive, ("", "")
        if began > self._answer_due:  # Discovery may not have been done when the path was sent.
            state, reason, self._answer_due = (
                "failed",
                "it did not answer; is it running?",
                math.inf,
            )
        poses = pilot.update(
            now,
            pose.planar,
            drive_ended=reason if state in ("rejected", "failed") else "",
            arrived=state == "arrived",
            trusted=context.pose_is_trusted,
        )
        self._act(pilot, poses)
        if navigator.plan is not plan and navigator.plan is not None:
            context.note_planning(began)
            whole = lazy_path(navigator.plan.poses(navigator.goal[2]), context.header())
            self._visualization.show_plan(whole, [navigator.plan])

    def _act(self, pilot: Pilot, poses: np.ndarray | None) -> None:
        with self._lock:
            # After a cancel its stop has been sent already. After a newer goal, only a stop holds.
            is_wanted = self._order is self._taken or (self._order is not None and poses is STOP)
            if poses is not None and is_wanted:
                self._answer_due = time.monotonic() + ANSWER_TIME if len(poses) else math.inf
                self._send(poses)
        if not pilot.navigator.active:
            self._close_order()
        self._report(pilot.navigator.state, pilot.reason)

    def _close_order(self) -> None:
        with self._lock:
            self._order = None if self._order is self._taken else self._order

    def _send(self, poses: np.ndarray) -> None:
        header = self._context.header()
        self._last_stamp = max(nanoseconds(header.stamp), self._last_stamp + 1)
        header.stamp = Time(nanoseconds=self._last_stamp).to_msg()
        if len(poses):
            self._sent.append(self._last_stamp)
        self._waypoints.publish(lazy_path(poses, header))

    def _report(self, state: Outcome | None, reason: str) -> None:
        if self._reported == (self._goal_stamp, state, reason):
            return
        self._reported, context = (self._goal_stamp, state, reason), self._context
        values = {"state": state.value if state else "idle", "goal_stamp": self._goal_stamp}
        level = LEVELS.get(state, DiagnosticStatus.OK) if state else DiagnosticStatus.OK
        self._status.publish(to_status(context.node.get_name(), reason, values, level))
        if state in LEVELS:
            context.health.last_refusal = reason
            context.log.warning(f"Goal {values['state']}: {reason}")
