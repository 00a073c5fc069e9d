"""A mask, marker or map that is not held stops planning with the reason, until it is held."""

import socket
from dataclasses import replace

import numpy as np
import pytest

from ricci_planner_ros.core import learner

pytest.importorskip("rclpy")

from local_planner import out_of_memory
from map_msgs.msg import OccupancyGridUpdate
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid
from planner_client import stamped
from visualization_msgs.msg import Marker, MarkerArray

from ricci_planner_ros.ros.messages import LATCHED
from ricci_planner_ros.ros.plugin.link import KNOWN, Frame, Kind, Link
from ricci_planner_ros.ros.plugin.server import PluginServer

INFO, OTHER_INFO = "costmap_filter_info", "keepout_costmap_filter_info"


def grid(wall=False, width=60):
    """It covers the floor, which a `wall` cuts in two. Any other `width` makes it malformed."""
    cells = np.zeros((40, 60), np.int8)
    cells[:, 30] = 100 if wall else 0
    message = OccupancyGrid(header=stamped(0, 0).header, data=cells.ravel().tolist())
    message.info.resolution, message.info.width, message.info.height = 0.1, width, 40
    message.info.origin = stamped(0, -1).pose
    return message


def naming(topic):
    return CostmapFilterInfo(type=0, filter_mask_topic=topic)


@pytest.mark.parametrize("topic", ["zones", "/keepout_filter_mask"])
def test_a_named_mask_stops_planning_from_the_infos_arrival_until_it_is_held(graph, local, topic):
    planner, infos = local(), graph.publisher(CostmapFilterInfo, INFO, LATCHED)
    assert planner.answer() == "open"
    with planner.busy():
        infos.publish(naming(topic))
        graph.until(lambda: planner.planner.suspensions, "the wait")
    assert f"{topic}, but none has come" in planner.answer()
    masks = graph.publisher(OccupancyGrid, topic, LATCHED)
    masks.publish(grid(width=7))
    assert "none has come" not in planner.until("cannot be obeyed", "2400 cells")
    masks.publish(grid(wall=True))
    planner.until("shut")
    infos.publish(naming(topic))  # It has come already, so the only wait is for the next one.
    graph.publisher(CostmapFilterInfo, OTHER_INFO, LATCHED).publish(naming("later"))
    assert topic not in planner.until("/later")


def test_an_info_that_names_another_topic_withdraws_the_old_wait_and_the_old_mask(graph, local):
    planner, infos = local(), graph.publisher(CostmapFilterInfo, INFO, LATCHED)
    graph.publisher(OccupancyGrid, "walled", LATCHED, listeners=0).publish(grid(wall=True))
    graph.publisher(OccupancyGrid, "empty", LATCHED, listeners=0).publish(grid())
    for topic, answer in [
        ("keepout_filter_mask", "none has come"),
        ("no such!", "no such! cannot be obeyed"),
        ("", "'' cannot be obeyed"),
        ("absent", "/absent"),
        ("walled", "shut"),
        ("empty", "open"),
        ("walled", "shut"),
    ]:
        infos.publish(naming(topic))
        planner.until(answer)
        assert len(planner.planner.suspensions) <= 1
    assert "/empty" not in [each.topic_name for each in graph.node.subscriptions]


@pytest.mark.parametrize("second_topic", [INFO, OTHER_INFO])
def test_the_masks_of_two_filters_are_both_awaited(graph, local, second_topic):
    planner = local()
    first, second = (graph.publisher(CostmapFilterInfo, t, LATCHED) for t in (INFO, second_topic))
    first.publish(naming("east"))
    second.publish(naming("west"))
    planner.until("/east", "/west")
    graph.publisher(OccupancyGrid, "west", LATCHED).publish(grid())
    graph.until(lambda: "/west" not in planner.answer())
    assert "/east" in planner.answer()
    graph.publisher(OccupancyGrid, "east", LATCHED).publish(grid())
    planner.until("open")


def test_a_mask_stays_while_another_info_still_names_it(graph, local):
    planner = local()
    first, second = (graph.publisher(CostmapFilterInfo, t, LATCHED) for t in (INFO, OTHER_INFO))
    first.publish(naming("zones"))
    graph.publisher(OccupancyGrid, "zones", LATCHED).publish(grid(wall=True))
    second.publish(naming("other"))
    planner.until("/other")
    second.publish(naming("/zones"))
    planner.until("shut")
    first.publish(naming("other"))
    planner.until("/other")
    graph.publisher(OccupancyGrid, "other", LATCHED).publish(grid())
    planner.until("shut")


def test_masks_and_markers_that_meet_a_fault_are_placed_once_it_has_passed(
    graph, local, monkeypatch
):
    planner, place = local(), stamped(9, 9)
    marker = Marker(header=place.header, pose=place.pose, type=Marker.SPHERE, ns="bin")
    marker.scale.x = 0.3
    with monkeypatch.context() as patch:
        patch.setattr(planner.planner, "set_obstacle", out_of_memory)
        patch.setattr(planner.planner, "remove_obstacle", out_of_memory)
        markers = MarkerArray(markers=[Marker(action=Marker.DELETE), marker])
        graph.publisher(MarkerArray, "obstacles").publish(markers)
        graph.publisher(OccupancyGrid, "keepout_filter_mask", LATCHED).publish(grid(wall=True))
        planner.until("bin/0 cannot be obeyed: MemoryError", "mask cannot be obeyed: MemoryError")
    assert planner.answer() == "shut"


def test_a_rule_whose_job_fails_unhandled_stops_planning_for_good(local, monkeypatch):
    planner = local()
    monkeypatch.setattr(planner.planner, "configure", out_of_memory)
    planner.session.retune(replace(planner.planner.settings, one_way=True))
    assert "restart the node: a change of parameters was lost: MemoryError" in planner.answer()


@pytest.mark.parametrize("failing", ["set", "patch", "reapply"])
def test_only_a_whole_map_lifts_the_stop_for_one_that_was_not_held(
    graph, local, monkeypatch, failing
):
    planner, live_map = local(), graph.publisher(OccupancyGrid, "map", LATCHED)
    updates = graph.publisher(OccupancyGridUpdate, "map_updates")
    update = OccupancyGridUpdate(width=1, height=1, data=[0])
    live_map.publish(grid(wall=True))
    planner.until("shut")
    with monkeypatch.context() as patch:
        patch.setattr(planner.context.recorder.live_map, failing, out_of_memory)
        if failing == "set":
            live_map.publish(grid())
        elif failing == "patch":
            updates.publish(update)
        else:
            patch.setattr(planner.session.storage._file, "back_up", lambda memory: "")
            patch.setattr(planner.planner, "drop", lambda recordings: None)
            planner.on_worker(planner.session.storage.forget_session)
        planner.until("the map cannot be respected: MemoryError")
    heard = graph.record(OccupancyGrid, "map")
    updates.publish(update)
    live_map.publish(OccupancyGrid(header=grid().header))
    graph.until(lambda: heard, "the empty map")
    assert "MemoryError" in planner.answer()
    live_map.publish(grid())
    planner.until("open")


def test_a_map_whose_floor_cannot_be_learned_is_learned_from_the_next(graph, local, monkeypatch):
    planner, maps = local(seed_from_map=True), graph.publisher(OccupancyGrid, "map", LATCHED)
    known = planner.planner.sample_count
    with monkeypatch.context() as patch:
        patch.setattr(learner, "ingest_map", out_of_memory)
        maps.publish(grid())
        planner.until("the map's floor cannot be learned: MemoryError")
    maps.publish(grid())
    planner.until("open")
    graph.until(lambda: planner.planner.sample_count > known, "the map's floor")


@pytest.mark.parametrize("failing", ["size", "set_obstacle", "borrow_floor", "refresh"])
def test_a_costmap_that_is_not_held_stops_planning_until_the_next(local, monkeypatch, failing):
    planner, cells = local(), bytes([KNOWN]) * 1200
    costmap = Frame(Kind.COSTMAP, 0, np.array([0, 0, 0.1, 60, 20]), cells)
    with socket.socket(socket.AF_UNIX) as unconnected:
        server = PluginServer(planner.session, Link(unconnected))
        server.take_costmap(costmap)
        assert planner.answer() == "open"
        with monkeypatch.context() as patch:
            if failing == "size":
                server.take_costmap(Frame(Kind.COSTMAP, 0, costmap.numbers, cells[1:]))
            else:
                patch.setattr(planner.planner, failing, out_of_memory)
                server.take_costmap(costmap)
            assert "the costmap cannot be obeyed" in planner.answer()
        server.take_costmap(costmap)
        assert planner.answer() == "open"
