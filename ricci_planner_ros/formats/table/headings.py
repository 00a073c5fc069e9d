"""Find the robot's yaw in a table. A wrong one would claim ground that the body never covered."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.errors import InputError
from .names import split_name

YAW_WORDS = {"yaw", "heading", "theta", "θ", "psi"}
OTHER_WORDS = {
    "rate", "vel", "velocity", "speed", "dot", "err", "error", "std", "var", "cov", "delta", "goal",
    "target", "cmd", "steer", "steering", "twist",
}  # fmt: skip
QUATERNION_WORDS = {"orientation", "rotation", "rot", "quat", "quaternion", "q", "ori"}
QUATERNION = ("qx", "qy", "qz", "qw")
DEGREES = {"deg", "degree", "degrees", "°"}
SIDEWAYS = 0.3  # rad between the headings and the way that the robot went, in a fifth of steps


def heading_columns(names: Sequence[str]) -> dict[str, int]:
    """The one column of yaws, or else the four of the one quaternion. Empty if neither is clear."""
    words = [split_name(name)[0] for name in names]
    yaws = [c for c, own in enumerate(words) if YAW_WORDS & set(own) and not OTHER_WORDS & set(own)]
    if len(yaws) == 1:
        return {"yaw": yaws[0]}
    return quaternion_columns(names)


def quaternion_columns(names: Sequence[str]) -> dict[str, int]:
    words = [split_name(name)[0] for name in names]
    parts: dict[str, list[int]] = {role: [] for role in QUATERNION}
    group: set[str] = set()
    for column, own in enumerate(words):
        is_axis = own[-1:] in (["x"], ["y"], ["z"], ["w"])
        group = group if is_axis and len(own) == 1 else set(own)  # bag2csv names a group once.
        if own and own[-1] in QUATERNION:
            parts[own[-1]].append(column)
        elif is_axis and group & QUATERNION_WORDS and not group & OTHER_WORDS:
            parts[f"q{own[-1]}"].append(column)
    if all(len(columns) == 1 for columns in parts.values()):
        return {role: columns[0] for role, columns in parts.items()}
    return {}


def radians_per_unit(name: str, unit_below: str) -> float:
    words, unit = split_name(name)
    return math.pi / 180 if DEGREES & {*words, unit, unit_below.strip(" ()[]").lower()} else 1.0


def yaws_of(quaternions: np.ndarray) -> np.ndarray:
    """NaN for a row that is no rotation."""
    x, y, z, w = quaternions.T
    yaws = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return np.where(np.abs(np.linalg.norm(quaternions, axis=1) - 1) < 0.1, yaws, np.nan)


def check_along_track(places: np.ndarray, yaws: np.ndarray, radius: float) -> None:
    """Degrees, a compass bearing or a camera's axes all show as a robot that drives sideways."""
    known = np.isfinite(places + yaws)
    places, yaws = places[known], yaws[known]
    # Steps of a robot radius or more, so that noise does not decide their direction.
    cells = (places / (2 * radius)).round()
    rows = np.flatnonzero(np.diff(cells, prepend=np.nan))
    moves, turns = np.diff(places[rows]), np.exp(1j * yaws[rows])
    off = np.abs(np.angle((moves * (turns[1:] + turns[:-1]).conj()) ** 2)) / 2
    off = off[np.abs(moves) >= radius]
    if len(off) >= 3 and (usual := np.percentile(off, 80)) > SIDEWAYS:
        raise InputError(
            f"its headings are {math.degrees(usual):.0f}° off the way that the robot drove; they "
            "must be anticlockwise from x, in radians unless the column's name says deg. Name "
            "another with --columns yaw=COLUMN, or none with yaw=none"
        )
