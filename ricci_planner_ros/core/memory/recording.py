"""A recording: one robot's unbroken spell of learning, or one file."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..body_settings import BodySettings
from ..geometry import Rigid, box_round
from .known_map import Map
from .lines import lengths_of
from .tables import Tables, joined, size_of, table

FINAL = 0  # the chapter of rows that no jump of the localiser can take back


class Part(NamedTuple):
    """Rows that were learned together. They are never written to."""

    tables: Tables
    chapter: int = FINAL
    withdrawn: bool = False  # It counts for nothing, but may yet be restored.


@dataclass(frozen=True, eq=False)
class Recording:
    """`began`, `updated`, `revised` and `mapped` are in seconds on the memory's clock."""

    id: str
    name: str
    robot: str
    time: float  # s since 1970, when it began
    body: BodySettings = field(repr=False)
    fit: float = math.nan  # share that agrees with the other recordings; NaN if they never met
    held_back: str = ""  # why it is left out of the layers, if it is
    motion: Rigid = field(default_factory=Rigid)  # from its own frame into the memory's
    began: float = field(default=0.0, repr=False)
    updated: float = field(default=0.0, repr=False)
    revised: float = field(default=0.0, repr=False)  # when rows were last moved or taken back
    parts: tuple[Part, ...] = field(default=(), repr=False)
    maps: tuple[Map, ...] = field(default=(), repr=False)
    mapped: float = field(default=0.0, repr=False)
    holds: frozenset[str] = field(default=frozenset(), repr=False)  # the ids folded into it

    @cached_property
    def tables(self) -> Tables:
        return joined(self.counted, self.body.robot_radius)

    @property
    def counted(self) -> list[Tables]:
        return [part.tables for part in self.parts if not part.withdrawn]

    @cached_property
    def metres(self) -> float:
        """Driven."""
        return float(
            sum(
                lengths_of(table(each, "lines")).sum() + table(each, "passes")["values"].sum()
                for each in self.counted
            )
        )

    @cached_property
    def box(self) -> np.ndarray:
        """The lowest and the highest corner round its rows, in its own frame; or no points."""
        boxes = [box_round(rows["place"]) for part in self.parts for rows in part.tables.values()]
        return box_round(np.concatenate(boxes)) if boxes else np.empty(0, complex)

    @property
    def is_empty(self) -> bool:
        return not (self.parts or self.maps)

    @property
    def is_sensed(self) -> bool:
        """Whether a sensor or a map has had a part in it."""
        return bool(self.maps) or any({"walls", "clear"} & each.keys() for each in self.counted)

    @property
    def is_used(self) -> bool:
        return not (self.is_empty or self.held_back)

    @property
    def nbytes(self) -> int:
        """Of its rows. Recordings may share their maps."""
        return sum(size_of(part.tables) for part in self.parts)

    @property
    def version(self) -> tuple[int, float]:
        """Of two copies with one id, the greater has all that counts."""
        return len(self.holds), self.updated

    def frame_to(self, copy: "Recording") -> Rigid:
        """From the frame of its memory into that of another, which holds a copy of it."""
        return Rigid() if self.motion == copy.motion else self.motion.inverse.then(copy.motion)

    def with_parts(self, *parts: Part) -> "Recording":
        """A chapter's parts of like size are joined, so that a row is copied only a few times."""
        kept: list[Part] = []
        for part in parts:
            kept.append(part)
            while len(kept) > 1 and _worth_joining(*kept[-2:]):
                tables = joined((each.tables for each in kept[-2:]), self.body.robot_radius)
                kept[-2:] = [part._replace(tables=tables)]
        return replace(self, parts=tuple(kept))

    def settled(self, is_due: Callable[[int], bool]) -> "Recording":
        """With some chapters made final, or deleted if they were withdrawn."""
        due = [part.chapter != FINAL and is_due(part.chapter) for part in self.parts]
        if not any(due):
            return self
        pairs = zip(self.parts, due, strict=True)
        return self.with_parts(
            *(Part(p.tables) if now else p for p, now in pairs if not (now and p.withdrawn))
        )

    def withdrawing(self, chapters: set[int], withdrawn: bool) -> "Recording":
        if not any(part.chapter in chapters for part in self.parts):
            return self
        parts = (
            p._replace(withdrawn=withdrawn) if p.chapter in chapters else p for p in self.parts
        )
        return replace(self, parts=tuple(parts))

    def without(self, chapters: set[int]) -> "Recording":
        return self.changed(lambda part: {} if part.chapter in chapters else part.tables)

    def changed(self, change: Callable[[Part], Tables]) -> "Recording":
        """With other rows in each part. The same object, if `change` returns the same rows."""
        tables = [change(part) for part in self.parts]
        if all(new is part.tables for new, part in zip(tables, self.parts, strict=True)):
            return self
        parts = (p._replace(tables=new) for new, p in zip(tables, self.parts, strict=True) if new)
        return replace(self, parts=tuple(parts))


def _worth_joining(earlier: Part, later: Part) -> bool:
    alike = (earlier.chapter, earlier.withdrawn) == (later.chapter, later.withdrawn)
    return alike and 2 * size_of(later.tables) >= size_of(earlier.tables)
