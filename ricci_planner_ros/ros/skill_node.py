"""Answers ComputePathToPose for an arm's tool, from a saved skill. It moves nothing."""

import math
import time
from dataclasses import asdict, dataclass
from pathlib import Path as File
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav2_msgs.action import ComputePathToPose
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..core.errors import InputError, RicciError, Suspended
from ..core.schema import Checked, setting
from ..sensors.spatial import Pose3D
from ..skills import Skill, SkillSettings
from ..skills.points import resampled
from .distros import goals_of, set_error
from .error_codes import code_of
from .inbox import Inbox
from .messages import LATCHED, frame_of, read_pose_3d, read_transform_3d, seconds, xyz_of
from .parameters import Parameters
from .running import run
from .transforms import TransformError, Transforms, tf2_installed

LOOK_PERIOD = 0.1  # s between looks at the markers
DRAWN_SPACING = 0.005  # m


@dataclass(frozen=True)
class SkillSources(Checked):
    skill_file: str = setting("", "The saved skill. Required.")
    skill_frame: str = setting("", "The demonstrations' frame. Unset: the skill's, or base_link.")
    tool_frame: str = setting("", "The tool's frame in tf, for requests without `use_start`.")
    pose_timeout: float = setting(0.5, "An older pose of the tool is stale.", "s", 0.01, 3600.0)


GROUPS = SkillSources, SkillSettings


class SkillNode(Node):
    def __init__(self) -> None:
        super().__init__("ricci_skill")
        parameters = Parameters(self, SkillSources)
        self._sources = parameters.get(SkillSources)
        if not self._sources.skill_file:
            raise InputError("set skill_file to a skill that `ricci-planner skill learn` saved")
        self._skill = Skill.load(File(self._sources.skill_file).expanduser())
        parameters.fix(SkillSources, until="the node restarts")
        limits = Parameters(
            self, SkillSettings, on_change=self._configure, defaults=asdict(self._skill.settings)
        )
        self._configure(limits.get(SkillSettings))
        self._frame = self._sources.skill_frame or self._skill.frame or "base_link"
        if self._skill.frame not in ("", self._frame):
            raise InputError(f"the skill is in frame {self._skill.frame!r}, not {self._frame!r}")

        self._transforms = Transforms(self) if tf2_installed() else None
        self._markers: dict[tuple[str, int], tuple[Marker, float]] = {}  # and when each lapses
        self._inbox = Inbox(self, MarkerArray, "~/obstacles", QoSProfile(depth=1000))
        self.create_timer(LOOK_PERIOD, self._take_markers)
        self._plans = self.create_publisher(Path, "~/plan", LATCHED)
        self.create_publisher(MarkerArray, "~/demonstrations", LATCHED).publish(self._drawing())
        self._server = ActionServer(
            self,
            ComputePathToPose,
            "~/compute_path_to_pose",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=10,
        )

    def _configure(self, settings: SkillSettings) -> None:
        self._skill.configure(**asdict(settings))

    def _now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9

    def _take_markers(self) -> None:
        now = self._now()
        for marker in (marker for message in self._inbox.take() for marker in message.markers):
            if marker.action == Marker.DELETEALL:
                self._markers = {
                    k: v for k, v in self._markers.items() if marker.ns not in ("", k[0])
                }
            elif marker.action == Marker.DELETE:
                self._markers.pop((marker.ns, marker.id), None)
            else:
                due = now + (seconds(marker.lifetime) or math.inf)
                self._markers[marker.ns, marker.id] = marker, due
        self._markers = {key: kept for key, kept in self._markers.items() if kept[1] >= now}

    def _execute(self, handle: Any) -> Any:
        result, began = ComputePathToPose.Result(), time.monotonic()
        try:
            result.path = self._plan(handle.request)
        except RicciError as error:
            self.get_logger().warning(f"Refused: {error}")
            set_error(result, code_of(error), str(error))
            handle.abort()
        else:
            handle.succeed()
        self._plans.publish(result.path)
        result.planning_time = Duration(seconds=time.monotonic() - began).to_msg()
        return result

    def _plan(self, request: Any) -> Path:
        *via, goal = goals_of(request)
        if via:
            raise InputError("a skill takes no viapoints")
        self._take_markers()
        spheres = [
            sphere for marker, _ in self._markers.values() for sphere in self._spheres(marker)
        ]
        start = self._placed(request.start, "the start") if request.use_start else self._tool()
        motion = self._skill.plan(_row(start), _row(self._placed(goal, "the goal")), spheres)
        assert motion.orientations is not None
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._frame)
        poses = (
            Pose(position=_point(position), orientation=Quaternion(x=x, y=y, z=z, w=w))
            for position, (x, y, z, w) in zip(
                motion.positions, motion.orientations.tolist(), strict=True
            )
        )
        return Path(header=header, poses=[PoseStamped(header=header, pose=pose) for pose in poses])

    def _spheres(self, marker: Marker) -> list[tuple[np.ndarray, float]]:
        """A marker that cannot be placed stops all planning, until it can be or goes."""
        try:
            if marker.type not in (Marker.SPHERE, Marker.SPHERE_LIST):
                raise InputError("it is not a SPHERE or a SPHERE_LIST")
            size, pose = xyz_of(marker.scale), self._placed(marker, "it")
            if not (np.isfinite(size).all() and min(size) >= 0 and max(size) > 0):
                raise InputError(f"its scale is {size}")
        except InputError as error:
            raise Suspended(f"marker {marker.ns}/{marker.id} cannot be obeyed: {error}") from error
        offsets = marker.points if marker.type == Marker.SPHERE_LIST else [Point()]
        return [(pose.position + pose.rotation.apply(xyz_of(at)), max(size) / 2) for at in offsets]

    def _placed(self, stamped: PoseStamped | Marker, what: str) -> Pose3D:
        """The pose in the skill's frame, by the latest transform."""
        pose, frame = read_pose_3d(stamped.pose, what), frame_of(stamped.header)
        return pose if frame == self._frame else self._lookup(frame).compose(pose)

    def _tool(self) -> Pose3D:
        if not self._sources.tool_frame:
            raise TransformError("give a start with use_start, or set the parameter tool_frame")
        return self._lookup(self._sources.tool_frame)

    def _lookup(self, frame: str) -> Pose3D:
        if not self._transforms:
            raise TransformError(f"no transform from '{frame}' to '{self._frame}' without tf2_ros")
        found = self._transforms.lookup(self._frame, frame)
        age = self._now() - (seconds(found.header.stamp) or math.inf)  # A static one has no time.
        if age > self._sources.pose_timeout:
            raise TransformError(f"the transform of '{frame}' is stale: {age:.2f} s old")
        return read_transform_3d(found.transform)

    def _drawing(self) -> MarkerArray:
        markers = []
        for number, poses in enumerate(self._skill.demonstrations):
            marker = Marker(ns="demonstrations", id=number, type=Marker.LINE_STRIP)
            marker.header.frame_id, marker.scale.x = self._frame, 0.002
            marker.color = ColorRGBA(r=0.5, g=0.6, b=0.8, a=0.8)
            marker.points = list(map(_point, resampled(poses[:, :3], DRAWN_SPACING)))
            markers.append(marker)
        return MarkerArray(markers=markers)


def _row(pose: Pose3D) -> np.ndarray:
    """The position, and then the quaternion's x, y, z and w."""
    return np.append(pose.position, pose.rotation.as_quat())


def _point(position: np.ndarray) -> Point:
    x, y, z = position.tolist()
    return Point(x=x, y=y, z=z)


def main(args: list[str] | None = None) -> int:
    return run(SkillNode, args)
