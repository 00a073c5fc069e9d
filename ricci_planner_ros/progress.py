"""How long work tells of its progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], None]  # Called with the share done so far, 0 to 1.


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """A bar that shows on a terminal once the work has taken a second."""
    try:
        from tqdm import tqdm
    except ImportError:
        yield None
        return
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=1.0, bar_format=layout, delay=1, disable=None, leave=False) as bar:
        yield lambda share: bar.update(min(share, 1.0) - bar.n)
