"""What the node learns as the robot moves, and how it keeps it."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid, Path
from planner_client import CORNER, Client, stamped
from std_srvs.srv import SetBool

from ricci_planner_ros import Planner
from ricci_planner_ros.ros.messages import LATCHED


def line(start, stop, y=0.0):
    return [(x, y) for x in np.linspace(start, stop, round(abs(stop - start) / 0.1) + 1)]


@pytest.fixture
def saved(tmp_path):
    planner = Planner(0.2)
    planner.frame, planner.site = "map", "depot"
    planner.add_track(CORNER)
    planner.save(tmp_path / "memory.npz")
    return tmp_path / "memory.npz"


@pytest.mark.parametrize(("jump", "period"), [(3.0, 0.1), (0.6, 0.1), (0.6, 1.0)])
def test_no_samples_along_a_jump_of_localisation(graph, jump, period):
    client = Client(graph)
    client.drive(line(0, 1) + line(1, 0, y=jump), period=period)
    client.refuses((0, 0), code=204)  # What came before the jump is taken back.
    assert len(client.path((1, jump))) > 15


def test_learning_pauses_while_unsure_and_on_request(graph):
    client = Client(graph)
    client.drive(line(0, 1))
    known = client.sample_count()
    client.drive(line(1, 2), stddev=2.0)
    assert "unsure" in client.diagnostics()["message"]
    assert graph.call(SetBool, f"{client.name}/collect", SetBool.Request(data=False)).success
    client.drive(line(2, 3))
    assert client.sample_count() == known
    assert graph.call(SetBool, f"{client.name}/collect", SetBool.Request(data=True)).success
    client.drive(line(3, 4))
    assert len(client.path((3, 0))) > 15
    client.refuses((0, 0), code=208, says="gap is 2.0")


def test_with_tf_it_learns_until_amcl_is_unsure(graph):
    tf2_ros = pytest.importorskip("tf2_ros")
    client = Client(graph, pose_source="tf")
    broadcaster = tf2_ros.TransformBroadcaster(graph.node)
    graph.until(broadcaster.pub_tf.get_subscription_count, "a listener on /tf")

    def drive(places):
        for x, _ in places:
            header = stamped(0, 0, time=client.now()).header
            moved = TransformStamped(header=header, child_frame_id="base_link")
            moved.transform.translation.x = x
            broadcaster.sendTransform(moved)
            graph.spin(0.25)
        return int(client.diagnostics(fresh=2)["samples"])

    known = drive(line(0, 1))
    assert len(client.path((0, 0))) > 20
    lost = PoseWithCovarianceStamped(header=stamped(0, 0).header)
    lost.pose.covariance[0] = 9.0
    graph.publisher(PoseWithCovarianceStamped, "amcl_pose", LATCHED).publish(lost)
    graph.until(
        lambda: drive([(1.0, 0.0)]) and "unsure" in client.diagnostics()["message"], "the pause"
    )
    assert drive(line(1, 2)) == known


def test_the_memory_is_saved_periodically_on_request_and_at_shutdown(graph, tmp_path):
    file = tmp_path / "new folder" / "memory.npz"
    client = Client(graph, memory_file=str(file), site="home", save_period=0.1)
    client.drive(line(0, 1))
    graph.until(lambda: file.exists() and Planner.load(file).sample_count == 11, "a save")
    assert client.set("save_period", 1000.0).successful
    client.drive(line(1, 2))
    assert client.command("save_memory").success
    assert Planner.load(file).sample_count == 21
    client.drive(line(2, 3))
    assert client.process.stop() == 0
    assert Planner.load(file).site == "home"
    assert len(Client(graph, memory_file=str(file)).path((3, 0), (0, 0))) > 60


def test_a_memory_in_odom_does_not_outlive_the_node(graph, tmp_path):
    settings = {"global_frame": "odom", "memory_file": str(tmp_path / "memory.npz")}
    client = Client(graph, **settings)
    client.drive(line(0, 2))
    assert "every run" in client.command("save_memory").message
    assert client.process.stop() == 0
    assert Client(graph, **settings).sample_count() == 0


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        ({"global_frame": "floor2"}, "frame 'map'"),
        ({"site": "home"}, "site 'depot'"),
        ({}, "damaged"),
    ],
)
def test_a_memory_that_cannot_be_used_is_never_overwritten(graph, saved, fault, says):
    if not fault:
        saved.write_bytes(saved.read_bytes()[:-200])
    before = saved.read_bytes()
    client = Client(graph, autostart=False, memory_file=str(saved), save_period=0.1, **fault)
    assert not client.transition("configure")
    assert client.state() == "unconfigured"
    client.process.stop()
    assert says in client.process.output
    assert saved.read_bytes() == before


def test_forgetting_keeps_a_backup(graph, saved):
    client = Client(graph, memory_file=str(saved))
    at_start = client.sample_count()
    client.drive(line(10, 11))
    assert "woke up 6.00 m off known ground" in client.diagnostics()["message"]

    def backup_of(reply):
        assert reply.success, reply.message
        return Planner.load(reply.message.split("the backup is ")[1]).sample_count

    assert not client.command("forget_region").success
    assert client.set("region_to_forget", "2 0 0.45").successful
    assert backup_of(client.command("forget_region")) == at_start + 11
    client.refuses((4, 3), (0, 0), code=208)
    assert backup_of(client.command("forget_session")) == at_start + 2
    assert client.sample_count() == Planner.load(saved).sample_count == at_start - 9
    assert backup_of(client.command("forget_all")) == at_start - 9
    assert client.sample_count() == 0


def test_at_the_cap_it_says_so_and_keeps_what_it_knew(graph):
    client = Client(graph, max_samples=11)
    client.drive(line(0, 3))
    assert "memory is full" in client.diagnostics()["message"]
    assert len(client.path((1, 0), (0, 0))) > 20


def test_restarts_do_not_count_a_samples_file_as_more_traffic(graph, tmp_path):
    settings = {"memory_file": str(tmp_path / "memory.npz"), "one_way": True}
    client = Client(graph, track=CORNER, **settings)
    for _ in range(3):
        assert all(client.transition(t) for t in ("deactivate", "cleanup", "configure", "activate"))
    assert len(client.path((0, 0), (4, 3))) > 100


def test_an_initial_pose_takes_back_what_the_old_belief_taught(graph):
    client = Client(graph)
    client.drive(line(0, 2))
    told = PoseWithCovarianceStamped(header=stamped(0, 0).header)
    told.pose.pose = stamped(2, 0.25).pose
    graph.publisher(PoseWithCovarianceStamped, "initialpose").publish(told)
    graph.until(lambda: client.sample_count() == 0, "the track to go")
    held = client.diagnostics()["held back: poses taken back when the localiser corrected itself"]
    assert int(held) >= 21


def test_a_corrected_trajectory_moves_the_track(graph):
    client = Client(graph)
    client.drive(line(0, 2))
    times = client.last_stamp - 0.2 * np.arange(21)[::-1]
    poses = [stamped(x, 1.0, time=time) for (x, _), time in zip(line(0, 2), times, strict=True)]
    publisher = graph.publisher(Path, "corrected_trajectory")
    publisher.publish(Path(header=poses[-1].header, poses=poses))
    graph.until(lambda: client.ask((1.9, 1), (0.1, 1)).path.poses, "the track to move")
    client.refuses((1, 0), (0.1, 1), code=204)


def test_a_map_is_respected_by_default_and_its_updates_are_followed(graph):
    client = Client(graph, track=line(0.5, 3.5, y=1.0))
    known, cells = client.sample_count(), np.zeros((20, 40), np.int8)
    cells[:, 20] = 100
    grid = OccupancyGrid(header=stamped(0, 0).header, data=cells.ravel().tolist())
    grid.info.resolution, grid.info.width, grid.info.height = 0.1, 40, 20
    graph.publisher(OccupancyGrid, "map", LATCHED).publish(grid)
    graph.until(lambda: not client.ask((3, 1), (1, 1)).path.poses, "the wall")
    client.refuses((3, 1), (1, 1), code=208, says="wall of the map")
    assert client.sample_count() == known
    door = OccupancyGridUpdate(header=grid.header, x=20, y=5, width=1, height=10, data=[0] * 10)
    graph.publisher(OccupancyGridUpdate, "map_updates").publish(door)
    graph.until(lambda: client.ask((3, 1), (1, 1)).path.poses, "the door")
