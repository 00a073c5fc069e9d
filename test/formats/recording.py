"""Write small bags for the tests."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

UPRIGHT = (0.0, 0.0, 0.0, 1.0)


def turned(yaw):
    return 0.0, 0.0, np.sin(yaw / 2), np.cos(yaw / 2)


class Recording:
    """Collects messages, and writes them in order of time as `storage`: mcap, sqlite3 or bag."""

    def __init__(self, folder, storage="mcap"):
        self.storage = storage
        self.path = folder / ("run.bag" if storage == "bag" else "run")
        self._store = get_typestore(Stores.ROS1_NOETIC if storage == "bag" else Stores.ROS2_HUMBLE)
        if "tf2_msgs/msg/TFMessage" not in self._store.types:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self._store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
        self._messages = []
        self.clock_offset = 1000.0  # s from a message's stamp to its time of recording

    def tf(self, time, parent, child, x, y, z=0.0, turn=UPRIGHT, topic="/tf"):
        transform = self._geometry(
            "Transform", self._geometry("Vector3", x, y, z), self._geometry("Quaternion", *turn)
        )
        stamped = self._geometry("TransformStamped", self._header(time, parent), child, transform)
        self._add(topic, time, self._store.types["tf2_msgs/msg/TFMessage"]([stamped]))

    def pose(self, topic, time, frame, x, y, turn=UPRIGHT, stddev=None, z=0.0):
        pose = self._pose(x, y, turn, z)
        kind = "PoseStamped"
        if stddev is not None:
            pose = self._geometry("PoseWithCovariance", pose, np.eye(6).ravel() * stddev**2)
            kind = "PoseWithCovarianceStamped"
        self._add(topic, time, self._geometry(kind, self._header(time, frame), pose))

    def command(self, time, speed, turn_rate):
        parts = (self._geometry("Vector3", *v) for v in ((speed, 0.0, 0.0), (0.0, 0.0, turn_rate)))
        self._add("/cmd_vel", time, self._geometry("Twist", *parts))

    def scan(self, time, frame, angles, ranges, topic="/scan"):
        message = self._store.types["sensor_msgs/msg/LaserScan"](
            self._header(time, frame), angles[0], angles[-1], angles[1] - angles[0], 0.0, 0.0,
            0.05, 20.0, np.float32(ranges), np.float32([]),
        )  # fmt: skip
        self._add(topic, time, message)

    def odometry(self, time, x, y, child="base_link", stddev=0.0):
        pose = self._geometry("PoseWithCovariance", self._pose(x, y), np.eye(6).ravel() * stddev**2)
        still = self._geometry("Twist", *[self._geometry("Vector3", 0.0, 0.0, 0.0)] * 2)
        twist = self._geometry("TwistWithCovariance", still, np.zeros(36))
        kind = self._store.types["nav_msgs/msg/Odometry"]
        self._add("/odom", time, kind(self._header(time, "map"), child, pose, twist))

    def fix(self, time, latitude, longitude, status=2):
        types = self._store.types
        fields = types["sensor_msgs/msg/NavSatStatus"](status, 1), latitude, longitude, 500.0
        message = types["sensor_msgs/msg/NavSatFix"](
            self._header(time, "gps"), *fields, np.eye(3).ravel() * 1e-4, 2
        )
        self._add("/fix", time, message)

    def cloud(self, time, frame, points):
        types, data = self._store.types, np.float32(points).view(np.uint8).ravel()
        fields = [types["sensor_msgs/msg/PointField"](n, 4 * k, 7, 1) for k, n in enumerate("xyz")]
        message = types["sensor_msgs/msg/PointCloud2"](
            self._header(time, frame), 1, len(points), fields, False, 12, len(data), data, True
        )
        self._add(f"/{frame}/points", time, message)

    def map(self, time, free, topic="/map"):
        types, header = self._store.types, self._header(time, "map")
        rows, columns = free.cells.shape
        info = types["nav_msgs/msg/MapMetaData"](
            header.stamp, free.resolution, columns, rows, self._pose(*free.origin)
        )
        cells = np.where(free.cells, 0, 100).astype(np.int8).ravel()
        self._add(topic, time, types["nav_msgs/msg/OccupancyGrid"](header, info, cells))

    def trajectory(self, time, rows, topic="/corrected_trajectory"):
        poses = [
            self._geometry("PoseStamped", self._header(then, "map"), self._pose(x, y))
            for then, x, y in rows
        ]
        self._add(
            topic, time, self._store.types["nav_msgs/msg/Path"](self._header(time, "map"), poses)
        )

    def write(self):
        if self.storage == "bag":
            writer, serialize = rosbag1.Writer(self.path), self._store.serialize_ros1
        else:
            plugin = rosbag2.StoragePlugin[self.storage.upper()]
            writer = rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
            serialize = self._store.serialize_cdr
        connections = {}
        with writer:
            for received, topic, message in sorted(self._messages, key=lambda entry: entry[0]):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self._store)
                writer.write(connections[topic], received, serialize(message, kind))
        return self.path

    def _add(self, topic, time, message):
        self._messages.append((round((time + self.clock_offset) * 1e9), topic, message))

    def _pose(self, x, y, turn=UPRIGHT, z=0.0):
        point = self._geometry("Point", x, y, z)
        return self._geometry("Pose", point, self._geometry("Quaternion", *turn))

    def _geometry(self, kind, *fields):
        return self._store.types[f"geometry_msgs/msg/{kind}"](*fields)

    def _header(self, time, frame):
        stamp = self._store.types["builtin_interfaces/msg/Time"](*divmod(round(time * 1e9), 10**9))
        sequence = [0] if self.storage == "bag" else []
        return self._store.types["std_msgs/msg/Header"](*sequence, stamp, frame)
