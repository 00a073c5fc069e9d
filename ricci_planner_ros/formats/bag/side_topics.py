"""A bag's map, and its word of the localiser's corrections."""

import math
from collections import Counter
from contextlib import suppress
from typing import Any

from ...core.errors import InputError
from ...core.recording.recorder import Recorder
from ...sensors.slam.corrections import (
    GRAPH_PERIOD,
    GRAPH_TOPICS,
    TOOLBOX_POSE_TOPIC,
    TRAJECTORY_TOPIC,
    OtherFrame,
    SlamCorrections,
    planar,
)
from ..options import ReadOptions
from .reader import Bag, frame_of
from .source import Source


class SideTopics:
    """They have the node's names, in the namespace of the poses. Other frames' are ignored.

    The messages of `graphs` are to be left packed, since most are never read.
    """

    def __init__(self, bag: Bag, source: Source, options: ReadOptions, recorder: Recorder) -> None:
        self._recorder, self._frame = recorder, source.frame
        self.slam = SlamCorrections(recorder, source.frame)
        self.left_out: Counter[str] = Counter()
        namespace = (source.tree.topic or source.topic).rpartition("/")[0]
        self.map = _find(bag, ("OccupancyGrid",), options.map_topic, namespace, "map")
        trajectory, self.graphs = _find_corrections(bag, options.trajectory_topic, namespace)
        readers = {
            self.map: self._take_map,
            f"{self.map}_updates": self._take_update,
            f"{namespace}/initialpose": self._take_initial_pose,
            trajectory: self.slam.take_trajectory,
        }
        if self.graphs:
            poses = _find(bag, ("PoseWithCovarianceStamped",), "", namespace, TOOLBOX_POSE_TOPIC)
            readers[poses] = self.slam.take_toolbox_pose
        self._readers = {topic: read for topic, read in readers.items() if topic in bag.types}
        self.topics = set(self._readers) | self.graphs
        self._unread = {topic: bag.counts[topic] for topic in self.graphs}
        self._read_at = dict.fromkeys(self.graphs, -math.inf)  # s

    def wants(self, topic: str, received: float) -> bool:
        """Ask once for each message. Of a graph it wants two a second, and the last."""
        if topic in self.graphs:
            self._unread[topic] -= 1
            if self._unread[topic] and received < self._read_at[topic] + GRAPH_PERIOD:
                return False
            self._read_at[topic] = received
        return topic in self.topics

    def take(self, topic: str, message: Any) -> None:
        if topic in self.graphs:
            self._take_graph(topic, message)
        elif frame_of(message) in (self._frame, ""):
            self._readers[topic](message)

    def _take_graph(self, topic: str, unpack: Any) -> None:
        """A graph comes unasked, so a bad one does not spoil the bag."""
        try:
            graph = unpack()
        except Exception:  # Markers changed in Humble, and older bags hold no definitions.
            self.left_out[f"graphs on {topic} that could not be unpacked"] += 1
            return
        try:
            with suppress(OtherFrame):
                self.slam.take_graph(graph)
        except InputError as error:
            self.left_out[f"graphs on {topic} because {error}"] += 1

    def _take_map(self, grid: Any) -> None:
        info, corner = grid.info, grid.info.origin.position
        shape = info.height, info.width
        self._recorder.live_map.set(grid.data, shape, float(info.resolution), (corner.x, corner.y))

    def _take_update(self, update: Any) -> None:
        if self._recorder.live_map.map:
            shape = update.height, update.width
            self._recorder.live_map.patch(update.data, shape, update.y, update.x)

    def _take_initial_pose(self, message: Any) -> None:
        self._recorder.relocalise(*planar(message.pose.pose))


def _find_corrections(bag: Bag, named: str, namespace: str) -> tuple[str, set[str]]:
    """The topic of the corrected trajectory, if any, and those of the SLAM systems' graphs."""
    if not named:
        graphs = {_find(bag, (kind,), "", namespace, name) for name, kind in GRAPH_TOPICS.items()}
        return _find(bag, ("Path",), "", namespace, TRAJECTORY_TOPIC), graphs - {""}
    topic = _find(bag, ("Path", "MarkerArray"), named, namespace, "")
    is_graph = topic.endswith(tuple(GRAPH_TOPICS)) or bag.types.get(topic) == "MarkerArray"
    return ("", {topic}) if is_graph else (topic, set())


def _find(bag: Bag, kinds: tuple[str, ...], named: str, namespace: str, usual: str) -> str:
    available = bag.topics(*kinds)
    if named.lower() == "none":
        return ""
    wanted = [named, f"/{named}"] if named else [f"{namespace}/{usual}", f"/{usual}", usual]
    found = next((topic for topic in wanted if topic in available), "")
    if named and not found:
        kind = " or ".join(kinds)
        raise InputError(f"the bag has no {kind} on {named}; choose from {[*available, 'none']}")
    return found
