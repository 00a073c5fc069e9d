"""The planner as a lifecycle node that can stand in for Nav2's planner_server."""

import gc
import sys
from collections.abc import Callable
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter

from ..core.errors import RicciError
from ..core.settings import Settings
from ..core.trust import TrustSettings
from .error_codes import reason_of
from .parameters import Parameters
from .planner.actions import PlanningAction
from .planner.heartbeat import Heartbeat
from .planner.services import Services
from .planner.session import Session
from .planner.settings import GROUPS, OperationSettings, RoleSettings, SourceSettings
from .poses import PoseSettings
from .running import run
from .scans import LaserSettings

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
SWITCH_INTERVAL = 0.001  # s that the worker may keep the executor from acknowledging a goal


class PlannerNode(LifecycleNode):
    """The planner as a lifecycle node.

    Its actions and services last as long as it does; all else, while it is configured.
    """

    def __init__(self, overrides: list[Parameter] | None = None, serves: bool = True) -> None:
        """Unless it `serves`, it runs under planner_server, which has Nav2's actions, services
        and bond, and gives it a costmap."""
        super().__init__("ricci_planner", parameter_overrides=overrides)
        self._session: Session | None = None
        self._failure, self._has_costmap = "", not serves
        self._settings = Parameters(self, *GROUPS, on_change=self._retune)
        self._role = role = self._settings.get(RoleSettings)
        self._fix_role()
        about = ParameterDescriptor(description="The planner ids to answer to.", read_only=True)
        self.declare_parameter("planner_plugins", ["GridBased"], about)
        self._heartbeat = Heartbeat(self, role.use_goal_pose, self._busy_for) if serves else None
        self._actions = [
            PlanningAction(self, role, through_poses, lambda: self._session)
            for through_poses in (False, True)
            if serves
        ]
        Services(self, role, lambda: self._session, serves)
        self._survive_bad_transitions()
        if role.autostart:
            self.configure()
            self.trigger_activate()

    def configure(self) -> Session:
        """Configure the node and return its session. Raises RicciError, with the reason, if not."""
        self.trigger_configure()
        if self._session is None:
            raise RicciError(self._failure)
        return self._session

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            self._session = Session(self, self._settings, self._has_costmap)
        except Exception as error:  # rclpy would swallow it without a word.
            self._failure = reason_of(error)
            self.get_logger().error(f"Cannot configure: {self._failure}")
            return FAILURE
        self._settings.fix("robot_radius", "footprint", SourceSettings, PoseSettings, LaserSettings)
        return SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        assert self._session is not None
        self._session.context.active = True
        if self._heartbeat:
            self._heartbeat.start()
        return SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        if self._heartbeat:
            self._heartbeat.stop()
        for action in self._actions:
            action.withdraw_all()
        if session := self._session:
            session.context.active = False
            session.cancel_goal("the planner was deactivated")
        return SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        session, self._session = self._session, None
        if session:
            session.close()
        self._settings.release()
        self._fix_role()
        return SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def on_error(self, state: Any) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        self.on_cleanup(None)
        for action in self._actions:
            action.destroy()
        super().destroy_node()

    def _survive_bad_transitions(self) -> None:
        """rclpy lets a transition that is not possible just now end the executor."""
        service = next(s for s in self.services if s.srv_type is ChangeState)
        change_state = service.callback

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError as error:
                self.get_logger().warning(f"Transition refused: {error}")
                return response

        service.callback = guarded

    def _busy_for(self) -> float:
        session = self._session
        return session.context.worker.busy_for if session else 0.0

    def _fix_role(self) -> None:
        self._settings.fix(RoleSettings, until="the node is restarted")

    def _retune(self, settings: Any) -> None:
        if not (session := self._session):
            return
        if isinstance(settings, Settings):
            session.retune(self._role.planning(settings))
        elif isinstance(settings, OperationSettings):
            session.context.operation = settings
        elif isinstance(settings, TrustSettings):
            session.context.recorder.trust = settings


def run_planner(make_node: Callable[[], PlannerNode], args: list[str] | None) -> int:
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.freeze()  # A full collection need not walk everything that was imported.
    return run(make_node, args)


def main(args: list[str] | None = None) -> int:
    return run_planner(PlannerNode, args)
