"""Check what was demonstrated before anything is learned from it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError
from .points import angles_between, as_points, norms, thinned
from .settings import SkillSettings

FEWEST, FEWEST_POSES = 2, 10
MOST_POSES = 2_000_000
WIDEST = 5.0  # m; positions that spread further are in another unit
FURTHEST = 1e6  # m from the origin
LONGEST_STEP = 1.5  # of max_deviation; the balls round longer ones hardly overlap
LONGEST_TURN = 1.0  # rad in a step
FINEST = 0.05  # of max_deviation, between two poses that are kept
UNIT_ERROR = 0.02  # in a quaternion's length


def checked(given: Iterable[ArrayLike], settings: SkillSettings) -> list[np.ndarray]:
    """Each as (n, 3) or (n, 7) floats, without the poses at which the tool hardly moved."""
    if not isinstance(given, Iterable) or getattr(given, "ndim", 3) == 2:
        raise InputError("give a list of demonstrations, each an (n, 3) or (n, 7) array")
    demonstrations, count = [], 0
    for number, poses in enumerate(given, 1):
        try:
            demonstrations.append(_checked(poses, settings))
        except InputError as error:
            raise InputError(f"demonstration {number} {error}") from None
        if (count := count + len(demonstrations[-1])) > MOST_POSES:
            raise InputError(f"there are more than the limit of {MOST_POSES:,} poses")
    if len(demonstrations) < FEWEST:
        raise InputError(
            f"a skill needs at least {FEWEST} demonstrations, not {len(demonstrations)}; five or "
            "more leave space to pass obstacles"
        )
    if len({poses.shape[1] for poses in demonstrations}) > 1:
        raise InputError("some demonstrations have orientations, and some have none")
    if (span := span_of(np.vstack(demonstrations))) > WIDEST:
        raise InputError(f"together the demonstrations span {span:.1f} m; are they in one frame?")
    return [thinned(poses, FINEST * settings.max_deviation) for poses in demonstrations]


def span_of(poses: np.ndarray) -> float:
    return float(np.ptp(poses[:, :3], axis=0).max())


def unit_poses(poses: np.ndarray) -> np.ndarray:
    """With their quaternions normalised. The error's text follows a name for them."""
    wrong = ~(np.abs(poses) <= FURTHEST).all(axis=1)
    where = " in row {}" if len(poses) > 1 else ""
    if wrong.any():
        raise InputError(
            "has a value that is not finite, or is huge" + where.format(wrong.argmax() + 1)
        )
    lengths = norms(poses[:, 3:])
    if poses.shape[1] > 3 and (wrong := np.abs(lengths - 1) > UNIT_ERROR).any():
        row = wrong.argmax()
        raise InputError(
            f"has a quaternion of length {lengths[row]:.3g}{where.format(row + 1)}; a pose is "
            "x y z, then a unit quaternion as x y z w"
        )
    return np.column_stack([poses[:, :3], poses[:, 3:] / lengths[:, None]])


def _checked(given: ArrayLike, settings: SkillSettings) -> np.ndarray:
    try:
        poses = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError("is not an array of numbers") from None
    if poses.ndim != 2 or poses.shape[1] not in (3, 7):
        raise InputError(f"has shape {poses.shape}, not (n, 3) positions or (n, 7) poses")
    if len(poses) < FEWEST_POSES:
        raise InputError(f"has {len(poses)} poses, and needs at least {FEWEST_POSES}")
    poses = unit_poses(poses)
    span, steps = span_of(poses), norms(np.diff(poses[:, :3], axis=0))
    if span > WIDEST:
        raise InputError(f"spans {span:.1f}, over the limit of {WIDEST:g} m; is it in metres?")
    if np.ptp(as_points(poses), axis=0).max() < settings.max_deviation / 2:
        raise InputError(f"hardly moves: it spans {span:.3f} m")
    if steps.max() > LONGEST_STEP * settings.max_deviation:
        raise InputError(
            f"jumps {steps.max():.3f} m after row {steps.argmax() + 1}; split it there, record it "
            f"faster, or raise max_deviation from {settings.max_deviation:g} m"
        )
    turns = angles_between(poses[1:, 3:], poses[:-1, 3:])
    if poses.shape[1] > 3 and turns.max() > LONGEST_TURN:
        raise InputError(
            f"turns {np.degrees(turns.max()):.0f}° at once after row {turns.argmax() + 1}"
        )
    return poses
