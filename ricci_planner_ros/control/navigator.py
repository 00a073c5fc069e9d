"""See one goal through without Nav2: plan, watch the path, replan, and know when to give up."""

import cmath
import math
from enum import Enum

import numpy as np

from ..core.errors import GoalBlocked, Obstructed, PlanningError, StartBlocked, Suspended
from ..core.geometry import arc_lengths, from_xy
from ..core.plan import Plan
from ..core.planner import Planner
from ..core.poses import wrapped

REPLAN_PERIOD = 1.0  # s between plans while the way is not proven to its end
LASER_PATIENCE = 3.0  # s to wait for a first scan; the laser may only just have started
NEAR_ENOUGH = 0.25  # robot radii; getting nearer by less than this is not worth another drive
LOOK_AHEAD = 3.0  # robot radii beyond the frontier that the laser is turned towards
WANDERING = 3.0  # times the longest plan that the robot may drive without getting anywhere
WANDERING_SLACK = 50  # robot radii more
NEW_FLOOR = 100  # samples, or 25 square robot radii, that count as getting somewhere
BLIND_SPOT = 2.5  # robot radii
PROGRESS_WINDOW = 25  # robot radii of path in which the robot is looked for
STOP = np.empty((0, 3))


class Outcome(str, Enum):
    DRIVING = "driving"
    WAITING = "waiting"
    REACHED = "reached"
    REFUSED = "refused"
    CANCELLED = "cancelled"


class Navigator:
    """Call `update` a few times a second, and give the controller what it returns."""

    def __init__(self, planner: Planner, goal: tuple[float, float, float], patience: float) -> None:
        self.planner, self.goal, self.patience = planner, goal, patience
        self.state, self.reason = Outcome.WAITING, "the goal has just arrived"
        self.plan: Plan | None = None
        self.refusal: PlanningError | None = None  # of the last plan, if it was refused
        self.remaining = STOP  # the poses that the controller has left to drive
        self.least_left = math.inf  # m, the shortest plan so far
        self._radius = planner.settings.robot_radius
        self._stopped = False  # whether the controller is known to have no path
        self._planned = -math.inf  # s
        self._anchor: complex | None = None  # where the robot last made headway
        self._anchored = 0.0  # s
        self._wandered = 0.0  # m since it last got nearer or saw new ground
        self._longest, self._known = 0.0, 0

    @property
    def active(self) -> bool:
        return self.state in (Outcome.DRIVING, Outcome.WAITING)

    def is_stalled(self, now: float) -> bool:
        """Whether it stands at the end of what is proven, and the laser proves no more."""
        exploring = (
            self.state is Outcome.DRIVING and self.plan is not None and not self.plan.certified
        )
        return exploring and now - self._anchored > LASER_PATIENCE

    def stood_for(self, now: float) -> float:
        """Seconds since the robot last made headway."""
        return now - self._anchored

    def update(
        self,
        now: float,
        pose: tuple[float, ...],
        *,
        drive_ended: str = "",
        arrived: bool = False,
        has_laser: bool = False,
        trusted: bool = True,
    ) -> np.ndarray | None:
        """(n, 3) poses to drive, none of them to stop, or None to carry on.

        `arrived` or `drive_ended` (a reason) report what became of the last poses returned.
        """
        position = pose[0], pose[1]
        if not self.active:
            return None
        if why := self._reason_to_give_up(now, complex(*position)):
            return self.end(Outcome.REFUSED, why)
        if drive_ended:
            self.state, self.reason = Outcome.WAITING, f"the controller stopped: {drive_ended}"
        settled = self.plan is not None and self.plan.certified and self.state is Outcome.DRIVING
        if self.state is Outcome.DRIVING and not self._still_valid(pose):
            self._planned, settled = -math.inf, False
        if not arrived and (settled or 0 <= now - self._planned < REPLAN_PERIOD):
            return None
        ended = self.plan if arrived and settled else None
        if ended and self._miss(ended) < NEAR_ENOUGH * self._radius:
            return self._arrive(position)
        self._planned, self.refusal = now, None
        try:
            plan = self.planner.plan(pose, self.goal, start_is_measured=trusted)
        except PlanningError as refusal:
            if ended:
                return self._arrive(position)
            self.refusal = refusal
            may_pass = isinstance(refusal, Obstructed | StartBlocked | GoalBlocked | Suspended)
            # A laser at the front does not see beside the body until the robot has turned.
            gap_ends = np.array(refusal.gap or [(math.inf, 0)]) - position
            unseen = has_laser and np.hypot(*gap_ends.T).max() < BLIND_SPOT * self._radius
            hopeful = may_pass or unseen or self.plan is not None
            return self.end(Outcome.WAITING if hopeful else Outcome.REFUSED, str(refusal))
        # The path ended short, within tolerance. The laser may since have proved the rest.
        if ended and self._miss(plan) > self._miss(ended) - NEAR_ENOUGH * self._radius:
            return self._arrive(position)
        return self._drive(plan, has_laser)

    def wait(self, now: float, reason: str) -> np.ndarray | None:
        """Call in place of `update` while the robot's position is unknown or in doubt."""
        if self._anchor is None:
            self._anchor, self._anchored = complex(math.inf), now
        self._anchored = min(self._anchored, now)  # The clock may have been set back.
        late = now - self._anchored > self.patience
        return self.end(Outcome.REFUSED if late else Outcome.WAITING, reason)

    def resume(self, now: float, pose: tuple[float, ...]) -> None:
        """The robot has been sent to look at something, which is not wandering."""
        position = complex(*pose[:2])
        if self._anchor is not None and abs(position - self._anchor) > self._radius:
            self._anchor, self._anchored = position, now

    def end(self, state: Outcome, reason: str) -> np.ndarray | None:
        """Stop the robot, for now or for good."""
        self.state, self.reason = state, reason
        was_stopped, self._stopped = self._stopped, True
        return None if was_stopped else STOP

    def _miss(self, plan: Plan) -> float:
        return math.dist(plan.points[-1], self.goal[:2]) if plan.certified else math.inf

    def _arrive(self, position: tuple[float, float]) -> np.ndarray | None:
        self._stopped, away = True, math.dist(position, self.goal[:2])
        return self.end(Outcome.REACHED, f"arrived {away:.2f} m from the goal")

    def _drive(self, plan: Plan, has_laser: bool) -> np.ndarray | None:
        self.plan = plan
        self._longest = max(self._longest, plan.length)
        if plan.length < self.least_left - self._radius:
            self.least_left, self._wandered = plan.length, 0.0
        poses = plan.poses(self.goal[2])
        self.reason = f"driving a certified path of {plan.length:.2f} m"
        if plan.relaxed:
            self.reason += f", as it was taught, with only {plan.clearance:.3f} m of clearance"
        if not plan.certified:
            self.reason = f"{plan.unproven_length:.2f} m of the way is unproven"
            if not has_laser:
                overdue = self._planned - self._anchored > LASER_PATIENCE and self.remaining is STOP
                state = Outcome.REFUSED if overdue else Outcome.WAITING
                return self.end(state, f"{self.reason}, and there is no laser scan to confirm it")
            proven = len(plan.proven_points)
            if not proven:
                return self.end(Outcome.WAITING, f"{self.reason}, from where the robot stands")
            beyond = from_xy(plan.points[proven - 1 :])
            ahead = beyond[arc_lengths(beyond) <= LOOK_AHEAD * self._radius][-1]
            poses = poses[:proven]
            if plan.yaws is None:
                poses[-1, 2] = cmath.phase(ahead - beyond[0])
            self.reason += "; advancing as far as the laser has confirmed"
        self.state, self._stopped, self.remaining = Outcome.DRIVING, False, poses
        return poses

    def _still_valid(self, pose: tuple[float, ...]) -> bool:
        # The nearest point of the next few metres, so that a later pass nearby is not skipped to.
        path, position = from_xy(self.remaining[:, :2]), complex(*pose[:2])
        away = np.abs(path - position)
        if self.planner.settings.heading_matters:
            away += self._radius * np.abs(wrapped(self.remaining[:, 2] - pose[2]))
        passed = away[arc_lengths(path) <= PROGRESS_WINDOW * self._radius].argmin()
        self.remaining = self.remaining[passed:]
        invalid = passed + self.planner.invalid_points(self.remaining)
        return not (away[invalid] > self._radius).any()

    def _reason_to_give_up(self, now: float, position: complex) -> str:
        moved = math.inf if self._anchor is None else abs(position - self._anchor)
        if moved > self._radius or now < self._anchored:
            self._wandered += moved if moved < math.inf else 0.0
            self._anchor, self._anchored = position, now
        if self.planner.sample_count > self._known + NEW_FLOOR:
            self._known, self._wandered = self.planner.sample_count, 0.0
        if now - self._anchored > self.patience:
            return f"no headway for {self.patience:g} s: {self.reason}"
        if self._wandered > WANDERING * self._longest + WANDERING_SLACK * self._radius:
            return f"drove {self._wandered:.0f} m without getting nearer: every way tried is closed"
        return ""
