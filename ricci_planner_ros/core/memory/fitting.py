"""How some recordings fit the others, and where that puts them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..alignment.fit import Fit, Outcome, fit
from ..alignment.sketch import Sketch
from ..alignment.track_offset import steady_offset
from ..geometry import NO_POINTS, Rigid
from ..grid.tiles import Tiles
from .fold import Placed, maps_of, walls_of
from .memory import Memory
from .recording import Part, Recording
from .store import Store
from .tables import Tables, places_in, table
from .wall_rows import PASSED, STRUCK, own_strikes
from .walls import WALL_SHARE

UNCONFIRMED = "it has too little in common with the rest of the memory to tell where it lies"
FITS = Outcome.AGREES, Outcome.MOVED
MISFITS = {
    Outcome.NOWHERE: "it contradicts the rest of the memory, and fits nowhere else",
    Outcome.AMBIGUOUS: "it contradicts the rest of the memory, and would fit in two other places",
}


class Survey:
    """What some recordings show together, in one frame."""

    def __init__(self, placed: Sequence[Placed], radius: float) -> None:
        self.placed, self._radius = placed, radius

    def read_off(self, store: Store, motion: Rigid) -> None:
        """Spare the recordings' rows, given a store that holds just their fold, and its frame."""
        walls, floor = store.walls.points(), store.samples.points()
        self._sensed = Sketch(walls, floor).moved(motion)
        self.driven = motion.of_points(store.samples.visited()[0])

    @cached_property
    def sketch(self) -> Sketch:
        maps = (Sketch.of_map(m.free, m.occupied, self._radius) for m in maps_of(self.placed))
        return Sketch.joined(self._sensed, *maps)

    @cached_property
    def _sensed(self) -> Sketch:
        rows = walls_of(((each.recording.tables, each) for each in self.placed), self._radius)
        struck, passed = rows["values"][:, [STRUCK, PASSED]].T
        walls = rows["place"][struck > WALL_SHARE * (struck + passed)]
        return Sketch(walls, np.concatenate([self.driven, self._places("seen")]))

    @cached_property
    def driven(self) -> np.ndarray:
        return self._places("lines", "visited")

    def fit_of(self, new: "Survey", guess: Rigid) -> Fit:
        """By their walls if the new recordings have any, and else by the shape of their tracks."""
        if not len(new.sketch.walls) and (offset := self.offset_of(new, guess)):
            motion = guess.then(Rigid(1, offset))
            share = fit(self.sketch, new.sketch, self._radius, motion, search=False).share
            return Fit(Outcome.MOVED, motion, share)
        return fit(self.sketch, new.sketch, self._radius, guess)

    def offset_of(self, new: "Survey", guess: Rigid) -> complex:
        steps = [np.empty((2, 0), complex)]
        for recording, motion in new.placed:
            lines = table(recording.tables, "lines")
            ends = np.flatnonzero(lines["joined"])
            steps.append(motion.then(guess).of_points(lines["place"][np.array([ends - 1, ends])]))
        starts, ends = np.hstack(steps)
        return steady_offset(self.driven, starts, ends, self._radius) if len(ends) else 0j

    def misfit(self, found: Fit) -> str:
        """Why recordings with this fit are to be held back. Tracks alone overrule no wall."""
        return MISFITS.get(found.outcome, "") if len(self.sketch.walls) else ""

    def _places(self, *names: str) -> np.ndarray:
        """One in each cell."""
        places, tiles = NO_POINTS, Tiles(self._radius / 2)
        waiting: list[np.ndarray] = []
        for number, (recording, motion) in enumerate(self.placed, 1):
            tables = {name: table(recording.tables, name) for name in names}
            waiting.append(motion.of_points(places_in(tables, tiles.pitch)))
            if number == len(self.placed) or sum(map(len, waiting)) > len(places):
                places, waiting = np.concatenate([places, *waiting]), []
                places = places[np.unique(tiles.cell_groups(places), return_index=True)[1]]
        return places


Surveyor = Callable[[list[Placed]], Survey]


def unlinked(part: Part) -> Tables:
    """Its rows, less what they said of the walls of recordings that it is being moved against."""
    if "walls" not in part.tables:
        return part.tables
    tables = part.tables | {"walls": own_strikes(part.tables["walls"])}
    return {name: rows for name, rows in tables.items() if len(rows)}


def brought_into(
    ours: Memory, theirs: Memory, stated: Rigid, survey_of: Surveyor, must_meet: bool
) -> Memory:
    """What another memory adds to ours, in our frame.

    `stated` leads there from its own, unless a recording that both have says otherwise. With
    `must_meet`, what does not fit is held back even if nothing contradicts it.
    """
    news = ours.news_in(theirs)
    untried = {each.id for each in news if not _is_placed(ours.recordings.get(each.id))}
    for each in theirs.in_order[::-1]:
        own = ours.recordings.get(each.id)
        if own and each.id not in untried and not (own.held_back or each.held_back):
            stated = each.frame_to(own)
    new = [Placed(r, r.motion) for r in news if r.id in untried and not r.held_back]
    known = [Placed(r, r.motion) for r in ours.in_order if r.is_used and r.id not in untried]
    found, misfit = Fit(Outcome.APART, stated, math.nan), ""
    if new and known:
        survey = survey_of(known)
        found = survey.fit_of(survey_of(new), stated)
        misfit = survey.misfit(found)
        if must_meet and found.outcome not in FITS:
            misfit = MISFITS.get(found.outcome, UNCONFIRMED)

    def placed(each: Recording) -> Recording:
        if each.id not in untried:
            own = ours.recordings[each.id]
            return replace(each, motion=own.motion, fit=own.fit)
        share = each.fit if each.held_back or math.isnan(found.share) else found.share
        motion = each.motion.then(found.motion)
        return replace(each, motion=motion, fit=share, held_back=each.held_back or misfit)

    forgets = {
        id: f._replace(motion=f.motion.then(found.motion)) for id, f in theirs.forgets.items()
    }
    return Memory({r.id: placed(r) for r in news}, {} if misfit else forgets, theirs.dropped)


def _is_placed(recording: Recording | None) -> bool:
    return recording is not None and not (recording.held_back or math.isnan(recording.fit))
