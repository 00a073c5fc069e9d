"""Decides whether a new sketch fits a known one: where it is said to be, elsewhere, or nowhere."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..geometry import Rigid, tree_of
from .overlay import SAME_WALL, Overlay, conflicts, distance, overlapping, overlay, refined
from .search import SAME_PLACE, candidates
from .sketch import Sketch, thinned
from .surface import Surface

# In robot radii:
IN_PLACE = 0.5  # from the guess, within which a fit agrees with it
LEAST_PINNED = 3.0  # of matched wall across every direction; a corridor's noise gives less
TO_AGREE = 20.0  # of matched wall; less may be any corner of any room
TO_NUDGE = 35.0  # of score, to move a little
TO_MOVE = 50.0  # of lead in score, to move far; other homes were seen to reach half of it
CLUTTER = 10.0  # of wall on floor, which a shut door and a person explain
DOOR = 6.0  # along a wall, within which conflicts count as one place
SURROUNDINGS = 50.0  # round a match, in which to look for repeats in the building

FITTING_SHARE = 0.8  # leaves room for moved furniture
RIVAL_SCORE = 0.7  # of the best score; moved furniture could account for a smaller lead
SEEN_SHARE = 0.9  # of the surroundings; a sketch with so much would have met its twin as a rival
FEW_PLACES = 2  # where tracks may be cut: at a shut door, and by a person
CUT_SHARE = 0.1  # of the places on shared floor, since a large site has more such things
NO_MOTION = Rigid()


class Outcome(Enum):
    AGREES = "it fits where it is"
    MOVED = "it fits in one other place"
    APART = "there is too little in common to tell"
    NOWHERE = "it fits nowhere"
    AMBIGUOUS = "it fits in several places"


class Fit(NamedTuple):
    outcome: Outcome
    motion: Rigid  # takes the new sketch into the known one's frame; the guess, unless MOVED
    share: float  # of the compared wall that matches under `motion`; NaN if APART


def fit(
    known: Sketch,
    new: Sketch,
    radius: float,
    guess: Rigid = NO_MOTION,
    slack: float = 0.0,
    search: bool = True,
) -> Fit:
    """`slack` is the error, in metres, that `guess` may have and still agree.

    Without `search`, or on a site too large to search, NOWHERE means nowhere near the guess.
    """
    near, own = overlapping(known, new, radius, guess, slack)
    if not (len(known.walls) and len(new.walls)):
        return _fit_floors(near, own, guess, slack)

    settled = overlay(near, own, refined(near, own, guess, slack))
    nearby = _nearby(settled, guess, own, slack)
    if nearby and settled.conflict <= CLUTTER * radius:
        return nearby

    places = _best_places(known, new, radius, settled) if search else []
    # Outer walls may fit half a turn round, and leave only the inner ones to tell.
    if nearby and not (places and _beats(places[0], settled, new, radius)):
        return nearby
    if len(places) == 1 and _is_decisive(places[0], radius):
        places += _twins(known, new, radius, places[0])
        if len(places) == 1:
            return Fit(Outcome.MOVED, places[0].motion, places[0].share)
    here = overlay(near, own, guess, slack)
    if nearby:
        return Fit(Outcome.AMBIGUOUS, guess, here.share)
    if here.share >= FITTING_SHARE or here.conflict <= CLUTTER * radius:
        return Fit(Outcome.APART, guess, math.nan)
    return Fit(Outcome.AMBIGUOUS if len(places) > 1 else Outcome.NOWHERE, guess, here.share)


def _nearby(settled: Overlay, guess: Rigid, own: Surface, slack: float) -> Fit | None:
    """The fit at the guess, or close to it."""
    radius = own.radius
    if not _fits(settled, radius):
        return None
    moved_by = distance(settled.motion, guess, own.walls)
    if moved_by <= IN_PLACE * radius + slack + settled.smear:
        return Fit(Outcome.AGREES, guess, settled.share)
    if moved_by <= SAME_PLACE * radius + slack and settled.score >= TO_NUDGE * radius:
        return Fit(Outcome.MOVED, settled.motion, settled.share)
    return None


def _beats(laid: Overlay, settled: Overlay, new: Sketch, radius: float) -> bool:
    """Whether another place matches as much, and explains what is contradicted here."""
    is_elsewhere = distance(laid.motion, settled.motion, new.walls) > SAME_PLACE * radius
    explains = laid.conflict < settled.conflict - CLUTTER * radius
    return is_elsewhere and explains and laid.matched >= FITTING_SHARE * settled.matched


def _fits(laid: Overlay, radius: float) -> bool:
    return (
        laid.share >= FITTING_SHARE
        and laid.matched >= TO_AGREE * radius
        and laid.pinned >= LEAST_PINNED * radius
    )


def _is_decisive(laid: Overlay, radius: float) -> bool:
    return _fits(laid, radius) and laid.score >= TO_MOVE * radius


def _searched(known: Sketch, new: Sketch, radius: float) -> list[Overlay]:
    found = []
    for start in candidates(known, new, radius):
        near, own = overlapping(known, new, radius, start)
        found.append(overlay(near, own, refined(near, own, start)))
    return found


def _best_places(known: Sketch, new: Sketch, radius: float, settled: Overlay) -> list[Overlay]:
    """The best place and then its rivals; or none, if even the best is contradicted."""
    found = _searched(known, new, radius)
    best = max(found, key=lambda laid: laid.score, default=None)
    if best is None or best.score <= 0:
        return []
    return [best] + [
        laid
        for laid in [*found, settled]
        if _rivals(laid, best, radius)
        and distance(laid.motion, best.motion, new.walls) > SAME_PLACE * radius
    ]


def _rivals(laid: Overlay, best: Overlay, radius: float) -> bool:
    # What fits two places is the kind of wall that any look-alike has, so only the lead counts.
    too_close = min(RIVAL_SCORE * best.score, max(best.score - TO_MOVE * radius, 0))
    # New things can cost the true place its lead, but they leave it the most matched wall.
    matches_more = laid.matched >= best.matched and laid.share >= FITTING_SHARE * best.share
    return laid.score > too_close or matches_more


def _twins(known: Sketch, new: Sketch, radius: float, best: Overlay) -> list[Overlay]:
    """Places that the building's own symmetry makes as likely, though they were never seen."""
    around = known.cropped(best.motion.of_points(new.box), SURROUNDINGS * radius)
    length = Surface(around, radius).lengths.sum()
    if best.matched >= SEEN_SHARE * length:
        return []
    twins = []
    for repeat in _searched(known, around, radius):
        motion = best.motion.then(repeat.motion)
        if repeat.score < length / 2 or (
            distance(motion, best.motion, new.walls) <= SAME_PLACE * radius
        ):
            continue
        twin = overlay(*overlapping(known, new, radius, motion), motion)
        if twin.conflict <= best.conflict + CLUTTER * radius:
            twins.append(twin)
    return twins


def _fit_floors(known: Surface, new: Surface, guess: Rigid, slack: float) -> Fit:
    """Without walls in both, a guess can be refuted but not mended."""
    reach, door = SAME_WALL * new.radius + slack, DOOR * new.radius
    floor = guess.of_points(thinned(new.sketch.floor, new.radius))
    shared = len(thinned(floor[known.has_floor(floor, reach)], door))
    cuts = _count_places(conflicts(known, new, guess, reach)[0], door)
    share = 1 - cuts / max(shared, cuts, 1)
    if cuts > max(FEW_PLACES, CUT_SHARE * shared):
        return Fit(Outcome.NOWHERE, guess, share)
    return Fit(Outcome.AGREES, guess, share) if shared else Fit(Outcome.APART, guess, math.nan)


def _count_places(points: np.ndarray, apart: float) -> int:
    """How many of the points can be picked so that no two are nearer than `apart`."""
    points = thinned(points, apart / 4)
    tree, taken, count = tree_of(points), np.zeros(len(points), bool), 0
    for index, point in enumerate(tree.data):
        if not taken[index]:
            taken[tree.query_ball_point(point, apart)], count = True, count + 1
    return count
