"""The latest driving, in chapters, and what each kind of correction does to what it taught."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count, groupby

import numpy as np

from ..memory.recording import FINAL, Part, Recording
from ..memory.tables import Tables
from ..planner import Planner
from ..scan import SAME_HEIGHT
from ..scan_check.intake import ScanReport
from ..trust import TrustSettings
from .jumps import DrivingClock, JumpRule
from .keyframes import NO_POSES, TIME, UNSURE, Keyframe, KeyframeLearner
from .trajectory import Correction, Trajectory, on_one_clock

LONGEST_CHAPTER = 10.0  # s of driving; a jump takes back whole chapters
PARKED_SCANS = 20  # the latest of one wait, which are kept to be learned again
MOST_AGAIN = 100  # scans that one correction learns again, so that planning waits under a second
SAME_CORRECTION = 5.0  # s within which a jump and a corrected trajectory are one event
TAKEN_BACK = "poses taken back when the localiser corrected itself"

_numbers = count(FINAL + 1)


@dataclass(eq=False)
class Chapter:
    """Its rows bear its number. While it is doubted they are withdrawn, and what a map confirms
    of it is learned again under the negative."""

    began: float  # s of driving, like `ended`
    ended: float
    removals: int  # the forgets and drops before it; learning it again would undo a later one
    number: int = field(default_factory=lambda: next(_numbers))
    keyframes: list[Keyframe] = field(default_factory=list)
    doubted: bool = False
    is_protected: bool = False  # by a pause
    corrected_at: float = -math.inf  # s, when a trajectory last moved it

    @property
    def poses(self) -> np.ndarray:
        return np.vstack([NO_POSES, *(keyframe.poses for keyframe in self.keyframes)])


class History:
    def __init__(self, planner: Planner, trust: TrustSettings, learner: KeyframeLearner) -> None:
        self._planner, self._keeper = planner, planner.keeper
        self.trust, self.learner, self._radius = trust, learner, learner.steps.radius
        self._chapters: deque[Chapter] = deque()
        self._is_open = False  # whether the last chapter may grow
        self._last: Keyframe | None = None
        self._clock, self._rule = DrivingClock(), JumpRule(self._radius)
        self._doubted: list[Chapter] = []  # by the last jump
        self._first_stamp = math.inf, math.inf  # s on the robot's clock, and on the memory's
        self._has_map = self._awaits_map = False

    def add(self, keyframe: Keyframe) -> ScanReport | None:
        chapter, lowest = self._chapter_for(keyframe), self._keeper.intake.lowest
        keyframe.follow(self._last)
        if math.isinf(self._first_stamp[0]):
            first = keyframe.poses[:, TIME].min(initial=keyframe.time)
            self._first_stamp = first, self._keeper.collect().memory.latest
        report = self._learn(keyframe, chapter.number)
        keyframe.scan, self._last = keyframe.scan and keyframe.scan.packed(), keyframe
        chapter.keyframes.append(keyframe)
        parked = chapter.keyframes[-PARKED_SCANS - 1 :]
        if len(parked) > PARKED_SCANS and not any(len(each.poses) for each in parked):
            chapter.keyframes.remove(parked[0])
        if self._keeper.intake.lowest + SAME_HEIGHT < lowest < math.inf:
            self._learn_afresh()  # A higher laser may have proved floor under what it looked over.
        return report

    def protect(self) -> None:
        """Put all that has been learned beyond the reach of a jump."""
        self._is_open = False
        for chapter in self._chapters:
            chapter.is_protected = True

    def restart_clock(self) -> None:
        """A recording's stamps only rise, so that a trajectory can tell which rows it means."""
        self._settle(len(self._chapters))
        self._keeper.end_recording()
        self._first_stamp = math.inf, math.inf

    def vouch_for(self, keyframes: list[Keyframe]) -> None:
        sound = set(keyframes)
        for keyframe in sound:
            keyframe.vouched = True
        again = self._learn_again(
            [each for each in self._chapters if not each.doubted], sound.__contains__
        )
        self.learner.held_back -= Counter({f"poses {UNSURE}": sum(len(k.poses) for k in again)})

    def doubt(self, jump: complex, now: float, whole: bool) -> None:
        """Doubt what the old belief taught: the `whole` window, or only the last of it."""
        self._is_open, self._awaits_map = False, True
        since, is_new, came_back = self._rule.judge(jump, self._clock.now, whole, self.trust)
        doubted = [
            each
            for each in self._chapters
            if each.ended >= since
            and not (each.doubted or each.is_protected or now - each.corrected_at < SAME_CORRECTION)
            and not all(keyframe.on_map for keyframe in each.keyframes)
        ]
        restored = [
            each for each in self._doubted if came_back and each.doubted and each in self._chapters
        ]
        self._doubted = doubted if is_new else self._doubted
        with self._keeper.editing():
            self._set_doubted(doubted, True)
            self._set_doubted(restored, False)
        if self._planner.model.store.map.maps:
            self._learn_again(doubted, lambda keyframe: keyframe.on_map or not keyframe.scan)

    def move(self, trajectory: Trajectory, now: float) -> bool:
        """Move every row that a trajectory covers, and believe again what a jump had doubted.

        Returns whether anything changed.
        """
        edits = self._keeper.edits
        moves: dict[int, Correction] = {}
        for _, group in groupby(self._chapters, key=lambda each: each.keyframes[0].stretch):
            moves |= self._moves_of(list(group), trajectory)
        moved = [each for each in self._chapters if each.number in moves]
        keyframes = [keyframe for chapter in self._chapters for keyframe in chapter.keyframes]

        def correct(part: Part) -> Tables:
            move = moves.get(part.chapter)
            return move.applied_to(part, keyframes) if move else part.tables

        with self._keeper.editing():
            self._move_final_rows(trajectory)
            self._change(lambda recording: recording.changed(correct))
            self._set_doubted([each for each in moved if each.doubted], False)
        for chapter in moved:
            chapter.corrected_at, self._is_open, self._awaits_map = now, False, True
            for keyframe in chapter.keyframes:
                keyframe.move(moves[chapter.number].at)
        self._learn_again(moved, lambda keyframe: keyframe.contradicted)
        if moved:
            self._planner.clear_hits()
        return self._keeper.edits != edits

    def map_changed(self) -> None:
        """SLAM's map drifts with its poses, and is put right a little after them."""
        if not self._has_map:
            self._learn_afresh()
        elif self._awaits_map:
            self._learn_again(list(self._chapters), lambda k: k.contradicted or k.is_lost)
        self._has_map, self._awaits_map = True, False

    @property
    def _removals(self) -> int:
        memory = self._keeper.ledger.memory
        return len(memory.forgets) + len(memory.dropped)

    def _chapter_for(self, keyframe: Keyframe) -> Chapter:
        chapters, window, began = self._chapters, self.trust.correction_window, self._clock.now
        now = float(self._clock.at(keyframe.poses[:, TIME]).max(initial=began))
        length = min(LONGEST_CHAPTER, max(window, LONGEST_CHAPTER / 2) / 5)
        follows = self._is_open and chapters[-1].keyframes[0].stretch == keyframe.stretch
        if not follows or began > chapters[-1].began + length:
            self._settle(sum(each.ended < now - window for each in chapters))
            chapters.append(Chapter(began, now, self._removals))
        self._is_open, chapters[-1].ended = True, now
        return chapters[-1]

    def _settle(self, oldest: int) -> None:
        if numbers := {self._chapters.popleft().number for _ in range(oldest)}:
            self._is_open &= bool(self._chapters)
            self._keeper.collect().change_run(lambda r: r.settled(lambda n: abs(n) in numbers))
            self._keeper.keep_under_cap()

    def _moves_of(self, stretch: list[Chapter], trajectory: Trajectory) -> dict[int, Correction]:
        correction = trajectory.against(np.vstack([each.poses for each in stretch]), self._radius)
        moves: dict[int, Correction] = {}
        if correction is None:
            return moves
        for chapter in stretch:
            stamps = np.append(chapter.poses[:, TIME], [k.time for k in chapter.keyframes])
            first, last = correction.span
            if chapter.doubted and first < stamps.max() and stamps.min() < last:
                moves[chapter.number] = correction._replace(span=(-math.inf, math.inf))
            elif correction.matters(stamps, self._radius):
                moves[chapter.number] = correction
        return moves

    def _move_final_rows(self, trajectory: Trajectory) -> None:
        ledger = self._keeper.ledger
        for old in on_one_clock(ledger, *self._first_stamp, trajectory.times[0]):
            new = trajectory.moved(ledger.placed(old).motion.inverse).applied_to(old)
            if new is not old:
                ledger.memory = ledger.memory.replacing([ledger.revised(new)])

    def _set_doubted(self, chapters: list[Chapter], doubted: bool) -> None:
        numbers = {each.number for each in chapters}
        for chapter in chapters:
            chapter.doubted = doubted
            self.learner.held_back[TAKEN_BACK] += len(chapter.poses) * (1 if doubted else -1)
            for keyframe in chapter.keyframes:
                keyframe.doubted = keyframe.is_lost = doubted
        self._change(lambda recording: recording.withdrawing(numbers, doubted))
        self._change(lambda recording: recording.without({-number for number in numbers}))

    def _change(self, change: Callable[[Recording], Recording]) -> None:
        ledger = self._keeper.ledger
        ledger.change_run(lambda old: old if (new := change(old)) is old else ledger.revised(new))

    def _learn(self, keyframe: Keyframe, number: int) -> ScanReport | None:
        self._keeper.chapter, first = number, (keyframe.fitted, keyframe.contradicted)
        try:
            return self.learner.learn(keyframe, self.trust)
        finally:
            self._keeper.chapter = FINAL
            if number < 0:  # They describe the withdrawn rows, which a trajectory may restore.
                keyframe.fitted, keyframe.contradicted = first

    def _learn_afresh(self) -> None:
        """Take back what was learned with scans, and learn it by what is now known."""
        chapters = [each for each in self._chapters if any(k.scan for k in each.keyframes)]
        chapters = [each for each in chapters if each.removals == self._removals]
        numbers = {-each.number if each.doubted else each.number for each in chapters}
        with self._keeper.editing():
            self._change(lambda recording: recording.without(numbers))
        self._learn_again(chapters, lambda _: True, math.inf)

    def _learn_again(
        self,
        chapters: list[Chapter],
        is_wanted: Callable[[Keyframe], bool],
        most: float = MOST_AGAIN,
    ) -> list[Keyframe]:
        """Learn some keyframes on top of what is known; of those with scans, the `most` latest."""
        chapters = [each for each in chapters if each.removals == self._removals]
        wanted = [(k, each) for each in chapters for k in each.keyframes if is_wanted(k)]
        scans = sum(keyframe.scan is not None for keyframe, _ in wanted)
        counts, too_many = (
            (self.learner.held_back.copy(), self.learner.steps.left_out),
            scans - most,
        )
        for keyframe, chapter in wanted:
            too_many -= keyframe.scan is not None
            if keyframe.scan is None or too_many < 0:
                self._learn(keyframe, -chapter.number if chapter.doubted else chapter.number)
                keyframe.is_lost &= not keyframe.on_map
        self.learner.held_back, self.learner.steps.left_out = counts  # They were counted before.
        if scans:
            self._planner.clear_hits()  # The old scans have put theirs back.
        return [keyframe for keyframe, _ in wanted]
