"""A pose as a point: its position, then any rotation matrix, scaled so that all is in metres.

A matrix is the same for a quaternion and its negative, and changes smoothly with any turn.
"""

import numpy as np
from scipy.spatial.transform import Rotation

LEVER = 0.1  # m that a radian is worth
_SCALE = LEVER / np.sqrt(2)


def as_points(poses: np.ndarray) -> np.ndarray:
    """(n, 3) from positions, or (n, 12) from positions and x y z w quaternions."""
    if poses.shape[1] == 3:
        return poses
    matrices = Rotation.from_quat(poses[:, 3:]).as_matrix()
    return np.column_stack([poses[:, :3], _SCALE * matrices.reshape(-1, 9)])


def quaternions_of(points: np.ndarray) -> np.ndarray:
    """Those of the nearest rotations, with signs that never flip from one row to the next."""
    left, _, right = np.linalg.svd(points[:, 3:].reshape(-1, 3, 3))
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    quaternions = Rotation.from_matrix(left @ right).as_quat()
    flips = (quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0
    quaternions[1:][flips.cumsum() % 2 == 1] *= -1
    return quaternions


def angles_between(quaternions: np.ndarray, others: np.ndarray) -> np.ndarray:
    return 2 * np.arccos(np.abs((quaternions * others).sum(axis=-1)).clip(max=1))


def norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def arc_lengths(path: np.ndarray) -> np.ndarray:
    return np.append(0, norms(np.diff(path, axis=0)).cumsum())


def resampled(path: np.ndarray, spacing: float) -> np.ndarray:
    """Evenly spaced points, from the first to the last."""
    along = arc_lengths(path)
    marks = np.linspace(0, along[-1], int(along[-1] / spacing) + 2)
    return np.column_stack([np.interp(marks, along, column) for column in path.T])


def thinned(poses: np.ndarray, spacing: float) -> np.ndarray:
    """One pose from each `spacing` along a demonstration, and its last."""
    rows = np.unique(arc_lengths(as_points(poses)) // spacing, return_index=True)[1]
    return poses[np.union1d(rows, len(poses) - 1)]


def written(position: np.ndarray) -> str:
    return "({:.3f}, {:.3f}, {:.3f})".format(*position[:3])
