"""Nav2's two planning actions. Answering one never moves the robot."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.task import Future

from ...core import errors
from ...core.geometry import from_xy
from ...core.plan import Plan, with_yaw
from ..distros import goals_of, set_error
from ..transforms import TransformError
from .context import public_name
from .lazy_path import lazy_path
from .session import Session
from .settings import RoleSettings

RESULT_TIMEOUT = 10  # s; every status message lists all the goals of this long
NO_VIAPOINTS_GIVEN = 309
WITHDRAWN = 200, "the request was cancelled"


class InvalidPlanner(errors.RicciError):
    pass


# The first match wins. Nav2 tries its recoveries after 200, 207 and 208, so those must not
# stand for anything that a recovery cannot mend. ComputePathThroughPoses adds 100.
CODES: tuple[tuple[type[Exception], int], ...] = (
    (InvalidPlanner, 201),
    (TransformError, 202),
    (errors.InputError, 202),
    (errors.StartUnknown, 203),
    (errors.GoalUnknown, 204),
    (errors.StartBlocked, 205),
    (errors.GoalBlocked, 206),
    (errors.PlanningTimeout, 207),
    (errors.NoRoute, 208),
    (Exception, 200),
)


@dataclass(eq=False)
class _Ticket:
    answer: Future
    withdrawn: threading.Event = field(default_factory=threading.Event)


class PlanningAction:
    """As in Nav2: one goal runs and one waits. A third displaces the waiting one, and cancelling
    ends both."""

    def __init__(
        self,
        node: Node,
        role: RoleSettings,
        through_poses: bool,
        session: Callable[[], Session | None],
    ) -> None:
        self._node, self._session = node, session
        self._kind = ComputePathThroughPoses if through_poses else ComputePathToPose
        self._code_offset = 100 * through_poses
        self._tickets: list[_Ticket] = []
        self._server = ActionServer(
            node,
            self._kind,
            public_name(
                role, "compute_path_through_poses" if through_poses else "compute_path_to_pose"
            ),
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._admit,
            cancel_callback=self._cancel,
            result_timeout=RESULT_TIMEOUT,
        )

    def withdraw_all(self) -> None:
        """Answers at once, whatever the worker is busy with."""
        for ticket in self._tickets:
            ticket.withdrawn.set()
            if not ticket.answer.done():
                ticket.answer.set_result(WITHDRAWN)

    def destroy(self) -> None:
        self._server.destroy()

    def _admit(self, _: Any) -> GoalResponse:
        session = self._session()
        return GoalResponse.ACCEPT if session and session.context.active else GoalResponse.REJECT

    def _cancel(self, _: Any) -> CancelResponse:
        self.withdraw_all()
        return CancelResponse.ACCEPT

    async def _execute(self, handle: Any) -> Any:
        session, result = self._session(), self._kind.Result()
        if len(self._tickets) > 1:
            displaced = self._tickets.pop()
            displaced.withdrawn.set()
            displaced.answer.set_result((200, "a newer goal took this one's place"))
        ticket = _Ticket(Future(executor=self._node.executor))
        self._tickets.append(ticket)
        code, message = 200, "the planner was cleaned up"
        if session and not handle.is_cancel_requested:
            session.context.poses.report()  # A fast robot may have outrun its learned track.
            try:
                code, message = await session.context.worker.submit(
                    lambda: self._answer(session, handle.request, result, ticket), ticket.answer
                )
            except errors.RicciError as error:
                message = str(error)
        if ticket in self._tickets:
            self._tickets.remove(ticket)
        if handle.is_cancel_requested:
            handle.canceled()
        elif code:
            set_error(
                result, code if code == NO_VIAPOINTS_GIVEN else code + self._code_offset, message
            )
            handle.abort()
        else:
            handle.succeed()
        return result

    def _answer(
        self, session: Session, request: Any, result: Any, ticket: _Ticket
    ) -> tuple[int, str]:
        """On the worker: fill in the result, and return Nav2's error code and a message."""
        context, began = session.context, time.monotonic()
        if not goals_of(request):
            return NO_VIAPOINTS_GIVEN, "the request has no poses to go through"
        try:
            legs, goal_yaw = self._plan(session, request, ticket.withdrawn.is_set)
        except errors.PlanningCancelled as error:
            return 200, str(error)
        except Exception as error:  # Even a fault must reach the client with a code and a reason.
            message = f"{error}{_unproven_hint(session, error)}"
            context.note_planning(began, message)
            context.log.warning(f"Refused: {message}")
            return next(code for kind, code in CODES if isinstance(error, kind)), message
        points = [legs[0].points]
        for leg in legs[1:]:
            points.append(leg.points[int(np.allclose(leg.points[0], points[-1][-1:], 0, 1e-6)) :])
            points = [part for part in points if len(part)]
        if ticket.withdrawn.is_set():
            return WITHDRAWN
        result.path = lazy_path(with_yaw(np.vstack(points), goal_yaw), context.header())
        result.planning_time = Duration(seconds=time.monotonic() - began).to_msg()
        context.note_planning(began)
        context.worker.post(lambda: session.visualization.show_plan(result.path, legs))
        return 0, ""

    def _plan(
        self, session: Session, request: Any, withdrawn: Callable[[], bool]
    ) -> tuple[list[Plan], float]:
        context = session.context
        names = list(self._node.get_parameter("planner_plugins").value)
        if request.planner_id and request.planner_id not in names:
            raise InvalidPlanner(f"planner_id is {request.planner_id!r}, not one of {names}")
        goals = [context.poses.to_global(goal, "the goal") for goal in goals_of(request)]
        if request.use_start:
            start = context.poses.to_global(request.start, "the start")[:2]
        else:
            start = context.aligned(context.poses.current(to_drive=False))
        legs: list[Plan] = []
        for goal in goals:
            measured = not (legs or request.use_start) and context.pose_is_trusted
            legs.append(session.plan(start, goal[:2], measured, withdrawn))
            start = tuple(legs[-1].points[-1])
        if not request.use_start:
            context.recorder.follow(from_xy(np.vstack([leg.points for leg in legs])))
        return legs, goals[-1][2]


def _unproven_hint(session: Session, error: Exception) -> str:
    is_gap = (
        isinstance(error, errors.StartUnknown | errors.GoalUnknown) or type(error) is errors.NoRoute
    )
    if not is_gap or session.context.operation.return_unproven_paths:
        return ""
    return " (the actions return an unproven path only with return_unproven_paths as well)"
