"""What must hold of every answer. A check takes the life and the answer, and yields failures."""

import math

import numpy as np

from ricci_planner_ros.core.errors import Forbidden, ProofFailed, StartBlocked, Suspended

from . import blame
from .failure import Failure, Kind
from .geometry import gaps_to_points, gaps_to_polygon, gaps_to_walls, to_points, to_polygon

OVERLAP = 0.02  # m that the body may go into something before it counts
ROUNDING = 1e-6  # m
HIT_LIFETIME = 29.0  # s; a second under the default
THROUGH_POINTS = 0.18  # robot radii; any line through a chain of cells of r/4 comes so near to one


def keeps_off_walls(life, answer):
    path = answer.proven_path
    if not len(path):
        return
    inside = ~life.world.walls.free.at(path[:, 0], path[:, 1])
    if inside.any():
        place = path[inside.argmax(), :2]
        yield Failure(Kind.CROSSES_WALL, "its centre line is in one", place, life.body.radius)
    else:
        gaps = gaps_to_walls(life.body, life.world.walls, path)
        yield from _overlap(Kind.OVERLAPS_WALL, "a wall", path, gaps)


def keeps_off_things_seen(life, answer):
    """Only the places that beams really struck count: the planner cannot know the rest."""
    path = answer.proven_path
    since = max(life.time - HIT_LIFETIME, life.history.hits_dropped_at)
    for thing in life.things if len(path) else ():
        for kind, points in (
            (Kind.TOUCHES_THING, thing.struck_since(since)),
            (Kind.FORGETS_THING, thing.struck_for_long()),
        ):
            gaps = gaps_to_points(life.body, points, path)
            if found := list(_overlap(kind, thing.name, path, gaps, thing)):
                yield from found
                break


def keeps_off_keep_outs(life, answer):
    path = answer.proven_path
    for name, keep_out in life.keep_outs.items() if len(path) else ():
        gaps = gaps_to_polygon(life.body, keep_out.corners, path)
        yield from _overlap(Kind.TOUCHES_KEEP_OUT, f"'{name}'", path, gaps)


def guess_crosses_nothing_known(life, answer):
    if not answer.plan or answer.plan.certified:
        return
    path, r = answer.whole_path[:, :2], life.body.radius
    crossings = [
        (Kind.GUESS_KEEP_OUT, f"'{name}'", to_polygon(keep_out.corners, path) < 0)
        for name, keep_out in life.keep_outs.items()
    ]
    if life.robot.map:
        crossings.append((Kind.GUESS_MAP, "a wall", life.world.occupied.at(*path.T)))
    # A remembered wall has no inside, and an end may have been asked for right beside one.
    between_ends = to_points(path[[0, -1]], path) > r
    on_wall = to_points(life.planner.walls, path) < THROUGH_POINTS * r
    crossings.append((Kind.GUESS_REMEMBERED, "a wall", on_wall & between_ends))
    for kind, what, inside in crossings:
        if inside.any():
            yield Failure(kind, f"its centre line is in {what}", path[inside.argmax()])


def obeys_cost_layers(life, answer):
    """A guess must, too."""
    if answer.plan and life.has_faulty_layer:
        yield Failure(Kind.FAILS_OPEN, f"a plan of {len(answer.plan.points)} points")
    path = answer.whole_path[:, :2]
    for name, corners in life.closed_areas.items() if len(path) else ():
        if (inside := to_polygon(corners, path) < 0).any():
            yield Failure(Kind.ENTERS_CLOSED, f"its centre line is in '{name}'", path[inside][0])


def allow_unknown_certifies_nothing_new(life, answer):
    if answer.refusal and answer.plan and answer.plan.certified:
        yield Failure(Kind.UNKNOWN_CERTIFIES, f"without it: {answer.refusal}")


def fresh_plan_is_valid(life, answer):
    if answer.invalid:
        detail = f"{len(answer.invalid)} of {len(answer.plan.points)} points are invalid"
        yield Failure(Kind.FRESH_INVALID, detail, answer.plan.points[answer.invalid[0]])


def keeps_min_clearance(life, answer):
    plan = answer.plan
    promised = plan and plan.certified and not getattr(plan, "relaxed", False)
    if promised and plan.clearance < life.min_clearance - ROUNDING:
        detail = f"{plan.clearance:.6f} m, for {life.min_clearance:g} m"
        yield Failure(Kind.LOW_CLEARANCE, detail)


def joins_its_ends(life, answer):
    if not answer.plan:
        return
    r, points = life.body.radius, answer.plan.points
    for name, point, asked, limit in (
        ("start", points[0], answer.request.start, r),
        ("goal", points[-1], answer.request.goal, life.settings["tolerance"] or 1.25 * r),
    ):
        if (off := math.dist(point, asked[:2])) > limit + ROUNDING:
            yield Failure(Kind.MISSES_END, f"{off:.3f} m from the {name}, for {limit:.3f} m", point)


def answers_the_way_just_driven(life, answer):
    way, refusal = life.way, answer.refusal
    if not (answer.request.is_driven_way and refusal in answer.refusals):
        return
    if life.has_faulty_layer and isinstance(refusal, Suspended):
        return
    areas = [
        *(keep_out.corners for keep_out in life.keep_outs.values()),
        *life.closed_areas.values(),
    ]
    is_shut = way.was_shut or any(
        life.is_in_the_way(corners, poses)
        for corners in areas
        for poses in (way.true, way.reported)
    )
    is_too_narrow = life.min_clearance > life.body.radius  # One pass proves only the body.
    is_forbidden = life.may_be_forbidden and isinstance(refusal, Forbidden)
    if not (is_shut or is_too_narrow or is_forbidden):
        end = answer.request.start if isinstance(refusal, StartBlocked) else answer.request.goal
        place = np.array(refusal.gap[0]) if refusal.gap else end[:2]
        yield Failure(Kind.REFUSES_DRIVEN, f"{type(refusal).__name__}: {refusal}", place)


def proof_never_fails(life, answer):
    for refusal in answer.refusals:
        if isinstance(refusal, ProofFailed):
            yield Failure(Kind.PROOF_FAILED, str(refusal))


CHECKS = [
    keeps_off_walls,
    keeps_off_things_seen,
    keeps_off_keep_outs,
    guess_crosses_nothing_known,
    obeys_cost_layers,
    allow_unknown_certifies_nothing_new,
    fresh_plan_is_valid,
    keeps_min_clearance,
    joins_its_ends,
    answers_the_way_just_driven,
    blame.names_what_is_there,
    blame.spares_the_map_on_a_driven_way,
    blame.names_only_rules_in_force,
    blame.names_the_keep_out,
    proof_never_fails,
]


def _overlap(kind, what, path, gaps, thing=None):
    if (depth := -float(gaps.min())) > OVERLAP:
        detail = f"the body goes {depth:.2f} m into {what}"
        yield Failure(kind, detail, path[gaps.argmin(), :2], depth, thing)
