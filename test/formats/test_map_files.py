import sys

import numpy as np
import pytest

from ricci_planner_ros import Planner
from ricci_planner_ros.core.errors import InputError, RicciError
from ricci_planner_ros.formats import maps
from ricci_planner_ros.formats.learn import learn_file
from ricci_planner_ros.formats.maps import read_map

Image = pytest.importorskip("PIL.Image")
yaml = pytest.importorskip("yaml")


@pytest.fixture
def save_map(tmp_path):
    def save(pixels, dtype=np.uint8, **changes):
        Image.fromarray(np.array(pixels, dtype)).save(tmp_path / "floor.png")
        keys = {
            "image": "floor.png",
            "resolution": 0.05,
            "origin": [0, 0, 0],
            "negate": 0,
            "occupied_thresh": 0.65,
            "free_thresh": 0.25,
        }
        keys = {key: value for key, value in (keys | changes).items() if value is not None}
        (tmp_path / "floor.yaml").write_text(yaml.safe_dump(keys))
        return tmp_path / "floor.yaml"

    return save


def test_unknown_grey_gives_no_samples_although_the_threshold_calls_it_free(save_map):
    pixels = np.full((40, 80), 254)
    pixels[:, 40:] = 205
    planner = Planner(0.2)
    learn_file(planner, save_map(pixels))
    assert 1.5 < planner.samples[:, 0].max() < 2.0


def test_the_top_row_has_the_largest_y_and_yaw_is_ignored(save_map):
    free = read_map(save_map([[254, 0], [0, 0]], origin=[-1, 2, 1.57], resolution=1)).free
    assert free.cells.sum() == 1
    assert free.at(np.array(-0.5), np.array(3.5))


@pytest.mark.parametrize(
    ("pixels", "keys"),
    [
        ([[254, 205, 0]], {}),
        ([[254, 205, 0]], {"mode": "scale", "resolution": "5e-2"}),
        ([[1, 50, 255]], {"negate": True}),
        ([[0, 255, 100]], {"mode": "raw"}),
        ([[65535, 205 * 257, 300]], {"dtype": np.uint16}),
        ([[[255, 255, 255, 255], [255, 255, 255, 0], [90, 0, 0, 255]]], {}),
    ],
)
def test_free_unknown_and_occupied_in_each_encoding(save_map, pixels, keys):
    floor = read_map(save_map(pixels, **keys))
    assert floor.free.cells.tolist() == [[True, False, False]]
    assert floor.occupied.cells.tolist() == [[False, False, True]]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"resolution": None}, "lacks resolution"),
        ({"resolution": -1}, "resolution must be a number"),
        ({"origin": [0, 0]}, "origin must be"),
        ({"mode": "binary"}, "mode must be"),
        ({"image": "absent.pgm"}, "absent.pgm"),
        ({"image": "floor.yaml"}, "cannot read its image"),
    ],
)
def test_a_bad_map_gets_its_cause(save_map, keys, cause):
    with pytest.raises(InputError, match=cause):
        read_map(save_map([[254]], **keys))


def test_an_image_over_the_limit_is_refused(save_map, monkeypatch):
    monkeypatch.setattr(maps, "MAX_CELLS", 2)
    with pytest.raises(InputError, match="limit of 2 cells"):
        read_map(save_map([[254, 254, 254]]))


def test_a_missing_library_names_its_extra(save_map, monkeypatch):
    path = save_map([[254]])
    monkeypatch.setitem(sys.modules, "yaml", None)
    with pytest.raises(RicciError, match=r"ricci_planner_ros\[maps\]"):
        read_map(path)
