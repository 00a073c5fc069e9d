"""Treat a jump in a table or a GPS log as a live one is treated."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..core.arrays import runs
from ..core.memory.steps import STANDSTILL
from ..core.recording.jumps import JUMP, DrivingClock, JumpDetector, JumpRule
from ..core.trust import TrustSettings
from .rows import Rows

CONTEXT = 100  # rows on either side of a long step, which show the usual noise and speed


class JumpFilter:
    """Holds one mover's rows until no jump can reach them. A doubted row becomes NaN."""

    def __init__(self, radius: float, trust: TrustSettings) -> None:
        self._radius, self._trust = radius, trust
        self._detector, self._clock, self._rule = (
            JumpDetector(radius),
            DrivingClock(),
            JumpRule(radius),
        )
        # Rows, their seconds of driving, and the number of the jump that doubts each, or 0.
        self._waiting: deque[tuple[Rows, np.ndarray, np.ndarray]] = deque()
        self._stamp = math.nan
        self._belief_ended = 0  # the number of the last jump that ended a lasting belief
        self.count = self.taken_back = 0  # jumps, and rows

    def add(self, rows: Rows, stddevs: np.ndarray) -> list[Rows]:
        """Returns the earlier rows that are now final."""
        stamps, places = rows.column("time"), rows.xy @ [1, 1j]
        usable = np.flatnonzero(np.isfinite(stamps + places.real))
        jumps = [(usable[k], jump) for k, jump in self._jumps_in(places[usable], stamps[usable])]
        cells, moved = (
            np.round(places[usable] / (STANDSTILL * self._radius)),
            np.zeros(len(places), bool),
        )
        moved[usable] = np.diff(cells, prepend=np.inf) != 0
        driven = np.append(self._clock.now, self._clock.at(stamps[moved]))[moved.cumsum()]
        self._waiting.append((rows, driven, np.zeros(len(driven), int)))
        for row, jump in jumps:
            self._doubt(row, jump, abs(jump) > stddevs[max(row - 1, 0)])
        # The next jump may restore what the last one doubted, a window earlier still.
        final = self._clock.now - 2 * self._trust.correction_window
        return self._release(sum(each[1][-1] < final for each in self._waiting))

    def rest(self) -> list[Rows]:
        return self._release(len(self._waiting))

    def _jumps_in(self, places: np.ndarray, stamps: np.ndarray) -> Iterator[tuple[int, complex]]:
        """Only a long step can be one, so the detector sees only the rows round those."""
        is_long = ~(np.abs(np.diff(places, prepend=np.nan, append=np.nan)) <= JUMP * self._radius)
        for first, last in runs(maximum_filter1d(is_long, 2 * CONTEXT + 1)[:-1]):
            self._stamp = math.inf if first else self._stamp
            pairs = zip(places[first:last].tolist(), stamps[first:last].tolist(), strict=True)
            for row, (place, stamp) in enumerate(pairs, first):
                # A clock that is coarser than the log says nothing of speed.
                if stamp <= self._stamp:
                    self._detector = JumpDetector(self._radius)
                if jump := self._detector.jump_to(place, stamp):
                    yield row, jump
                self._stamp = stamp

    def _doubt(self, row: int, jump: complex, whole: bool) -> None:
        self.count += 1
        since, is_new, came_back = self._rule.judge(
            jump, self._waiting[-1][1][row], whole, self._trust
        )
        self._belief_ended = self.count if is_new else self._belief_ended
        for entry in self._waiting:
            _, driven, doubts = entry
            last = row if entry is self._waiting[-1] else len(driven)
            first = driven.searchsorted(since - came_back * self._trust.correction_window)
            driven, doubts = driven[first:last], doubts[first:last]
            doubts[(doubts == 0) & (driven >= since)] = self.count
            doubts[came_back & (doubts == self._belief_ended)] = 0

    def _release(self, count: int) -> list[Rows]:
        released = [self._waiting.popleft() for _ in range(count)]
        for rows, _, doubts in released:
            self.taken_back += int(np.count_nonzero((doubts > 0) & np.isfinite(rows.xy[:, 0])))
            rows.xy[doubts > 0] = np.nan
        return [rows for rows, _, _ in released]
