"""A planner node's session inside the test's own process, where a test can make its parts fail."""

import threading
from contextlib import contextmanager

from planner_client import floor
from rclpy.parameter import Parameter

from ricci_planner_ros.core.errors import PlanningError, Suspended
from ricci_planner_ros.ros.parameters import Parameters
from ricci_planner_ros.ros.planner.session import Session
from ricci_planner_ros.ros.planner.settings import GROUPS

WEST, EAST = (0.5, 1.0), (5.5, 1.0)


class LocalPlanner:
    """It knows a floor of 6 m by 2 m, and is asked for the way from WEST to EAST."""

    def __init__(self, graph, has_costmap=False, **given):
        parameters = Parameters(graph.node, *GROUPS)
        given = {"robot_radius": 0.2, "pose_source": "pose"} | given
        graph.node.set_parameters([Parameter(name, value=value) for name, value in given.items()])
        self.graph, self.session = graph, Session(graph.node, parameters, has_costmap)
        self.context, self.planner = self.session.context, self.session.context.planner
        self.context.active = True
        self.on_worker(lambda: self.planner.add_samples(floor(6, 2)))

    def on_worker(self, job):
        return self.graph.result(self.context.worker.submit(job))

    def answer(self):
        """One of "open" and "shut", or else the reason why planning is suspended."""
        try:
            self.on_worker(lambda: self.session.plan(WEST, EAST, False, lambda: False))
        except PlanningError as refusal:
            return f"suspended: {refusal}" if isinstance(refusal, Suspended) else "shut"
        return "open"

    def until(self, *words):
        """Wait for an answer that has all these words, and return it."""
        answers = []

        def has_come():
            answers.append(self.answer())
            return all(word in answers[-1] for word in words)

        self.graph.until(has_come, f"an answer with {words}")
        return answers[-1]

    @property
    def warnings(self):
        return " ".join(list(self.context.health.warnings.values()))

    @contextmanager
    def busy(self):
        """The worker does nothing else during the block."""
        release = threading.Event()
        self.context.worker.post(release.wait)
        try:
            yield
        finally:
            release.set()


def out_of_memory(*_, **__):
    raise MemoryError
