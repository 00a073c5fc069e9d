"""A bag's map, and its word of the localiser's corrections."""

import math
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.recording.recorder import Recorder
from ..options import ReadOptions
from .reader import Bag, frame_of, stamp_of
from .source import Source


class SideTopics:
    """They have the node's names, in the namespace of the poses. Other frames' are ignored."""

    def __init__(self, bag: Bag, source: Source, options: ReadOptions, recorder: Recorder) -> None:
        self._recorder, self._frame = recorder, source.frame
        namespace = (source.tree.topic or source.topic).rpartition("/")[0]
        self.map = _find(bag, "OccupancyGrid", options.map_topic, namespace, "map")
        trajectory = _find(bag, "Path", options.trajectory_topic, namespace, "corrected_trajectory")
        readers = {
            self.map: self._take_map,
            f"{self.map}_updates": self._take_update,
            f"{namespace}/initialpose": self._take_initial_pose,
            trajectory: self._take_trajectory,
        }
        self._readers = {topic: read for topic, read in readers.items() if topic in bag.types}
        self.topics = set(self._readers)

    def take(self, topic: str, message: Any) -> None:
        if frame_of(message) in (self._frame, ""):
            self._readers[topic](message)

    def _take_map(self, grid: Any) -> None:
        info, corner = grid.info, grid.info.origin.position
        shape = info.height, info.width
        self._recorder.live_map.set(grid.data, shape, float(info.resolution), (corner.x, corner.y))

    def _take_update(self, update: Any) -> None:
        if self._recorder.live_map.map:
            shape = update.height, update.width
            self._recorder.live_map.patch(update.data, shape, update.y, update.x)

    def _take_initial_pose(self, message: Any) -> None:
        self._recorder.relocalise(*_planar(message.pose.pose))

    def _take_trajectory(self, path: Any) -> None:
        if len(path.poses):
            poses = np.array([_planar(stamped.pose) for stamped in path.poses])
            self._recorder.add_trajectory([stamp_of(stamped) for stamped in path.poses], poses)


def _find(bag: Bag, kind: str, named: str, namespace: str, usual: str) -> str:
    available = bag.topics(kind)
    if named.lower() == "none":
        return ""
    wanted = [named, f"/{named}"] if named else [f"{namespace}/{usual}", f"/{usual}", usual]
    found = next((topic for topic in wanted if topic in available), "")
    if named and not found:
        raise InputError(f"the bag has no {kind} on {named}; choose from {[*available, 'none']}")
    return found


def _planar(pose: Any) -> tuple[float, float, float]:
    q = pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
    return pose.position.x, pose.position.y, yaw
