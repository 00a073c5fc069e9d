"""The whole loop without ROS: planner, mission, follower and simulated robot."""

from ..control.follower import Follower, State
from ..control.motion import Pose
from ..control.settings import ControlSettings
from ..core.mission import Mission
from ..core.planner import Planner
from .robot import Robot

STEP = 0.05  # s
STEPS_PER_SCAN = 4


def run_errand(planner: Planner, robot: Robot, goal: Pose, patience: float = 45.0) -> Mission:
    """Drive until the goal is reached or given up."""
    mission = Mission(planner, goal, patience)
    follower = Follower(ControlSettings(planner.settings.robot_radius))
    while mission.active:
        scan = robot.scan()
        planner.add_scan(scan)
        follower.hits = scan.hits()
        poses = mission.update(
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
    return mission
