"""The memory: a set of recordings, and a record of what was taken out of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..geometry import Rigid
from ..shapes import Shape
from .recording import Part, Recording
from .tables import without


class Forget(NamedTuple):
    """Nothing learned in a region before some time may come back."""

    region: Shape
    motion: Rigid  # from the region's frame into the memory's
    time: float  # s on the memory's clock

    def applied_to(self, recording: Recording) -> Recording:
        to_region = recording.motion.then(self.motion.inverse)
        if recording.began > self.time or not to_region.boxes_meet(recording.box, self.region.box):
            return recording

        def inside(points: np.ndarray) -> np.ndarray:
            return self.region.contains(to_region.of_points(points))

        radius = recording.body.robot_radius
        return recording.changed(lambda part: without(part.tables, inside, self.time, radius))


@dataclass(frozen=True, eq=False)
class Memory:
    """It is never changed, only replaced, so another thread may save it. Each key is an id."""

    recordings: dict[str, Recording] = field(default_factory=dict)
    forgets: dict[str, Forget] = field(default_factory=dict)
    dropped: dict[str, float] = field(default_factory=dict)  # s on the memory's clock

    @property
    def in_order(self) -> list[Recording]:
        return sorted(self.recordings.values(), key=lambda each: (each.began, each.id))

    @property
    def latest(self) -> float:
        """The last time on its clock."""
        times = [each.updated for each in self.recordings.values()]
        return max([0.0, *times, *(f.time for f in self.forgets.values()), *self.dropped.values()])

    @property
    def nbytes(self) -> int:
        maps = {id(m): m for each in self.recordings.values() for m in each.maps}
        cells = sum(2 * each.free.cells.size for each in maps.values())
        return cells + sum(each.nbytes for each in self.recordings.values())

    def holder_of(self, id: str) -> Recording | None:
        folded = (each for each in self.recordings.values() if id in each.holds)
        return self.recordings.get(id) or next(folded, None)

    def replacing(self, recordings: Iterable[Recording]) -> "Memory":
        return replace(self, recordings=self.recordings | {each.id: each for each in recordings})

    def settled(self) -> "Memory":
        """With every chapter final, as another planner must take them."""
        unsettled = (r for r in self.recordings.values() if any(p.chapter for p in r.parts))
        return self.replacing(replace(r, parts=tuple(map(Part, r.counted))) for r in unsettled)

    def less_held_back(self, other: "Memory") -> "Memory":
        """Less what we hold back and another memory does not, so that it is tried again."""
        offered = {r.id: r.version for r in other.recordings.values() if not r.held_back}
        kept = {
            id: each
            for id, each in self.recordings.items()
            if not (each.held_back and id in offered and offered[id] >= each.version)
        }
        return replace(self, recordings=kept)

    def news_in(self, other: "Memory") -> list[Recording]:
        """Those of another memory's recordings that a union would add, or bring up to date."""
        folded = frozenset[str]().union(*(each.holds for each in self.recordings.values()))
        return [
            each
            for each in other.in_order
            if each.id not in folded
            and each.began > self.dropped.get(each.id, -1.0)
            and (each.id not in self.recordings or each.version > self.recordings[each.id].version)
        ]

    def union(self, other: "Memory") -> "Memory":
        """Both must be in one frame. Neither the order nor a repeat makes any difference."""
        dropped = self.dropped | {
            id: max(time, self.dropped.get(id, time)) for id, time in other.dropped.items()
        }
        forgets, news = other.forgets | self.forgets, {r.id: r for r in self.news_in(other)}
        every = self.recordings | news
        folded = frozenset[str]().union(*(each.holds for each in every.values()))
        recordings = {}
        for id, each in every.items():
            if id not in folded and each.began > dropped.get(id, -1.0):
                applied = (other if id in news else self).forgets
                for key in sorted(forgets.keys() - applied.keys()):
                    each = forgets[key].applied_to(each)
                recordings[id] = each
        return Memory(recordings, forgets, dropped)
