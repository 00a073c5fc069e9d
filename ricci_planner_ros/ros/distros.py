"""All that differs between the Nav2 interfaces of Humble, Jazzy, Kilted and Lyrical.

Each function looks at the fields of the message that it is given, so none needs ROS_DISTRO.
"""

from typing import Any


def goals_of(request: Any) -> list[Any]:
    """The stamped poses that a planning goal asks to visit, in order."""
    if hasattr(request, "goal"):
        return [*getattr(request, "viapoints", ()), request.goal]  # Lyrical has viapoints.
    if not hasattr(request.goals, "goals"):
        return list(request.goals)
    for goal in request.goals.goals:  # From Kilted on, a nav_msgs/Goals with its own header.
        if not goal.header.frame_id:
            goal.header = request.goals.header
    return list(request.goals.goals)


def set_error(result: Any, code: int, message: str) -> None:
    """Humble's results have no place for either."""
    if hasattr(result, "error_code"):
        result.error_code = code
    if hasattr(result, "error_msg"):
        result.error_msg = message


def set_handled(response: Any, handled: bool = True) -> None:
    """Lyrical's trees fail unless a service reply says `success`."""
    if hasattr(response, "success"):
        response.success = handled


def lookahead_of(request: Any) -> float:
    """How many metres of a path IsPathValid should check. Only Lyrical can limit it."""
    distance = getattr(request, "max_lookahead_distance", -1.0)
    return distance if distance > 0 else float("inf")
