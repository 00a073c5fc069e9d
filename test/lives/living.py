"""Live one life: draw each event, put the requests that follow it, and check the answers."""

import traceback
from dataclasses import dataclass, field

import numpy as np

from ricci_planner_ros import InputError

from .asking import ask, draw_requests
from .checks import CHECKS
from .events import EVENTS, mend_cost_layer, switch_on
from .expected import known_cause
from .failure import Failure, Kind

EVENTS_A_LIFE = 7
EVENT_DRAWS, REQUEST_DRAWS = 1, 2  # Each has its own stream of random numbers, at each step.


@dataclass
class Step:
    number: int
    event: str = "an event that did not finish"
    answers: list = field(default_factory=list)
    failures: list = field(default_factory=list)


def steps_of(life):
    """Yields each step while the life is still as the step left it. An exception ends the life."""
    for number in range(EVENTS_A_LIFE):
        step = Step(number)
        try:
            step.event = _happen(life, number)
            rng = np.random.default_rng([life.seed, REQUEST_DRAWS, number])
            for request in draw_requests(life, rng):
                step.answers.append(answer := ask(life, request))
                step.failures += judge(life, answer)
        except Exception as error:
            # A life gives only good input, so even an InputError is a failure.
            kind = Kind.REJECTS_INPUT if isinstance(error, InputError) else Kind.STRAY_EXCEPTION
            step.failures.append(Failure(kind, traceback.format_exc(limit=-3).strip()))
            yield step
            return
        yield step


def judge(life, answer):
    failures = [failure for check in CHECKS for failure in check(life, answer)]
    for failure in failures:
        failure.answer = answer
        failure.expected = known_cause(life, failure)
    return failures


def _happen(life, number):
    rng = np.random.default_rng([life.seed, EVENT_DRAWS, number])
    odds = np.array([weight for _, weight in EVENTS], float)
    mend_cost_layer(life)
    happened = switch_on(life, rng) if number == 0 else None
    while happened is None:
        event, _ = EVENTS[rng.choice(len(EVENTS), p=odds / odds.sum())]
        happened = event(life, rng)
    return happened
