"""Lanes, costs, slopes and steps of no return."""

import numpy as np
import pytest
from scenery import R, lattice

from ricci_planner_ros import Planner
from ricci_planner_ros.core import errors
from ricci_planner_ros.sim.ground_truth import walk
from ricci_planner_ros.sim.terraces import Terraces
from ricci_planner_ros.views import lanes

CLOCKWISE = [(0, 0), (0, 6), (8, 6), (8, 0), (0, 0)]


def ring(laps, **settings):
    planner, rng = Planner(R, **settings), np.random.default_rng(0)
    for _ in range(laps):
        planner.add_track(walk(CLOCKWISE, 0.1) + rng.normal(0, 0.08, 2))
    return planner


@pytest.mark.parametrize(
    ("laps", "settings", "goes_round"),
    [
        (10, {}, False),
        (10, {"one_way": True}, True),
        (10, {"prefer_traffic": True}, True),
        (3, {"one_way": True}, True),
        (1, {"one_way": True}, False),
        (2, {"one_way": True, "prefer_traffic": True}, False),
    ],
)
def test_the_way_back_round_a_ring(laps, settings, goes_round):
    planner = ring(laps, **settings)
    assert planner.plan((2, 6), (6, 6)).length < 4.2
    assert planner.plan((6, 6), (2, 6)).length == pytest.approx(23 if goes_round else 4, rel=0.06)


def test_only_one_way_refuses_a_dead_end():
    def corridor(**settings):
        planner = Planner(R, **settings)
        for y in np.linspace(-0.3, 0.3, 7):
            planner.add_track(walk([(0, y), (8, y + 0.5)], 0.1))
        return planner

    assert corridor(prefer_traffic=True).plan((6, 0.4), (2, 0.1)).length < 5
    with pytest.raises(errors.Forbidden, match="one-way"):
        corridor(one_way=True, allow_unknown=True).plan((6, 0.4), (2, 0.1))
    places, directions, one_way = lanes(corridor())
    assert len(places) >= 9 and one_way.all() and (directions[:, 0] > 0.9).all()


def test_each_direction_keeps_to_its_own_lane_in_a_hall():
    planner = Planner(R, prefer_traffic=True)
    planner.add_samples(lattice(14, 4))
    for offset in np.linspace(-0.2, 0.2, 5):
        planner.add_track(walk([(1, 1.4 + offset), (13, 1.4 + offset)], 0.1))
        planner.add_track(walk([(13, 2.6 + offset), (1, 2.6 + offset)], 0.1))
    for ends, lane in (([(0.5, 2), (13.5, 2)], 1.4), ([(13.5, 2), (0.5, 2)], 2.6)):
        x, y = planner.plan(*ends).points.T
        assert np.abs(y[(x > 4) & (x < 10)] - lane).max() < 0.5


def test_costs_learned_from_random_walks_give_nearly_the_optimum():
    rng = np.random.default_rng(0)
    world, planner = Terraces(10, rng), Planner(R, use_costs=True)
    cells = world.wander(8000, rng)
    track, cost = world.log_of(cells)
    planner.add_track(track, cost=cost)
    for _ in range(15):
        start, goal = rng.choice(world.cells, 2, replace=False)
        plan, optimum = planner.plan(start, goal), world.optimum(start, goal)
        assert world.cost_of(plan.points) <= 1.06 * optimum
        assert plan.residual >= 0 and plan.cost == pytest.approx(optimum, rel=0.2)
        assert plan.potential == pytest.approx(-planner.plan(goal, start).potential, abs=0.01)


def surveyed(height_at, width, depth, **settings):
    planner = Planner(R, **settings)
    for y in np.arange(0, depth + 0.01, 0.1):
        xy = walk([(0, y), (width, y)], 0.05)
        planner.add_track(xy, height=height_at(*xy.T))
    return planner


def test_a_steep_ramp_is_climbed_at_a_slant_and_its_rise_reported():
    plan = surveyed(lambda x, y: 0.3 * x, 4, 6, max_slope=0.25).plan((0.5, 3), (3.5, 3))
    steps = np.diff(plan.points, axis=0)
    assert (0.3 * steps[:, 0] / np.hypot(*steps.T)).max() <= 0.25
    assert (plan.potential, plan.residual) == pytest.approx((0.9, plan.length), abs=0.02)


def test_without_heights_the_limit_applies_to_the_fitted_potential():
    planner, xy = Planner(R, max_slope=0.5), walk([(0, 0), (4, 0), (0, 0)], 0.1)
    planner.add_track(xy, cost=np.r_[0, np.where(np.diff(xy[:, 0]) > 0, 0.2, 0.05).cumsum()])
    down = planner.plan((3.5, 0), (0.5, 0))
    assert (down.potential, down.residual) == pytest.approx((-2.25, 3.75), rel=0.03)
    with pytest.raises(errors.Forbidden, match="max_slope"):
        planner.plan((0.5, 0), (3.5, 0))


@pytest.mark.parametrize("drop", [0.1, 0.5])
@pytest.mark.parametrize("slant", [0.0, 0.37])
def test_a_drop_is_descended_but_never_climbed(drop, slant):
    planner = surveyed(lambda x, y: drop * (x + slant * y < 3.02), 5, 5, max_slope=0.2)
    top, bottom = (0.5, 1), (4.5, 4)
    assert planner.plan(top, bottom).potential == pytest.approx(-drop, abs=0.01)
    with pytest.raises(errors.Forbidden, match="max_slope"):
        planner.plan(bottom, top)
    planner.configure(require_return=True)
    with pytest.raises(errors.Forbidden, match="could not return"):
        planner.plan(top, bottom)
    edge = 3.02 - slant * 2.5
    with pytest.raises(errors.Forbidden, match="could not return"):
        planner.plan((edge - 0.25, 2.5), (edge + 0.25, 2.5))
    assert planner.plan(top, (0.5, 3)).certified


def test_floor_of_unknown_height_is_no_way_round_a_step():
    planner, xy = Planner(R, max_slope=0.2), walk([(0, 1), (6, 1)], 0.05)
    planner.add_samples(lattice(6, 2))
    planner.add_track(xy, height=1.0 * (xy[:, 0] < 3))
    assert planner.plan((1, 1), (5, 1)).certified
    with pytest.raises(errors.Forbidden, match="unknown slope"):
        planner.plan((5, 1), (1, 1))
