"""Talk to a planner node as Nav2 and a robot would."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped, PoseWithCovarianceStamped, TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from ricci_planner_ros.ros import messages

CORNER = [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (4, 1), (4, 2), (4, 3)]


def stamped(x, y, yaw=0.0, frame="map", time=0.0):
    header = Header(frame_id=frame, stamp=messages.to_stamp(time))
    return PoseStamped(header=header, pose=messages.to_pose(x, y, yaw))


def link(parent, child, x=0.0, yaw=0.0, time=0.0):
    moved = TransformStamped(
        header=stamped(0, 0, frame=parent, time=time).header, child_frame_id=child
    )
    moved.transform.translation.x, moved.transform.rotation = float(x), messages.to_quaternion(yaw)
    return TFMessage(transforms=[moved])


def as_stamped(place):
    return place if isinstance(place, PoseStamped) else stamped(*place)


def floor(width, height, step=0.15):
    return np.mgrid[0:width:step, 0:height:step].reshape(2, -1).T


class Client:
    def __init__(self, graph, *ros_args, track=None, samples=None, namespace="", **parameters):
        self.graph, self.namespace = graph, namespace
        self.name = f"{namespace}/ricci_planner"
        rows = samples if track is None else track
        if rows is not None:
            file = graph.folder / "samples.csv"
            np.savetxt(file, rows, delimiter=",", header="x,y", comments="")
            parameters |= {"samples_file": str(file), "samples_are_track": track is not None}
        if namespace:
            ros_args += ("-r", f"__ns:={namespace}")
        usual = {"robot_radius": 0.2, "pose_source": "pose_with_covariance", "pose_timeout": 900.0}
        self.frame = parameters.get("global_frame", "map")
        self.process = graph.start("planner_node", *ros_args, **usual | parameters)
        self._diagnostics = graph.record(DiagnosticArray, "/diagnostics")
        self._poses = None
        self.state()

    def send(self, goal, start=None, **fields):
        """The handle of a goal. A list of goals goes to compute_path_through_poses."""
        if isinstance(goal, list):
            kind, name = ComputePathThroughPoses, "compute_path_through_poses"
            request = kind.Goal(**fields)
            getattr(request.goals, "goals", request.goals).extend(map(as_stamped, goal))
        else:
            kind, name = ComputePathToPose, "compute_path_to_pose"
            request = kind.Goal(goal=as_stamped(goal), **fields)
        if start is not None:
            request.start, request.use_start = as_stamped(start), True
        action = self.graph.action(kind, f"{self.namespace}/{name}")
        return self.graph.result(action.send_goal_async(request))

    def ask(self, goal, start=None, **fields):
        return self.graph.result(self.send(goal, start, **fields).get_result_async()).result

    def path(self, goal, start=None, **fields):
        result = self.ask(goal, start, **fields)
        assert result.path.poses, getattr(result, "error_msg", "refused")
        return messages.read_path(result.path)

    def refuses(self, goal, start=None, *, code, says="", **fields):
        result = self.ask(goal, start, **fields)
        assert not result.path.poses
        if hasattr(result, "error_code"):  # Humble has neither field.
            assert result.error_code == code, result.error_msg
            assert says in result.error_msg

    def now(self):
        return self.graph.node.get_clock().now().nanoseconds / 1e9

    def drive(self, places, stddev=0.05, period=0.2, wait=True):
        """Report poses, stamped `period` apart, and wait until the node has seen the last."""
        if self._poses is None:
            topic = f"{self.namespace}/amcl_pose"
            self._poses = self.graph.publisher(PoseWithCovarianceStamped, topic, 200)
            self.last_stamp = self.now() - 300
            while self.diagnostics()["pose age (s)"] == "inf":  # The first may be lost.
                self._report(places[0], stddev, period)
        for place in places:
            self._report(place, stddev, period)
        if wait:
            self.diagnostics(fresh=2)

    def _report(self, place, stddev, period):
        self.last_stamp += period
        pose = stamped(*place, frame=self.frame, time=self.last_stamp)
        message = PoseWithCovarianceStamped(header=pose.header)
        message.pose.pose = pose.pose
        message.pose.covariance[[0, 7]] = stddev**2
        self._poses.publish(message)
        self.graph.executor.spin_once(timeout_sec=min(period, 0.005))

    def stand(self, place, around):
        """Report one place just before and just after a time."""
        self.last_stamp = around - 0.2
        self.drive([place] * 3, period=0.1, wait=False)

    def give(self, xy):
        poses = [messages.to_pose(x, y) for x, y in xy]
        publisher = self.graph.publisher(PoseArray, f"{self.namespace}/samples")
        publisher.publish(PoseArray(header=Header(frame_id=self.frame), poses=poses))

    def diagnostics(self, fresh=1):
        self.graph.spin(0.05)
        wanted = len(self._diagnostics) + fresh
        self.graph.until(lambda: len(self._diagnostics) >= wanted, "diagnostics")
        status = self._diagnostics[-1].status[0]
        return messages.status_values(status) | {"message": status.message}

    def sample_count(self):
        return int(self.diagnostics()["samples"])

    def command(self, service):
        return self.graph.call(Trigger, f"{self.name}/{service}")

    def state(self):
        return self.graph.call(GetState, f"{self.name}/get_state").current_state.label

    def transition(self, label):
        request = ChangeState.Request(transition=Transition(label=label))
        return self.graph.call(ChangeState, f"{self.name}/change_state", request).success

    def set(self, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.graph.call(SetParameters, f"{self.name}/set_parameters", request).results[0]
