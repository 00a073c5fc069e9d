"""Results go to standard output; remarks and progress go to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..formats.rows import Progress


def one_line(text: str) -> str:
    """Names from files may hold line breaks and terminal codes, which must stay plain text."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(text: str) -> None:
    print(one_line(text), file=sys.stderr)


def report(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(one_line(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """A bar that shows on a terminal once the work has taken a second."""
    try:
        from tqdm import tqdm
    except ImportError:
        yield None
        return
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        desc=one_line(label), total=1.0, bar_format=layout, delay=1, disable=None, leave=False
    ) as bar:
        yield lambda share: bar.update(min(share, 1.0) - bar.n)
