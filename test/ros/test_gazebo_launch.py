"""What can be checked of the Gazebo launch file without ros_gz."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]


def test_every_bridged_topic_is_one_that_the_robot_has():
    yaml = pytest.importorskip("yaml")
    bridges = yaml.safe_load((ROOT / "config" / "gazebo_bridge.yaml").read_text())
    robot = ElementTree.parse(ROOT / "worlds" / "home.sdf")
    topics = {element.text for element in robot.iter() if element.tag.endswith("topic")}
    assert {bridge["topic_name"] for bridge in bridges} - topics == {"/clock"}


def test_a_missing_world_is_named(graph):
    pytest.importorskip("ros2launch")
    command = [shutil.which("ros2"), "launch", ROOT / "launch" / "gazebo.launch.py", "world:=attic"]
    launch = graph.launch("launch", command)
    assert launch.wait() != 0
    assert "world must be one of ['home', 'maze'] or a file, not 'attic'" in launch.output
