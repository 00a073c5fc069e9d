"""The keyframes learned lately, and what each kind of correction does to them."""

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
from .keyframes import NO_POSES, UNSURE, Keyframe, KeyframeLearner, places_of
from .trajectory import Trajectory, region_round

RECENT = 30.0  # s of driving that are doubted after a jump within the localiser's stated error
SAME_CORRECTION = 5.0  # s within which a jump and a corrected trajectory are one event
TAKEN_BACK = "poses taken back when the localiser corrected itself"


class _Jump(NamedTuple):
    move: complex
    driven: float  # s on the journal's clock
    doubted: list[Keyframe]


class History:
    def __init__(
        self, planner: Planner, trust: TrustSettings, new_learner: Callable[[], KeyframeLearner]
    ) -> None:
        self._planner, self.trust, self._new_learner = planner, trust, new_learner
        self.learner, self._journal = new_learner(), Journal(planner)
        self._jump: _Jump | None = None
        self._moved = -math.inf, -math.inf  # s: when a trajectory moved keyframes, and up to when
        self._map_is_stale = True  # The next map may judge the same scans differently.
        self._has_laser = False

    def add(self, keyframe: Keyframe) -> ScanReport | None:
        self._has_laser |= keyframe.scan is not None
        lowest = self._planner.intake.lowest
        report = self._journal.add_keyframe(keyframe, self._learn, self.trust.correction_window)
        if self._planner.intake.lowest + SAME_HEIGHT < lowest < math.inf:
            # The floor that a higher laser proved may lie under something that it looked over.
            self._relearn([keyframe for keyframe in self._journal.keyframes() if keyframe.scan])
        return report

    def add_other(self, learn: Callable[[], object]) -> None:
        self._journal.add_other(learn)

    def restart_clock(self) -> None:
        self._journal.close()
        self._journal.older.clear()
        self._jump, self._moved = None, (-math.inf, -math.inf)

    def vouch_for(self, keyframes: list[Keyframe]) -> None:
        kept = set(self._journal.keyframes())
        sound = [keyframe for keyframe in keyframes if keyframe in kept]
        for keyframe in sound:
            keyframe.vouched = True
        self.learner.held_back -= Counter({f"poses {UNSURE}": _poses_in(sound)})
        self._relearn(sound)

    def doubt(self, jump: complex, now: float, whole: bool) -> None:
        """Doubt what the old belief taught: the `whole` window, or only the last of it."""
        driven, window, last = self._journal.clock, self.trust.correction_window, self._jump
        since = driven - (window if whole else min(RECENT, window))
        mended = self._moved[1] if now - self._moved[0] < SAME_CORRECTION else -math.inf
        doubted = [
            keyframe
            for keyframe in self._journal.keyframes()
            if keyframe.driven > since and keyframe.time > mended and not keyframe.doubted
        ]
        restored = []
        if last and last.doubted and abs(jump + last.move) < self.learner.steps.radius:
            # It came straight back. The belief that lasted longer is the one to keep.
            brief = driven - last.driven < last.driven - last.doubted[0].driven
            restored = last.doubted if brief else []
        for keyframe in (*doubted, *restored):
            keyframe.doubted = not keyframe.doubted
        self._jump, self._map_is_stale = None if restored else _Jump(jump, driven, doubted), True
        # A map confirms the others still.
        doubted, restored = (
            [g for g in keyframes if not g.on_map] for keyframes in (doubted, restored)
        )
        self.learner.held_back[TAKEN_BACK] += _poses_in(doubted) - _poses_in(restored)
        self._relearn(doubted + restored)

    def move(self, trajectory: Trajectory, now: float) -> None:
        journal, radius = self._journal, self.learner.steps.radius
        if changed := trajectory.correct(journal.keyframes(), radius):
            self._moved, self._map_is_stale = (now, trajectory.times[-1]), True
            self._relearn(changed)
        older = np.vstack([NO_POSES, *journal.older])
        if (wrong := trajectory.misplaced(older, JUMP * radius, radius)).any():
            # Too old to move, so all that they can have taught must go.
            reach = 2 * radius + (self._planner.settings.scan_reach if self._has_laser else 0)
            self._planner.forget(region_round(places_of(older[wrong]), reach))
            self.learner.held_back["poses that were corrected too late to move"] += wrong.sum()
            older[wrong, 1:] = np.nan
            journal.older.clear()
            journal.older.append(older)

    def map_changed(self) -> None:
        """SLAM's map drifts with its poses, and is put right a little after them."""
        if self._map_is_stale:
            self._map_is_stale = False
            self._relearn([keyframe for keyframe in self._journal.keyframes() if keyframe.scan])

    def _learn(self, keyframe: Keyframe) -> ScanReport | None:
        return self.learner.learn(keyframe, self.trust)

    def _relearn(self, changed: list[Keyframe]) -> None:
        among = set(changed)
        first = (
            next((keyframe for keyframe in self._journal.keyframes() if keyframe in among), None)
            if among
            else None
        )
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


def _poses_in(keyframes: list[Keyframe]) -> int:
    return sum(len(keyframe.poses) for keyframe in keyframes)
