"""Nav2's code and the reason for each kind of refusal."""

from ..core import errors
from .transforms import TransformError

UNKNOWN, NO_VALID_PATH = 200, 208


class InvalidPlanner(errors.RicciError):
    pass


# The first match wins. Nav2 tries its recoveries after 200, 207 and 208, so those must not
# stand for anything that a recovery cannot mend. ComputePathThroughPoses adds 100.
CODES: tuple[tuple[type[Exception], int], ...] = (
    (InvalidPlanner, 201),
    (TransformError, 202),
    (errors.InputError, 202),
    (errors.StartUnknown, 203),
    (errors.GoalUnknown, 204),
    (errors.StartBlocked, 205),
    (errors.GoalBlocked, 206),
    (errors.PlanningTimeout, 207),
    (errors.NoRoute, NO_VALID_PATH),
    (Exception, UNKNOWN),
)


def code_of(error: Exception) -> int:
    return next(code for kind, code in CODES if isinstance(error, kind))


def reason_of(error: Exception) -> str:
    """The message of an expected failure. A fault, which may have none, gives its type too."""
    return str(error) if isinstance(error, errors.RicciError | OSError) else repr(error)
