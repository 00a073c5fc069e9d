"""The kinematic robot as a node. It owns `/clock`, so it can run faster than real time."""

import math
import time
from dataclasses import dataclass, replace

from geometry_msgs.msg import Polygon, Twist, TwistStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty
from tf2_msgs.msg import TFMessage

from ..control.kinematics import STOP
from ..core.schema import Checked, setting
from ..sim.localisation import ErrorModel
from ..sim.robot import Robot, RobotModel
from ..sim.scenes import START, load_scene
from ..sim.sweep import Sweeper, SweepModel
from .messages import bounding_box, seconds, to_stamp
from .parameters import Parameters
from .running import run
from .sim_poses import BASE, SimulatedPoses
from .velocity import VelocitySettings, read_command, to_twist

STEP = 0.05  # s
LOCKSTEP_PATIENCE = 2.0  # s of wall time that a moving robot waits for a command


@dataclass(frozen=True)
class SimSettings(Checked):
    world: str = setting("home", "home, maze, yard, or a map_server YAML file.")
    start_x: float = setting(START[0], "Where the robot starts.", "m", -1e8, 1e8)
    start_y: float = setting(START[1], "Where the robot starts.", "m", -1e8, 1e8)
    start_yaw: float = setting(START[2], "The robot's first heading.", "rad", -6.3, 6.3)
    global_frame: str = setting("map", "The frame of the odom and true_pose topics.")
    publish_tf: bool = setting(False, "Also publish map → odom → base_link on tf.")
    localise: bool = setting(True, "Turn off to leave map → odom to a real localiser.")
    scan_rate: float = setting(10.0, "Scans a second; 0 for no laser.", "Hz", 0.0, 1 / STEP)
    speed: float = setting(1.0, "Simulated seconds in a real one, at most.", "", 0.01, 100.0)
    lockstep: bool = setting(
        False, "Take one step for each command, so that a busy computer only slows the run."
    )


GROUPS = SimSettings, RobotModel, ErrorModel, SweepModel, VelocitySettings


class SimNode(Node):
    """Like many a real base, it obeys its last command until it gets another."""

    def __init__(self) -> None:
        super().__init__("ricci_sim")
        parameters = Parameters(self, *GROUPS)
        parameters.fix(*GROUPS, until="the node is restarted")
        self._settings = settings = parameters.get(SimSettings)
        start = settings.start_x, settings.start_y, settings.start_yaw
        self._robot = Robot(load_scene(settings.world), start, parameters.get(RobotModel))
        self._steps = 0
        self._stepped = time.monotonic()
        self._command, self._commanded = STOP, False

        self._clocks = self.create_publisher(ClockMessage, "/clock", 10)
        sweeper = Sweeper(parameters.get(SweepModel))
        self._poses = SimulatedPoses(
            self, parameters.get(ErrorModel), sweeper, settings.global_frame
        )
        self._scans = self.create_publisher(LaserScan, "scan", 5)
        self._contacts = self.create_publisher(Empty, "contact", 10)
        if settings.publish_tf:
            self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self.create_subscription(parameters.get(VelocitySettings).kind, "cmd_vel", self._obey, 1)
        self.create_subscription(Polygon, "add_box", self._add_box, 10)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(STEP / settings.speed, self._step_if_due, clock=steady)

    def _obey(self, message: Twist | TwistStamped) -> None:
        command = read_command(message)
        self._command = command if math.isfinite(sum(command)) else STOP
        self._commanded = True

    def _add_box(self, corners: Polygon) -> None:
        if corners.points:
            self._robot.world = self._robot.world.with_box(*bounding_box(corners))

    def _step_if_due(self) -> None:
        patience = STEP if self._command == STOP else LOCKSTEP_PATIENCE
        waiting = self._settings.lockstep and not self._commanded
        if waiting and time.monotonic() - self._stepped < patience:
            return
        self._stepped, self._commanded = time.monotonic(), False
        self._steps += 1
        contacts = self._robot.contacts
        self._robot.drive(self._command, STEP)
        if self._robot.contacts > contacts:
            self._contacts.publish(Empty())
        self._publish()

    def _publish(self) -> None:
        robot, settings, stamp = self._robot, self._settings, to_stamp(self._steps * STEP)
        self._poses.publish(stamp, robot.pose, to_twist(robot.velocity))
        if settings.publish_tf:
            links = self._poses.links(stamp)
            self._tf.publish(TFMessage(transforms=list(links if settings.localise else links[1:])))
        self._clocks.publish(ClockMessage(clock=stamp))
        if settings.scan_rate and self._steps % round(1 / (settings.scan_rate * STEP)) == 0:
            self._scans.publish(
                self._poses.scan_message(replace(robot.scan(), time=seconds(stamp)), BASE)
            )


def main(args: list[str] | None = None) -> int:
    return run(SimNode, args)
