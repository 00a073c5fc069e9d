"""A simulated robot with the real nodes, and a record of what it truly did."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point32, Polygon, PoseStamped
from nav_msgs.msg import Path
from numpy.typing import ArrayLike
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty, Header

from ..control.kinematics import Pose, wrap
from ..ros import messages
from ..sim.bodies import ROBOTS
from ..sim.ground_truth import distance_to, length
from ..sim.localisation import ErrorModel
from ..sim.scenes import START, load_scene
from ..sim.worlds import Box
from .graph import Graph, GraphError
from .processes import Process
from .simulators import start_gazebo, start_kinematic

LONGEST_DRIVE = 900.0  # s of simulated time
TOLERANCE = 0.1  # m, to which three standard deviations of any pose error are added
UNDER_WAY = ("idle", "following", "blocked", "driving", "waiting")


@dataclass
class Drive:
    """One order, judged by the true pose and the contact sensor."""

    goal: Pose
    state: str
    reason: str
    trail: np.ndarray  # (n, 3) true poses
    paths: list[np.ndarray] = field(repr=False)  # Each that the controller was given, in order.
    contacts: int
    clearance: float  # m, the least between the robot's centre and a wall
    tolerance: float = TOLERANCE  # m from the goal

    @property
    def miss(self) -> float:
        return math.dist(self.trail[-1, :2], self.goal[:2])

    @property
    def yaw_miss(self) -> float:
        return abs(wrap(self.trail[-1, 2] - self.goal[2]))

    @property
    def length(self) -> float:
        return length(self.trail[:, :2])

    @property
    def path_error(self) -> float:
        """How far the robot ever was from all the paths that it was given."""
        away = [distance_to(path, self.trail[:, :2]) for path in self.paths]
        return float(np.min(away, axis=0).max()) if away else 0.0

    @property
    def succeeded(self) -> bool:
        there = self.miss <= self.tolerance and self.yaw_miss <= 0.1
        return self.state in ("reached", "arrived") and there and not self.contacts


class Session:
    """Starts the simulator and the controller."""

    def __init__(
        self,
        graph: Graph,
        scene: str,
        start: Pose = START,
        gazebo: bool = False,
        speed: float | None = None,
        frame: str = "map",
        errors: ErrorModel | None = None,
        sweep_time: float = 0.0,
        robot: str = "round",
    ) -> None:
        self._errors = errors = errors or ErrorModel()
        self.graph, self.world = graph, load_scene(scene)
        self.boxes: list[Box] = []
        self.poses: list[Pose] = []
        self.paths: list[np.ndarray] = []
        self._header = Header()
        self._shared: dict[str, Any] = {
            **ROBOTS[robot],
            "pose_source": "odometry",
            "global_frame": frame,
            "use_sim_time": True,
        }
        faults = {**vars(errors), "sweep_time": sweep_time}
        if gazebo:
            start_gazebo(graph, scene, start, speed or 2.0, robot, faults)
        else:
            start_kinematic(graph, scene, start, speed or 10.0, frame, robot, faults)
        graph.start("controller_node", heartbeat_timeout=2.0, **self._shared)
        graph.node.create_subscription(PoseStamped, "true_pose", self._note_pose, 1000)
        graph.node.create_subscription(Path, "waypoints", self._note_path, 10)
        self.contacts = graph.record(Empty, "contact")
        self.controller = graph.record(DiagnosticStatus, "controller_status", messages.LATCHED)
        self.planner = graph.record(DiagnosticStatus, "goal_status", messages.LATCHED)
        self._health = graph.record(DiagnosticArray, "/diagnostics")
        self._waypoints = graph.publisher(Path, "waypoints", listeners=2)
        self._add_box = graph.publisher(Polygon, "add_box")
        self._goals = graph.node.create_publisher(PoseStamped, "goal_pose", 1)
        scans: list[LaserScan] = []
        laser = graph.node.create_subscription(LaserScan, "scan", lambda m: scans.append(m), 1)
        graph.until(lambda: self.poses and scans and self.controller, "the robot", timeout=180)
        graph.node.destroy_subscription(laser)
        self.pause(1.0)

    @property
    def time(self) -> float:
        return messages.seconds(self._header.stamp)

    def pause(self, duration: float) -> None:
        """Let simulated time pass."""
        end = self.time + duration
        self.graph.until(lambda: self.time >= end, "the clock", timeout=60 + 10 * duration)

    def start_planner(self, **parameters: Any) -> Process:
        """Returns once the planner hears the clock, the robot and its laser."""
        self.pause(0.5)  # For the last words of an earlier planner to arrive.
        self.planner.clear()
        self._health.clear()
        planner = self.graph.start(
            "planner_node", scan_inf_is_free=True, **self._shared, **parameters
        )

        def ready() -> bool:
            if not (self._health and self.planner):
                return False
            health = messages.status_values(self._health[-1].status[0])
            sees = int(health["laser hits"]) > 0 or not parameters.get("use_scan", True)
            return sees and abs(float(health["pose age (s)"])) < 0.5

        self.graph.until(lambda: ready() and self._goals.get_subscription_count(), "the planner")
        return planner

    def add_box(self, box: Box) -> None:
        self._add_box.publish(Polygon(points=[Point32(x=box[i], y=box[i + 1]) for i in (0, 2)]))
        self.world = self.world.with_box(*box)
        self.boxes.append(box)

    def follow(self, path: ArrayLike, yaw: float = 0.0) -> Drive:
        """Give (n, 2) points straight to the controller."""
        poses = np.pad(np.asarray(path, float), [(0, 0), (0, 1)], constant_values=yaw)
        return self.lead(poses)

    def lead(self, poses: np.ndarray) -> Drive:
        """The same for (n, 3) poses."""

        def attempt() -> Drive | None:
            self._waypoints.publish(messages.to_path(poses, self._header))
            drive = self._watch(tuple(poses[-1]), self.controller, "path_stamp", lambda: False)
            # Discovery may not yet have brought the controller its first pose.
            return None if "nothing has arrived" in drive.reason else drive

        return self.graph.until(attempt, "the controller's first pose")

    def go(self, goal: Pose, until: Callable[[], bool] = lambda: False) -> Drive:
        """Give the planner a goal. Returns when that is settled, or when `until` holds."""
        self._goals.publish(PoseStamped(header=self._header, pose=messages.to_pose(*goal)))
        return self._watch(goal, self.planner, "goal_stamp", until)

    def _watch(
        self, goal: Pose, reports: list[DiagnosticStatus], key: str, until: Callable[[], bool]
    ) -> Drive:
        stamp, began = str(messages.nanoseconds(self._header.stamp)), self.time
        first_pose, first_path, contacts = len(self.poses) - 1, len(self.paths), len(self.contacts)

        def state() -> str:
            values = messages.status_values(reports[-1])
            return values["state"] if values[key] == stamp else "idle"

        def over() -> bool:
            if self.time > began + LONGEST_DRIVE:
                raise GraphError(f"the drive to {goal} does not end: {reports[-1].message}")
            return until() or state() not in UNDER_WAY

        self.graph.until(lambda: state() != "idle", f"an answer to the order for {goal}")
        self.graph.until(over, f"the drive to {goal}", timeout=2 * LONGEST_DRIVE)
        outcome, reason = state(), reports[-1].message
        self.pause(0.3)  # To come to rest, and so that the next order has a new stamp.
        trail = np.array(self.poses[first_pose:])
        clearance = float(self.world.clearance(trail[:, :2]).min())
        touches = len(self.contacts) - contacts
        paths, tolerance = self.paths[first_path:], TOLERANCE + 3 * self._errors.pose_error
        return Drive(goal, outcome, reason, trail, paths, touches, clearance, tolerance)

    def _note_pose(self, true: PoseStamped) -> None:
        self._header = true.header
        self.poses.append(messages.read_pose(true.pose))

    def _note_path(self, path: Path) -> None:
        if path.poses:
            self.paths.append(messages.read_path(path)[:, :2])
