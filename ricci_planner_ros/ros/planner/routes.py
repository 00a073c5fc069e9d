"""A request of Nav2's, as a route through its goals or as an error code."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core import errors
from ...core.plan import Plan
from ..error_codes import UNKNOWN, code_of, reason_of
from ..messages import Pose2D
from .session import Session


class Route(NamedTuple):
    poses: np.ndarray  # (n, 3) x, y and yaw
    legs: list[Plan]


def plan_route(
    session: Session,
    start: Pose2D,
    goals: Sequence[Pose2D],
    at_robot: bool,
    withdrawn: Callable[[], bool],
) -> Route:
    """Each leg starts where the last one ended."""
    legs: list[Plan] = []
    poses, here = np.empty((0, 3)), start
    for goal in goals:
        measured = at_robot and not legs and session.context.pose_is_trusted
        legs.append(leg := session.plan(here, goal, measured, withdrawn))
        if leg.relaxed:  # A Path has no field to say so.
            session.context.log.warning(
                f"The path repeats a taught route with {leg.clearance:.3f} m of clearance, which "
                "is under min_clearance. Set min_clearance to have such paths refused.",
                throttle_duration_sec=30.0,
            )
        if len(poses) and np.allclose(leg.points[0], poses[-1, :2], 0, 1e-6):
            poses = poses[:-1]
        poses = np.vstack([poses, leg.poses(goal[2])])
        here = tuple(poses[-1])
    return Route(poses, legs)


def refusal(session: Session, error: Exception, began: float) -> tuple[int, str]:
    """Log a failure, and return Nav2's code for it and the reason."""
    if isinstance(error, errors.PlanningCancelled):
        return UNKNOWN, str(error)
    is_gap = (
        isinstance(error, errors.StartUnknown | errors.GoalUnknown) or type(error) is errors.NoRoute
    )
    message = reason_of(error)
    if is_gap and not session.context.operation.return_unproven_paths:
        message += " (Nav2 is given an unproven path only with return_unproven_paths as well)"
    session.context.note_planning(began, message)
    session.context.log.warning(f"Refused: {message}")
    return code_of(error), message
