"""Open a ROS 1 or ROS 2 bag with `rosbags`, and stream its messages."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.extras import needs_extra
from .tf_buffer import Edge, Transform

SUFFIXES = (".bag", ".mcap", ".db3")
POSE_TYPES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped")
TF_TYPES = ("TFMessage", "tfMessage")
MAP_UPDATE = "std_msgs/Header header\nint32 x\nint32 y\nuint32 width\nuint32 height\nint8[] data"


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in SUFFIXES or path.name == "metadata.yaml"


class Bag:
    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self.types: dict[str, str] = {}  # by topic, without the package: "Odometry"
        self.counts: dict[str, int] = {}
        for connection in reader.connections:
            if connection.msgcount:
                topic = connection.topic
                self.types[topic] = connection.msgtype.rpartition("/")[2]
                self.counts[topic] = self.counts.get(topic, 0) + connection.msgcount

    def topics(self, *types: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types)

    def messages(
        self, topics: Collection[str], packed: Collection[str] = ()
    ) -> Iterator[tuple[str, float, Any]]:
        """Topic, time of recording in seconds, and message, in the order recorded.

        For the `packed` topics, a function stands in for the message, and unpacks it if called.
        """
        connections = [c for c in self._reader.connections if c.topic in topics]
        if not connections:  # rosbags would take this to mean all of them
            return
        with _reporting_damage():
            for connection, received, data in self._reader.messages(connections):
                topic = connection.topic
                unpack = partial(self._reader.deserialize, data, connection.msgtype)
                yield topic, received / 1e9, unpack if topic in packed else unpack()

    def first(self, topic: str) -> Any:
        for _, _, message in self.messages([topic]):
            return message
        raise InputError(f"the bag is damaged: it lists messages on {topic}, but holds none")


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    with needs_extra("bags", "reading a bag"):
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore
    if path.name == "metadata.yaml":
        path = path.parent
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise InputError("this folder has no metadata.yaml, so it is no bag; name the files in it")
    if path.is_file() and path.suffix not in SUFFIXES:
        raise InputError(f"a bag's name must end in lower case: rename it to {path.suffix.lower()}")
    with _reporting_damage():
        # Bags from before Iron hold no message definitions. The types read here never changed.
        types = get_typestore(Stores.ROS2_HUMBLE)
        types.register(get_types_from_msg(MAP_UPDATE, "map_msgs/msg/OccupancyGridUpdate"))
        reader = AnyReader([path], default_typestore=types)
        reader.open()
    try:
        yield Bag(reader)
    finally:
        reader.close()


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each storage and compression library raises its own kinds.
        raise InputError(
            f"the bag is cut short or damaged ({' '.join(str(error).split())[:200]}); "
            "try ros2 bag reindex, mcap recover or rosbag reindex on a copy"
        ) from error


def frame_of(message: Any) -> str:
    return message.header.frame_id.lstrip("/")  # ROS 1 allowed a leading slash.


def stamp_of(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def edge_of(stamped: Any) -> Edge:
    return frame_of(stamped), stamped.child_frame_id.lstrip("/")


def transform_of(stamped: Any) -> Transform:
    return _flatten(stamped.transform.translation, stamped.transform.rotation)


def pose_of(message: Any) -> Transform:
    pose = getattr(message.pose, "pose", message.pose)
    return _flatten(pose.position, pose.orientation)


def _flatten(place: Any, turn: Any) -> Transform:
    return place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w
