"""The whole loop without ROS: recorder, planner, pilot, follower and simulated robot."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..control.follower import State, driver_for
from ..control.kinematics import Pose
from ..control.navigator import Navigator
from ..control.pilot import Pilot
from ..control.settings import ControlSettings
from ..core.planner import Planner
from ..core.recording.recorder import Recorder
from .localisation import ErrorModel, Localiser
from .robot import Robot


class Pace(NamedTuple):
    step: float = 0.05  # s between two commands
    steps_per_scan: int = 4
    driving: Mapping[str, Any] = {}  # in place of the defaults of `ControlSettings`


def drive_to_goal(
    learner: Planner | Recorder,
    robot: Robot,
    goal: Pose,
    patience: float = 45.0,
    localiser: Localiser | None = None,
    pace: Pace | None = None,
) -> Navigator:
    """Drive until the goal is reached or given up."""
    recorder = learner if isinstance(learner, Recorder) else Recorder(learner)
    localiser = localiser or Localiser(robot.pose, ErrorModel())
    pilot, pace = Pilot(recorder, goal, patience), pace or Pace()
    follower = driver_for(ControlSettings(**pace.driving, **recorder.planner.settings.body))
    while pilot.navigator.active:
        recorder.add_pose(robot.time, *localiser.pose, stddev=localiser.stddev)
        scan = replace(robot.scan(), pose=localiser.pose)
        recorder.add_scan(scan)
        follower.hits = scan.hits()
        poses = pilot.update(
            robot.time,
            localiser.pose,
            drive_ended=follower.reason if follower.state in (State.FAILED, State.REJECTED) else "",
            arrived=follower.state is State.ARRIVED,
        )
        if not follower.active or (poses is not None and not len(poses)):
            follower.stop(State.IDLE, "no path")
        if poses is not None and len(poses):
            follower.follow(poses, poses[-1, 2], localiser.pose, robot.time)
        for _ in range(pace.steps_per_scan):
            robot.drive(follower.step(localiser.pose, robot.time), pace.step)
            localiser.follow(robot.pose)
    return pilot.navigator
