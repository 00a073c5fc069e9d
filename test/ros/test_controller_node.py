"""The controller as a process. The test plays the base, and steps the clock itself."""

import math
import signal

import pytest

from ricci_planner_ros.control.kinematics import STOP

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty, Header
from std_srvs.srv import Trigger

from ricci_planner_ros.ros.messages import LATCHED, seconds, status_values, to_path, to_stamp
from ricci_planner_ros.ros.velocity import read_command

AHEAD = [(0, 0, 0), (3, 0, 0)]
PERIOD = 0.05


class Base:
    """A robot held at the origin, with its wheels off the ground."""

    def __init__(self, graph, kind=Twist, use_scan=False, **parameters):
        self.graph, self.steps = graph, 1000
        self.process = graph.start(
            "controller_node",
            robot_radius=0.2,
            pose_source="odometry",
            use_sim_time=True,
            use_scan=use_scan,
            progress_timeout=3600,
            enable_stamped_cmd_vel=kind is TwistStamped,
            **parameters,
        )
        self.sent = graph.record(kind, "cmd_vel")
        self.reports = graph.record(DiagnosticStatus, "controller_status", LATCHED)
        self.clock = graph.publisher(Clock, "/clock")
        self.odometry = graph.publisher(Odometry, "odom")
        self.laser = graph.publisher(LaserScan, "scan", listeners=use_scan)
        self.waypoints = graph.publisher(Path, "waypoints")
        graph.until(lambda: self.reports, "the first status")

    def header(self, frame="map"):
        return Header(stamp=to_stamp(self.steps * PERIOD), frame_id=frame)

    @property
    def state(self):
        return status_values(self.reports[-1])["state"]

    def moving(self):
        return bool(self.sent) and read_command(self.sent[-1]) != STOP

    def stopped(self):
        return bool(self.sent) and not self.moving()

    def run(self, until, poses=True, ranges=None):
        """Let time pass, with or without poses and scans, until the condition holds."""

        def step():
            self.steps += 1
            if poses:
                self.odometry.publish(Odometry(header=self.header()))
            self.clock.publish(Clock(clock=self.header().stamp))
            if ranges:
                scan = LaserScan(header=self.header("base_link"), range_max=9.0, ranges=ranges)
                self.laser.publish(scan)
            self.graph.spin(0.01)
            return until()

        self.graph.until(step)

    def order(self, poses=AHEAD, frame="map"):
        """Send a path, and return the controller's verdict on it."""
        path = to_path(poses, self.header(frame))
        stamp = str(self.steps * 50_000_000)
        self.waypoints.publish(path)
        self.run(lambda: status_values(self.reports[-1])["path_stamp"] == stamp)
        return self.state

    def set_off(self):
        self.graph.until(lambda: self.order() == "following")  # Once it has had a pose.
        self.run(self.moving)
        return self


@pytest.mark.parametrize("kind", [Twist, TwistStamped])
def test_one_parameter_chooses_the_message_and_stamps_are_current(graph, kind):
    base = Base(graph, kind).set_off()
    assert read_command(base.sent[-1]).speed > 0
    if kind is TwistStamped:
        later = base.steps * PERIOD + 1
        base.run(lambda: seconds(base.sent[-1].header.stamp) > later)
        assert seconds(base.sent[-1].header.stamp) <= base.steps * PERIOD + 1e-6
        assert base.sent[-1].header.frame_id == "base_link"


def test_stale_poses_stop_the_robot_until_they_return(graph):
    base = Base(graph).set_off()
    base.run(lambda: base.stopped() and base.state == "blocked", poses=False)
    assert "pose is stale" in base.reports[-1].message
    base.run(lambda: base.moving() and base.state == "following")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_shutdown_in_mid_drive_ends_with_a_zero_command(graph, how):
    base = Base(graph).set_off()
    assert base.process.stop(how) == 0
    graph.until(base.stopped, "a zero command")
    assert "Traceback" not in base.process.output


def test_cancelling_and_bad_paths_stop_the_robot(graph):
    base = Base(graph).set_off()
    assert graph.call(Trigger, "cancel_drive").success
    base.run(lambda: base.stopped() and base.state == "cancelled")
    for path, frame, state, cause in [
        ([], "map", "cancelled", "empty path"),
        ([(0, 1, 0), (3, 1, 0)], "map", "rejected", "starts 1.00 m away"),
        (AHEAD, "odom", "rejected", "frame 'odom'"),
        ([(0, 0, 0), (math.nan, 0, 0)], "map", "rejected", "pose 1 of the path"),
    ]:
        assert base.set_off().order(path, frame) == state
        assert cause in base.reports[-1].message
        base.run(base.stopped)


def test_an_obstacle_a_silent_laser_and_a_blind_one_each_stop_the_robot(graph):
    base = Base(graph, use_scan=True)

    def held(cause):
        return lambda: base.stopped() and cause in base.reports[-1].message

    graph.until(lambda: base.order() != "rejected")
    base.run(held("use_scan:=false"))
    assert all(read_command(command) == STOP for command in base.sent)
    for ranges, cause in ([0.25], "in the way"), (None, "no usable scan"), ([math.nan], "beam"):
        base.run(lambda: base.moving() and base.state == "following", ranges=[math.inf])
        base.run(held(cause), ranges=ranges)
        assert base.state == "blocked"


def test_a_second_laser_that_cannot_be_placed_stops_the_robot(graph):
    base = Base(graph, use_scan=True)
    graph.until(lambda: base.order() != "rejected")
    base.run(base.moving, ranges=[math.inf])
    base.laser.publish(LaserScan(header=base.header("rear"), range_max=9.0, ranges=[1.0]))
    base.run(lambda: base.stopped() and "from rear" in base.reports[-1].message, ranges=[math.inf])


def test_a_silent_planner_ends_the_drive(graph):
    base = Base(graph).set_off()
    heart = graph.publisher(Empty, "planner_heartbeat")
    graph.node.create_timer(2.0, lambda: heart.publish(Empty()))  # Slower than the timeout.
    base.run(lambda: base.stopped() and base.state == "failed")
    assert "heartbeat" in base.reports[-1].message


def test_the_speed_limit_changes_live(graph):
    base = Base(graph).set_off()
    changes = [Parameter("max_speed", value=v).to_parameter_msg() for v in (0.1, 50)]
    request = SetParameters.Request(parameters=changes)
    reply = graph.call(SetParameters, "ricci_controller/set_parameters", request)
    assert [result.successful for result in reply.results] == [True, False]
    base.run(lambda: [read_command(m).speed for m in base.sent[-5:]] == [0.1] * 5)


@pytest.mark.parametrize("pose_rate", [50, 500])
def test_each_control_period_gets_one_command_whatever_the_pose_rate(graph, pose_rate):
    base = Base(graph, TwistStamped, pose_timeout=60).set_off()
    for _ in range(20):
        start = base.steps * PERIOD
        for tick in range(math.floor(start * pose_rate), math.floor((start + PERIOD) * pose_rate)):
            header = Header(stamp=to_stamp(tick / pose_rate), frame_id="map")
            base.odometry.publish(Odometry(header=header))
        base.steps += 1
        base.clock.publish(Clock(clock=base.header().stamp))
        graph.until(lambda: base.sent[-1].header.stamp == base.header().stamp, "a command")
    stamps = [round(seconds(message.header.stamp) / PERIOD) for message in base.sent[-20:]]
    assert stamps == list(range(base.steps - 19, base.steps + 1))
    assert base.moving()


def test_without_a_radius_it_refuses_to_start(graph):
    process = graph.start("controller_node", pose_source="odometry")
    assert process.wait() == 1
    assert "robot_radius must be set" in process.output
    assert "Traceback" not in process.output
