"""Nav2's two planning actions. Answering one never moves the robot."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.task import Future

from ...core import errors
from ..distros import goals_of, set_error
from ..error_codes import UNKNOWN, InvalidPlanner
from .context import public_name
from .lazy_path import lazy_path
from .routes import Route, plan_route, refusal
from .session import Session
from .settings import RoleSettings

RESULT_TIMEOUT = 10  # s; every status message lists all the goals of this long
NO_VIAPOINTS_GIVEN = 309
WITHDRAWN = UNKNOWN, "the request was cancelled"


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
        self._code_offset = 100 if through_poses else 0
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
            displaced.answer.set_result((UNKNOWN, "a newer goal took this one's place"))
        ticket = _Ticket(Future(executor=self._node.executor))
        self._tickets.append(ticket)
        code, message = UNKNOWN, "the planner was cleaned up"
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
            route = self._plan(session, request, ticket.withdrawn.is_set)
        except Exception as error:  # Even a fault must reach the client with a code and a reason.
            return refusal(session, error, began)
        if ticket.withdrawn.is_set():
            return WITHDRAWN
        result.path = lazy_path(route.poses, context.header())
        result.planning_time = Duration(seconds=time.monotonic() - began).to_msg()
        context.note_planning(began)
        context.worker.post(lambda: session.visualization.show_plan(result.path, route.legs))
        return 0, ""

    def _plan(self, session: Session, request: Any, withdrawn: Callable[[], bool]) -> Route:
        context = session.context
        names = list(self._node.get_parameter("planner_plugins").value)
        if request.planner_id and request.planner_id not in names:
            raise InvalidPlanner(f"planner_id is {request.planner_id!r}, not one of {names}")
        goals = [context.poses.to_global(goal, "the goal") for goal in goals_of(request)]
        if request.use_start:
            start = context.poses.to_global(request.start, "the start")
        else:
            start = context.aligned(context.poses.current(to_drive=False))
        route = plan_route(session, start, goals, not request.use_start, withdrawn)
        if not request.use_start:
            context.follow(route.poses)
        return route
