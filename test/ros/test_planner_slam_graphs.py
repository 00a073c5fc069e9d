import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Path
from planner_client import Client, stamped
from visualization_msgs.msg import Marker, MarkerArray

X = np.cumsum(np.random.default_rng(0).uniform(0.06, 0.1, 37)).tolist()
TOOLBOX = "slam_toolbox/graph_visualization"


def graph_of(topic, xs, y, time, frame="map"):
    poses = [stamped(x, y, frame=frame, time=time) for x in xs]
    header = poses[0].header
    if topic.endswith("mapPath"):
        return Path(header=header, poses=poses)
    if topic == TOOLBOX:
        nodes = [
            Marker(header=header, ns="slam_toolbox", id=k, pose=pose.pose)
            for k, pose in enumerate(poses)
        ]
        return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *nodes])
    points = [pose.pose.position for pose in poses]
    return MarkerArray(markers=[Marker(header=header, ns="Trajectory 0", points=points)])


@pytest.mark.parametrize("topic", [TOOLBOX, "trajectory_node_list", "rtabmap/mapPath"])
def test_a_graph_moves_the_track(graph, topic):
    client = Client(graph)
    publisher = graph.publisher(Path if topic.endswith("mapPath") else MarkerArray, topic)
    client.drive([(X[0], 0)])
    announcer = graph.publisher(PoseWithCovarianceStamped, "pose", listeners=int(topic == TOOLBOX))
    for end in range(1, len(X) + 1, 3):
        client.drive([(x, 0) for x in X[max(end - 3, 0) : end]], wait=False)
        node = stamped(X[end - 1], 0, time=client.last_stamp)
        announced = PoseWithCovarianceStamped(header=node.header)
        announced.pose.pose = node.pose
        announcer.publish(announced)
        graph.spin(0.3)
        publisher.publish(graph_of(topic, X[:end:3], 0, client.last_stamp))
        client.drive([(X[end - 1], 0)], period=0.05, wait=False)
        graph.spin(0.4)
    publisher.publish(graph_of(topic, X[::3], 1, client.last_stamp))
    graph.until(lambda: client.ask((2.2, 1), (1, 1)).path.poses, "the track to move")
    client.refuses((1.5, 0), (1, 1), code=204)


def test_a_graph_in_another_frame_is_reported(graph):
    client = Client(graph)
    client.drive([(0, 0)])
    graph.publisher(MarkerArray, TOOLBOX).publish(graph_of(TOOLBOX, X, 0, 1.0, "other/map"))
    graph.until(lambda: "frame 'other/map'" in client.diagnostics()["message"], "the warning")


def test_a_pose_topic_of_another_type_is_left_alone(graph):
    client = Client(graph, pose_source="pose")
    graph.publisher(MarkerArray, TOOLBOX)
    publisher = graph.publisher(PoseStamped, "pose")
    for x in X:
        publisher.publish(stamped(x, 0, time=client.now()))
        graph.spin(0.1)
    graph.until(lambda: client.ask((2.2, 0), (1, 0)).path.poses, "the track")
