"""The planner lives a few dozen random lives, and the tester itself is tried."""

import pytest

from ricci_planner_ros import Planner
from ricci_planner_ros.core.errors import NoRoute, PlanningTimeout

from .__main__ import main
from .life import Life
from .living import steps_of
from .runner import Tally, replay, tally_of

SEEDS = range(32)


@pytest.fixture(scope="module")
def tallies():
    """Each life is lived once, by the first test that asks for it."""
    lived = {}

    def tally(seed):
        if seed not in lived:
            lived[seed] = tally_of(seed)
        return lived[seed]

    return tally


@pytest.mark.parametrize("seed", SEEDS)
def test_a_life_has_no_unexpected_failure(seed, tallies):
    kinds = sorted(tallies(seed).unexpected)
    assert not kinds, f'replay it with: make lives ARGS="--seed {seed}"'


def test_enough_requests_are_certified(tallies):
    total = Tally()
    for seed in SEEDS:
        total.add(tallies(seed))
    assert total.answers_enough, str(total)


class Refuser(Planner):
    def plan(self, start, goal, **options):
        raise NoRoute("no")


class Slow(Planner):
    def plan(self, start, goal, **options):
        raise PlanningTimeout("too slow")


def quick_seed():
    """A disc with no sensor, whose settings excuse no refusal."""
    for seed in range(1000):
        life = Life(seed)
        is_plain = life.body.corners is None and not life.robot.sensors
        if is_plain and not life.settings["min_clearance"]:
            return seed
    raise LookupError("no such life")


def test_the_answers_do_not_change_the_life():
    def story(planner_class):
        steps = steps_of(Life(quick_seed(), planner_class))
        return [(step.event, [str(answer.request) for answer in step.answers]) for step in steps]

    assert story(Planner) == story(Refuser)


def test_a_planner_that_refuses_everything_fails():
    tally = tally_of(quick_seed(), Refuser)
    assert "refuses the way just driven" in tally.unexpected
    assert not tally.answers_enough


def test_timeouts_are_counted_and_fail_nothing():
    tally = tally_of(quick_seed(), Slow)
    assert set(tally.outcomes) == {"timed out"}
    assert not tally.failures


def test_a_replay_tells_the_life_and_draws_the_failure(tmp_path):
    pytest.importorskip("matplotlib")
    lines = []
    assert not replay(quick_seed(), tmp_path, lines.append, Refuser)
    assert any("FAILED: refuses the way just driven" in line for line in lines)
    assert list(tmp_path.glob("*-refuses_driven.png"))


@pytest.mark.parametrize(("planner_class", "status"), [(Slow, 0), (Refuser, 1)])
def test_the_exit_status_tells_of_failures(planner_class, status, tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("lives.__main__.tally_of", lambda seed: tally_of(seed, planner_class))
    assert main(["--first", str(quick_seed()), "--count", "1", "--out", str(tmp_path)]) == status
    assert f"Unexpected failures, in {status} lives" in capsys.readouterr().out
