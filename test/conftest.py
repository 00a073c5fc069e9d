"""A test that needs ROS or tf2 starts with `pytest.importorskip("rclpy")`, or `("tf2_ros")`."""

import pytest

from ricci_planner_ros.demo.processes import isolate

isolate()


@pytest.fixture
def graph(tmp_path):
    """A private ROS graph. Every process started through it is ended after the test."""
    pytest.importorskip("rclpy")
    from ricci_planner_ros.demo.graph import Graph

    with Graph(tmp_path / "graph") as started:
        yield started
