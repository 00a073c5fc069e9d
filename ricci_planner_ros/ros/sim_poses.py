"""What a simulated robot says of its pose: the truth, a localiser's belief, and odometry."""

from dataclasses import dataclass

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from ..control.kinematics import Pose
from ..core.scan import Scan
from ..sim.localisation import ErrorModel, Localiser
from ..sim.sweep import Sweeper
from .messages import seconds, to_pose, to_quaternion, to_stamp

BASE = "base_link"


@dataclass
class SimulatedPoses:
    """Publishes a simulated robot's poses.

    `odom` has the localiser's pose in the global frame, and `true_pose` the truth.
    """

    node: Node
    model: ErrorModel
    sweeper: Sweeper
    frame: str

    def __post_init__(self) -> None:
        self._localiser: Localiser | None = None
        self._believed = self.node.create_publisher(Odometry, "odom", 100)
        self._true = self.node.create_publisher(PoseStamped, "true_pose", 100)

    def publish(self, stamp: Time, true: Pose, velocity: Twist | None = None) -> None:
        self._localiser = localiser = self._localiser or Localiser(true, self.model)
        localiser.follow(true)
        self.sweeper.follow(seconds(stamp), true)
        header = Header(stamp=stamp, frame_id=self.frame)
        odometry = Odometry(header=header, child_frame_id=BASE)
        odometry.pose.pose, odometry.twist.twist = to_pose(*localiser.pose), velocity or Twist()
        odometry.pose.covariance[[0, 7]] = localiser.stddev**2
        self._believed.publish(odometry)
        self._true.publish(PoseStamped(header=header, pose=to_pose(*true)))

    def scan_message(self, instant: Scan, frame: str) -> LaserScan:
        """A sweep that ends at the time of a scan taken all at once."""
        angles, duration = instant.angles, self.sweeper.duration
        return LaserScan(
            header=Header(stamp=to_stamp(max(instant.time - duration, 1e-9)), frame_id=frame),
            angle_min=float(angles[0]),
            angle_max=float(angles[-1]),
            angle_increment=float(angles[1] - angles[0]),
            time_increment=duration / (len(angles) - 1),
            range_min=instant.range_min,
            range_max=instant.range_max,
            ranges=self.sweeper.ranges(instant).tolist(),
        )

    def links(self, stamp: Time) -> tuple[TransformStamped, TransformStamped]:
        """map → odom and odom → base_link, as of the last `publish`."""
        assert self._localiser is not None
        odometry = self._localiser.odometry
        correction = self._localiser.correction.of_pose((0.0, 0.0, 0.0))
        return _link(stamp, "map", "odom", correction), _link(stamp, "odom", BASE, odometry)


def _link(stamp: Time, parent: str, child: str, pose: Pose) -> TransformStamped:
    link = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    link.transform.translation.x, link.transform.translation.y = float(pose[0]), float(pose[1])
    link.transform.rotation = to_quaternion(pose[2])
    return link
