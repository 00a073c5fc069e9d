"""Cost layers that a user adds."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scenery import R, lattice, tracked

from ricci_planner_ros import CostGrid, Disc, InputError, Planner
from ricci_planner_ros.core import errors
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.bodies import RECTANGLE
from ricci_planner_ros.sim.ground_truth import walk

ENDS = (1, 2), (9, 2)
BODIES = [{"robot_radius": R}, {"footprint": RECTANGLE}]


def hall(**settings):
    planner = Planner(**settings or {"robot_radius": R})
    planner.add_map(worlds.floor(10, 6).free)
    return planner


def ramp(factor, top=4.0):
    """From x = 4 to 6, and from the bottom wall up."""
    return CostGrid(np.full((round(top / 0.1), 20), factor), 0.1, (4, 0))


def metres_on_ramp(plan):
    x, y = walk(plan.points, 0.01).T
    return 0.01 * np.count_nonzero((x > 4) & (x < 6) & (y < 4))


class Puddle:
    def __init__(self, factor):
        self.factor = factor

    def factors(self, xy):
        return np.where(np.hypot(*(xy - (5, 2)).T) < 1, self.factor, 1)


@pytest.mark.parametrize("body", BODIES)
def test_a_costly_area_is_avoided_when_that_is_cheaper_and_leaves_no_trace(body):
    planner = hall(**body)
    before = planner.plan(*ENDS)
    planner.set_cost_layer("ramp", ramp(1.1))
    assert metres_on_ramp(planner.plan(*ENDS)) > 1.9
    planner.set_cost_layer("ramp", ramp(5.0))
    assert metres_on_ramp(detour := planner.plan(*ENDS)) < 0.1 and detour.length < 10
    planner.remove_cost_layer("ramp")
    np.testing.assert_allclose(planner.plan(*ENDS).points, before.points)


@pytest.mark.parametrize("body", BODIES)
def test_a_replan_heeds_a_new_cost_and_not_its_last_route(body):
    planner = hall(**body)
    planner.plan(*ENDS)
    planner.set_cost_layer("ramp", ramp(50.0))
    assert metres_on_ramp(planner.plan(*ENDS)) < 0.1


def test_beyond_known_ground_a_layer_binds_a_guess_and_is_named():
    planner = tracked([(0, 2), (1, 2)], allow_unknown=True)
    planner.set_cost_layer("puddle", Puddle(1e300))
    assert not planner.plan((0, 2), (5, 2)).certified
    planner.set_cost_layer("puddle", Puddle(math.inf))
    assert np.hypot(*(walk(planner.plan((0, 2), (9, 2)).points, 0.005) - (5, 2)).T).min() > 1
    with pytest.raises(errors.GoalBlocked, match="inside the cost layer 'puddle'"):
        planner.plan((0, 2), (5, 2))


def test_no_unproven_path_slips_between_the_cells_of_a_diagonal_line():
    planner = Planner(R)
    planner.set_cost_layer("tape", CostGrid(np.where(np.eye(100), np.inf, 1), 0.05))
    for along in np.random.default_rng(0).uniform(1, 4, 50):
        path = [(along - 0.5, along + 0.5), (along + 0.5, along - 0.5)]
        assert len(planner.invalid_points(path, need_proof=False)) == 2


def test_no_node_that_has_moved_onto_closed_ground_stands_for_an_end():
    planner, rng = (
        tracked([(0, 0.04), (6, 0.06)], [(3.04, -3), (3.06, 3)]),
        np.random.default_rng(0),
    )
    planner.add_map(worlds.floor(6, 0.68).free)
    for corner in rng.uniform((1, -0.1), (5, 0.6), (40, 2)):
        planner.set_cost_layer("spot", CostGrid([[math.inf]], 0.02, corner))
        planner.refresh()
        model = planner.model
        nodes = model.nodes.at(model.fine.within(model.tiles.slots))
        assert (model.metric.closing(nodes, 0 * nodes) == -1).all()


def test_a_layer_is_read_only_within_its_extent():
    class Small(Puddle):
        extent, resolution = (4, 6, 1, 3), 0.01

        def factors(self, xy):
            assert (np.abs(xy - (5, 2)) <= 1).all()
            return super().factors(xy)

    planner = hall()
    planner.set_cost_layer("puddle", Small(math.inf))
    assert planner.plan(*ENDS).length > 8.2


def test_the_factors_of_two_layers_multiply():
    planner = hall()
    planner.set_cost_layer("one", ramp(1.4))
    assert metres_on_ramp(planner.plan(*ENDS)) > 1.9
    planner.set_cost_layer("two", ramp(1.4))
    assert metres_on_ramp(planner.plan(*ENDS)) < 0.5


@pytest.mark.parametrize("factor", [20.0, 1e30])
def test_no_finite_cost_closes_the_only_way(factor):
    planner = hall()
    planner.set_cost_layer("ramp", ramp(factor, top=6))
    assert planner.plan(*ENDS).length < 8.3


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("allow_unknown", [False, True])
def test_infinity_closes_it_and_the_refusal_names_the_layer(body, allow_unknown):
    planner = hall(allow_unknown=allow_unknown, **body)
    path = planner.plan(*ENDS).poses()
    planner.set_cost_layer("ramp", ramp(math.inf, top=6))
    assert np.abs(path[planner.invalid_points(path), 0] - 5).max() == pytest.approx(1.1, abs=0.1)
    with pytest.raises(errors.Obstructed, match=r"the cost layer 'ramp' at \([45]\."):
        planner.plan(*ENDS)
    with pytest.raises(errors.GoalBlocked, match="inside the cost layer 'ramp'"):
        planner.plan(ENDS[0], (5, 2))


@pytest.mark.parametrize("body", BODIES)
def test_a_closed_diagonal_line_of_fine_cells_has_no_holes(body):
    planner = hall(**body)
    planner.set_cost_layer("tape", CostGrid(np.where(np.eye(300), np.inf, 1), 0.02, (2.05, 0.05)))
    with pytest.raises(errors.Obstructed, match="'tape'"):
        planner.plan(*ENDS)


def test_a_users_own_class_binds_ground_that_is_learned_later_and_outlasts_a_rebuild():
    planner = Planner(R)
    planner.set_cost_layer("puddle", Puddle(math.inf))
    planner.refresh()
    planner.add_samples(lattice(10, 6))
    for change in (planner.refresh, lambda: planner.configure(min_clearance=0.15)):
        change()
        assert np.hypot(*(planner.plan(*ENDS).points - (5, 2)).T).min() > 1


def test_a_layer_that_has_changed_unannounced_is_still_obeyed():
    planner, puddle = hall(), Puddle(1.0)
    planner.set_cost_layer("puddle", puddle)
    path = planner.plan(*ENDS).points
    puddle.factor = math.inf
    assert len(planner.invalid_points(path))
    with pytest.raises(errors.PlanningError, match="'puddle'"):
        planner.plan(*ENDS)
    planner.set_cost_layer("puddle", puddle)
    assert planner.plan(*ENDS).length > 8.2


@pytest.mark.parametrize("was_sound", [False, True])
@pytest.mark.parametrize(
    ("fault", "says"),
    [(None, "TypeError"), (math.nan, "one is nan"), (0.5, "one is 0.5"), ("wet", "numbers")],
)
def test_a_layer_that_fails_suspends_planning_until_it_recovers(fault, says, was_sound):
    class Faulty(Puddle):
        def factors(self, xy):
            return np.full(len(xy), self.factor * 1)

    planner, layer = tracked(ENDS, allow_unknown=True), Faulty(1.0 if was_sound else fault)
    planner.set_cost_layer("sensor", layer)
    planner.refresh()
    layer.factor = fault
    for goal in ENDS[1], (12, 2):
        with pytest.raises(errors.Suspended, match=f"'sensor' cannot be obeyed: .*{says}"):
            planner.plan(ENDS[0], goal)
    assert len(planner.invalid_points(ENDS)) == 2
    layer.factor = 2.0
    assert planner.plan(*ENDS).certified
    layer.factor = fault
    planner.remove_cost_layer("sensor")
    assert planner.plan(*ENDS).certified


def test_a_layer_that_gives_the_wrong_number_of_factors_suspends_planning():
    class Scalar:
        def factors(self, xy):
            return 2.0

    planner = tracked(ENDS)
    planner.set_cost_layer("flat", Scalar())
    with pytest.raises(errors.Suspended, match=r"gave shape \(\)"):
        planner.plan(*ENDS)


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: CostGrid([[1, 0.5]], 0.1), "1 or more, but one is 0.5"),
        (lambda: CostGrid([[math.nan]], 0.1), "one is nan"),
        (lambda: CostGrid([1, 2], 0.1), "rows and columns"),
        (lambda: CostGrid([[2]], 0), "positive resolution"),
        (lambda: CostGrid([[2]], 0.1, (math.inf, 0)), "finite origin"),
        (lambda: CostGrid([[2]], 1e-5), "at finest"),
        (lambda: SimpleNamespace(factors=len, resolution=None), "bad resolution"),
        (lambda: SimpleNamespace(factors=len, extent=(1, 0, 0, 1)), "left, right"),
        (lambda: Disc((5, 2), 1), r"a method factors\(xy\)"),
    ],
)
def test_a_bad_layer_is_refused_and_the_old_one_stays(make, says):
    planner = hall()
    planner.set_cost_layer("ramp", ramp(math.inf))
    with pytest.raises(InputError, match=says):
        planner.set_cost_layer("ramp", make())
    assert metres_on_ramp(planner.plan(*ENDS)) == 0


def test_layers_that_come_and_go_take_no_more_memory():
    planner = hall()
    planner.refresh()
    before = planner.model.nbytes
    for number in range(3):
        planner.set_cost_layer(str(number), ramp(3.0))
        planner.refresh()
        planner.remove_cost_layer(str(number))
    assert planner.model.nbytes <= 1.01 * before
