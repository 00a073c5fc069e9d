from typing import NamedTuple

import pytest

from ricci_planner_ros.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder; further arguments may be paths."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        return Outcome(main([*line.split(), *map(str, more)]), *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def tracks(tmp_path):
    """Two legs of an L, a metre between rows, and a stretch that touches neither."""
    for name, rows in {
        "east.csv": [(x, 0) for x in range(5)],
        "north.csv": [(4, y) for y in range(4)],
        "apart.csv": [(x, 2) for x in range(3)],
    }.items():
        (tmp_path / name).write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
