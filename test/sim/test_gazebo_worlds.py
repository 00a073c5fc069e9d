from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from ricci_planner_ros.core.shapes import Mask
from ricci_planner_ros.sim import make_world
from ricci_planner_ros.sim.ground_truth import TrueMap
from ricci_planner_ros.sim.scenes import SCENES, START
from ricci_planner_ros.sim.sdf import ROBOT_RADIUS, world_sdf

WORLDS = Path(__file__).parents[2] / "worlds"


def numbers(element, path):
    return np.array(element.findtext(path).split(), float)


def walled(sdf, points):
    """Which points lie in a wall of the world."""
    walls = ElementTree.fromstring(sdf).findall(".//model[@name='walls']//collision")
    centres = np.array([numbers(wall, "pose")[:2] for wall in walls])
    sizes = np.array([numbers(wall, "geometry/box/size")[:2] for wall in walls])
    return (np.abs(points[:, None] - centres) < sizes / 2).all(axis=2).any(axis=1)


@pytest.mark.parametrize("name", SCENES)
def test_the_shipped_worlds_are_what_ricci_world_writes(name):
    assert (WORLDS / f"{name}.sdf").read_text() == world_sdf(SCENES[name](), START)


def test_the_walls_are_exactly_the_solid_cells_and_a_rim():
    rng = np.random.default_rng(0)
    free = rng.random((20, 30)) > 0.3
    free[5:15, 5:15] = True
    world = TrueMap(Mask(free, 0.1, (-7.0, 3.0)))
    points = np.mgrid[-7.05:-3.9:0.1, 2.95:5.1:0.1].reshape(2, -1).T
    sdf = world_sdf(world, (-6, 4, 0))
    np.testing.assert_array_equal(walled(sdf, points), ~world.free.at(*points.T))
    body = ElementTree.fromstring(sdf).find(".//collision[@name='body']")
    assert numbers(body, "geometry/cylinder/radius") == ROBOT_RADIUS


@pytest.fixture
def room(tmp_path):
    """The map of a room 2 m square, with its northern half unknown."""
    pytest.importorskip("PIL")
    (tmp_path / "room.pgm").write_bytes(b"P5 20 20 255\n" + bytes([205] * 200 + [254] * 200))
    (tmp_path / "room.yaml").write_text(
        "{image: room.pgm, resolution: 0.1, origin: [10, 0, 0], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.25}"
    )
    return tmp_path / "room.yaml"


def test_a_map_becomes_a_world_with_the_robot_on_its_floor(room, tmp_path):
    assert make_world.main([str(room), "-o", str(tmp_path / "room.sdf")]) == 0
    sdf = (tmp_path / "room.sdf").read_text()
    x, y, *_ = numbers(ElementTree.fromstring(sdf), ".//model[@name='robot']/pose")
    assert walled(sdf, np.array([(x, y), (11, 0.5), (11, 1.5)])).tolist() == [False, False, True]


def test_a_start_in_a_wall_and_a_missing_map_get_one_line(room, tmp_path, capsys):
    output = tmp_path / "room.sdf"
    assert make_world.main([str(room), "-o", str(output), "--start", "11", "0.9", "0"]) == 1
    assert "does not fit at (11, 0.9)" in capsys.readouterr().err
    assert make_world.main([str(tmp_path / "absent.yaml"), "-o", str(output)]) == 1
    assert "absent.yaml" in capsys.readouterr().err
    assert not output.exists()
