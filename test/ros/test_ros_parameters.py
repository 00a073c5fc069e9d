import pytest

pytest.importorskip("rclpy")

from rclpy.node import Node
from rclpy.parameter import Parameter

from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.core.settings import Settings
from ricci_planner_ros.ros.parameters import Parameters
from ricci_planner_ros.ros.poses import PoseSettings


@pytest.fixture
def declare(graph):
    nodes = []

    def declared(on_change=None, **values):
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        nodes.append(Node("owner", context=graph.context, parameter_overrides=overrides))
        return nodes[-1], Parameters(nodes[-1], Settings, PoseSettings, on_change=on_change)

    yield declared
    for node in nodes:
        node.destroy_node()


def change(node, **values):
    return node.set_parameters_atomically([Parameter(n, value=v) for n, v in values.items()])


def test_defaults_survive_the_trip_and_an_integer_serves_as_a_float(declare):
    node, parameters = declare(robot_radius=1)
    assert parameters.get(Settings) == Settings(robot_radius=1.0)
    assert parameters.get(PoseSettings) == PoseSettings()
    assert node.get_parameter("tolerance").value == -1
    assert node.get_parameter("pose_topic").value == ""


def test_descriptions_and_ranges_are_published(declare):
    descriptor = declare()[0].describe_parameter("pose_timeout")
    assert "stale" in descriptor.description
    assert descriptor.floating_point_range[0].to_value == 3600


def test_a_required_parameter_is_named_and_may_be_set_late(declare):
    node, parameters = declare()
    with pytest.raises(InputError, match="robot_radius must be set"):
        parameters.get(Settings)
    assert change(node, robot_radius=0.3).successful
    assert parameters.get(Settings).robot_radius == 0.3


@pytest.mark.parametrize("value", [-0.2, 99, "wide", True, float("nan"), [0.2]])
def test_a_bad_value_is_refused_at_start_and_live(declare, value):
    with pytest.raises(InputError, match="robot_radius must be"):
        declare(robot_radius=value)
    node, parameters = declare(robot_radius=0.2)
    assert not change(node, robot_radius=value).successful
    assert parameters.get(Settings).robot_radius == 0.2


def test_a_change_is_validated_as_a_whole(declare):
    changes = []
    node, parameters = declare(changes.append, robot_radius=0.2)
    result = change(node, pose_timeout=2.0, min_clearance=1.0)
    assert "min_clearance must be" in result.reason
    assert not changes
    assert parameters.get(PoseSettings).pose_timeout == 0.5
    assert change(node, robot_radius=0.5, min_clearance=1.0).successful
    assert changes == [Settings(robot_radius=0.5, min_clearance=1.0)]


def test_fixed_settings_change_only_after_release(declare):
    node, parameters = declare(robot_radius=0.2)
    parameters.fix("robot_radius", PoseSettings)
    assert "robot_radius cannot change" in change(node, robot_radius=0.3).reason
    assert not change(node, global_frame="odom").successful
    assert change(node, robot_radius=0.2, tolerance=0.1).successful
    parameters.release()
    assert change(node, robot_radius=0.3).successful
