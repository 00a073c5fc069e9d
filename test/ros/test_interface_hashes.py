"""The definitions in tools/interfaces must be the real ones on the wire."""

import json
import os

import pytest

packages = pytest.importorskip("ament_index_python.packages")

JAZZY = {
    "nav2_msgs/action/ComputePathToPose": "b11d50c914791956069419b8f4ad441e3c66fcfbd9461f8e87110b77dc6febe9",
    "nav2_msgs/action/ComputePathThroughPoses": "bb3cde2342f7eadfe65ed4dff5253edc37e44ae14a3fcee77272d7fef552440c",
    "nav2_msgs/srv/IsPathValid": "0949cf401a29b88bd6e2a8cd8c1df0ccd9374ca4e51557266eaab2b0a9db5778",
    "nav2_msgs/srv/ClearEntireCostmap": "553f54f9cadab44553fdf5627433fcb6701f71c1fc2eb55a7b4a004fdeeab952",
    "nav2_msgs/srv/GetCostmap": "1c3d7c36488ea60fb6ddf76482faf36cee004e29433fea60b8cee011fcd8ad73",
    "nav2_msgs/msg/Costmap": "d51bf7aecafdbb3f8f98215de648abe6d53f8db69156d6e143125d2ad2bf0027",
    "bond/msg/Status": "87eaccffa254ffffadc0b61600452e8251740f06c25659a2dbda4927fdb1f70a",
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
}


@pytest.mark.skipif(os.environ.get("ROS_DISTRO") != "jazzy", reason="the hashes are Jazzy's")
@pytest.mark.parametrize("name", JAZZY)
def test_type_hash_is_that_of_the_released_package(name):
    package, definition = name.split("/", 1)
    description = packages.get_package_share_path(package) / f"{definition}.json"
    hashes = {
        h["type_name"]: h["hash_string"] for h in json.loads(description.read_text())["type_hashes"]
    }
    assert hashes[name] == f"RIHS01_{JAZZY[name]}"
