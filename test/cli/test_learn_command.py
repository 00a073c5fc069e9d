import json
import tracemalloc
from pathlib import Path

import pytest

from ricci_planner_ros import Planner
from ricci_planner_ros.cli import commands

FIRST = "learn east.csv --track --robot-radius 0.2 -o site.ricci"


def test_learning_adds_to_a_memory(run):
    run(FIRST)
    assert run("plan site.ricci --start 0 0 --goal 4 3").status == 1
    assert run("learn north.csv --track -o site.ricci").status == 0
    assert run("plan site.ricci --start 0 0 --goal 4 3").status == 0


def test_memories_merge_and_keep_their_own_radius(run):
    run(FIRST)
    run("learn north.csv --track --robot-radius 0.1 -o small.ricci")
    assert run("learn site.ricci small.ricci -o fleet.ricci").status == 0
    assert run("plan fleet.ricci --start 0 0 --goal 4 3").status == 1
    assert run("plan fleet.ricci --start 0 0 --goal 4 3 --robot-radius 0.08").status == 0


@pytest.mark.parametrize(
    ("name", "content", "more", "cause"),
    [
        ("empty.csv", b"", "", "empty"),
        ("empty.mcap", b"", "", "empty"),
        ("cut.mcap", b"\x89MCAP0\r\n\x01\x20", "", "bag"),
        ("parked.csv", b"x,y\n" + b"9,9\n9.01,9\n" * 50, "", "never moved"),
        ("torn.csv", b"x,y\n7,7\n8,8\n9,", "", "line 4"),
        ("good.csv", b"x,y\n7,7\n8,8\n", "--robot-radius 0.3", "radius 0.2"),
        ("good.csv", b"x,y\n7,7\n8,8\n", "--site annex", "'depot'"),
        ("good.csv", b"x,y\n7,7\n8,8\n", "--frame world", "'map'"),
    ],
)
def test_any_failure_leaves_the_memory_as_it_was(run, name, content, more, cause):
    run(f"{FIRST} --site depot --frame map")
    before = Path("site.ricci").read_bytes()
    Path(name).write_bytes(content)
    status, out, err = run(f"learn north.csv {name} -o site.ricci {more}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert Path("site.ricci").read_bytes() == before


def test_a_file_that_is_no_memory_is_never_overwritten(run):
    before = Path("north.csv").read_bytes()
    assert run("learn east.csv --robot-radius 0.2 -o north.csv").status == 2
    assert Path("north.csv").read_bytes() == before


def test_a_path_never_overwrites_a_memory(run):
    run(FIRST)
    outcome = run("plan east.csv --track --robot-radius 0.2 --start 0 0 --goal 4 0 -o site.ricci")
    assert "is a saved memory" in outcome.err
    assert Planner.load("site.ricci").sample_count


def test_what_another_program_saved_meanwhile_is_kept(run, monkeypatch):
    run(FIRST)
    teach = commands.teach

    def teach_while_another_saves(*arguments):
        Planner(0.3).save("site.ricci")
        return teach(*arguments)

    monkeypatch.setattr(commands, "teach", teach_while_another_saves)
    assert "another program" in run("learn north.csv -o site.ricci").err
    assert Planner.load("site.ricci").settings.robot_radius == 0.3


def test_a_full_memory_is_one_line_and_a_status_and_loses_nothing_known(run):
    run(FIRST)
    status, _, err = run("learn north.csv apart.csv --track -o site.ricci --max-samples 50")
    assert (status, err.count("\n")) == (3, 1)
    assert "memory is full" in err
    assert run("plan site.ricci --start 0 0 --goal 4 0").status == 0


def test_a_stray_point_far_away_costs_no_more_than_a_near_one(run):
    peaks = []
    for x in (30, 30, 1_000_000):  # The first run pays for imports.
        Path("stray.csv").write_text(Path("east.csv").read_text() + f"{x},{x}\n")
        tracemalloc.start()
        assert run("info stray.csv --track --robot-radius 0.2").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_info_reports_what_was_learned(run):
    run("learn east.csv apart.csv --track --robot-radius 0.2 --frame map -o site.ricci --site",
        "a\x1b[2J\nb")  # fmt: skip
    figures = json.loads(run("info site.ricci --json").out)
    assert (figures["frame"], figures["robot_radius"], figures["islands"]) == ("map", 0.2, 2)
    assert figures["bytes"] == Path("site.ricci").stat().st_size
    assert figures["largest_islands"][0]["at"] == pytest.approx([2, 0], abs=0.15)
    assert r"a\x1b[2J\nb" in run("info site.ricci").out
