from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("matplotlib")

from PIL import Image, ImageColor

from ricci_planner_ros import Planner
from ricci_planner_ros.cli import pictures

BODY = "--robot-radius 0.2 --track"


def count(path, colour):
    """Pixels of this colour, not counting the legend's strip."""
    pixels = np.asarray(Image.open(path).convert("RGB"))[:-100]
    return int((pixels == ImageColor.getrgb(colour)).all(axis=2).sum())


def test_a_plan_is_drawn_and_animated(run):
    line = f"plan east.csv north.csv {BODY} --start 0 0 --goal 4 3 --plot p.png --animate p.gif"
    assert run(line).status == 0
    assert count("p.png", pictures.PATH) > 2000
    with Image.open("p.gif") as animation:
        assert animation.n_frames >= 4


def test_a_refusal_shows_both_islands_and_the_gap(run):
    assert run(f"plan east.csv apart.csv {BODY} --start 0 0 --goal 0 2 --plot p.png").status == 1
    assert count("p.png", pictures.OURS) > count("p.png", pictures.THEIRS) > 3000
    assert count("p.png", pictures.PATH) > 100


def test_show_colours_only_the_islands_that_are_cut_off(run):
    run(f"show east.csv north.csv {BODY} -o joined.png")
    run(f"show east.csv north.csv apart.csv {BODY} -o apart.png")
    assert count("joined.png", pictures.ISLANDS[0]) == 0
    assert count("apart.png", pictures.ISLANDS[0]) > 3000


def test_a_stray_point_does_not_shrink_the_picture():
    planner = Planner(0.2)
    planner.add_track([(x, 0) for x in range(5)] + [(1e6, 1e6)])
    field = pictures.overview(planner, "").axes.images[0]
    for left, right in (field.axes.get_xlim(), field.get_extent()[:2]):
        assert -2 < left < 0 < 4 < right < 6


def test_a_name_with_dollars_stays_text(run):
    name = Path("east.csv").rename(r"$\oops$ <b>.csv")
    assert run(f"show {BODY} -o p.svg", name).status == 0
    assert "oops" in Path("p.svg").read_text()
