"""Run many lives and count what they found, or replay one."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ricci_planner_ros import Planner

from .events import settings_in_force
from .life import Life
from .living import steps_of
from .picture import draw

SEEDS_SHOWN = 12  # of each kind
LEAST_CERTIFIED = 0.25  # share of requests; many ask for what no planner could give


@dataclass
class Tally:
    """Failures are counted by their kind and their known cause, which is empty if unexpected."""

    lives: int = 0
    seconds: float = 0.0  # of CPU
    outcomes: Counter = field(default_factory=Counter)
    failures: Counter = field(default_factory=Counter)
    seeds: dict = field(default_factory=lambda: defaultdict(list))

    def add(self, other):
        self.lives += other.lives
        self.seconds += other.seconds
        self.outcomes += other.outcomes
        self.failures += other.failures
        for key, seeds in other.seeds.items():
            self.seeds[key] += seeds

    @property
    def unexpected(self):
        """The seeds for each kind of failure that has no known cause."""
        return {kind.value: seeds for (kind, cause), seeds in self.seeds.items() if not cause}

    @property
    def answers_enough(self):
        """Timeouts are left out, since they depend on the machine."""
        finished = self.outcomes.total() - self.outcomes["timed out"]
        return self.outcomes["certified"] >= LEAST_CERTIFIED * finished

    def __str__(self):
        outcomes = ("certified", "guessed", "refused", "timed out")
        lines = [
            f"{self.lives} lives, {self.seconds / self.lives:.2f} s of CPU each",
            f"{self.outcomes.total()} requests: "
            + ", ".join(f"{self.outcomes[outcome]} {outcome}" for outcome in outcomes),
        ]
        if not self.answers_enough:
            lines.append(f"FAILED: under {LEAST_CERTIFIED:.0%} of the requests were certified")
        for title, is_expected in ("Unexpected", False), ("Expected", True):
            keys = sorted(key for key in self.seeds if bool(key[1]) == is_expected)
            lives = {seed for key in keys for seed in self.seeds[key]}
            lines += ["", f"{title} failures, in {len(lives)} lives"]
            lines += ["lives requests  kind: first seeds"] if keys else []
            lines += [self._row(*key) for key in keys]
        return "\n".join(lines)

    def _row(self, kind, cause):
        seeds = self.seeds[kind, cause]
        name = f"{kind.value} ({cause})" if cause else kind.value
        shown = " ".join(map(str, seeds[:SEEDS_SHOWN]))
        return f"{len(seeds):5} {self.failures[kind, cause]:8}  {name}: {shown}"


def tally_of(seed, planner_class=Planner):
    tally, began = Tally(lives=1), time.process_time()
    for step in steps_of(Life(seed, planner_class)):
        tally.outcomes.update(answer.outcome for answer in step.answers)
        found = {(failure.kind, failure.expected, failure.answer) for failure in step.failures}
        tally.failures.update((kind, cause) for kind, cause, _ in found)
    tally.seeds.update({key: [seed] for key in tally.failures})
    tally.seconds = time.process_time() - began
    return tally


def replay(seed, folder, say=print, planner_class=Planner):
    """Tell a life, and draw the first failure of each kind, or else the last answer.

    Returns whether every failure was expected.
    """
    life, drawn = Life(seed, planner_class), set()
    say(f"Seed {seed}: {life.robot}\n{life.world}\nSettings: {settings_in_force(life)}")
    for step in steps_of(life):
        say(f"\n{step.number}. {step.event}")
        for answer in step.answers:
            why = f" ({type(answer.refusal).__name__}: {answer.refusal})" if answer.refusal else ""
            say(f"   {answer.request}: {answer.outcome}{why}")
        for failure in step.failures:
            verdict = f"expected ({failure.expected})" if failure.expected else "FAILED"
            request = f", asked {failure.answer.request.name}" if failure.answer else ""
            title = f"{verdict}: {failure.kind.value}{request}: {failure.detail}"
            say(f"   {title}")
            if (failure.kind, failure.expected) not in drawn:
                drawn.add((failure.kind, failure.expected))
                path = folder / f"{seed}-{step.number}-{failure.kind.name.lower()}.png"
                draw(life, title, failure.answer, failure.place, path)
                say(f"   see {path}")
    if not drawn:
        draw(life, "No failure", step.answers[-1], None, path := folder / f"{seed}.png")
        say(f"\nNo failure; see {path}")
    return all(cause for _, cause in drawn)
