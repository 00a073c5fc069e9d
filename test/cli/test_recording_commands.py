"""List, compare, drop and forget."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ricci_planner_ros import Planner
from ricci_planner_ros.formats.memory_backups import sole_writer
from ricci_planner_ros.sim.ground_truth import walk

LEARN = "--track --robot-radius 0.2 -o site.ricci"
ACROSS = "plan site.ricci --start 0 0 --goal 4 3"


@pytest.fixture(autouse=True)
def site(run, tracks):
    assert run(f"learn east.csv north.csv {LEARN}").status == 0


def listed(run):
    return json.loads(run("recordings site.ricci --json").out)


def test_each_file_is_a_recording_and_is_learned_once(run):
    before = listed(run)
    assert [(each["name"], each["metres"]) for each in before] == [
        ("east.csv", 4),
        ("north.csv", 3),
    ]
    shutil.copy("east.csv", "copy.csv")
    assert "already in the recording east.csv" in run(f"learn copy.csv {LEARN}").out
    assert listed(run) == before
    assert "north.csv" in run("recordings site.ricci").out.splitlines()[2]


@pytest.mark.parametrize(
    "command", ["drop site.ricci north.csv", "forget site.ricci --region 4 2 .5"]
)
def test_it_backs_up_before_it_removes(run, command):
    whole = Path("site.ricci").read_bytes()
    assert run(ACROSS).status == 0 and run(command).status == 0 and run(ACROSS).status == 1
    (backup,) = Path().glob("site.ricci.backup-*")
    assert backup.read_bytes() == whole


def test_a_dropped_file_can_be_learned_again(run):
    run("drop site.ricci north.csv")
    run(f"learn north.csv {LEARN}")
    assert run(ACROSS).status == 0


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("drop site.ricci east.csv west.csv", "no recording named 'west.csv'"),
        ("forget site.ricci --region 1 2", "X Y RADIUS"),
        ("drop east.csv east.csv", "not a saved memory"),
        ("drop nothing.ricci east.csv", "no such file"),
        ("compare site.ricci east.csv -o site.ricci", "would be overwritten"),
    ],
)
def test_a_mistake_changes_nothing(run, command, says):
    whole, outcome = Path("site.ricci").read_bytes(), run(command)
    assert outcome.status == 2 and says in outcome.err
    assert Path("site.ricci").read_bytes() == whole and not list(Path().glob("*backup*"))


def test_a_memory_that_a_node_holds_is_not_touched(run):
    with sole_writer(Path("site.ricci")):
        assert "in use" in run("drop site.ricci east.csv").err


def test_a_days_offset_is_named_and_drawn(run):
    pytest.importorskip("matplotlib")
    route = walk([(0, 9), (9, 9), (9, 15), (4, 15), (4, 19), (-2, 19), (-2, 13)], 0.1)
    for name, offset in ("monday.csv", 0), ("tuesday.csv", 1.2):
        np.savetxt(name, route + offset, delimiter=",", header="x,y", comments="")
        outcome = run(f"learn {name} {LEARN}")
    assert "tuesday.csv was moved by 1.70 m" in outcome.err
    assert run("compare site.ricci tuesday.csv -o day.png").status == 0
    assert Path("day.png").stat().st_size > 10_000


def test_a_file_with_a_fault_leaves_nothing_of_itself():
    from ricci_planner_ros.formats.learn import learn_file

    planner = Planner.load("site.ricci")
    count = planner.sample_count
    Path("bad.csv").write_text("x,y\n" + "9,9\n9.5,9\n" * 60_000 + "1e30,2\n")
    with pytest.raises(ValueError, match=r"bad\.csv"):
        learn_file(planner, "bad.csv")
    assert planner.sample_count == count and len(planner.recordings) == 2
