import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
POSE_FILES = ROOT / "test" / "data" / "pose_files"
ROUND_THE_L = "plan east.csv north.csv --robot-radius 0.2 --start 0 0 --goal 4 3"


@pytest.mark.parametrize("path", sorted(POSE_FILES.iterdir()), ids=lambda path: path.name)
def test_every_layout_gives_the_plan_of_the_clean_file(run, path):
    line = "plan --robot-radius 0.2 --start 1 2 --goal 5 5 --json"
    clean, other = (json.loads(run(line, file).out) for file in (POSE_FILES / "clean.csv", path))
    np.testing.assert_allclose(other["points"], clean["points"], atol=1e-6)


def test_json_and_csv_hold_the_same_certified_path(run):
    status, out, err = run(f"{ROUND_THE_L} --track --json -o path.csv")
    plan = json.loads(out)
    assert (status, err, plan["certified"]) == (0, "", True)
    assert 6.7 < plan["length"] < 7.05
    assert 0.19 <= plan["clearance"] <= 0.2
    written = np.loadtxt("path.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(written, plan["points"], atol=1e-6)
    np.testing.assert_allclose(written[[0, -1]], [(0, 0), (4, 3)], atol=1e-6)


def test_a_refusal_suggests_track_only_where_that_gives_a_path(run):
    helped = run(f"{ROUND_THE_L} -o path.csv")
    hopeless = run("plan east.csv apart.csv --robot-radius 0.2 --start 0 0 --goal 0 2")
    assert (helped.status, hopeless.status) == (1, 1)
    assert "--track" in helped.err
    assert "--track" not in hopeless.err
    assert helped.err.count("\n") == 1
    assert not Path("path.csv").exists()


def test_a_path_that_stops_short_says_so(run):
    assert "from the goal" in run(f"{ROUND_THE_L} --track --goal 4 3.2").out


def test_an_unproven_path_says_where(run):
    line = "plan east.csv apart.csv --robot-radius 0.2 --start 0 0 --goal 0 2 --track"
    assert "NOT certified: unproven from (" in run(f"{line} --allow-unknown").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("plan east.csv --start 0 0 --goal 4 0", "--robot-radius"),
        (f"{ROUND_THE_L} --robot-radius 200", "--robot-radius must be from"),
        (f"{ROUND_THE_L} --goal 4", "--goal"),
        (f"{ROUND_THE_L} --goal nan 0", "finite"),
        (f"{ROUND_THE_L} -o nowhere/path.csv", "no folder"),
        (f"{ROUND_THE_L} -o east.csv", "is an input"),
        (f"{ROUND_THE_L} --plot path.doc", ".png"),
        ("plan absent.csv --robot-radius 0.2 --start 0 0 --goal 4 0", "absent.csv"),
    ],
)
def test_bad_input_is_one_line(run, line, cause):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_planning_needs_only_numpy_and_scipy_and_names_a_missing_extra(tmp_path):
    script = (
        "import sys\n"
        f"sys.path.insert(0, {str(ROOT)!r})\n"
        "sys.modules.update(dict.fromkeys(['matplotlib', 'PIL', 'yaml', 'rosbags', 'tqdm']))\n"
        "from ricci_planner_ros.cli.main import main\n"
        "sys.exit(main())"
    )
    command = [sys.executable, "-c", script, *ROUND_THE_L.split(), "--track"]
    plain, drawn = (
        subprocess.run(command + more, cwd=tmp_path, capture_output=True, text=True)
        for more in ([], ["--plot", "path.png"])
    )
    assert (plain.returncode, plain.stderr) == (0, "")
    assert (drawn.returncode, drawn.stderr.count("\n")) == (2, 1)
    assert "ricci_planner_ros[plot]" in drawn.stderr
