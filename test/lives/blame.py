"""Checks that a refusal blames the right thing. They read its message, as a user would."""

import math
import re

import numpy as np

from ricci_planner_ros.core.errors import Forbidden

from .failure import Failure, Kind
from .geometry import to_points, to_polygon

MAP = "a wall of the map"
REMEMBERED = "a remembered obstacle"
SEEN = "an obstacle that a sensor sees"
UNNAMED = "an obstacle"
LAYER = "the cost layer '[^']+'"
WHAT = rf"(?P<what>{MAP}|{REMEMBERED}|{SEEN}|{UNNAMED}(?: \((?P<name>[^)]+)\))?|{LAYER})"
PLACE = r"\((?P<x>-?[\d.]+), (?P<y>-?[\d.]+)\)"
CLAIMS = [
    re.compile(rf"{WHAT} at {PLACE}"),
    re.compile(rf"{PLACE} is (?:inside|(?P<away>[\d.]+) m from) {WHAT}"),
]
FITTED = 0.5  # robot radii by which fitting a scan to the map may move its strikes from true poses
SLACK = 0.3  # robot radii: obstacles are kept in cells of r/4, and messages round to 1 cm


def names_what_is_there(life, answer):
    for refusal in answer.refusals:
        for claim in _claims_of(refusal):
            place = np.array([float(claim["x"]), float(claim["y"])])
            claimed = float(claim.groupdict().get("away") or 0)
            distance = _distance_to(life, claim["what"], claim["name"], place)
            if distance > claimed + SLACK * life.body.radius:
                detail = f"the nearest such thing is {distance:.2f} m away: {refusal}"
                yield Failure(Kind.BLAMES_ABSENT, detail, place)
                return


def spares_the_map_on_a_driven_way(life, answer):
    """The map is true, so whatever has shut a way that was driven with true poses, it has not."""
    is_exact = not life.robot.pose_error and life.min_clearance <= life.body.radius
    is_shut = answer.refusal and not isinstance(answer.refusal, Forbidden)  # not just its way back
    if answer.request.is_driven_way and is_exact and is_shut:
        claims = _claims_of(answer.refusal)
        if claims and all(claim["what"] == MAP for claim in claims):
            place = np.array([float(claims[0]["x"]), float(claims[0]["y"])])
            yield Failure(Kind.BLAMES_MAP, str(answer.refusal), place)


def names_only_rules_in_force(life, answer):
    for refusal in answer.refusals:
        if isinstance(refusal, Forbidden) and not life.may_be_forbidden:
            yield Failure(Kind.BLAMES_RULE, str(refusal))
            return


def names_the_keep_out(life, answer):
    message = str(answer.refusal)
    if answer.answered_without_keep_outs and not any(name in message for name in life.keep_outs):
        yield Failure(Kind.KEEP_OUT_UNNAMED, message)


def _claims_of(refusal):
    return [found for form in CLAIMS for found in form.finditer(str(refusal))]


def _distance_to(life, what, name, place):
    if what == MAP:
        walls = life.world.walls
        return float(walls.clearance(place)[0]) if life.robot.map else math.inf
    if re.fullmatch(LAYER, what):  # It closes each cell that it touches, which is r/2 wide.
        corners = life.closed_areas.get(what.split("'")[1])
        cell = life.body.radius / math.sqrt(2)
        return math.inf if corners is None else float(to_polygon(corners, place)[0]) - cell
    to_keep_outs = {
        key: float(to_polygon(keep_out.corners, place)[0])
        for key, keep_out in life.keep_outs.items()
    }
    if name:
        return to_keep_outs.get(name, math.inf)
    to_strikes = _distance_to_struck(life, place)
    if what == REMEMBERED:
        return max(to_strikes, float(to_points(life.planner.walls, place)[0]))
    return to_strikes if what == SEEN else min([to_strikes, *to_keep_outs.values()])


def _distance_to_struck(life, place):
    """To anything that a sensor has struck, or to where the planner was told that it was."""
    things = [thing for thing in (*life.things, *life.history.gone) if thing.was_struck]
    distances = [
        to_points(life.strikes, place),
        to_points(life.misplaced_strikes, place),
        *(to_polygon(thing.corners, place) for thing in things),
    ]
    fitted = FITTED * life.body.radius if life.robot.map else 0.0
    return float(np.min(distances)) - life.misplacement(place) - fitted
