"""The robot's outline, in its own frame: x ahead and y to the left, about the point it turns on."""

import ast
import math
from functools import cached_property
from typing import Any

import numpy as np

from .errors import InputError
from .geometry import dot, from_xy, subdivide, to_xy, unit

MOST_CORNERS = 64
LONGEST_TEXT = 10_000  # characters
GRAZING = 0.05  # rad between a line and a side that count as parallel
CIRCLE_CORNERS = 32  # of the outline of a round body


class Footprint:
    """A simple polygon, or with one corner and a `rounding` in metres, a circle."""

    def __init__(self, corners: np.ndarray, rounding: float = 0.0) -> None:
        self.corners, self.rounding = corners, rounding  # anticlockwise
        sides = np.roll(corners, -1) - corners
        self._lengths, self._ways = np.abs(sides), unit(sides) if not rounding else sides + 1
        self._is_convex = (self._ways * np.roll(self._ways, 1).conj()).imag >= 0  # at each corner
        x, y = corners.real, corners.imag
        self.centre = complex(x.min() + x.max(), y.min() + y.max()) / 2
        self.reach = float(np.abs(corners - self.centre).max()) + rounding  # m from `centre`
        self.circumscribed = float(np.abs(corners).max()) + rounding  # m from the origin

    @classmethod
    def round(cls, radius: float) -> "Footprint":
        return cls(np.zeros(1, complex), radius)

    @classmethod
    def parse(cls, given: Any) -> "Footprint":
        """From (n, 2) corners, or from Nav2's text of them: "[[x, y], [x, y], ...]"."""
        if isinstance(given, str):
            try:
                given = ast.literal_eval(given.strip()[:LONGEST_TEXT])
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                raise InputError(
                    f'footprint must be like "[[0.6, 0.2], [-0.2, 0.2], ...]", not {given[:80]!r}'
                ) from None
        corners = from_xy(given, "the footprint's corners")
        corners = corners[corners != np.roll(corners, 1)]
        if not 3 <= len(corners) <= MOST_CORNERS:
            raise InputError(f"a footprint needs 3 to {MOST_CORNERS} corners, not {len(corners)}")
        if _crosses_itself(corners):
            raise InputError("the footprint's sides cross; give its corners in order round it")
        clockwise = (corners.conj() * np.roll(corners, -1)).imag.sum() < 0
        return cls(corners[::-1] if clockwise else corners)

    def __str__(self) -> str:
        return str(to_xy(self.corners).tolist())

    @cached_property
    def inscribed(self) -> float:
        """The radius of the widest circle about the origin; negative if that lies outside."""
        return round(-float(self.gap(np.zeros(1, complex))[0]), 9)

    def outline(self, spacing: float = math.inf) -> np.ndarray:
        """A closed loop of points."""
        if self.rounding:
            count = max(CIRCLE_CORNERS, math.ceil(math.tau * self.rounding / spacing))
            return self.rounding * np.exp(1j * np.linspace(0, math.tau, count + 1))
        loop = np.append(self.corners, self.corners[0])
        return loop if spacing == math.inf else subdivide(loop, spacing)

    def gap(self, points: np.ndarray) -> np.ndarray:
        """Each point's distance from the body, in its frame; negative inside it."""
        return self.measure(points.ravel())[0].reshape(points.shape)

    def measure(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`gap`, and the direction in which it grows."""
        rays = (points - self.corners[:, None]) * self._ways.conj()[:, None]
        beyond = rays.real - rays.real.clip(0, self._lengths[:, None])
        side = (beyond * beyond + rays.imag * rays.imag).argmin(axis=0)
        nearest = side, np.arange(len(points))
        beyond, inwards = beyond[nearest], rays.imag[nearest]
        # Beside a corner, a point is outside if that is convex.
        corner = (side + (beyond > 0)) % len(self.corners)
        outside = np.where(beyond == 0, inwards <= 0, self._is_convex[corner]) | bool(self.rounding)
        sign, distance = np.where(outside, 1.0, -1.0), np.hypot(beyond, inwards)
        away = np.where(distance > 0, sign * unit(beyond + 1j * inwards), -1j) * self._ways[side]
        return sign * distance - self.rounding, away

    def passing(
        self, points: np.ndarray, moves: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For points that move in straight lines past their nearest corners: the offset from that
        corner, the line's outward normal, and whether the corner sticks out furthest that way."""
        corner = np.abs(points - self.corners[:, None]).argmin(axis=0)
        after, before = self._ways[corner], self._ways[corner - 1]
        normal = 1j * unit(moves)
        normal *= np.sign(dot(normal, before - after))
        outermost = (dot(normal, after) < GRAZING) & (dot(normal, before) > -GRAZING)
        return (
            points - self.corners[corner],
            normal,
            outermost & self._is_convex[corner] & (normal != 0),
        )


def _crosses_itself(corners: np.ndarray) -> bool:
    normals = 1j * (np.roll(corners, -1) - corners)
    left = dot(corners - corners[:, None], normals[:, None])  # of each side, of each corner
    straddles = left * np.roll(left, -1, axis=1) < -1e-12
    return bool((straddles & straddles.T).any())
