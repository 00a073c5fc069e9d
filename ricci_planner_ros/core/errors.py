"""Everything that the library raises on purpose. Each message is one line that names the cause."""

Point = tuple[float, float]


class RicciError(Exception):
    """Base of all expected failures."""


class InputError(RicciError, ValueError):
    """A setting, an array or a file cannot be used. Nothing was changed."""


class NoBody(InputError):
    """Neither `robot_radius` nor `footprint` has been given."""


class MemoryFileError(InputError):
    """A saved memory is damaged, too new, or belongs to another frame or site."""


class MemoryFullWarning(UserWarning):
    """New ground was declined because the memory is at `max_samples`."""


class PlanningError(RicciError):
    """A refusal. `gap` holds the two ends of the unproven stretch to blame, if there is one."""

    def __init__(self, message: str, gap: tuple[Point, Point] | None = None) -> None:
        super().__init__(message)
        self.gap = gap


class InvalidRequest(PlanningError, InputError):
    """The start or the goal is not a finite position, or a setting cannot be honoured."""


class StartUnknown(PlanningError):
    """The start is too far from proven ground."""


class GoalUnknown(PlanningError):
    """The goal is further than `tolerance` from proven ground."""


class StartBlocked(PlanningError):
    """The start is in an obstacle."""


class GoalBlocked(PlanningError):
    """The goal is in an obstacle."""


class NoRoute(PlanningError):
    """Start and goal are on proven ground, but no permitted route joins them."""


class Obstructed(NoRoute):
    """Obstacles stand on every known route. `gaps` has `gap`, and those on the other routes."""

    def __init__(
        self, message: str, gap: tuple[Point, Point] | None = None, *others: tuple[Point, Point]
    ) -> None:
        super().__init__(message, gap)
        self.gaps = (gap, *others) if gap else ()


class NoRoom(Obstructed):
    """The inscribed disc has a route, but the body does not fit or cannot turn."""


class Forbidden(NoRoute):
    """There is a proven route, but `one_way`, `max_slope` or `require_return` rules it out."""


class Suspended(PlanningError):
    """A rule, such as a keep-out mask, cannot be honoured until it is mended."""


class ProofFailed(PlanningError):
    """The finished path failed its last check. That is a fault of the planner."""


class PlanningTimeout(PlanningError):
    """`max_planning_time` ran out."""


class PlanningCancelled(PlanningError):
    """The caller withdrew the request."""
