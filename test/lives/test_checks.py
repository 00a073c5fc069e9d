"""Each check can fail: a planner that tells one lie is caught in that lie."""

import dataclasses
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from ricci_planner_ros import Disc, InputError, Planner
from ricci_planner_ros.core.errors import Forbidden, NoRoute, Obstructed, ProofFailed, Suspended

from .asking import Request, ask
from .cost_layers import Priced
from .driver import Driver
from .expected import EXPECTED
from .failure import Kind
from .geometry import circle
from .life import Life, Way
from .living import judge, steps_of
from .robot import WALL_MAP
from .sensors import Laser
from .things import KeepOut, Thing
from .world import LEFT, RIGHT, Station

RADIUS = 0.2  # m


class Liar(Planner):
    """Gives whatever `lie` returns for the two ends, and raises it if it is an exception."""

    invalid = ()

    def plan(self, start, goal, **options):
        said = self.lie(start[:2], goal[:2])
        if isinstance(said, Exception):
            raise said
        return said

    def invalid_points(self, points):
        return self.invalid


def straight(start, goal, proven=40, clearance=RADIUS, **more):
    points = np.linspace(start, goal, 40)
    return SimpleNamespace(
        points=points,
        poses=lambda: np.column_stack([points, np.zeros(40)]),
        proven_points=points[:proven],
        certified=proven == 40,
        clearance=clearance,
        **more,
    )


def guess(start, goal):
    return straight(start, goal, proven=0)


@cache
def plain_seed():
    """A disc in small rooms with no island."""
    for seed in range(5000):
        life = Life(seed)
        robot, layout = life.robot, life.world.layout
        is_disc = robot.body.corners is None and robot.body.radius == RADIUS
        if is_disc and not layout.islands and layout.margin == layout.inset:
            return seed
    raise LookupError("no such life")


@pytest.fixture
def life():
    life = Life(plain_seed(), Liar)
    life.robot = dataclasses.replace(
        life.robot, sensors=(Laser(2 * np.pi, 8.0),), pose_error=0.0, map=""
    )
    life.settings = {
        "allow_unknown": False,
        "min_clearance": None,
        "tolerance": None,
        "one_way": False,
        "require_return": False,
    }
    station = Station(0, RIGHT, 1)
    life.driver = Driver(life, life.new_planner(), station, np.random.default_rng(0))
    return life


def across_the_room(life):
    """From where the robot stands to the far side of its ring, which counts as just driven."""
    ends = np.array([life.driver.pose, life.world.pose_of(Station(0, LEFT, 1))])
    life.way = Way(np.linspace(*ends, 40), np.linspace(*ends, 40), life.driver)
    return Request("across the room", *ends, is_driven_way=True)


def through_the_wall(life):
    return Request("through the wall", life.driver.pose, life.world.pose_of(Station(1, LEFT, 1)))


def middle(request):
    return (request.start[:2] + request.goal[:2]) / 2


def said(point):
    return "({:.2f}, {:.2f})".format(*point)


def kinds(life, request, lie):
    """Those that are unexpected."""
    life.planner.lie = lie
    return {failure.kind for failure in judge(life, ask(life, request)) if not failure.expected}


def keep_out(life, centre):
    life.keep_outs["pit"] = KeepOut(Disc(tuple(centre), 0.1), circle(centre, 0.1))
    life.planner.set_obstacle("pit", life.keep_outs["pit"].shape)


def give_map(life):
    life.robot = dataclasses.replace(life.robot, map=WALL_MAP)


def test_a_true_answer_passes(life):
    assert not kinds(life, across_the_room(life), straight)
    assert not kinds(life, through_the_wall(life), lambda *ends: NoRoute("no known ground"))
    assert not kinds(life, through_the_wall(life), guess)


def test_a_path_through_a_wall(life):
    request = through_the_wall(life)
    assert kinds(life, request, straight) == {Kind.CROSSES_WALL}
    assert kinds(life, request, lambda *ends: straight(*ends, proven=39)) == {Kind.CROSSES_WALL}


def test_a_path_through_what_a_cost_layer_closes(life):
    request = across_the_room(life)
    life.cost_layers["wet"] = Priced(None, circle(middle(request), 0.1), 20.0)
    assert not kinds(life, request, straight)
    life.cost_layers["wet"] = life.cost_layers["wet"]._replace(factor=np.inf)
    assert kinds(life, request, straight) == kinds(life, request, guess) == {Kind.ENTERS_CLOSED}
    for place, found in (middle(request), set()), (request.start[:2], {Kind.BLAMES_ABSENT}):
        refusal = Obstructed(f"the cost layer 'wet' at {said(place)} blocks the known way")
        assert kinds(life, request, lambda *ends, refusal=refusal: refusal) == found


def test_a_plan_although_a_cost_layer_fails(life):
    life.has_faulty_layer = True
    assert kinds(life, across_the_room(life), straight) == {Kind.FAILS_OPEN}
    assert not kinds(life, across_the_room(life), lambda *ends: Suspended("it fails"))


def test_a_path_that_ends_against_a_wall(life):
    start, beyond = life.driver.pose[:2], through_the_wall(life).goal[:2]
    goal = start + (beyond - start) / np.hypot(*beyond - start) * (life.world.layout.inset - 0.1)
    assert kinds(life, Request("to the wall", start, goal), straight) == {Kind.OVERLAPS_WALL}


def test_a_footprint_is_judged_by_its_corners(life):
    """Turned to face the wall, a long nose is in it though the inscribed circle is clear."""
    nose = life.world.layout.inset + 0.1
    corners = np.array([(-RADIUS, -RADIUS), (nose, -RADIUS), (nose, RADIUS), (-RADIUS, RADIUS)])
    life.body = dataclasses.replace(life.body, corners=corners)
    place = life.driver.pose[:2]
    for turn, found in (0.0, set()), (-np.pi / 2, {Kind.OVERLAPS_WALL}):
        plan = straight(place, place)
        plan.poses = lambda turn=turn: np.tile(np.add(life.driver.pose, (0, 0, turn)), (40, 1))
        assert kinds(life, Request("stay", place, place), lambda *ends, plan=plan: plan) == found


def test_a_thing_counts_only_once_it_is_seen(life):
    request = across_the_room(life)
    assert life.add_thing(Thing("a person", circle(middle(request), 0.15)))
    assert not kinds(life, request, straight)
    life.driver.wait(0.1)
    assert kinds(life, request, straight) == {Kind.TOUCHES_THING}
    life.time += 60
    assert not kinds(life, request, straight)
    life.driver.wait(3.0)
    life.time += 60
    assert kinds(life, request, straight) == {Kind.FORGETS_THING}


def test_a_path_through_a_keep_out(life):
    keep_out(life, middle(request := across_the_room(life)))
    assert kinds(life, request, straight) == {Kind.TOUCHES_KEEP_OUT}
    assert kinds(life, request, guess) == {Kind.GUESS_KEEP_OUT}


def test_a_guess_through_a_wall_of_the_map(life):
    give_map(life)
    assert kinds(life, through_the_wall(life), guess) == {Kind.GUESS_MAP}


def test_a_guess_through_a_remembered_wall(life):
    life.driver.wait(3.0)
    assert kinds(life, through_the_wall(life), guess) == {Kind.GUESS_REMEMBERED}


def test_pose_error_explains_a_crossing_unless_allow_unknown_made_it(life):
    def only_with_allow_unknown(*ends):
        return straight(*ends) if life.planner.settings.allow_unknown else NoRoute("no")

    life.history.errors.append((*life.driver.pose[:2], 2 * RADIUS))
    life.settings["allow_unknown"], request = True, through_the_wall(life)
    assert not kinds(life, request, straight)
    found = kinds(life, request, only_with_allow_unknown)
    assert found == {Kind.UNKNOWN_CERTIFIES, Kind.CROSSES_WALL}


def test_a_fresh_plan_with_invalid_points(life):
    life.planner.invalid = (3, 4)
    assert kinds(life, across_the_room(life), straight) == {Kind.FRESH_INVALID}


def test_too_little_clearance_unless_the_plan_says_so(life):
    request, low = across_the_room(life), 0.94 * RADIUS
    assert kinds(life, request, lambda *ends: straight(*ends, 40, low)) == {Kind.LOW_CLEARANCE}
    assert not kinds(life, request, lambda *ends: straight(*ends, 40, low, relaxed=True))


def test_a_plan_that_stops_short(life):
    found = kinds(life, across_the_room(life), lambda start, goal: straight(start, start))
    assert found == {Kind.MISSES_END}


def test_a_wrongful_refusal(life):
    request = across_the_room(life)
    assert kinds(life, request, lambda *ends: NoRoute("no")) == {Kind.REFUSES_DRIVEN}
    life.add_thing(Thing("a box", circle(middle(request), 0.15)))
    assert not kinds(life, request, lambda *ends: NoRoute("no"))


@pytest.mark.parametrize(
    "what",
    [
        "a wall of the map",
        "a remembered obstacle",
        "an obstacle that a sensor sees",
        "an obstacle (pit)",
        "an obstacle",
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        "{what} at {place} blocks the known way to the goal",
        "the goal {place} is inside {what}",
        "the start {place} is 0.12 m from {what}, too close for the robot",
        "the body does not fit, for {what} at {place}",
    ],
)
def test_blame_for_what_is_not_there(life, what, form):
    request = through_the_wall(life)
    life.driver.wait(3.0)
    give_map(life)
    wall = life.strikes[0]
    keep_out(life, wall)
    for place, found in (wall, set()), (middle(across_the_room(life)), {Kind.BLAMES_ABSENT}):
        refusal = Obstructed(form.format(what=what, place=said(place)))
        assert kinds(life, request, lambda *ends, refusal=refusal: refusal) == found


def test_blame_for_a_real_wall_that_is_not_the_cause(life):
    give_map(life)
    request = across_the_room(life)
    life.add_thing(Thing("a person", circle(middle(request), 0.15)))
    refusal = Obstructed(f"a wall of the map at {said(middle(through_the_wall(life)))} blocks")
    assert kinds(life, request, lambda *ends: refusal) == {Kind.BLAMES_MAP}


def test_blame_for_a_rule_that_is_off(life):
    assert kinds(life, through_the_wall(life), lambda *ends: Forbidden("no")) == {Kind.BLAMES_RULE}


@pytest.mark.parametrize(("name", "found"), [(" (pit)", set()), ("", {Kind.KEEP_OUT_UNNAMED})])
def test_a_keep_out_must_be_named(life, name, found):
    keep_out(life, middle(request := across_the_room(life)))
    refusal = Obstructed(f"an obstacle{name} at {said(middle(request))} blocks the known way")
    answers = iter([refusal, straight(request.start[:2], request.goal[:2])])  # with it, and without
    assert kinds(life, request, lambda *ends: next(answers)) == found


def test_a_failed_proof(life):
    found = kinds(life, through_the_wall(life), lambda *ends: ProofFailed("no"))
    assert found == {Kind.PROOF_FAILED}


@pytest.mark.parametrize(
    ("error", "kind"),
    [(IndexError("bug"), Kind.STRAY_EXCEPTION), (InputError("bad"), Kind.REJECTS_INPUT)],
)
def test_an_exception_ends_the_life(life, error, kind):
    life.planner.lie = lambda *ends: error
    (step,) = steps_of(life)
    assert [(failure.kind, failure.expected) for failure in step.failures] == [(kind, "")]


def test_only_what_the_memory_causes_can_be_expected():
    of_memory = {Kind.CROSSES_WALL, Kind.OVERLAPS_WALL, Kind.REFUSES_DRIVEN}
    of_memory |= {Kind.TOUCHES_THING, Kind.FORGETS_THING}
    assert all(explained <= of_memory for _, explained, _ in EXPECTED)
