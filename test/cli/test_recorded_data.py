"""The command line on real recordings, judged against their maps."""

from pathlib import Path

import numpy as np
import pytest

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.formats.maps import read_map
from ricci_planner_ros.sim.ground_truth import TrueMap

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(
    not DATA.is_dir(), reason="the recordings are not in ../shared/data"
)
pytest.importorskip("rosbags")
pytest.importorskip("PIL")


@pytest.mark.parametrize(
    ("recording", "options", "floor"),
    [
        ("bags/nav2_turtlebot.mcap", "", "nav2/depot.yaml"),
        ("thor/exp-1-run-2.csv", "--columns 3,4,2 --track --source-radius 0.2", "thor/thor1.yaml"),
    ],
)
def test_paths_touch_no_wall(run, recording, options, floor):
    assert run(f"learn --robot-radius 0.2 -o site.ricci {options}", DATA / recording).status == 0
    planner, truth = Planner.load("site.ricci"), TrueMap(read_map(DATA / floor).free)
    clearances = []
    for start, goal in np.random.default_rng(0).choice(planner.samples, (30, 2)):
        try:
            clearances.append(truth.path_clearance(planner.plan(start, goal).points))
        except PlanningError:
            continue
    assert len(clearances) >= 27
    assert min(clearances) > 0


@pytest.mark.parametrize(
    ("bag", "answer"),
    [
        ("tf_example", "--topic /tf --frame odom"),
        ("tf_example.bag", "--topic /tf --frame odom"),
        ("rosbag2_2023_12_14-14_53_40", "--topic /ground_truth --frame world"),
    ],
)
def test_a_bag_with_no_map_frame_asks_and_the_answer_works(run, bag, answer):
    line = "learn --robot-radius 0.2 -o site.ricci"
    assert answer in run(line, DATA / "bags" / bag).err
    assert run(f"{line} {answer}", DATA / "bags" / bag).status == 0
    assert Planner.load("site.ricci").frame == answer.split()[-1]
