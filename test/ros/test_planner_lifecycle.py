"""Transitions, the bond, parameters and Nav2's services."""

import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from bond.msg import Status
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.msg import Costmap
from nav2_msgs.srv import ClearEntireCostmap, GetCostmap, IsPathValid
from nav_msgs.msg import OccupancyGrid
from planner_client import CORNER, Client, floor, stamped
from rcl_interfaces.srv import DescribeParameters, GetParameters
from sensor_msgs.msg import LaserScan, PointCloud2
from visualization_msgs.msg import Marker, MarkerArray

from ricci_planner_ros.ros import messages

BOND_TIMEOUT = 4.0  # s of silence after which Nav2 resets the whole stack


def is_valid(client, path):
    return client.graph.call(IsPathValid, "is_path_valid", IsPathValid.Request(path=path))


def test_every_transition_works_again_and_again(graph, tmp_path):
    client = Client(graph, track=CORNER, autostart=False, memory_file=str(tmp_path / "m.npz"))
    assert client.state() == "unconfigured"
    for _ in range(3):
        assert not client.send((4, 3), (0, 0)).accepted
        assert client.transition("configure")
        assert not client.send((4, 3), (0, 0)).accepted
        assert client.transition("activate")
        assert len(client.path((4, 3), (0, 0))) > 100
        assert client.transition("deactivate")
        assert client.transition("cleanup")
    assert client.transition("shutdown")
    assert client.state() == "finalized"
    assert client.process.stop() == 0


def test_a_transition_out_of_turn_is_refused_and_the_node_lives(graph):
    client = Client(graph, track=CORNER)
    request = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_CONFIGURE))
    assert not graph.call(ChangeState, f"{client.name}/change_state", request).success
    assert client.state() == "active"


def test_the_bond_holds_through_pauses_a_long_rebuild_and_a_stopped_clock(graph):
    beats = []
    graph.node.create_subscription(Status, "bond", lambda m: beats.append((time.time(), m)), 100)
    client = Client(graph, use_sim_time=True)
    instances = set()
    for _ in range(5):
        graph.until(lambda: beats and beats[-1][1].active, "a heartbeat")
        instances.add(beats[-1][1].instance_id)
        assert client.transition("deactivate")
        graph.until(lambda: not beats[-1][1].active, "the bond to be broken")
        assert client.transition("activate")
    assert len(instances) == 5
    assert {beat.id for _, beat in beats} == {"ricci_planner"}
    beats.clear()
    xy = floor(30, 30)
    client.give(xy)
    graph.until(lambda: client.sample_count() == len(xy), "the samples")
    assert all(beat.active for _, beat in beats)
    assert np.diff([heard for heard, _ in beats]).max() < BOND_TIMEOUT


@pytest.mark.parametrize("rate", [50, 500])
def test_a_flood_of_poses_starves_neither_the_bond_nor_learning(graph, rate):
    client = Client(graph)
    beats = graph.record(Status, "bond")
    client.drive([(x, 0) for x in np.linspace(0, 2, 2 * rate)], period=1 / rate)
    assert len(beats) >= 10
    assert client.path((0, 0))[0, :2] == pytest.approx((2, 0))


def test_a_live_change_is_validated_before_it_is_applied(graph):
    client = Client(graph, track=CORNER)
    for name, value, reason in [
        ("robot_radius", 0.3, "cleaned up"),
        ("min_clearance", 3.0, "robot radii"),
        ("tolerance", "wide", "type"),
        ("region_to_forget", "1 2", "RADIUS"),
    ]:
        result = client.set(name, value)
        assert not result.successful and reason in result.reason
    client.refuses((2, 0.6), (0, 0), code=204)
    assert client.set("tolerance", 1).successful
    assert client.path((2, 0.6), (0, 0))[-1, :2] == pytest.approx((2, 0), abs=0.06)
    assert client.set("min_clearance", 0.3).successful
    client.refuses((2, 0), (0, 0), code=203, says="0.30 m")

    request = DescribeParameters.Request(names=["tolerance"])
    about = graph.call(DescribeParameters, f"{client.name}/describe_parameters", request)
    assert about.descriptors[0].description and about.descriptors[0].floating_point_range
    request = GetParameters.Request(names=["planner_plugins"])
    plugins = graph.call(GetParameters, f"{client.name}/get_parameters", request)
    assert list(plugins.values[0].string_array_value) == ["GridBased"]


def test_without_a_radius_it_ends_with_a_plain_error(graph):
    node = graph.start("planner_node", pose_source="pose")
    node.wait(60)
    assert node.stop() == 1
    assert "robot_radius must be set" in node.output and "Traceback" not in node.output


def test_clearing_drops_hits_and_keeps_samples(graph):
    client = Client(graph, track=CORNER)
    client.drive([(0, 0), (0, 0)])
    path = client.ask((4, 3)).path
    assert is_valid(client, path).is_valid
    scan = LaserScan(angle_min=-0.1, angle_increment=0.01, range_max=8.0, ranges=[2.0] * 21)
    scan.header = stamped(0, 0, frame="base_link").header
    scan.header.stamp = messages.to_stamp(client.now())
    client.stand((0, 0), around=client.now())
    graph.publisher(LaserScan, "scan").publish(scan)
    graph.until(lambda: not is_valid(client, path).is_valid, "the hits")
    blocked = messages.read_path(path)[is_valid(client, path).invalid_pose_indices, 0]
    assert blocked.min() > 1.6 and blocked.max() < 2.4
    client.refuses((4, 3), code=208, says="obstacle")
    count = client.sample_count()
    graph.call(ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap")
    assert is_valid(client, path).is_valid
    assert client.sample_count() == count


def test_a_path_is_checked_from_the_robot_onwards(graph):
    client = Client(graph, track=CORNER)
    path = client.ask((4, 3), (0, 0)).path
    disc = Marker(header=path.header, type=Marker.CYLINDER, pose=messages.to_pose(1, 0))
    disc.scale.x = disc.scale.y = 0.3
    obstacles = graph.publisher(MarkerArray, "obstacles")
    obstacles.publish(MarkerArray(markers=[disc]))
    graph.until(lambda: not is_valid(client, path).is_valid, "the disc")
    client.refuses((1, 0), (0, 0), code=206)
    client.refuses((0, 0), (1, 0), code=205)
    client.drive([(3, 0)])
    assert is_valid(client, path).is_valid
    obstacles.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL)]))
    graph.until(lambda: client.ask((0, 0)).path.poses, "the disc to go")
    path.poses = []
    assert not is_valid(client, path).is_valid


def grid_of(cells, resolution=0.05):
    grid = OccupancyGrid(header=stamped(0, 0).header, data=cells.ravel().tolist())
    grid.info.height, grid.info.width = cells.shape
    grid.info.resolution = resolution
    return grid


def test_a_map_seeds_only_its_free_cells_and_a_keep_out_mask_is_obeyed(graph):
    cells = np.zeros((80, 240), int)
    cells[:, 200:] = -1
    client = Client(graph, seed_from_map=True)
    graph.publisher(OccupancyGrid, "map", messages.LATCHED).publish(grid_of(cells))
    graph.until(client.sample_count, "the map")
    assert np.abs(client.path((9, 1), (1, 1))[:, 1] - 1).max() < 0.1
    client.refuses((11, 1), (1, 1), code=204)
    cells[:50, 100:110] = 100
    graph.publisher(OccupancyGrid, "keepout_filter_mask", messages.LATCHED).publish(grid_of(cells))
    graph.until(lambda: client.path((9, 1), (1, 1))[:, 1].max() > 2.7, "a detour")


def test_every_grid_has_a_bounded_size(graph):
    client = Client(graph, track=[(x, x) for x in np.arange(0, 300, 1.0)])
    costmaps = graph.record(Costmap, "global_costmap/costmap_raw", messages.LATCHED)
    fields = graph.record(OccupancyGrid, f"{client.name}/field", messages.LATCHED)
    clouds = graph.record(PointCloud2, f"{client.name}/known_samples", messages.LATCHED)
    graph.until(lambda: costmaps and fields and clouds, "the visualization")
    assert clouds[0].width == client.sample_count()
    assert len(fields[0].data) <= 512**2
    for costmap in (costmaps[0], graph.call(GetCostmap, "global_costmap/get_costmap").map):
        about = costmap.metadata
        costs = np.array(costmap.data).reshape(about.size_y, about.size_x)
        assert max(costs.shape) <= 512
        middle = int((150 - about.origin.position.x) / about.resolution)
        assert costs[middle, middle] < 253
        assert costs[middle, 10] == 255
