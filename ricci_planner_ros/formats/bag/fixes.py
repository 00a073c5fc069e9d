"""A bag's NavSatFix messages, for a robot that has no other global pose."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.errors import InputError
from ..options import ReadOptions
from ..rows import CHUNK_ROWS, Rows
from .reader import Bag, stamp_of
from .source import same_topic

ROLES = ("x", "y", "time", "xx", "xy", "yy")


def named_fix_topic(bag: Bag, options: ReadOptions) -> str:
    return next((t for t in bag.topics("NavSatFix") if same_topic(t, options.topic)), "")


def only_fix_topic(bag: Bag, why_not_poses: InputError) -> str:
    topics = bag.topics("NavSatFix")
    if len(topics) > 1:
        raise InputError(f"{why_not_poses}; or choose a GPS with --topic, from {', '.join(topics)}")
    if not topics:
        raise why_not_poses
    return topics[0]


def read_fixes(bag: Bag, topic: str) -> Iterator[Rows]:
    rows = (_row_of(received, fix) for _, received, fix in bag.messages([topic]))
    while chunk := list(itertools.islice(rows, CHUNK_ROWS)):
        yield Rows(np.array(chunk), ROLES, in_degrees=True)


def _row_of(received: float, fix: Any) -> tuple[float, ...]:
    place = (fix.latitude, fix.longitude) if fix.status.status >= 0 else (math.nan, math.nan)
    return *place, stamp_of(fix) or received, *fix.position_covariance[[0, 1, 4]]
