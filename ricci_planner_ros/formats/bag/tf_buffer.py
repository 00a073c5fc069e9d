"""A bag's recent transforms, and the poses that they give. tf2 is not needed."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

MAX_GAP = 0.5  # s; a pose interpolated across a longer silence is not trusted
SAME_TIME = 0.02  # s
MAX_CORRECTION_AGE = 10.0  # s that a map -> odom correction stands for
LOAM_ODOMETRY = ("camera_init", "lidar_init")  # LOAM's, FAST-LIO's and their forks'
SPOT_ODOMETRY = "vision"

Edge = tuple[str, str]  # parent frame, child frame
Transform = tuple[float, ...]  # x, y, z, qx, qy, qz, qw


def is_odometry(frame: str) -> bool:
    """Such a frame drifts, and starts somewhere else on every run."""
    name = frame.lower()
    return (
        "odom" in name or name.rpartition("/")[2] == SPOT_ODOMETRY or name.endswith(LOAM_ODOMETRY)
    )


def find_chain(parents: dict[str, str], top: str, frame: str) -> list[Edge] | None:
    """The edges from `top` down to `frame`, or None if it does not hang below."""
    chain: list[Edge] = []
    while frame != top:
        if frame not in parents or len(chain) > len(parents):
            return None
        chain.insert(0, (parents[frame], frame))
        frame = parents[frame]
    return chain


def ancestors(parents: dict[str, str], frame: str) -> list[str]:
    """`frame` and those above it, nearest first."""
    line = [frame]
    while line[-1] in parents and parents[line[-1]] not in line:
        line.append(parents[line[-1]])
    return line


@dataclass(frozen=True, eq=False)
class Poses:
    position: np.ndarray  # (n, 3) m
    rotation: Rotation
    valid: np.ndarray

    def then(self, below: "Poses") -> "Poses":
        return Poses(
            self.position + self.rotation.apply(below.position),
            self.rotation * below.rotation,
            self.valid & below.valid,
        )

    @property
    def planar(self) -> np.ndarray:
        """(n, 4) rows of x, y, yaw and tilt."""
        axes = self.rotation.as_matrix()
        yaw, tilt = np.arctan2(axes[:, 1, 0], axes[:, 0, 0]), np.arccos(axes[:, 2, 2].clip(-1, 1))
        return np.column_stack([self.position[:, :2], yaw, tilt])

    def inverse(self) -> "Poses":
        back = self.rotation.inv()
        return Poses(-back.apply(self.position), back, self.valid)


class Transforms:
    """Each edge's history, back to the last call of `forget_before`."""

    def __init__(self, static: dict[Edge, Transform], clock: Edge) -> None:
        self._static, self._clock = static, clock
        self._moving: dict[Edge, deque[tuple[float, ...]]] = {}

    def add(self, edge: Edge, received: float, stamp: float, transform: Transform) -> None:
        self._moving.setdefault(edge, deque()).append((received, stamp, *transform))

    def forget_before(self, received: float) -> None:
        for history in self._moving.values():
            while history and history[0][0] < received:
                history.popleft()

    def along(self, chain: list[Edge], times: np.ndarray) -> Poses:
        """The pose of the chain's last frame in its first, at each time."""
        count = len(times)
        poses = Poses(np.zeros((count, 3)), Rotation.identity(count), np.ones(count, bool))
        for edge in chain:
            values, valid = self._at(edge, times)
            valid &= np.isfinite(values).all(axis=1) & (np.abs(values[:, 3:]).sum(axis=1) > 0.1)
            values[~valid] = (0, 0, 0, 0, 0, 0, 1)
            poses = poses.then(Poses(values[:, :3], Rotation.from_quat(values[:, 3:]), valid))
        return poses

    def _at(self, edge: Edge, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._moving.get(edge):
            values = np.tile(self._static.get(edge, (np.nan,) * 7), (len(times), 1))
            return values.astype(float), np.ones(len(times), bool)
        history = np.array(self._moving[edge])
        history = history[np.argsort(history[:, 1], kind="stable")]
        stamps, values = history[:, 1], history[:, 2:]
        before = (np.searchsorted(stamps, times, side="right") - 1).clip(0)
        age = times - stamps[before]
        if is_odometry(edge[1]):
            # Interpolating a correction would smear a jump of localisation into a drive.
            return values[before], (age >= -SAME_TIME) & (age <= MAX_CORRECTION_AGE)
        if edge != self._clock and len(values) > 1 and (values == values[0]).all():
            return values[before], np.ones(len(times), bool)  # ROS 1 repeats fixed mounts slowly.
        after = np.minimum(before + 1, len(stamps) - 1)
        gap = stamps[after] - stamps[before]
        share = (age / np.where(gap > 0, gap, np.inf)).clip(0, 1)[:, None]
        first, second = values[before], values[after]
        second[(first[:, 3:] * second[:, 3:]).sum(axis=1) < 0, 3:] *= -1  # q and -q are the same.
        on_a_stamp = np.minimum(np.abs(age), np.abs(gap - age)) <= SAME_TIME
        between = (age >= 0) & (age <= gap) & (gap <= MAX_GAP)
        with np.errstate(invalid="ignore"):
            return np.where(
                share > 0, first + share * (second - first), first
            ), on_a_stamp | between
