import pytest


@pytest.fixture
def local(graph):
    """Makes a `LocalPlanner`, and closes it after the test."""
    from local_planner import LocalPlanner

    made = []

    def make(**how):
        made.append(LocalPlanner(graph, **how))
        return made[-1]

    yield make
    for planner in made:
        planner.session.close()
