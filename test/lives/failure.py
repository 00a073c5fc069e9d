"""The kinds of failure, and the record of one."""

from dataclasses import dataclass
from enum import Enum

import numpy as np


class Kind(str, Enum):
    CROSSES_WALL = "crosses a wall"
    OVERLAPS_WALL = "overlaps a wall"
    TOUCHES_THING = "touches a thing just seen"
    FORGETS_THING = "touches a thing seen for long"
    TOUCHES_KEEP_OUT = "touches a keep-out"
    GUESS_KEEP_OUT = "a guess crosses a keep-out"
    GUESS_MAP = "a guess crosses the map's wall"
    GUESS_REMEMBERED = "a guess crosses a remembered wall"
    ENTERS_CLOSED = "enters what a cost layer closes"
    FAILS_OPEN = "plans although a cost layer fails"
    UNKNOWN_CERTIFIES = "allow_unknown certifies"
    FRESH_INVALID = "a fresh plan is invalid"
    LOW_CLEARANCE = "below min_clearance"
    MISSES_END = "misses its start or goal"
    REFUSES_DRIVEN = "refuses the way just driven"
    BLAMES_ABSENT = "blames what is not there"
    BLAMES_MAP = "blames the map for a driven way"
    BLAMES_RULE = "blames a rule that is off"
    KEEP_OUT_UNNAMED = "does not name the keep-out"
    PROOF_FAILED = "ProofFailed"
    REJECTS_INPUT = "rejects good input"
    STRAY_EXCEPTION = "a stray exception"


@dataclass(eq=False)
class Failure:
    kind: Kind
    detail: str
    place: np.ndarray | None = None
    depth: float = 0.0  # m that the body goes into something
    thing: object = None  # the one that was touched
    answer: object = None  # None if an event failed, and not a request
    expected: str = ""  # the known cause, if it has one
