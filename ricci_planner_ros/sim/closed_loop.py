"""The whole loop without ROS: planner, navigator, follower and simulated robot."""

from ..control.follower import Follower, State
from ..control.kinematics import Pose
from ..control.navigator import Navigator
from ..control.settings import ControlSettings
from ..core.planner import Planner
from .robot import Robot

STEP = 0.05  # s
STEPS_PER_SCAN = 4


def drive_to_goal(planner: Planner, robot: Robot, goal: Pose, patience: float = 45.0) -> Navigator:
    """Drive until the goal is reached or given up."""
    navigator = Navigator(planner, goal, patience)
    follower = Follower(ControlSettings(planner.settings.robot_radius))
    while navigator.active:
        scan = robot.scan()
        planner.add_scan(scan)
        follower.hits = scan.hits()
        poses = navigator.update(
            robot.time,
            robot.pose[:2],
            drive_ended=follower.reason if follower.state in (State.FAILED, State.REJECTED) else "",
            arrived=follower.state is State.ARRIVED,
            has_laser=True,
        )
        if not follower.active or (poses is not None and not len(poses)):
            follower.stop(State.IDLE, "no path")
        if poses is not None and len(poses):
            follower.follow(poses[:, :2], poses[-1, 2], robot.pose, robot.time)
        before = robot.pose[:2]
        for _ in range(STEPS_PER_SCAN):
            robot.drive(follower.step(robot.pose, robot.time), STEP)
        planner.add_track([before, robot.pose[:2]])
    return navigator
