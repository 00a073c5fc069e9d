"""Read a SLAM system's messages, live or from a bag, and correct a recorder by them."""

import math
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.geometry import from_xy
from ...core.recording.recorder import CLOCK_RESET, Recorder
from .cartographer import CartographerGraph
from .nodes import Nodes
from .rtabmap import RtabmapGraph
from .toolbox import ToolboxGraph
from .track import ReportedTrack

TRAJECTORY_TOPIC = "corrected_trajectory"
TOOLBOX_TOPIC = "slam_toolbox/graph_visualization"
TOOLBOX_POSE_TOPIC = "pose"
GRAPH_TOPICS = {
    TOOLBOX_TOPIC: "MarkerArray",
    "trajectory_node_list": "MarkerArray",  # Cartographer's
    "mapPath": "Path",  # RTAB-Map's
    "rtabmap/mapPath": "Path",  # as its own launch file has it
}
GRAPH_PERIOD = 0.5  # s between the graphs that are read; Cartographer sends 33 a second
PATIENCE = 10  # times that a graph may grow while none of its nodes has a time
ADD = 0  # a Marker's action


class OtherFrame(InputError):
    """A correction is not in the global frame."""


class SlamCorrections:
    """Tell it each pose that the recorder is told. The messages may be rclpy's or rosbags'.

    Its `take` methods raise InputError for a message that is of no use.
    """

    def __init__(self, recorder: Recorder, frame: str) -> None:
        self._recorder, self._frame = recorder, frame
        self._restart()

    def _restart(self) -> None:
        self._track, self._toolbox = ReportedTrack(), ToolboxGraph()
        self._cartographer, self._rtabmap = CartographerGraph(), RtabmapGraph()
        self._node_count, self._untimed_growth = 0, 0

    def add_pose(self, time: float, x: float, y: float, yaw: float) -> None:
        if time < self._track.end - CLOCK_RESET:  # The old times would name this run's poses.
            self._restart()
        self._track.add((time, x, y, yaw))

    def take_toolbox_pose(self, message: Any) -> None:
        """A PoseWithCovarianceStamped. Even a broken one counts, since a node came with it."""
        self._toolbox.announce((_stamp(message), *planar(message.pose.pose)))

    def take_trajectory(self, path: Any) -> None:
        """A Path whose poses have their own stamps, or RTAB-Map's under another name."""
        times = [_stamp(stamped) for stamped in path.poses]
        if times and times[0] and set(times) == {_stamp(path)}:
            self.take_graph(path)
        elif times:
            self._check_frame(path)
            self._recorder.add_trajectory(times, _poses_of(path))

    def take_graph(self, message: Any) -> None:
        """A message from one of GRAPH_TOPICS."""
        if hasattr(message, "poses"):
            self._take_rtabmap(message)
            return
        markers = [marker for marker in message.markers if marker.action == ADD]
        if spheres := [marker for marker in markers if marker.ns == "slam_toolbox"]:
            self._take_toolbox(spheres)
        elif lines := [m for m in markers if m.ns.startswith("Trajectory ") and len(m.points)]:
            self._take_cartographer(lines)

    def _take_toolbox(self, spheres: list[Any]) -> None:
        self._check_frame(spheres[0])
        ids, order = np.unique([sphere.id for sphere in spheres], return_index=True)
        if len(ids) < len(spheres):
            raise InputError("slam_toolbox's nodes share ids, as they do with several lasers")
        places = _places_of([sphere.pose.position for sphere in spheres])
        self._toolbox.update(ids, Nodes(places[order]))
        self._correct(self._toolbox.nodes, f"slam_toolbox's topic {TOOLBOX_POSE_TOPIC} is needed")

    def _take_cartographer(self, lines: list[Any]) -> None:
        self._check_frame(lines[0])
        points: list[Any] = []
        for line in lines:  # They come in order, and one starts with the last point of another.
            repeats = points and (points[-1].x, points[-1].y) == (
                line.points[0].x,
                line.points[0].y,
            )
            points.extend(line.points[1:] if repeats else line.points)
        self._cartographer.update(_stamp(lines[0]), Nodes(_places_of(points)), self._track)
        self._correct(self._cartographer.nodes, "Cartographer's newest node must be at the robot")

    def _take_rtabmap(self, path: Any) -> None:
        # Its publish_map service sends another set of nodes, with stamps from earlier runs too.
        if not len(path.poses) or _stamp(path.poses[0]) != _stamp(path):
            return
        self._check_frame(path)
        poses = _poses_of(path)
        current = Nodes(from_xy(poses[:, :2], "a graph's nodes"), poses[:, 2])
        self._rtabmap.update(_stamp(path), current, self._track)
        self._correct(self._rtabmap.nodes, "RTAB-Map's frame_id must be the robot's centre")

    def _correct(self, nodes: Nodes, advice: str) -> None:
        carried = nodes.carried[np.isfinite(nodes.carried).all(axis=1)]
        has_grown, self._node_count = len(nodes) > self._node_count, len(nodes)
        self._untimed_growth = 0 if len(carried) else self._untimed_growth + has_grown
        if len(carried):
            self._recorder.add_trajectory(carried[:, 0], carried[:, 1:])
        elif self._untimed_growth > PATIENCE:
            raise InputError(f"the time of no node is known; {advice}")

    def _check_frame(self, message: Any) -> None:
        frame = message.header.frame_id.lstrip("/")
        if frame not in (self._frame, ""):
            raise OtherFrame(f"it is in frame '{frame}', not '{self._frame}'")


def planar(pose: Any) -> tuple[float, float, float]:
    """A Pose's x, y and yaw."""
    q = pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return pose.position.x, pose.position.y, yaw


def _poses_of(path: Any) -> np.ndarray:
    poses = np.array([planar(stamped.pose) for stamped in path.poses])
    turns = (stamped.pose.orientation for stamped in path.poses)
    if not (np.isfinite(poses).all() and all(q.w or q.z or q.x or q.y for q in turns)):
        raise InputError("one of its poses is not finite, or has no orientation")
    return poses


def _places_of(points: list[Any]) -> np.ndarray:
    return from_xy([(point.x, point.y) for point in points], "a graph's nodes")


def _stamp(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9
