"""Every request and every map has a bound, and a failure leaves nothing half done."""

import math

import numpy as np
import pytest
from scenery import R, lattice, scan_of, tracked

from ricci_planner_ros import Disc, InputError, Mask, Planner, Recorder
from ricci_planner_ros.core import errors
from ricci_planner_ros.core.body import region
from ricci_planner_ros.core.body.search import PoseGraph
from ricci_planner_ros.core.freespace.boundary import Boundary
from ricci_planner_ros.core.freespace.clearance import ClearanceField
from ricci_planner_ros.core.query import body_seeds
from ricci_planner_ros.core.roadmap import search
from ricci_planner_ros.core.roadmap.coarse_graph import CoarseGraph
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.bodies import RECTANGLE, TURNING_RADIUS
from ricci_planner_ros.sim.body_truth import sharpest_bend, swept_gap
from ricci_planner_ros.sim.ground_truth import walk

CAR = {"footprint": RECTANGLE, "minimum_turning_radius": TURNING_RADIUS}


def mapped(world, **settings):
    planner = Planner(**settings)
    planner.add_map(world.free)
    return planner


@pytest.fixture
def graph_sizes(monkeypatch):
    """The number of places in each search for a body."""
    sizes, route = [], PoseGraph.route
    monkeypatch.setattr(
        PoseGraph, "route", lambda self, *ends: sizes.append(len(self.places)) or route(self, *ends)
    )
    return sizes


def test_a_cars_refusal_searches_a_small_part_of_a_large_hall_and_can_be_cancelled(graph_sizes):
    # In one corner, a slot with a bend in it that only the disc gets round.
    world = worlds.floor(30, 30, [(24, 24, 25, 30), (25.55, 24, 30, 27.45), (24, 28, 30, 30)], 0.05)
    planner, polls = mapped(world, allow_reversing=True, **CAR), []
    ends = (2, 2, 0), (28.5, 27.73, 0)
    with pytest.raises(errors.NoRoom, match=r"cannot turn at \(25\.\d\d, 27\."):
        planner.plan(*ends, cancelled=lambda: polls.append(len(graph_sizes)))
    assert max(graph_sizes) < region.MOST_FINE < planner.sample_count / 9
    assert np.bincount(polls)[: len(graph_sizes)].min() >= 5
    with pytest.raises(errors.PlanningCancelled):
        planner.plan(*ends, cancelled=iter([False] * (len(polls) - 9) + [True]).__next__)


def test_a_body_finds_a_wide_door_far_from_the_narrow_one_that_its_disc_takes():
    wide = [(-0.2, -0.4), (0.6, -0.4), (0.6, 0.4), (-0.2, 0.4)]
    world = worlds.floor(
        20, 30, [(10, 0, 10.1, 2), (10, 2.6, 10.1, 27), (10, 28.4, 10.1, 30)], 0.05
    )
    poses = mapped(world, footprint=wide).plan((7, 2.3, 0), (13, 2.3, 0)).poses()
    assert poses[:, 1].max() > 27 and swept_gap(world, wide, poses) > 0


def test_a_body_tries_many_narrow_doors_before_the_wide_one():
    wide = [(-0.2, -0.4), (0.6, -0.4), (0.6, 0.4), (-0.2, 0.4)]
    piers = [(4, y + 0.6, 4.1, y + 4) for y in range(0, 24, 4)]
    world = worlds.floor(8, 25.6, piers, 0.05)
    assert mapped(world, footprint=wide).plan((2, 1, 0), (6, 1, 0)).points[:, 1].max() > 24


def test_a_car_in_an_aisle_drives_on_to_a_yard_to_turn():
    world = worlds.floor(30, 5, [(0, 1.1, 24, 5)], 0.05)
    assert mapped(world, **CAR).plan((4, 0.6, 0), (2, 0.6, math.pi)).points[:, 0].max() > 24


def test_a_car_goes_round_a_long_rack_to_enter_an_aisle_from_its_other_end():
    world = worlds.floor(50, 9, [(5, 1.3, 45, 5)], 0.05)
    poses = mapped(world, **CAR).plan((2, 3, 0), (25, 0.7, math.pi)).poses()
    assert poses[:, 0].max() > 45 and swept_gap(world, RECTANGLE, poses) > 0


@pytest.mark.parametrize("has_way_back", [False, True])
def test_a_lawful_detour_is_searched_for_a_block_at_a_time(monkeypatch, has_way_back):
    monkeypatch.setattr(search, "FLOOD_BLOCK", 40)
    loop = [(0, 0), (60, 0), (60, 30), (0, 30), (0, 0 if has_way_back else 5)]
    planner = tracked(loop, loop, loop, loop, one_way=True)
    if has_way_back:
        assert planner.plan((31, 0), (30, 0)).length == pytest.approx(179, abs=1)
    else:
        with pytest.raises(errors.Forbidden, match=r"one-way lane at \(3[01]"):
            planner.plan((31, 0), (30, 0))


def test_a_long_route_is_searched_in_sections_that_join_smoothly(monkeypatch, graph_sizes):
    monkeypatch.setattr(body_seeds, "SECTION", 60.0)
    monkeypatch.setattr(body_seeds, "MOST_COARSE", 0)
    monkeypatch.setattr(body_seeds, "LOOKAHEAD", 20.0)
    world = worlds.floor(20, 9, [(0, 3, 17, 3.1), (3, 6, 20, 6.1)], 0.05)
    plan = mapped(world, **CAR).plan((1, 1.5, 0), (18, 7.5, 0))
    assert len(graph_sizes) >= 4 and swept_gap(world, RECTANGLE, plan.poses()) > 0
    assert sharpest_bend(plan.poses()) <= 1 / TURNING_RADIUS and plan.length < 56


@pytest.mark.parametrize("reversing", [False, True])
@pytest.mark.parametrize(
    "goal", [(0, 0.01, 0), (-0.03, 0, 0), (0, -0.24, 0.1), (0.1, 0.1, math.nan), (0.3, 0.03, 0)]
)
def test_a_car_drives_no_circle_to_a_goal_that_tolerance_covers(goal, reversing):
    planner = mapped(worlds.floor(8, 8), allow_reversing=reversing, **CAR)
    goal = np.add(goal, (4, 4, 0))
    plan = planner.plan((4, 4, 0), goal[np.isfinite(goal)])
    assert plan.length < 1 and math.dist(plan.points[-1], goal[:2]) <= 1.25 * R
    assert not abs(plan.headings[-1] - goal[2]) > 0.15


def test_a_car_still_manoeuvres_for_a_heading_a_tight_tolerance_or_a_wall():
    world = worlds.floor(8, 8, [(3, 4.25, 5, 4.3)])
    assert mapped(world, **CAR).plan((4, 2, 0), (4, 2, math.pi)).length > 2.5
    assert mapped(world, tolerance=0.02, **CAR).plan((4, 2, 0), (4, 2.1, 0)).length > 5
    assert mapped(world, tolerance=1.0, **CAR).plan((4, 3.95, 0), (4, 4.6, 0)).length > 5


@pytest.mark.parametrize(
    ("side", "resolution", "learn", "says"),
    [(200, 50.0, True, "4 km²"), (200, 50.0, False, "4 km²"), (200, 5.0, True, "max_samples")],
)
def test_a_map_that_is_too_large_is_refused_and_changes_nothing(side, resolution, learn, says):
    planner = tracked([(0, 0), (5, 0)])
    before, floor = planner.revision, Mask(np.ones((side, side), bool), resolution)
    with pytest.raises(InputError, match=says):
        planner.add_map(floor, learn=learn)
    assert planner.revision == before


def test_a_map_that_is_all_edges_is_refused():
    speckles = Mask(np.indices((3000, 3000)).sum(axis=0) % 2 == 0, 0.05)
    with pytest.raises(InputError, match="400 km of edge"):
        Planner(R).add_map(speckles, learn=False)


def test_a_live_map_or_borrowed_floor_that_is_too_large_is_refused():
    planner = Planner(R)
    with pytest.raises(InputError, match="4 km²"):
        planner.borrow_floor(Mask(np.ones((200, 200), bool), 50.0))
    with pytest.raises(InputError, match="4 km²"):
        Recorder(planner).live_map.set(np.zeros(200 * 200), (200, 200), 50.0, (0, 0))


def test_a_wide_map_with_little_floor_is_learned():
    cells, planner = np.zeros((1900, 1900), bool), Planner(R)
    cells[1000:1003, 1000:1010] = True
    planner.add_map(Mask(cells, 1.0))
    assert planner.plan((1001, 1001), (1009, 1002)).length < 8.2


@pytest.mark.parametrize("asks_first", ["plan", "invalid_points"])
@pytest.mark.parametrize(
    ("stage", "method"), [(Boundary, "update"), (ClearanceField, "keep"), (CoarseGraph, "_join")]
)
def test_a_refresh_that_fails_leaves_no_half_built_model(monkeypatch, stage, method, asks_first):
    def fail(*_):
        raise MemoryError

    planner, ends = Planner(R), ((1, 2), (7, 2))
    planner.add_samples(lattice(8, 4))
    path = planner.plan(*ends).points
    planner.set_obstacle("bin", Disc((4, 2), 0.5))
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(stage, method, fail)
        planner.refresh()
    assert asks_first == "plan" or len(planner.invalid_points(path))
    assert np.hypot(*(planner.plan(*ends).points - (4, 2)).T).min() >= 0.5 + R


def test_planning_goes_on_when_the_last_costs_are_forgotten():
    planner, short = tracked([(0, 0), (30, 0)], use_costs=True), walk([(10, 0), (11, 0)], 0.1)
    planner.add_track(short, cost=np.arange(len(short)))
    planner.refresh()
    planner.forget(Disc((10.5, 0), 1.0))
    assert planner.plan((1, 0), (8, 0)).cost == pytest.approx(7, abs=0.01)


@pytest.mark.parametrize("source", ["map", "scans"])
@pytest.mark.parametrize("radius", [0.3, 0.4, 0.7])
def test_a_larger_robot_has_the_floor_that_a_smaller_one_saw_but_not_its_doors(
    source, radius, tmp_path
):
    world, small = worlds.floor(12, 6, [(8, 0, 8.1, 2.7), (8, 3.25, 8.1, 6)]), Planner(R)
    if source == "map":
        small.add_map(world.free)
    for step, place in enumerate(lattice(10, 4, 2) + 1 if source == "scans" else ()):
        small.add_scan(scan_of(world, (*place, 0), time=float(step), seed=step))
    small.save(tmp_path / "memory")
    large = Planner.load(tmp_path / "memory", robot_radius=radius)
    assert world.path_clearance(large.plan((1.5, 1.5), (6.5, 4.5)).points) >= radius
    with pytest.raises(errors.NoRoute):
        large.plan((2, 3), (10, 3))
