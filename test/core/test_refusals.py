"""A refusal names the layer to blame, and each place where a known way is shut."""

import numpy as np
import pytest
from scenery import R, doorless, lattice, scan_of, tracked

from ricci_planner_ros import Disc, Mask, Planner, Polygon
from ricci_planner_ros.core import errors
from ricci_planner_ros.sim import worlds

# A wall at x = 5, with doors about y = 1.5 and y = 6.5.
TWO_DOORS = worlds.floor(10, 8, [(5, 0, 5.1, 1.1), (5, 1.9, 5.1, 6.1), (5, 6.9, 5.1, 8)])
ENDS = (4, 3), (6.5, 3)


def refusal_of(planner, *ends, kind=errors.Obstructed):
    with pytest.raises(kind) as caught:
        planner.plan(*ends or ENDS)
    return caught.value


def middles(refusal):
    return np.mean(refusal.gaps, axis=1)


def watch(planner, box, pose):
    for step in range(6):
        planner.add_scan(scan_of(TWO_DOORS.with_box(*box), pose, time=step / 2, seed=step))
    planner.clear_hits()


@pytest.mark.parametrize("under_nav2", [False, True])
def test_each_shut_door_is_named_with_what_shuts_it_and_the_wall_is_not(under_nav2):
    planner, free = Planner(R), TWO_DOORS.free
    planner.add_map(free, learn=not under_nav2)
    if under_nav2:
        planner.borrow_floor(Mask(np.ones_like(free.cells), free.resolution))
        planner.set_obstacle("the costmap", Mask(~free.cells, free.resolution))
    watch(planner, (4.85, 1.3, 5.25, 1.7), (3.5, 1.5, 0))
    planner.set_obstacle("marker carts/7", Disc((5.05, 6.5), 0.15))
    refusal = refusal_of(planner)
    assert str(refusal).startswith("a remembered obstacle at (4.")
    assert "an obstacle (marker carts/7) at (" in str(refusal) and "map" not in str(refusal)
    assert middles(refusal) == pytest.approx(np.array([(5, 1.5), (5, 6.5)]), abs=0.35)


def test_two_obstacles_on_one_way_are_both_named_but_not_one_on_a_side_track():
    planner = tracked([(0, 0), (12, 0)], [(2, 0), (2, 5)])
    for name, place in {"first": (4, 0), "second": (9, 0), "aside": (2, 3)}.items():
        planner.set_obstacle(name, Disc(place, 0.3))
    refusal = refusal_of(planner, (0, 0), (12, 0))
    assert str(refusal).index("(first)") < str(refusal).index("(second)")
    assert "aside" not in str(refusal) and middles(refusal) == pytest.approx(
        np.array([(4, 0)]), abs=0.1
    )


def test_a_wide_keep_out_across_a_hall_is_one_place():
    planner = Planner(R)
    planner.add_samples(lattice(20, 8))
    planner.set_obstacle("works", Polygon([(7, -1), (13, -1), (13, 9), (7, 9)]))
    refusal = refusal_of(planner, (1, 4), (19, 4))
    assert "(works)" in str(refusal) and "there is no other" in str(refusal)
    assert [x for x, _ in refusal.gap] == pytest.approx([6.8, 13.2], abs=0.15)


def test_a_gap_in_the_ground_is_not_blamed_on_an_obstacle_elsewhere():
    planner = tracked([(0, 0), (4, 0), (4, 3)], [(6, 0), (9, 0)])
    planner.set_obstacle("bin", Disc((4, 2), 0.2))
    refusal = refusal_of(planner, (0, 0), (9, 0), kind=errors.NoRoute)
    assert type(refusal) is errors.NoRoute and "bin" not in str(refusal)


def test_a_valley_is_named():
    planner, ends = doorless(1, laps=40)
    assert "a valley" in str(refusal_of(planner, *ends, kind=errors.NoRoute))


@pytest.mark.parametrize(
    ("goal", "says"),
    [((5, 0), r"inside an obstacle \(pit\)"), ((5.55, 0), r"0.05 m from an obstacle \(pit\)")],
)
def test_a_blocked_end_names_the_obstacle(goal, says):
    planner = tracked([(0, 0), (9, 0)], tolerance=0.05)
    planner.set_obstacle("other", Disc((1, 3), 0.5))
    planner.set_obstacle("pit", Disc((5, 0), 0.5))
    with pytest.raises(errors.GoalBlocked, match=says):
        planner.plan((0, 0), goal)


def test_a_goal_that_could_have_been_approached_names_what_took_the_approach():
    planner = tracked([(0, 0), (3, 0)], tolerance=0.5)
    planner.set_obstacle("pit", Disc((3.3, 0), 0.1))
    assert planner.plan((0, 0), (3.3, 0)).certified
    planner.set_obstacle("cart", Disc((2.8, 0), 0.1))
    message = str(refusal_of(planner, (0, 0), (3.3, 0), kind=errors.GoalBlocked))
    assert "inside an obstacle (pit); nearby: an obstacle (cart) at (2.90" in message


def test_a_body_is_told_which_obstacle_leaves_it_too_little_space():
    planner = Planner(footprint=[(-0.2, -0.4), (0.6, -0.4), (0.6, 0.4), (-0.2, 0.4)])
    planner.add_map(worlds.floor(10, 1.4).free)
    planner.set_obstacle("pallet", Polygon([(5, 0), (5.5, 0), (5.5, 0.7), (5, 0.7)]))
    refusal = refusal_of(planner, (1, 0.7, 0), (8, 0.7, 0), kind=errors.NoRoom)
    assert "(pallet)" in str(refusal) and abs(refusal.gap[1][0] - 5) < 0.8


def test_a_body_is_told_what_shuts_the_only_door_that_it_fits():
    planner = Planner(footprint=[(-0.2, -0.35), (0.6, -0.35), (0.6, 0.35), (-0.2, 0.35)])
    planner.add_map(TWO_DOORS.with_box(5, 1.1, 5.1, 1.3).free)
    assert planner.plan(*ENDS).points[:, 1].max() > 6
    planner.set_obstacle("pallet", Disc((5.05, 6.5), 0.3))
    assert "on known ground: an obstacle (pallet)" in str(refusal_of(planner, kind=errors.NoRoom))


def test_a_rule_of_direction_says_where_it_shuts_the_way():
    planner = tracked([(0, 0), (12, 0)], *[[(9, 0), (6, 0)]] * 20, one_way=True)
    refusal = refusal_of(planner, (0, 0), (12, 0), kind=errors.Forbidden)
    assert "one-way lane" in str(refusal) and 5 < refusal.gap[0][0] < 7
