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


def pytest_sessionfinish(session, exitstatus):
    """colcon takes pytest's "no tests" for success, and pytest a run of nothing but skips."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    harmless = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if harmless and not reporter.stats.get("passed") and not session.config.option.collectonly:
        reporter.write_line("No test ran, which counts as a failure.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
