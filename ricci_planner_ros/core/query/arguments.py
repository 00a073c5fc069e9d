"""Check what a caller gives the planner."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, InvalidRequest
from ..geometry import from_xy
from ..poses import Poses, Stop, along_path


def stop_of(given: Any, name: str) -> Stop:
    try:
        x, y, *yaw = given
        if len(yaw) > 1 or not np.isfinite(yaw).all():
            raise ValueError
        return Stop(complex(from_xy([(x, y)])[0]), float(yaw[0]) if yaw else math.nan)
    except (TypeError, ValueError):
        raise InvalidRequest(
            f"the {name} must be a finite (x, y) in metres, or (x, y, yaw), not {given!r}"
        ) from None


def poses_of(given: Any) -> Poses:
    if np.ndim(given) == 2 and np.shape(given)[1] == 3:
        rows = np.asarray(given, float)
        places = from_xy(rows[:, :2], "a path's points")
        return Poses(places, per_point(rows[:, 2], places, "a path's yaw"))
    places = from_xy(given, "a path's points")
    return Poses(places, along_path(places))


def per_point(values: ArrayLike | None, points: np.ndarray, name: str) -> np.ndarray:
    """One finite number for each point, or NaN for each if none were given."""
    if values is None:
        return np.full(len(points), np.nan)
    array = np.asarray(values, float)
    if array.shape != points.shape or not np.isfinite(array).all():
        raise InputError(f"{name} must be one finite number for each of the {len(points)} points")
    return array
