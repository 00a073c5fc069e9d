"""Floor and obstacles that a costmap lends, and changes a little at a time."""

import numpy as np
import pytest
from scenery import R, restarted, tracked

from ricci_planner_ros import Mask, Planner
from ricci_planner_ros.core.errors import GoalUnknown, MemoryFullWarning, NoRoute, StartUnknown
from ricci_planner_ros.views import survey

CELL = 0.05


def room(width, height, origin=(0, 0)):
    return Mask(np.ones((round(height / CELL), round(width / CELL)), bool), CELL, origin)


def test_borrowed_floor_is_planned_on_but_never_saved(tmp_path):
    planner = Planner(R)
    before = planner.revision
    planner.borrow_floor(room(6, 3))
    assert planner.plan((0.5, 0.5), (5.5, 2.5)).clearance >= 0.95 * R
    assert planner.revision == before
    with pytest.raises(StartUnknown):
        restarted(planner, tmp_path).plan((0.5, 0.5), (5.5, 2.5))


def test_it_outlasts_forgetting_and_goes_when_it_is_withdrawn():
    planner = tracked([(0.5, 0.5), (3, 0.5)])
    planner.borrow_floor(room(6, 3))
    planner.configure(one_way=True)
    assert planner.plan((0.5, 0.5), (5.5, 2.5)).certified
    planner.borrow_floor(room(6, 3, origin=(10, 0)))
    with pytest.raises(GoalUnknown):
        planner.plan((0.5, 0.5), (5.5, 2.5))
    assert planner.plan((0.5, 0.5), (3, 0.5)).certified
    planner.forget()
    assert planner.plan((11, 1), (15, 2)).certified


def test_a_wall_that_comes_and_goes_in_one_array_binds_each_time():
    planner, wall = Planner(R), room(6, 3)
    planner.borrow_floor(room(6, 3))
    for standing in (True, False, True):
        wall.cells[:] = False
        wall.cells[:, 60] = standing
        planner.set_obstacle("the costmap", wall)
        if standing:
            with pytest.raises(NoRoute, match="the costmap"):
                planner.plan((1, 1), (5, 1))
        else:
            assert planner.plan((1, 1), (5, 1)).length < 4.1


@pytest.mark.parametrize("seed", range(3))
def test_a_window_that_rolls_and_changes_leaves_what_its_last_state_alone_would(seed):
    rng = np.random.default_rng(seed)
    known, lethal = np.ones((240, 240), bool), np.zeros((240, 240), bool)
    rolled, corner = Planner(R), np.array([70, 70])
    for _ in range(8):
        for cells in (known, lethal):
            for row, column, *size in rng.integers([0, 0, 1, 1], [240, 240, 16, 16], (12, 4)):
                cells[row : row + size[0], column : column + size[1]] ^= True
        corner = (corner + rng.integers(-30, 30, 2) * rng.integers(2)).clip(0, 140)
        window = np.s_[corner[1] : corner[1] + 100, corner[0] : corner[0] + 100]
        floor, walls = (Mask(c[window], CELL, corner * CELL + 0.013) for c in (known, lethal))
        rolled.borrow_floor(floor)
        rolled.set_obstacle("walls", walls)
        rolled.refresh()
    fresh = Planner(R)
    fresh.borrow_floor(floor)
    fresh.set_obstacle("walls", walls)
    ours, theirs = (survey(planner) for planner in (rolled, fresh))
    assert len(theirs.points) > 500
    assert ours.area == pytest.approx(theirs.area, rel=0.002)
    apart = np.linalg.norm(ours.points[:, None] - theirs.points, axis=2)
    assert apart.min(axis=1).max() < R / 2
    assert np.abs(ours.clearance - theirs.clearance[apart.argmin(axis=1)]).mean() < 1e-3


def test_borrowed_floor_is_capped_like_any_other():
    planner = Planner(R, max_samples=500)
    planner.borrow_floor(room(6, 3))
    with pytest.warns(MemoryFullWarning):
        assert survey(planner).area == pytest.approx(500 * (R / 2) ** 2, rel=0.1)
