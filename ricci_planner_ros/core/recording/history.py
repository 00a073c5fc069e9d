"""The legs learned lately, and what each kind of correction does to them."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..planner import Planner
from ..scan import SAME_HEIGHT
from ..scan_check.intake import ScanReport
from ..trust import TrustSettings
from .journal import Journal
from .jumps import JUMP
from .legs import NO_POSES, UNSURE, Leg, LegLearner, places_of
from .trajectory import Trajectory, region_round

RECENT = 30.0  # s of driving that are doubted after a jump within the localiser's stated error
SAME_CORRECTION = 5.0  # s within which a jump and a corrected trajectory are one event
TAKEN_BACK = "poses taken back when the localiser corrected itself"


class _Jump(NamedTuple):
    move: complex
    driven: float  # s on the journal's clock
    doubted: list[Leg]


class History:
    def __init__(
        self, planner: Planner, trust: TrustSettings, new_learner: Callable[[], LegLearner]
    ) -> None:
        self._planner, self.trust, self._new_learner = planner, trust, new_learner
        self.learner, self._journal = new_learner(), Journal(planner)
        self._jump: _Jump | None = None
        self._moved = -math.inf, -math.inf  # s: when a trajectory moved legs, and up to when
        self._map_is_stale = True  # The next map may judge the same scans differently.
        self._has_laser = False

    def add(self, leg: Leg) -> ScanReport | None:
        self._has_laser |= leg.scan is not None
        lowest = self._planner.intake.lowest
        report = self._journal.add_leg(leg, self._learn, self.trust.correction_window)
        if self._planner.intake.lowest + SAME_HEIGHT < lowest < math.inf:
            # The floor that a higher laser proved may lie under something that it looked over.
            self._relearn([leg for leg in self._journal.legs() if leg.scan])
        return report

    def add_other(self, learn: Callable[[], object]) -> None:
        self._journal.add_other(learn)

    def restart_clock(self) -> None:
        self._journal.close()
        self._journal.older.clear()
        self._jump, self._moved = None, (-math.inf, -math.inf)

    def vouch_for(self, legs: list[Leg]) -> None:
        kept = set(self._journal.legs())
        sound = [leg for leg in legs if leg in kept]
        for leg in sound:
            leg.vouched = True
        self.learner.held_back -= Counter({f"poses {UNSURE}": _poses_in(sound)})
        self._relearn(sound)

    def doubt(self, jump: complex, now: float, whole: bool) -> None:
        """Doubt what the old belief taught: the `whole` window, or only the last of it."""
        driven, window, last = self._journal.clock, self.trust.correction_window, self._jump
        since = driven - (window if whole else min(RECENT, window))
        mended = self._moved[1] if now - self._moved[0] < SAME_CORRECTION else -math.inf
        doubted = [
            leg
            for leg in self._journal.legs()
            if leg.driven > since and leg.time > mended and not leg.doubted
        ]
        restored = []
        if last and last.doubted and abs(jump + last.move) < self.learner.steps.radius:
            # It came straight back. The belief that lasted longer is the one to keep.
            brief = driven - last.driven < last.driven - last.doubted[0].driven
            restored = last.doubted if brief else []
        for leg in (*doubted, *restored):
            leg.doubted = not leg.doubted
        self._jump, self._map_is_stale = None if restored else _Jump(jump, driven, doubted), True
        # A map confirms the others still.
        doubted, restored = ([g for g in legs if not g.on_map] for legs in (doubted, restored))
        self.learner.held_back[TAKEN_BACK] += _poses_in(doubted) - _poses_in(restored)
        self._relearn(doubted + restored)

    def move(self, trajectory: Trajectory, now: float) -> None:
        journal, radius = self._journal, self.learner.steps.radius
        if changed := trajectory.correct(journal.legs(), radius):
            self._moved, self._map_is_stale = (now, trajectory.times[-1]), True
            self._relearn(changed)
        older = np.vstack([NO_POSES, *journal.older])
        if (wrong := trajectory.misplaced(older, JUMP * radius, radius)).any():
            # Too old to move, so all that they can have taught must go.
            reach = 2 * radius + self._planner.settings.scan_reach * self._has_laser
            self._planner.forget(region_round(places_of(older[wrong]), reach))
            self.learner.held_back["poses that were corrected too late to move"] += wrong.sum()
            older[wrong, 1:] = np.nan
            journal.older.clear()
            journal.older.append(older)

    def map_changed(self) -> None:
        """SLAM's map drifts with its poses, and is put right a little after them."""
        if self._map_is_stale:
            self._map_is_stale = False
            self._relearn([leg for leg in self._journal.legs() if leg.scan])

    def _learn(self, leg: Leg) -> ScanReport | None:
        return self.learner.learn(leg, self.trust)

    def _relearn(self, changed: list[Leg]) -> None:
        among = set(changed)
        first = next((leg for leg in self._journal.legs() if leg in among), None) if among else None
        if first is None:
            return
        before, self.learner = self.learner, self._new_learner()
        self._journal.relearn(first, self._learn)
        # Its counts would repeat those already made.
        self.learner.held_back, self.learner.steps.left_out = (
            before.held_back,
            before.steps.left_out,
        )
        if self._has_laser:
            self._planner.clear_hits()  # The old scans have put theirs back.


def _poses_in(legs: list[Leg]) -> int:
    return sum(len(leg.poses) for leg in legs)
