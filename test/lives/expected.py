"""Failures that the memory is known to cause. They are counted, but do not fail a run.

Each has a condition on the facts of the life, never on its seed. Delete a row when its cause is
mended. A broken rule, a wrong blame and a stray exception are never expected.
"""

from .failure import Kind


def pose_error_spreads_floor(life, failure):
    """With no map, ground reaches into a wall by as much as the poses were off."""
    return not life.robot.map and 0 < failure.depth <= life.history.worst_error


# The cause, the kinds of failure that it explains, and its condition.
EXPECTED = [
    (
        "pose error lays floor in a wall",
        {Kind.CROSSES_WALL, Kind.OVERLAPS_WALL},
        pose_error_spreads_floor,
    ),
]


def known_cause(life, failure):
    """The first cause that explains a failure; empty if none does."""
    for cause, kinds, holds in EXPECTED:
        if failure.kind in kinds and holds(life, failure):
            return cause
    return ""
