"""The entry point, and the boundary at which expected failures become one line."""

import os
import sys
import warnings
from collections.abc import Sequence

from ..core.errors import InputError, MemoryFullWarning, PlanningError, RicciError
from .console import say
from .options import with_options
from .parser import make_parser

REFUSED, BAD_INPUT, MEMORY_FULL, INTERRUPTED = 1, 2, 3, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MemoryFullWarning)
        warnings.filterwarnings("ignore", "Glyph")  # A title in a script that the font lacks.
        status = _run(argv)
    for warning in {warning.category: warning for warning in caught}.values():
        say(with_options(f"warning: {warning.message}"))
    full = any(warning.category is MemoryFullWarning for warning in caught)
    return status or (MEMORY_FULL if full else 0)


def _run(argv: Sequence[str] | None) -> int:
    try:
        arguments = make_parser().parse_args(argv)
        arguments.run(arguments)
        sys.stdout.flush()
    except RicciError as error:
        refused = isinstance(error, PlanningError) and not isinstance(error, InputError)
        say(with_options(f"{'no path' if refused else 'error'}: {error}"))
        return REFUSED if refused else BAD_INPUT
    except BrokenPipeError:  # The reader, such as head, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    return 0
