"""Recordings in words, for the command line and the node."""

import cmath
import math
import time
from collections.abc import Sequence

from ..core.geometry import Rigid, pair
from ..core.memory.recording import Recording


def as_json(recording: Recording) -> dict[str, object]:
    return {
        **{key: getattr(recording, key) for key in ("name", "id", "robot", "time", "metres")},
        "fit": None if math.isnan(recording.fit) else recording.fit,
        "motion": [*pair(recording.motion.shift), cmath.phase(recording.motion.turn)],
        "held_back": recording.held_back,
    }


def as_table(recordings: Sequence[Recording]) -> list[str]:
    rows = [["NAME", "ID", "ROBOT", "BEGAN (UTC)", "METRES", "FIT", ""]]
    for each in recordings:
        began = time.strftime("%Y-%m-%d %H:%M", time.gmtime(each.time))
        fit = "-" if math.isnan(each.fit) else f"{each.fit:.0%}"
        folded = f"{len(each.holds)} folded into one" if each.holds else ""
        remark = "; ".join(filter(None, [placement(each), folded]))
        rows.append([each.name, each.id[:8], each.robot, began, f"{each.metres:,.0f}", fit, remark])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def placement(recording: Recording) -> str:
    """What became of a recording that did not fit where it said it was."""
    if recording.held_back:
        return f"held back, because {recording.held_back}"
    return "" if recording.motion == Rigid() else f"moved by {motion_in_words(recording.motion)}"


def motion_in_words(motion: Rigid) -> str:
    (x, y), degrees = pair(motion.shift), math.degrees(cmath.phase(motion.turn))
    return f"{abs(motion.shift):.2f} m ({x:+.2f}, {y:+.2f}) and {degrees:+.1f}°"
