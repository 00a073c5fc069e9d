"""Nav2's planner services, and the node's own."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from nav2_msgs.srv import ClearEntireCostmap, GetCostmap, IsPathValid
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import SetBool, Trigger

from ...core.errors import InputError
from ...core.geometry import arc_lengths, to_xy
from ...core.poses import wrapped
from ..distros import lookahead_of, set_handled
from .context import public_name
from .placing import headings_of, place
from .session import Session
from .settings import RoleSettings

COMMANDS: dict[str, Callable[[Session], str]] = {
    "save_memory": lambda session: session.storage.save(),
    "forget_all": lambda session: session.storage.forget(None),
    "forget_session": lambda session: session.storage.forget_session(),
    "forget_region": lambda session: session.storage.forget(session.context.operation.region()),
    "list_recordings": Session.list_recordings,
    "begin_recording": Session.begin_recording,
    "show_recording": lambda s: s.visualization.show_recording(s.context.operation.recording),
    "drop_recording": lambda s: s.storage.drop_recording(s.context.operation.recording),
}
UNCONFIGURED = "the node is not configured"


class Services:
    def __init__(
        self, node: Node, role: RoleSettings, session: Callable[[], Session | None], for_nav2: bool
    ) -> None:
        self._session = session
        serve = functools.partial(node.create_service, callback_group=ReentrantCallbackGroup())
        for kind, name, callback in (
            (IsPathValid, "is_path_valid", self._is_path_valid),
            (ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap", self._clear),
            (GetCostmap, "global_costmap/get_costmap", self._get_costmap),
        ):
            if for_nav2:
                serve(kind, public_name(role, name), callback)
        serve(SetBool, "~/collect", self._collect)
        serve(Trigger, "~/cancel_goal", self._cancel_goal)
        for name, command in COMMANDS.items():
            serve(Trigger, f"~/{name}", self._handler_for(command))

    def _handler_for(self, command: Callable[[Session], str]) -> Callable[[Any, Any], Any]:
        async def handle(_: Any, response: Any) -> Any:
            response.message = UNCONFIGURED
            if session := self._session():
                try:
                    response.message = await session.context.worker.submit(lambda: command(session))
                    response.success = True
                except Exception as error:  # It would otherwise end the executor.
                    response.message = str(error)
            return response

        return handle

    def _cancel_goal(self, _: Any, response: Any) -> Any:
        response.message = UNCONFIGURED
        if session := self._session():
            response.success, response.message = True, session.cancel_goal("cancelled on request")
        return response

    def _collect(self, request: Any, response: Any) -> Any:
        response.message = UNCONFIGURED
        if session := self._session():
            session.context.paused = not request.data
            response.success, response.message = True, session.inputs.status or "collecting"
        return response

    def _clear(self, _: Any, response: Any) -> Any:
        """Nav2 calls this as a routine recovery, so it must never cost a sample."""
        if session := self._session():
            session.context.worker.post(session.context.planner.clear_hits)
        set_handled(response)
        return response

    async def _get_costmap(self, _: Any, response: Any) -> Any:
        if session := self._session():
            with contextlib.suppress(InputError):
                response.map = await session.context.worker.submit(session.visualization.costmap)
        return response

    async def _is_path_valid(self, request: Any, response: Any) -> Any:
        session = self._session()
        set_handled(response, session is not None)
        if session and request.path.poses:
            try:
                invalid = await session.context.worker.submit(lambda: _invalid(session, request))
            except InputError as error:
                session.context.log.warning(f"The path cannot be checked: {error}")
                return response
            response.is_valid, response.invalid_pose_indices = not invalid, invalid
        return response


def _invalid(session: Session, request: Any) -> list[int]:
    """The invalid poses from the one nearest the robot onwards, or of all if it is not located."""
    context, planner = session.context, session.context.planner
    points = (stamped.pose.position for stamped in request.path.poses)
    path = place(context.poses, request.path.header, points, "the path")
    poses, robot = to_xy(path), context.poses.latest()
    here = context.aligned(robot) if robot else (np.inf, 0.0, 0.0)
    from_robot = np.abs(path - complex(*here[:2]))
    if planner.settings.heading_matters:
        poses = np.column_stack([poses, headings_of(context.poses, request.path)])
        from_robot += planner.settings.robot_radius * np.abs(wrapped(poses[:, 2] - here[2]))
    first = int(from_robot.argmin())
    ahead = poses[first:][arc_lengths(path[first:]) <= lookahead_of(request)]
    invalid = first + planner.invalid_points(ahead, need_proof=not session.returns_unproven)
    # The ground under the robot is proved by its standing there.
    underfoot = from_robot[invalid] < planner.settings.robot_radius
    blocked = first + planner.invalid_points(ahead, need_proof=False) if underfoot.any() else []
    return invalid[~underfoot | np.isin(invalid, blocked)].tolist()
