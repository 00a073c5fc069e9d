"""Hear a SLAM system correct the robot's past poses."""

import threading
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from rclpy.qos import QoSProfile
from visualization_msgs.msg import MarkerArray

from ...core.errors import InputError
from ...formats.bag.tf_buffer import is_odometry
from ...sensors.slam.corrections import (
    GRAPH_PERIOD,
    GRAPH_TOPICS,
    TOOLBOX_POSE_TOPIC,
    TOOLBOX_TOPIC,
    TRAJECTORY_TOPIC,
    OtherFrame,
    SlamCorrections,
)
from ...sensors.slam.toolbox import MOST_ANNOUNCED
from ..inbox import Inbox
from ..pose_topic import LOOK_PERIOD
from ..poses import RobotPose
from .context import Context

KINDS = {"MarkerArray": MarkerArray, "Path": Path}
MOST_LOAD = 0.05  # share of the worker's time that goes to unpacking graphs


class Corrections:
    """Graphs are large and repeat themselves, so only the newest is unpacked, on the worker.

    `enqueue` gives the worker a job that runs after the poses that have been reported so far.
    """

    def __init__(self, context: Context, enqueue: Callable[[Callable[[], object]], None]) -> None:
        self._context, self._enqueue = context, enqueue
        self._slam = SlamCorrections(context.recorder, context.planner.frame)
        self._trajectory: Path | None = None
        self._graphs = {
            topic: Inbox(context.node, KINDS[kind], topic, QoSProfile(depth=1))
            for topic, kind in GRAPH_TOPICS.items()
        }
        self._toolbox_poses: Inbox | None = None
        self._toolbox_lock = threading.Lock()
        self._looked = self._due = 0.0  # s, monotonic
        context.subscribe(Path, TRAJECTORY_TOPIC, self._take_trajectory, 1)
        context.every(GRAPH_PERIOD, self._read_graphs)
        context.on_close(self._destroy)

    def take_pose(self, pose: RobotPose) -> None:
        """On the executor, with each pose that the recorder gets."""
        self._enqueue(lambda: self._slam.add_pose(pose.time, *pose.planar))
        if time.monotonic() - self._looked >= LOOK_PERIOD:
            self._looked = time.monotonic()
            self._follow_toolbox()

    def _read_graphs(self) -> None:
        if time.monotonic() < self._due:
            return
        began = time.thread_time()
        graphs = [(topic, graph) for topic, box in self._graphs.items() for graph in box.take()]
        self._due = time.monotonic() + (time.thread_time() - began) / MOST_LOAD
        with self._toolbox_lock:  # After the graphs, so that their newest nodes are among these.
            for message in self._toolbox_poses.take() if self._toolbox_poses else ():
                self._slam.take_toolbox_pose(message)
        for topic, graph in graphs:
            self._apply(self._slam.take_graph, graph, topic, f"The graph on {topic}")

    def _follow_toolbox(self) -> None:
        """Listen to `pose` only under slam_toolbox: elsewhere that name has other types, and a
        node can subscribe to a topic with only one."""
        node = self._context.node
        topic, kind = node.resolve_topic_name(TOOLBOX_POSE_TOPIC), PoseWithCovarianceStamped
        wanted = (
            node.count_publishers(self._graphs[TOOLBOX_TOPIC].topic) > 0
            and all(s.msg_type is kind for s in node.subscriptions if s.topic_name == topic)
            and all(
                publisher.topic_type.endswith(kind.__name__)
                for publisher in node.get_publishers_info_by_topic(topic)
            )
        )
        with self._toolbox_lock:
            if wanted and not self._toolbox_poses:
                qos = QoSProfile(depth=MOST_ANNOUNCED)
                self._toolbox_poses = Inbox(node, kind, TOOLBOX_POSE_TOPIC, qos)
            elif self._toolbox_poses and not wanted:
                self._toolbox_poses.destroy()
                self._toolbox_poses = None

    def _take_trajectory(self, message: Path) -> None:
        self._trajectory = message  # Each replaces the last, so a busy worker may skip some.
        self._context.poses.report()
        self._enqueue(self._learn_trajectory)

    def _learn_trajectory(self) -> None:
        message, self._trajectory = self._trajectory, None
        if message:
            name = "The corrected trajectory"
            self._apply(self._slam.take_trajectory, message, "trajectory", name)

    def _apply(self, take: Callable[[Any], None], message: Any, subject: str, name: str) -> None:
        problem = ""
        try:
            take(message)
        except InputError as error:
            # A graph comes unasked, and whoever plans in odometry has no use for it.
            is_unwanted = subject in GRAPH_TOPICS and is_odometry(self._context.planner.frame)
            if not (is_unwanted and isinstance(error, OtherFrame)):
                problem = f"{name} was refused: {error}"
        self._context.warn(subject, problem)

    def _destroy(self) -> None:
        for inbox in (*self._graphs.values(), self._toolbox_poses):
            if inbox:
                inbox.destroy()
