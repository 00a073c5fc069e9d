"""A rule that cannot be honoured stops planning, and no slip of the hand costs the memory."""

import numpy as np
import pytest
from scenery import R, lattice, tracked

from ricci_planner_ros import InputError, Mask, MemoryFileError, Planner
from ricci_planner_ros.core import errors
from ricci_planner_ros.core.geometry import Rigid
from ricci_planner_ros.formats.memory_backups import KEPT_BACKUPS, MemoryFile, sole_writer

LINE = [(0, 0), (5, 0)]


def test_a_warehouses_keep_out_mask_is_held():
    planner, cells = Planner(R), np.zeros((2000, 4000), bool)
    planner.add_samples(lattice(9, 5))
    cells[:60, 60:100] = True
    cells[240:].reshape(-1, 40, 4000)[:, :16, 100:3900] = True
    planner.set_obstacle("racks", Mask(cells, 0.05))
    assert planner.plan((1, 1), (8, 1)).points[:, 1].max() > 3 + R


@pytest.mark.parametrize("yaw", [0.0, 0.3, np.pi / 2, -2.5])
def test_a_moved_mask_covers_all_that_it_did_and_little_more(yaw):
    rng = np.random.default_rng(0)
    mask = Mask(rng.random((30, 50)) < 0.02, 0.1, (2, -1))
    motion = Rigid(np.exp(1j * yaw), 5 + 1j)
    points = rng.uniform((1, -2), (8, 3), (50_000, 2)) @ [1, 1j]
    there = motion.of_points(points)
    before, after = mask.at(points.real, points.imag), mask.moved(motion).at(there.real, there.imag)
    assert after[before].all() and after.sum() < 10 * before.sum()


def test_a_suspension_refuses_plans_and_voids_paths_until_it_is_lifted():
    planner = tracked(LINE)
    path = planner.plan(*LINE).points
    planner.suspensions["mask"] = "the mask is broken"
    with pytest.raises(errors.Suspended, match="the mask is broken"):
        planner.plan(*LINE)
    assert len(planner.invalid_points(path)) == len(path)
    planner.suspensions.clear()
    assert not len(planner.invalid_points(path))


def test_max_slope_needs_heights():
    with pytest.raises(InputError, match="no track had heights"):
        tracked(LINE, max_slope=0.1).plan(*LINE)


def test_require_return_covers_guesses():
    planner = tracked(LINE, LINE, LINE, one_way=True, allow_unknown=True)
    assert not planner.plan((0, 0), (8, 0)).certified
    planner.configure(require_return=True)
    with pytest.raises(errors.Forbidden, match="require_return"):
        planner.plan((0, 0), (8, 0))


@pytest.mark.parametrize("region", [[], (), 0, "", False, np.zeros((0, 2)), [(0, 0), (1, 1)]])
def test_forgetting_what_is_no_area_forgets_nothing(region):
    planner = tracked(LINE)
    with pytest.raises(InputError, match="a Disc, a Polygon or a Mask"):
        planner.forget(region)
    assert planner.plan(*LINE).certified


def test_a_memory_has_one_writer_at_a_time(tmp_path):
    file, link = tmp_path / "memory", tmp_path / "link"
    link.symlink_to(file)
    with sole_writer(file), pytest.raises(MemoryFileError, match="in use"), sole_writer(link):
        pass
    with sole_writer(link):
        pass


def test_replaced_copies_are_bounded(tmp_path):
    planner = tracked(LINE)
    for _ in range(KEPT_BACKUPS + 4):
        MemoryFile(tmp_path / "memory").save(planner.memory())
    assert len(list(tmp_path.glob("memory.replaced-*"))) == KEPT_BACKUPS
