import numpy as np
import pytest

from ricci_planner_ros.core.memory.jump_filter import JumpFilter, TrustSettings


def stretches(xs, period):
    track = JumpFilter(0.2, TrustSettings())
    for i, x in enumerate(xs):
        track.add(x, 0.0, 0.0, i * period)
    return [stretch[:, 0].tolist() for stretch in track.take()]


@pytest.mark.parametrize(
    ("xs", "period", "expected"),
    [
        ([0, 0.25, 0.85, 1.1], 1.0, [[0, 0.25], [0.85, 1.1]]),  # slow, but through a wall
        ([0, 0.05, 0.3], 0.02, [[0, 0.05], [0.3]]),  # short, but too fast
        ([0, 0.35, 0.8, 1.3], 0.5, [[0, 0.35, 0.8, 1.3]]),  # long, but steady
        ([0, 0.001, -0.002, 0.05], 0.1, [[0, 0.05]]),  # parked
    ],
)
def test_only_believable_steps_join(xs, period, expected):
    assert stretches(xs, period) == expected


def test_stretches_join_across_takes_but_not_across_a_pause():
    track = JumpFilter(0.2, TrustSettings())
    taken = []
    for i, x in enumerate([0, 0.1, 0.1, 0.2]):
        if i == 3:
            track.interrupt()
        track.add(x, 0.0, 0.0, i)
        taken.append([np.round(stretch[:, 0], 3).tolist() for stretch in track.take()])
    assert taken == [[[0]], [[0, 0.1]], [], [[0.2]]]
