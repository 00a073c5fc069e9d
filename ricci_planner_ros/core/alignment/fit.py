"""Decides whether a new sketch fits a known one: where it is said to be, elsewhere, or nowhere."""

import math
from enum import Enum
from typing import NamedTuple

from ..geometry import Rigid, box_round
from .overlay import ICP_REACHES, SAME_WALL, Overlay, distance, on_floor, overlay, refined
from .search import SAME_PLACE, candidates, is_searchable
from .sketch import Sketch
from .surface import Surface

# In robot radii:
IN_PLACE = 0.5  # from the guess
LEAST_PINNED = 3.0  # of wall that faces each way
LEAST_OVERLAP = 15.0  # of matched wall, to confirm a guess
DECISIVE = 90.0  # of score, to move with no guess; look-alike rooms reach less
CLUTTER = 10.0  # of wall on floor that a shut door and a person explain

FITTING_SHARE = 0.8  # leaves room for moved furniture
RIVAL_SCORE = 0.7  # of the best score; moved furniture could account for a smaller lead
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

    Without `search`, NOWHERE means only that it fits nowhere near the guess.
    """
    apart = Fit(Outcome.APART, guess, math.nan)
    if not (len(new.walls) + len(new.floor) and len(known.walls) + len(known.floor)):
        return apart
    own = Surface(new, radius)
    margin = 2 * (ICP_REACHES[0] * radius + slack)
    near = Surface(known.cropped(box_round(guess.of_points(new.points)), margin), radius)
    if not (len(known.walls) and len(new.walls)):
        return _fit_floors(near, own, guess, slack)

    settled = overlay(near, own, refined(near, own, guess, slack))
    moved_by = distance(settled.motion, guess, own.walls)
    if _fits(settled, radius):
        if moved_by <= IN_PLACE * radius + slack + settled.spread:
            return Fit(Outcome.AGREES, guess, settled.share)
        if moved_by <= SAME_PLACE * radius + slack:
            return Fit(Outcome.MOVED, settled.motion, settled.share)

    here = overlay(near, own, guess, slack)
    contradicts = here.share < FITTING_SHARE and here.conflict > CLUTTER * radius
    places = _places(known, own) if search and is_searchable(known, new, radius) else []
    if len(places) == 1 and _is_decisive(places[0], radius):
        return Fit(Outcome.MOVED, places[0].motion, places[0].share)
    if not contradicts:
        return apart
    return Fit(Outcome.AMBIGUOUS if len(places) > 1 else Outcome.NOWHERE, guess, here.share)


def _fits(laid: Overlay, radius: float) -> bool:
    return (
        laid.share >= FITTING_SHARE
        and laid.matched >= LEAST_OVERLAP * radius
        and laid.pinned >= LEAST_PINNED * radius
    )


def _is_decisive(laid: Overlay, radius: float) -> bool:
    return _fits(laid, radius) and laid.score >= DECISIVE * radius


def _places(known: Sketch, new: Surface) -> list[Overlay]:
    """The best place and its rivals."""
    whole = Surface(known, new.radius)
    laid = [overlay(whole, new, refined(whole, new, start)) for start in candidates(whole, new)]
    best = max(laid, key=lambda one: one.score)
    if best.score <= 0:
        return []
    return [best] + [
        one
        for one in laid
        if one.score >= RIVAL_SCORE * best.score
        and distance(one.motion, best.motion, new.walls) > SAME_PLACE * new.radius
    ]


def _fit_floors(known: Surface, new: Surface, guess: Rigid, slack: float) -> Fit:
    """Without walls in both, a guess can be refuted but not mended."""
    radius = new.radius
    reach = SAME_WALL * radius + slack
    cut = on_floor(new, known, guess, reach) + on_floor(known, new, guess.inverse, reach)
    if cut > CLUTTER * radius:
        return Fit(Outcome.NOWHERE, guess, 0.0)
    if known.nearest_floor(guess.of_points(new.floor), reach)[0].any():
        return Fit(Outcome.AGREES, guess, 1.0)
    return Fit(Outcome.APART, guess, math.nan)
