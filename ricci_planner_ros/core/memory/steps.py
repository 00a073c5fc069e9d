"""Which steps between the rows of a log were really driven. One rule serves every source."""

import math

import numpy as np

from ..geometry import unit
from ..trust import JUMP_SPEED

# In robot radii:
TOLERANCE = 0.25  # that the true way may have strayed from a believed step
STANDSTILL = 0.1  # a shorter step says nothing of heading or pace
BODY_WIDTH = 2.0  # no wall fits between two true poses that are nearer than this
LONE_STEP = 7.5  # the longest that is believed of a log with no other step, and no times
LONGEST_STEP = 25.0

STEADY = 1.6  # a long step may be this many times as long, or as fast, as one beside it
MISSED_ROW = 2.2  # or this many times as long, if its time shows that a row is missing
GENTLE_TURN = 0.6  # rad at each end of a step, up to which it can be part of a smooth bend
BEND_DOUBT = 0.2  # of the bulge of such a bend

UNSUPPORTED = "steps that looked like jumps, or were too long to trust"
STEP = np.dtype(
    [
        ("start", complex),
        ("end", complex),
        ("duration", float),  # s; this and the next three are NaN if not known
        ("height", float),  # m at the start
        ("rise", float),
        ("cost", float),
        ("yaws", float, 2),  # rad at the start and the end; NaN if not known
        ("times", float, 2),  # s, likewise
        ("bulge", float),  # m to the left, at the middle
    ]
)


def steps_between(
    points: np.ndarray, times: np.ndarray, heights: np.ndarray, spent: np.ndarray, yaws: np.ndarray
) -> np.ndarray:
    steps = np.zeros(max(len(points) - 1, 0), STEP)
    steps["start"], steps["end"], steps["height"] = points[:-1], points[1:], heights[:-1]
    steps["duration"], steps["rise"], steps["cost"] = np.diff([times, heights, spent])
    steps["yaws"] = np.column_stack([yaws[:-1], yaws[1:]])
    steps["times"] = np.column_stack([times[:-1], times[1:]])
    return steps


def along_step(
    start: np.ndarray, end: np.ndarray, bulge: np.ndarray, share: np.ndarray
) -> np.ndarray:
    moves = end - start
    sideways = 4j * unit(moves) * bulge * share * (1 - share)
    return np.where(share == 1, end, start + moves * share + sideways)


def judge(
    steps: np.ndarray, radius: float, jump_speed: float = JUMP_SPEED
) -> tuple[np.ndarray, np.ndarray]:
    """Which of some consecutive steps are believed, and how far each bulges to the left.

    A step is believed if it is too short to hide a corner. A longer one needs a neighbour that is
    about as long and as fast, and that it carries on from in a straight line or a steady bend.
    """
    moves, duration = steps["end"] - steps["start"], steps["duration"]
    length = np.abs(moves)
    with np.errstate(invalid="ignore"):
        speed = length / np.maximum(duration, 1e-6)
    beside, exists = _neighbours(steps, length, radius)
    ratio, pace = (v / np.maximum(v[beside], 1e-12) for v in (length, speed))
    alike = exists & ~(pace > STEADY) & ((ratio <= STEADY) | (ratio <= MISSED_ROW) & (pace > 0))
    slow, narrow = ~(speed > jump_speed), length < BODY_WIDTH * radius
    supports = alike | (exists & slow & narrow)

    turns = np.angle(moves * moves[beside].conj()) * [[1], [-1]]  # to the left, at each end
    doubt = length * np.where(supports, np.abs(turns), np.inf).min(axis=0).clip(max=1e9) / 4
    bulges = turns * length**2 / np.maximum(4 * (length + length[beside]), 1e-12)
    bends = (
        alike.all(axis=0) & (turns[0] * turns[1] > 0) & (np.abs(turns) <= GENTLE_TURN).all(axis=0)
    )
    bulge = -bulges.mean(axis=0) * bends
    in_bend = np.abs(bulges[0] - bulges[1]) + BEND_DOUBT * np.abs(bulge)
    doubt = np.where(bends, np.minimum(doubt, in_bend), doubt)
    # However it turned, the body covered all of a short step's strip but for two thin notches.
    notch = radius - np.sqrt(np.maximum(radius**2 - length**2 / 4, 0))
    short = (notch <= TOLERANCE * radius) & (slow | (length <= radius / 2))

    unmeasured = ~exists.any(axis=0) & np.isnan(duration) & (len(steps) == 1)
    lone = (unmeasured & (length <= LONE_STEP * radius)) | (~exists.any(axis=0) & slow & narrow)
    believed = short | lone | (doubt <= TOLERANCE * radius) & (length <= LONGEST_STEP * radius)
    return believed & ~(duration < 0), bulge * believed


def _neighbours(
    steps: np.ndarray, length: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """(2, n) indices of the steps before and after each, past any standstill, and which exist."""
    moving, rows = np.flatnonzero(length >= STANDSTILL * radius), np.arange(len(steps))
    padded = np.concatenate([[-1], moving, [-1]])
    beside = padded[np.array([moving.searchsorted(rows), moving.searchsorted(rows, "right") + 1])]
    apart = np.abs(
        [steps["end"][beside[0]] - steps["start"], steps["start"][beside[1]] - steps["end"]]
    )
    return beside, (beside >= 0) & (apart <= TOLERANCE * radius)


class StepFilter:
    """Judges a log that comes in pieces. A step may get its support from the next piece."""

    def __init__(self, radius: float) -> None:
        self.radius = radius
        self.left_out = 0  # steps, counting one that the next piece may yet support
        self._recent = np.zeros(0, STEP)  # the last two that moved
        self._end, self._last_was_believed = complex(math.nan), True

    def believed(self, steps: np.ndarray, jump_speed: float = JUMP_SPEED) -> np.ndarray:
        """The steps to learn. The piece continues the last one if it starts where that ended."""
        if not len(steps):
            return steps
        recent = self._recent if steps["start"][0] == self._end else steps[:0]
        steps = np.concatenate([recent, steps])
        believed, steps["bulge"] = judge(steps, self.radius, jump_speed)
        waiting = int(len(recent) > 0 and not self._last_was_believed)
        first = len(recent) - waiting
        believed[:first] = True
        self.left_out += int(np.count_nonzero(~believed)) - waiting
        moving = np.flatnonzero(np.abs(steps["end"] - steps["start"]) >= STANDSTILL * self.radius)[
            -2:
        ]
        self._recent, self._end = steps[moving], steps["end"][-1]
        self._last_was_believed = bool(believed[moving[-1:]].all())
        return steps[first:][believed[first:]]
