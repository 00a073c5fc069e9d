"""Optional libraries are imported where they are used, so that a plain install stays small."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import RicciError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into one line that says what to install."""
    try:
        yield
    except ImportError as error:
        raise RicciError(
            f"{purpose} needs the '{extra}' extra ({error}): "
            f"pip install 'ricci_planner_ros[{extra}]'"
        ) from error
