"""See a goal through with a real localiser: make up for its error, and recover when stuck."""

import math

import numpy as np

from ..core.errors import Suspended
from ..core.geometry import Rigid, from_xy, to_xy
from ..core.recording.recorder import Recorder
from . import recovery
from .kinematics import Pose
from .navigator import STOP, Navigator, Outcome

STUCK_AFTER = 4.0  # s of waiting; most people have moved on by then
LONGEST_MOVE = 15.0  # s
MOST_ATTEMPTS = 5
# In robot radii:
HEADWAY = 10.0  # nearer to the goal, after which the attempts are counted afresh
WORTH_RESENDING = 0.1  # that the path has moved in the localiser's frame
SAME_SIGHT = 5.0  # between two places that one look serves
LEVER = 5.0  # of path ahead that a change of heading is taken to swing


class Pilot:
    """Call `update` a few times a second, and give the controller what it returns.

    Plans are made where the scans lie on the map. The controller knows only the localiser's pose,
    so it is given them shifted by the localiser's error.
    """

    def __init__(self, recorder: Recorder, goal: Pose, patience: float) -> None:
        self._recorder, self._planner = recorder, recorder.planner
        self.navigator = Navigator(self._planner, goal, patience)
        self._radius = self._planner.settings.robot_radius
        self._errand: Navigator | None = None  # to a viewpoint
        self._moving_until: float | None = None  # s, during a turn or a sidestep
        self._doing = ""
        self._looked_at: list[complex] = []
        self._waiting_since = math.inf  # s
        self._attempts, self._left_then = 0, math.inf
        self._sent_with = Rigid()

    @property
    def reason(self) -> str:
        navigator = self.navigator
        if navigator.state is Outcome.REFUSED and self._attempts:
            return f"{navigator.reason}; {self._attempts} attempts to recover did not help"
        return f"{navigator.reason}; {self._doing}" if self._recovering else navigator.reason

    def update(
        self,
        now: float,
        pose: Pose,
        *,
        drive_ended: str = "",
        arrived: bool = False,
        trusted: bool = True,
    ) -> np.ndarray | None:
        """As `Navigator.update`, but in the localiser's frame."""
        if not self.navigator.active:
            return None
        if self._moving_until is not None:
            if not (arrived or drive_ended) and 0 < self._moving_until - now <= LONGEST_MOVE:
                return None
            self._moving_until, self._waiting_since = None, now
            return None if arrived else STOP
        alignment = self._recorder.alignment(now) or Rigid()
        here, driver = alignment.of_pose(pose), self._errand or self.navigator
        doubt, has_laser = self._recorder.doubt(now), self._recorder.has_laser(now)
        if doubt:
            poses = driver.wait(now, doubt)
        else:
            poses = driver.update(
                now, here, drive_ended=drive_ended, arrived=arrived, has_laser=has_laser,
                trusted=trusted,
            )  # fmt: skip
        if self._errand and not self._errand.active:
            self._errand, self._waiting_since = None, now
            self.navigator.resume(now, here)
        elif not self._errand:
            waiting = driver.state is Outcome.WAITING or driver.is_stalled(now)
            self._waiting_since = min(self._waiting_since, now) if waiting else math.inf
            # The controller may give up on a path that is still proven, and would be sent it again.
            stuck_for = driver.stood_for(now) if drive_ended and driver.active else 0.0
            if has_laser and max(now - self._waiting_since, stuck_for) > STUCK_AFTER:
                move = self._recover(now, here, located=not doubt, wedged=stuck_for > 0)
                poses = poses if move is None else move
        if poses is None and driver.state is Outcome.DRIVING and self._has_shifted(alignment, pose):
            poses = driver.remaining
        if poses is None or not len(poses):
            return poses
        self._sent_with, back = alignment, alignment.inverse
        points = from_xy(poses[:, :2])
        self._recorder.follow(points)
        return np.column_stack([to_xy(back.of_points(points)), poses[:, 2] + np.angle(back.turn)])

    def wait(self, now: float, reason: str) -> np.ndarray | None:
        """Call in place of `update` while there is no pose."""
        return self._stopping(self.navigator.wait(now, reason))

    def end(self, state: Outcome, reason: str) -> np.ndarray | None:
        return self._stopping(self.navigator.end(state, reason))

    @property
    def _recovering(self) -> bool:
        return self._errand is not None or self._moving_until is not None

    def _stopping(self, poses: np.ndarray | None) -> np.ndarray | None:
        poses = STOP if self._recovering else poses
        self._errand = self._moving_until = None
        return poses

    def _has_shifted(self, alignment: Rigid, pose: Pose) -> bool:
        place, before = complex(*pose[:2]), self._sent_with
        shift = abs(alignment.of_points(place) - before.of_points(place)) / self._radius
        return max(shift, abs(alignment.turn - before.turn) * LEVER) > WORTH_RESENDING

    def _next_sight(self) -> recovery.Sight | None:
        """Each shut way gets its turn: the one that has opened need not be the shortest."""
        near = SAME_SIGHT * self._radius
        sight = min(
            recovery.sights(self.navigator.refusal, self.navigator.goal, self._radius),
            key=lambda sight: sum(abs(sight.target - seen) < near for seen in self._looked_at),
            default=None,
        )
        self._looked_at += [sight.target] if sight else []
        return sight

    def _recover(self, now: float, here: Pose, located: bool, wedged: bool) -> np.ndarray | None:
        navigator, planner, scan = self.navigator, self._planner, self._recorder.scan
        assert scan is not None
        self._waiting_since = now
        if navigator.least_left < self._left_then - HEADWAY * self._radius:
            self._attempts, self._left_then = 0, navigator.least_left
        if self._attempts >= MOST_ATTEMPTS or isinstance(navigator.refusal, Suspended):
            return None
        self._attempts += 1
        navigator.end(Outcome.WAITING, navigator.reason)
        planner.clear_hits()
        planner.add_scan(scan, learn=False)
        scan = scan.moved(self._recorder.alignment(now) or Rigid())
        sight = self._next_sight() if located else None
        if view := sight and recovery.viewpoint(planner, here, sight):
            self._errand = Navigator(planner, view, STUCK_AFTER + LONGEST_MOVE)
            self._doing = "going to look whether it is still there"
            return None
        self._doing = "moving a little to recover"
        if planner.settings.heading_matters:
            poses = recovery.shunt(planner, here, scan) if located else None
            self._moving_until = None if poses is None else now + LONGEST_MOVE
            return poses
        # A robot that does not know where it is does not know what is safe, so it only turns.
        may_move = located and (wedged or self._attempts % 2 == 0)
        poses = recovery.sidestep(planner, here, scan) if may_move else None
        self._moving_until = now + LONGEST_MOVE
        return recovery.turn_on_the_spot(here) if poses is None else poses
