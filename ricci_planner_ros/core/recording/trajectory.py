"""Compare the poses that were learned with a SLAM system's corrected trajectory."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry import Rigid, arc_lengths, from_xy, to_xy
from ..memory import lines
from ..memory.ledger import Ledger
from ..memory.recording import FINAL, Part, Recording
from ..memory.tables import Tables, moved, table
from ..memory.wall_rows import own_strikes
from .keyframes import NO_POSES, TIME, YAW, Keyframe, X, Y, places_of

# In robot radii:
LEVER = 10.0  # to the walls that a change of heading is taken to swing
WORTH_MOVING = 0.5
WIDEST_GAP = 4.0  # between two poses, across which the robot's place is known
OVERHANG = 5.0  # of driving beyond a trajectory's ends, for which its correction holds


class Correction(NamedTuple):
    """How far the robot was misplaced at some times, and the span of time that this covers."""

    times: np.ndarray
    places: np.ndarray  # where it believed itself to be
    shifts: np.ndarray
    turns: np.ndarray  # rad
    span: tuple[float, float]

    def covers(self, stamps: np.ndarray) -> np.ndarray:
        return (stamps >= self.span[0]) & (stamps <= self.span[1])

    def at(self, stamps: np.ndarray) -> Rigid:
        """A motion for each stamp; none outside the span."""
        within = self.covers(stamps)
        place, shift, angle = (
            np.where(within, np.interp(stamps, self.times, values), 0)
            for values in (self.places, self.shifts, self.turns)
        )
        turn = np.exp(1j * angle)
        return Rigid(turn, place + shift - turn * place)  # type: ignore[arg-type]

    def matters(self, stamps: np.ndarray, radius: float) -> bool:
        stamps = stamps[self.covers(stamps)]
        sizes = np.maximum(np.abs(self.shifts) / radius, np.abs(self.turns) * LEVER)
        return bool((np.interp(stamps, self.times, sizes) > WORTH_MOVING).any())

    def applied_to(self, part: Part, keyframes: Sequence[Keyframe] = ()) -> Tables:
        """Each row goes where the robot's pose at its stamp has gone.

        Rows that these `keyframes` taught are first moved back by their fit to the map.
        """
        times = np.array([each.time for each in keyframes])
        fits = np.array([*(each.fitted.inverse for each in keyframes), Rigid()])

        def motion_at(stamps: np.ndarray) -> Rigid:
            within = self.covers(stamps)
            unfitted = Rigid(*fits[np.where(within, times.searchsorted(stamps), -1)].T)
            return unfitted.then(self.at(stamps))

        tables = {}
        for name, rows in part.tables.items():
            stamps = rows["stamp"]
            if name == "lines":
                stamps = np.where(rows["localised"], stamps, np.nan)
            within = self.covers(stamps)
            if within.any() and name == "walls":
                changed = own_strikes(rows[within])
                rows = np.append(rows[~within], moved(name, changed, motion_at(changed["stamp"])))
            elif within.any():
                rows = moved(name, rows, motion_at(stamps))
            tables[name] = rows
        return {name: rows for name, rows in tables.items() if len(rows)}


class Trajectory(NamedTuple):
    times: np.ndarray
    places: np.ndarray
    yaws: np.ndarray

    @classmethod
    def of(cls, times: ArrayLike, poses: ArrayLike) -> "Trajectory":
        stamps, rows = np.asarray(times, float), np.asarray(poses, float)
        if rows.shape != (len(stamps), 3) or not np.isfinite(np.c_[stamps, rows]).all():
            raise InputError("a trajectory needs a finite time and (x, y, yaw) for each pose")
        distinct, first = np.unique(stamps, return_index=True)
        if len(distinct) < max(len(stamps) / 2, 1):
            raise InputError("a trajectory needs the time at which the robot was at each pose")
        return cls(distinct, from_xy(rows[first, :2], "a trajectory"), rows[first, 2])

    def moved(self, motion: Rigid) -> "Trajectory":
        yaws = self.yaws + np.angle(motion.turn)
        return Trajectory(self.times, motion.of_points(self.places), yaws)

    def against(self, poses: np.ndarray, radius: float) -> Correction | None:
        """What it does to some poses, which are in order of time."""
        if not len(poses):
            return None
        then, places = poses[:, TIME], places_of(poses)
        within = np.flatnonzero((self.times >= then[0]) & (self.times <= then[-1]))
        after = then.searchsorted(self.times[within])
        before = then.searchsorted(self.times[within], "right") - 1
        known = np.abs(places[after] - places[before]) <= WIDEST_GAP * radius
        within, before, after = within[known], before[known], after[known]
        if not len(within):
            return None
        times = self.times[within]
        share = (times - then[before]) / np.maximum(then[after] - then[before], 1e-9)
        headings = np.exp(1j * poses[:, YAW])
        place, heading = (v[before] + share * (v[after] - v[before]) for v in (places, headings))
        turns = np.nan_to_num(np.angle(np.exp(1j * self.yaws[within]) * heading.conj()))
        along = arc_lengths(places)
        early = then[along < along[before[0]] - OVERHANG * radius]
        late = then[along > along[after[-1]] + OVERHANG * radius]
        span = float(early.max(initial=-math.inf)), float(late.min(initial=math.inf))
        return Correction(times, place, self.places[within] - place, turns, span)

    def applied_to(self, recording: Recording) -> Recording:
        """With its final rows moved, where that matters. Both must be in one frame."""
        radius = recording.body.robot_radius
        rows = _localised(part for part in recording.parts if part.chapter == FINAL)
        rows = lines.divided(rows, np.ceil(2 * lines.lengths_of(rows) / (WIDEST_GAP * radius)))
        rows, poses = rows[rows["stamp"].argsort()], np.zeros((len(rows), NO_POSES.shape[1]))
        poses[:, [TIME, X, Y, YAW]] = np.c_[rows["stamp"], to_xy(rows["place"]), rows["yaw"]]
        if (correction := self.against(poses, radius)) is None:
            return recording

        def corrected(part: Part) -> Tables:
            stamps = np.concatenate([rows["stamp"] for rows in part.tables.values()])
            is_due = part.chapter == FINAL and correction.matters(stamps, radius)
            return correction.applied_to(part) if is_due else part.tables

        return recording.changed(corrected)


def on_one_clock(ledger: Ledger, stamp: float, learned: float, back_to: float) -> list[Recording]:
    """This robot's recordings, latest first, for as long as each ends before the next begins.

    Its present clock's first `stamp` came after the time `learned` on the memory's clock.
    """
    found = []
    for recording in ledger.memory.in_order[::-1]:
        is_present = recording.id in ledger.run and recording.updated > learned
        if recording.robot != ledger.robot or (not is_present and stamp < back_to):
            continue
        if len(stamps := _localised(recording.parts)["stamp"]):
            if not is_present and stamps.max() > stamp:
                break
            stamp = min(stamp, stamps.min())
            found.append(recording)
    return found


def _localised(parts: Iterable[Part]) -> np.ndarray:
    rows = np.concatenate([table({}, "lines"), *(table(part.tables, "lines") for part in parts)])
    return lines.only(rows, rows["localised"])
