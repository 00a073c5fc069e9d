"""Poses in the plane, and the arcs that join them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .arrays import ragged
from .geometry import from_xy, to_xy


def wrapped(angles: Any) -> Any:
    return angles - 2 * np.pi * np.floor(angles / (2 * np.pi) + 0.5)  # `%` warns of NaN.


@dataclass(frozen=True, eq=False)
class Poses:
    places: np.ndarray  # x + iy
    yaws: np.ndarray  # rad

    @classmethod
    def of(cls, rows: np.ndarray) -> "Poses":
        """From (n, 3) rows of x, y and yaw."""
        return cls(from_xy(rows[:, :2]), rows[:, 2])

    @classmethod
    def facing_any_way(cls, places: np.ndarray) -> "Poses":
        """A disc's path, whose yaws are NaN."""
        return cls(places, np.full(len(places), np.nan))

    @classmethod
    def joined(cls, *parts: "Poses") -> "Poses":
        return cls(
            *(
                np.concatenate(each)
                for each in zip(*((p.places, p.yaws) for p in parts), strict=True)
            )
        )

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> "Poses":
        return Poses(self.places[index], self.yaws[index])

    @property
    def rows(self) -> np.ndarray:
        return np.column_stack([to_xy(self.places), self.yaws])

    def local(self, points: Any) -> np.ndarray:
        """Points in each pose's own frame."""
        return (points - self.places) * np.exp(-1j * self.yaws)

    def step_to(self, ends: "Poses") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How far each step goes ahead and to the left, at its mean heading, and how it turns.

        One that goes nowhere to the left is an arc, which a wheeled robot can drive.
        """
        turn = wrapped(ends.yaws - self.yaws)
        move = (ends.places - self.places) * np.exp(-1j * (self.yaws + turn / 2))
        return move.real, move.imag, turn

    def steps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self[:-1].step_to(self[1:])

    def towards(self, ends: "Poses", share: Any) -> "Poses":
        """Part of the way, at a steady speed and rate of turn."""
        turn = wrapped(ends.yaws - self.yaws)
        chord = share * np.sinc(share * turn / (2 * np.pi)) / np.sinc(turn / (2 * np.pi))
        moves = (ends.places - self.places) * chord * np.exp(0.5j * (share - 1) * turn)
        return Poses(self.places + moves, self.yaws + share * turn)

    def divided(self, pieces: np.ndarray) -> "Poses":
        """A path with each step cut into so many."""
        step, piece = ragged(pieces)
        return Poses.joined(self[step].towards(self[step + 1], piece / pieces[step]), self[-1:])

    def displacements(self, lever: float) -> np.ndarray:
        """How far at most each step of a path moves a point within `lever` of the origin."""
        return np.abs(np.diff(self.places)) + lever * np.abs(wrapped(np.diff(self.yaws)))

    def joint(self, ends: "Poses") -> "Poses":
        """Where two arcs of equal chord meet, if they are to join these poses to those."""
        ahead, left, turn = self.step_to(ends)
        slip = np.arctan2(left * np.where(ahead < 0, -1, 1), np.abs(ahead))
        half = (ends.places - self.places) / 2 * (1 - 1j * np.tan(turn / 4))
        return Poses(self.places + half, self.yaws + turn / 2 + 2 * slip)


class Stop(NamedTuple):
    """A start or a goal."""

    place: complex
    yaw: float  # rad; NaN for any

    @property
    def pose(self) -> Poses:
        return Poses(np.array([self.place]), np.array([self.yaw]))


def along_path(points: np.ndarray) -> np.ndarray:
    """The yaw of each point of a path that is driven forwards."""
    steps = np.diff(points)
    return np.angle(np.append(steps, steps[-1:] if len(steps) else np.zeros(len(points))))
