"""What was learned lately, kept so that it can be taken back and learned again."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..planner import Planner
from .legs import NO_POSES, Leg

CHAPTER = 30.0  # s between checkpoints
MOST_ENTRIES = 20_000  # bounds memory if the clock stands still
OLDER_CHAPTERS = 240  # whose poses alone are kept: two hours of driving

Entry = Leg | Callable[[], object]


@dataclass
class Chapter:
    checkpoint: int
    began: float  # s
    entries: list[Entry] = field(default_factory=list)

    @property
    def legs(self) -> list[Leg]:
        return [entry for entry in self.entries if isinstance(entry, Leg)]


class Journal:
    """Anything that the planner learns or forgets behind its back makes all before that final."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._chapters: deque[Chapter] = deque()
        self.older: deque[np.ndarray] = deque(maxlen=OLDER_CHAPTERS)  # poses that are final
        self._state = self._planner_state()

    def legs(self) -> list[Leg]:
        self._close_if_bypassed()
        return [leg for chapter in self._chapters for leg in chapter.legs]

    def write(self, entry: Entry, learn: Callable[[Leg], object], window: float) -> None:
        """Learn an entry, and keep it for `window` seconds."""
        self._close_if_bypassed()
        chapters = self._chapters
        if isinstance(entry, Leg):
            while len(chapters) > 1 and chapters[1].began < entry.time - window:
                self._close_oldest()
        if sum(len(chapter.entries) for chapter in chapters) > MOST_ENTRIES:
            self._close_oldest()
        self._learn(entry, learn)

    def relearn(self, first: Leg, learn: Callable[[Leg], object]) -> None:
        """Take back a leg and all that came after it, and learn them as they now stand."""
        undone = [self._chapters.pop()]
        while first not in undone[0].legs:
            undone.insert(0, self._chapters.pop())
        self._planner.model.store.roll_back(undone[0].checkpoint)
        for chapter in undone:
            self._begin(chapter.began)
            for entry in chapter.entries:
                self._learn(entry, learn)

    def close(self) -> None:
        """Make everything final."""
        while self._chapters:
            self._close_oldest()

    def _learn(self, entry: Entry, learn: Callable[[Leg], object]) -> None:
        chapters = self._chapters
        try:
            if isinstance(entry, Leg):
                if not chapters or entry.time > chapters[-1].began + CHAPTER:
                    self._begin(entry.time)
                learn(entry)
            else:
                entry()
            if chapters:
                chapters[-1].entries.append(entry)
        finally:
            self._state = self._planner_state()

    def _begin(self, time: float) -> None:
        self._chapters.append(Chapter(self._planner.model.store.checkpoint(), time))

    def _close_oldest(self) -> None:
        chapter = self._chapters.popleft()
        if len(poses := np.vstack([NO_POSES, *(leg.poses for leg in chapter.legs)])):
            self.older.append(poses)
        self._planner.model.store.release_before(chapter.checkpoint + 1)

    def _close_if_bypassed(self) -> None:
        if self._state != self._planner_state():
            self.close()
            self._state = self._planner_state()

    def _planner_state(self) -> tuple[float, ...]:
        store, restores = self._planner.model.store, self._planner.revision[0]
        return restores, store.samples.revision, store.walls.revision, store.passes.driven
