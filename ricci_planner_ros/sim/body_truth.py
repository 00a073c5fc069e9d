"""How near a polygon comes to the true map's walls. It shares no geometry with the planner."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from .ground_truth import TrueMap

STEP = 0.01  # m between the poses that are measured, and between points on a wall
FAR = 0.15  # m; larger gaps are not told apart


def body_gaps(world: TrueMap, corners: ArrayLike, poses: ArrayLike) -> np.ndarray:
    """For each (x, y, yaw), metres from the body to a wall. Negative: how far a wall is inside."""
    corners, poses = np.asarray(corners, float), np.atleast_2d(np.asarray(poses, float))
    walls, reach = _wall_faces(world), np.hypot(*corners.T).max()
    gaps = np.where(world.free.at(poses[:, 0], poses[:, 1]), FAR, -reach)
    for rows in np.array_split(np.arange(len(poses)), len(poses) // 500 + 1):
        near = cKDTree(poses[rows, :2]).sparse_distance_matrix(
            walls, reach + FAR, output_type="ndarray"
        )
        pose = rows[near["i"]]
        dx, dy = (walls.data[near["j"]] - poses[pose, :2]).T
        cos, sin = np.cos(poses[:, 2])[pose], np.sin(poses[:, 2])[pose]
        np.minimum.at(
            gaps, pose, signed_distance(corners, cos * dx + sin * dy, cos * dy - sin * dx)
        )
    return gaps


def swept_gap(world: TrueMap, corners: ArrayLike, poses: ArrayLike) -> float:
    """The least of `body_gaps` all along a path."""
    x, y, yaw = np.asarray(poses, float).T
    yaw, reach = np.unwrap(yaw), np.hypot(*np.transpose(corners)).max()
    along = np.r_[0, (np.hypot(np.diff(x), np.diff(y)) + reach * np.abs(np.diff(yaw))).cumsum()]
    marks = np.union1d(along, np.arange(0, along[-1], STEP))
    dense = np.column_stack([np.interp(marks, along, values) for values in (x, y, yaw)])
    return float(body_gaps(world, corners, dense).min())


def sharpest_bend(poses: ArrayLike) -> float:
    """The most that a path turns per metre, by its headings or by its points. inf for a spin."""
    x, y, yaw = np.asarray(poses, float).T
    lengths, turns = np.hypot(np.diff(x), np.diff(y)), np.abs(np.diff(np.unwrap(yaw)))
    if not lengths.all():
        return np.inf
    kinks = np.diff(np.arctan2(np.diff(y), np.diff(x)))
    kinks = np.abs((kinks + np.pi / 2) % np.pi - np.pi / 2)  # A cusp is no bend.
    by_points = 2 * kinks / (lengths[1:] + lengths[:-1])
    return float(np.concatenate([turns / lengths, by_points]).max(initial=0))


def gears_of(poses: ArrayLike) -> np.ndarray:
    """1 for each step of a path that goes forwards, and -1 for each in reverse."""
    x, y, yaw = np.asarray(poses, float).T
    ahead = np.diff(x) * np.cos(yaw[1:]) + np.diff(y) * np.sin(yaw[1:])
    return np.sign(ahead[ahead != 0])


def signed_distance(corners: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """From points to a polygon; negative inside, by the count of sides that a ray crosses."""
    squared, inside = np.full(x.shape, np.inf), np.zeros(x.shape, bool)
    for (ax, ay), (bx, by) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        ex, ey = bx - ax, by - ay
        t = (((x - ax) * ex + (y - ay) * ey) / (ex * ex + ey * ey)).clip(0, 1)
        squared = np.minimum(squared, (x - ax - t * ex) ** 2 + (y - ay - t * ey) ** 2)
        if ey:
            inside ^= ((ay > y) != (by > y)) & (x < ax + (y - ay) * ex / ey)
    return np.where(inside, -1, 1) * np.sqrt(squared)


@lru_cache(2)
def _wall_faces(world: TrueMap) -> cKDTree:
    free, size = np.pad(world.free.cells, 1), world.resolution
    shares = np.linspace(0, 1, int(np.ceil(size / STEP)) + 1)[:, None, None]
    level = np.argwhere(free[1:, 1:-1] != free[:-1, 1:-1]) + shares * (0, 1)
    upright = np.argwhere(free[1:-1, 1:] != free[1:-1, :-1]) + shares * (1, 0)
    points = np.unique(np.vstack([level.reshape(-1, 2), upright.reshape(-1, 2)]), axis=0)
    return cKDTree(points[:, ::-1] * size + world.free.origin)
