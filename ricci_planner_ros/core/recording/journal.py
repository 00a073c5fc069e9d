"""What was learned lately, kept so that it can be taken back and learned again."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from ..planner import Planner
from .keyframes import NO_POSES, TIME, Keyframe

CHAPTER = 30.0  # s of driving between checkpoints
LONGEST_TICK = 2.0  # s between two poses that count as driving; the rest was a wait
PARKED_SCANS = 20  # that are kept of one wait
MOST_OTHERS = 1000  # entries in a chapter that are no keyframes; bounds memory while parked
OLDER_CHAPTERS = 240  # whose poses alone are kept: two hours of driving

T = TypeVar("T")


@dataclass
class Chapter:
    checkpoint: int
    began: float  # s on the journal's clock
    entries: list[Keyframe | Callable[[], object]] = field(default_factory=list)
    others: int = 0

    @property
    def keyframes(self) -> list[Keyframe]:
        return [entry for entry in self.entries if isinstance(entry, Keyframe)]


class Journal:
    """Keeps recent poses and scans so that they can be learned again.

    If the planner is changed directly, the earlier entries can no longer be undone.
    """

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._chapters: deque[Chapter] = deque()
        # Poses that are final, with a row of NaN but for its time at each break.
        self.older: deque[np.ndarray] = deque(maxlen=OLDER_CHAPTERS)
        self.clock = 0.0  # s of driving, so that parking lets nothing slip out of reach
        self._last_moved, self._parked = np.nan, 0
        self._state = self._planner_state()

    def keyframes(self) -> list[Keyframe]:
        self._close_if_bypassed()
        return [keyframe for chapter in self._chapters for keyframe in chapter.keyframes]

    def add_keyframe(self, keyframe: Keyframe, learn: Callable[[Keyframe], T], window: float) -> T:
        """Learn a keyframe, and keep it for `window` seconds of driving."""
        self._close_if_bypassed()
        chapters, times = self._chapters, np.append(self._last_moved, keyframe.poses[:, TIME])
        self.clock += float(np.nansum(np.diff(times).clip(0, LONGEST_TICK)))
        self._last_moved, self._parked = times[-1], 0 if len(keyframe.poses) else self._parked + 1
        keyframe.driven = self.clock
        while len(chapters) > 1 and chapters[1].began < self.clock - window:
            self._close_oldest()
        if not chapters or self.clock > chapters[-1].began + CHAPTER:
            self._begin(self.clock)
        result = learn(keyframe)
        self._state = self._planner_state()
        if self._parked <= PARKED_SCANS:
            keyframe.scan = keyframe.scan and keyframe.scan.packed()
            chapters[-1].entries.append(keyframe)
        return result

    def add_other(self, learn: Callable[[], object]) -> None:
        self._close_if_bypassed()
        learn()
        if self._chapters and self._chapters[-1].others < MOST_OTHERS:
            self._chapters[-1].entries.append(learn)
            self._chapters[-1].others += 1
            self._state = self._planner_state()

    def relearn(self, first: Keyframe, learn: Callable[[Keyframe], object]) -> None:
        """Take back a keyframe and all that came after it, and learn them as they now stand."""
        chapters, store = list(self._chapters), self._planner.model.store
        chapters = chapters[
            next(k for k, chapter in enumerate(chapters) if first in chapter.keyframes) :
        ]
        store.roll_back(chapters[0].checkpoint)
        for chapter in chapters:
            chapter.checkpoint = store.checkpoint()
            for entry in chapter.entries:
                learn(entry) if isinstance(entry, Keyframe) else entry()
        self._state = self._planner_state()

    def close(self) -> None:
        """Make everything final."""
        while self._chapters:
            self._close_oldest()

    def _begin(self, time: float) -> None:
        self._chapters.append(Chapter(self._planner.model.store.checkpoint(), time))

    def _close_oldest(self) -> None:
        chapter, rows = self._chapters.popleft(), [NO_POSES]
        for keyframe in (keyframe for keyframe in chapter.keyframes if len(keyframe.poses)):
            if keyframe.doubted or not keyframe.joined:
                rows.append(np.full_like(keyframe.poses[:1], np.nan))
                rows[-1][:, TIME] = np.nextafter(keyframe.poses[0, TIME], -np.inf)
            rows.append(NO_POSES if keyframe.doubted else keyframe.poses)
        self.older.append(np.vstack(rows))
        self._planner.model.store.release_before(chapter.checkpoint + 1)

    def _close_if_bypassed(self) -> None:
        if self._state != self._planner_state():
            self.close()
            self._state = self._planner_state()

    def _planner_state(self) -> tuple[float, ...]:
        store, restores = self._planner.model.store, self._planner.revision[0]
        return restores, store.samples.revision, store.walls.revision, store.passes.driven
