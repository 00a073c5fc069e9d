import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ricci_planner_ros.sim.arm import round_an_object

DATA = Path(__file__).parents[1] / "data"
ENDS = "--start 0.3 0 0.15 1 0 0 0 --goal 0.8 0 0.15"


def test_learn_plan_and_show(run, monkeypatch):
    pytest.importorskip("jax")
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("ricci_planner_ros.skills.training.STEPS", 1500)
    np.save("shown.npy", round_an_object())
    assert "--quaternion-order" in run("skill learn shown.npy -o pour").err
    shutil.copy(DATA / "skill-v1.npz", "pour")
    learned = run("skill learn shown.npy -o pour --quaternion-order xyzw --tool-radius 0.02")
    assert "20 demonstrations with orientations" in learned.out
    line = f"skill plan pour {ENDS} --obstacle 0.55 0.16 0.21 0.08 --json -o m.csv --plot m.png"
    motion = json.loads(run(line).out)
    rows = np.loadtxt("m.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(
        rows, np.hstack([motion["positions"], motion["orientations"]]), atol=1e-6
    )
    assert rows[:, 1].min() < -0.1 and motion["clearance"] > 0
    assert run("skill show pour -o skill.png").status == 0
    assert min(Path(name).stat().st_size for name in ("m.png", "skill.png")) > 50_000


def test_refusals_and_bad_input_have_their_own_statuses(run):
    shutil.copy(DATA / "memory-v3.npz", "site")
    refused = run(f"skill plan {ENDS} 0 0 0 1 --json", DATA / "skill-v1.npz")
    assert refused.status == 1 and "--max-rotation" in refused.err
    assert run(f"skill plan site {ENDS}").status == 2
    assert "would be overwritten" in run("skill learn east.csv -o site").err
