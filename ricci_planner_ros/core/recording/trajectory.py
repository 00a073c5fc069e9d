"""Compare the poses that were learned with a SLAM system's corrected trajectory."""

import math
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..errors import InputError
from ..geometry import Rigid, from_xy, pair
from ..shapes import Mask
from .keyframes import NO_POSES, TIME, YAW, Keyframe, X, Y, places_of

LEVER = 10.0  # robot radii to the walls that a change of heading is taken to swing
WORTH_MOVING = 0.5  # robot radii
WIDEST_GAP = 4.0  # robot radii
OVERHANG = 2.0  # s beyond the trajectory's ends for which its correction holds
REGION_CELLS = 1000  # at most, along a side of the region to forget


class Trajectory:
    def __init__(self, times: ArrayLike, poses: ArrayLike) -> None:
        stamps, rows = np.asarray(times, float), np.asarray(poses, float)
        if rows.shape != (len(stamps), 3) or not np.isfinite(np.c_[stamps, rows]).all():
            raise InputError("a trajectory needs a finite time and (x, y, yaw) for each pose")
        self.times, first = np.unique(stamps, return_index=True)
        if len(self.times) < max(len(stamps) / 2, 1):
            raise InputError("a trajectory needs the time at which the robot was at each pose")
        self._places, self._yaws = from_xy(rows[first, :2], "a trajectory"), rows[first, 2]

    def correct(self, keyframes: list[Keyframe], radius: float) -> list[Keyframe]:
        """Move the keyframes that it covers, if that matters, and believe them. Returns them."""
        changed = []
        for _, group in groupby(keyframes, key=lambda keyframe: keyframe.stretch):
            changed += self._correct_stretch(list(group), radius)
        return changed

    def misplaced(self, poses: np.ndarray, beyond: float, radius: float) -> np.ndarray:
        """Which of some poses it moves by more than `beyond` metres."""
        times, shifts, _ = self._corrections(poses, radius)
        if not len(times):
            return np.zeros(len(poses), bool)
        shift = np.interp(poses[:, TIME], times, np.abs(shifts), left=0, right=0)
        return (shift > beyond) & np.isfinite(poses[:, X])

    def _correct_stretch(self, keyframes: list[Keyframe], radius: float) -> list[Keyframe]:
        poses = np.vstack([NO_POSES, *(keyframe.poses for keyframe in keyframes)])
        times, shifts, turns = self._corrections(poses, radius)
        if not len(times):
            return []
        changed = []
        for keyframe in keyframes:
            if not times[0] - OVERHANG <= keyframe.time <= times[-1] + OVERHANG * keyframe.doubted:
                continue
            shift, turn = (
                np.interp(keyframe.time, times, shifts),
                np.interp(keyframe.time, times, turns),
            )
            matters = max(abs(shift) / radius, abs(turn) * LEVER) > WORTH_MOVING
            if not (matters or keyframe.doubted):
                continue
            moves = np.interp(keyframe.poses[:, TIME], times, shifts)
            keyframe.poses[:, X] += moves.real
            keyframe.poses[:, Y] += moves.imag
            keyframe.poses[:, YAW] += np.interp(keyframe.poses[:, TIME], times, turns)
            if keyframe.scan:
                centre = keyframe.scan.centre
                motion = Rigid.between((*pair(centre), 0), (*pair(centre + shift), float(turn)))
                keyframe.scan = keyframe.scan.moved(motion).packed()
            keyframe.doubted = False
            changed.append(keyframe)
        return changed

    def _corrections(
        self, poses: np.ndarray, radius: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its times within the span of some poses, and how far it shifts and turns them then."""
        if not len(poses):
            return np.empty(0), np.empty(0), np.empty(0)
        then, places = poses[:, TIME], places_of(poses)
        within = np.flatnonzero((self.times >= then[0]) & (self.times <= then[-1]))
        after = then.searchsorted(self.times[within])
        before = then.searchsorted(self.times[within], "right") - 1
        # Between poses that are far apart, or across a break, nobody knows where the robot was.
        known = np.abs(places[after] - places[before]) <= WIDEST_GAP * radius
        within, before, after = within[known], before[known], after[known]
        times = self.times[within]
        share = (times - then[before]) / np.maximum(then[after] - then[before], 1e-9)
        headings = np.exp(1j * poses[:, YAW])
        place, heading = (v[before] + share * (v[after] - v[before]) for v in (places, headings))
        return (
            times,
            self._places[within] - place,
            np.nan_to_num(np.angle(np.exp(1j * self._yaws[within]) * heading.conj())),
        )


def region_round(places: np.ndarray, reach: float) -> Mask:
    """Cells that cover all within `reach` of the places."""
    xy = np.column_stack([places.real, places.imag])
    cell = max(reach / 8, float(np.ptp(xy, axis=0).max()) / REGION_CELLS)
    margin = math.ceil(reach / cell) + 1
    origin = xy.min(axis=0) - margin * cell
    columns, rows = ((xy - origin) // cell).astype(int).T
    away = np.ones((rows.max() + margin + 2, columns.max() + margin + 2), bool)
    away[rows, columns] = False
    return Mask(ndimage.distance_transform_edt(away) <= margin, cell, (origin[0], origin[1]))
