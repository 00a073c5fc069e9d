"""All that exists while the planner node is configured."""

import math
import statistics
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node

from ...core.errors import (
    MemoryFullWarning,
    PlanningCancelled,
    PlanningError,
    PlanningTimeout,
    Suspended,
)
from ...core.plan import Plan
from ...core.planner import Planner
from ...core.settings import Settings
from ...formats.listing import as_table
from ..messages import to_status
from ..parameters import Parameters
from .context import Context
from .goal_pose import GoalPoseServer
from .keepouts import KeepoutInput
from .map_input import MapInput
from .obstacles import NamedObstacles, ObstacleInput
from .robot_inputs import RobotInputs
from .sample_inputs import SampleInputs
from .settings import RoleSettings, SourceSettings
from .storage import Storage
from .visualization import Visualization

UPKEEP_PERIOD = 1.0  # s of wall time
STEADY_REQUESTS = 1.5  # s apart; they keep the field fresh by themselves


class Session:
    def __init__(self, node: Node, parameters: Parameters, has_costmap: bool = False) -> None:
        """`has_costmap` says that Nav2's costmap is obeyed too, as under the plugin."""
        warnings.simplefilter("ignore", MemoryFullWarning)  # `_upkeep` logs it instead.
        planner = Planner(**vars(parameters.get(RoleSettings).planning(parameters.get(Settings))))
        self.context = context = Context(node, parameters, planner)
        self._locks = ExitStack()
        self._planned_at = -math.inf  # s, monotonic
        try:
            self.storage = Storage(context, parameters.get(SourceSettings), self._locks)
            self.inputs = RobotInputs(context, parameters, has_costmap)
            SampleInputs(context, parameters.get(SourceSettings))
            MapInput(context, parameters.get(SourceSettings))
            self.visualization = Visualization(context)
            named = NamedObstacles(context)
            self.obstacles = ObstacleInput(context, named)
            KeepoutInput(context, parameters.get(SourceSettings), named)
            drives = context.role.use_goal_pose
            self._goal_pose = GoalPoseServer(context, self.visualization) if drives else None
        except Exception:
            context.close()
            self._locks.close()
            raise
        self._diagnostics = context.publisher(DiagnosticArray, "/diagnostics", 1)
        context.worker.post(self._upkeep)
        context.every(UPKEEP_PERIOD, self._upkeep)

    @property
    def returns_unproven(self) -> bool:
        context = self.context
        return context.planner.settings.allow_unknown and context.operation.return_unproven_paths

    def plan(
        self,
        start: tuple[float, ...],
        goal: tuple[float, ...],
        measured: bool,
        cancelled: Callable[[], bool],
    ) -> Plan:
        """Plan on what is built. Only a request that would be refused waits for queued samples."""
        planner, worker = self.context.planner, self.context.worker
        self._planned_at = time.monotonic()
        deadline = self._planned_at + planner.settings.max_planning_time
        self.obstacles.update()
        self.inputs.check()
        self.storage.check()
        while True:
            try:
                return planner.plan(
                    start,
                    goal,
                    start_is_measured=measured,
                    certified_only=worker.has_background_work or not self.returns_unproven,
                    cancelled=cancelled,
                )
            except PlanningError as refusal:
                if not worker.has_background_work or isinstance(
                    refusal, PlanningCancelled | Suspended
                ):
                    raise
                if time.monotonic() > deadline:
                    raise PlanningTimeout(
                        f"samples are still being learned: {refusal}"
                    ) from refusal
                worker.do_background_step()

    def retune(self, settings: Settings) -> None:
        """Change the planner's settings, from any thread."""
        context = self.context
        context.post_rule(
            lambda: context.planner.configure(**vars(settings)), "a change of parameters"
        )

    def list_recordings(self) -> str:
        return "\n".join(as_table(self.context.planner.recordings))

    def begin_recording(self) -> str:
        planner = self.context.planner
        planner.begin_recording(self.context.operation.recording)
        return f"began {planner.recordings[-1].name}"

    def cancel_goal(self, reason: str) -> str:
        cancelled = self._goal_pose and self._goal_pose.cancel(reason)
        return "cancelled" if cancelled else "there was no goal to cancel"

    def close(self) -> None:
        self.context.close()
        self.inputs.close()
        self.storage.close()
        self._locks.close()

    def _upkeep(self) -> None:
        context, samples = self.context, self.context.planner.model.samples
        self.obstacles.update()
        self.inputs.check()
        self.storage.check()
        if time.monotonic() - self._planned_at > STEADY_REQUESTS:
            context.planner.refresh()
        self.storage.save_if_due()
        self.visualization.update()
        full = (
            f"The memory is full, and {samples.declined} samples of new ground were declined. "
            "Raise max_samples, or forget a region."
        )
        context.warn("full", full if samples.declined else "")
        self._diagnostics.publish(DiagnosticArray(header=context.header(), status=[self._status()]))

    def _localiser_error(self) -> str:
        context = self.context
        pose, matched = context.poses.latest(), context.recorder.alignment(context.poses.now())
        return (
            f"{math.dist(context.aligned(pose)[:2], pose.planar[:2]):.2f}"
            if pose and matched
            else ""
        )

    def _status(self) -> DiagnosticStatus:
        context, planner, health = self.context, self.context.planner, self.context.health
        times = [1000 * seconds for seconds in health.planning_times] or [float("nan")]
        count, cap, age = planner.sample_count, planner.settings.max_samples, context.poses.age()
        problems = list(health.warnings.values())
        if age > context.poses.settings.pose_timeout and not context.poses.may_be_silent:
            problems.append("There is no current pose.")
        if self.inputs.status:
            problems.append(f"Learning is {self.inputs.status}.")
        values = {
            "samples": count,
            "max_samples": cap,
            "cap used (%)": f"{100 * count / cap:.1f}",
            "memory (MB)": f"{planner.model.nbytes / 1e6:.1f}",
            "recordings": len(planner.keeper.ledger.memory.recordings),
            "declined samples": planner.model.samples.declined,
            "laser hits": len(planner.model.obstacles.hits.points()),
            "last planning time (ms)": f"{times[-1]:.1f}",
            "median planning time (ms)": f"{statistics.median(times):.1f}",
            "pose age (s)": f"{age:.2f}",
            "remembered wall points": planner.model.store.walls.count,
            "localiser's error by the map (m)": self._localiser_error(),
            "localisation jumps": context.recorder.jumps,
            **{f"held back: {what}": n for what, n in context.recorder.held_back.items()},
            "last refusal": health.last_refusal,
        }
        summary = " ".join(problems) or ("active" if context.active else "inactive")
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        return to_status(context.node.get_fully_qualified_name(), summary, values, level)
