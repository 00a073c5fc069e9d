"""Results go to standard output; remarks and progress go to standard error."""

import sys


def one_line(text: str) -> str:
    """Names from files may hold line breaks and terminal codes, which must stay plain text."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(text: str) -> None:
    print(one_line(text), file=sys.stderr)


def report(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(one_line(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)
