from pathlib import Path

import numpy as np
import pytest

from ricci_planner_ros.qprl import Policy
from ricci_planner_ros.qprl.driving import state_of
from ricci_planner_ros.sim.slope import wander


def test_learn_and_show(run):
    pytest.importorskip("jax")
    pytest.importorskip("matplotlib")
    rows = np.column_stack(wander(900)[:4])
    np.savetxt("log.csv", rows, delimiter=",", header="time,x,y,yaw,v,w,z", comments="")
    learned = run("policy learn log.csv -o slope --steps 500")
    assert learned.status == 0 and "nothing about it is proved" in learned.out
    low, high = (Policy.load("slope").potential(state_of((1.2, y, 0))) for y in (1, 4))
    assert high - low > 2
    assert run("policy show slope --goal 1 1 -o slope.png").status == 0
    assert Path("slope.png").stat().st_size > 30_000
    assert "far from all" in run("policy show slope --goal 50 1 -o slope.png").err
    assert "no column is clearly" in run("policy learn east.csv -o slope").err
