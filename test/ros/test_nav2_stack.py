"""What replace mode makes of Nav2's parameter files, and the trees of beside mode."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from ricci_planner_ros import InputError
from ricci_planner_ros.ros.nav2_stack import Nav2Stack

SPEED = {"plugin": "nav2_costmap_2d::SpeedFilter", "filter_info_topic": "/speed_info"}
KEEPOUT = {"plugin": "nav2_costmap_2d::KeepoutFilter", "filter_info_topic": "/zones_info"}


def file_with(**sections):
    tree = {
        name: {"ros__parameters": own} for name, own in {"bt_navigator": {}, **sections}.items()
    }
    return {name: {name: own} if "costmap" in name else own for name, own in tree.items()}


def local_of(stack):
    return stack.parameters["local_costmap"]["local_costmap"]["ros__parameters"]


def test_the_servers_that_the_stock_trees_need_start_with_no_section():
    stack = Nav2Stack(file_with(controller_server={}, recoveries_server={}))
    assert {"behavior_server", "smoother_server", "velocity_smoother"} <= set(stack.servers)
    assert not {"collision_monitor", "docking_server", "route_server"} & set(stack.servers)
    assert ("cmd_vel_smoothed", "cmd_vel") in stack.remappings("velocity_smoother")


@pytest.mark.parametrize("monitor", [{}, {"cmd_vel_in_topic": "cmd_vel_raw"}])
def test_commands_reach_the_collision_monitor_wherever_it_listens(monitor):
    stack = Nav2Stack(file_with(collision_monitor=monitor))
    listens = stack.parameters["collision_monitor"]["ros__parameters"]["cmd_vel_in_topic"]
    assert listens == monitor.get("cmd_vel_in_topic", listens) != "cmd_vel"
    assert ("cmd_vel_smoothed", listens) in stack.remappings("velocity_smoother")


@pytest.mark.parametrize("slow", [{"slow": SPEED}, {f"slow.{k}": v for k, v in SPEED.items()}])
def test_speed_zones_move_to_the_local_costmap_and_keep_outs_to_the_planner(slow):
    costmap = {"filters": ["zones", "slow"], "zones": KEEPOUT, **slow}
    local = {"filters": ["zones"], "zones": KEEPOUT}
    stack = Nav2Stack(file_with(global_costmap=costmap, local_costmap=local))
    assert [local_of(stack)[name] for name in local_of(stack)["filters"]] == [KEEPOUT, SPEED]
    assert stack.keepout_info_topics == ["/zones_info"]


def test_a_disabled_filter_is_left_and_one_with_nowhere_to_go_is_an_error():
    off = {"filters": ["slow"], "slow": SPEED | {"enabled": False}}
    assert not local_of(Nav2Stack(file_with(global_costmap=off, local_costmap={})))
    with pytest.raises(InputError, match="slow needs a local_costmap"):
        Nav2Stack(file_with(global_costmap=off | {"slow": SPEED}))


@pytest.mark.parametrize("content", [None, [], {"amcl": {"ros__parameters": {}}}])
def test_a_file_that_is_not_nav2s_is_refused(content):
    with pytest.raises(InputError, match="bt_navigator"):
        Nav2Stack(content)


@pytest.mark.parametrize(
    ("file", "ports"),
    [("ricci_first", {"error_code_id"}), ("ricci_first_kilted", {"error_code_id", "error_msg"})],
)
def test_either_planner_overwrites_the_error_of_the_other(file, ports):
    tree = ElementTree.parse(Path(__file__).parents[2] / "behavior_trees" / f"{file}.xml")
    ours, stock = tree.iter("ComputePathToPose")
    assert all(ours.attrib[port] == stock.attrib[port] for port in ports)
    for action in ("FollowPath", "Spin", "BackUp"):
        assert {port for port in next(tree.iter(action)).attrib if "error" in port} == ports
