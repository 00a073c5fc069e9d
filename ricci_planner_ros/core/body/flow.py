"""The flow for a body: shorten a curve of poses in the floor's metric, within what it can drive.

Each step solves one banded least-squares problem. Its stiff terms keep the wheels from slipping,
the bends within the turning radius, and the rim out of the body.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import best_per_group
from ..geometry import as_complex, dot, to_xy, tree_of
from ..metric.metric import FINEST, FloorMetric
from ..poses import Poses, wrapped
from ..settings import USUAL_CLEARANCE, Settings
from .banded import Terms, solve
from .motions import TURNING
from .rim import Rim
from .search_types import End, Seed
from .spare import MOST, Spare

# Lengths are in robot radii here, so that the weights suit any robot.
KNOT_SPACING = 1.0
PROBE_SPACING = 0.7  # between the points of the outline from which the nearest rim is found
LONGEST_MOVE = 0.9  # of any part of the body, in one step
WANTED_GAP = 0.5  # beyond what the certificate needs, where it can be had
SPARE_GAP = 0.025  # likewise, everywhere
NEAR_GAP = 0.15  # likewise: where a proof has failed, each point this near counts
SHORTEST_RUN = 0.3  # between two cusps
AT_CORNER = 0.25  # from a corner of the body, within which a passing point may be clipped by it
AT_REST = 0.03  # A curve that wants to move less than this has settled.
STILL = 0.005  # a shorter step becomes part of a turn on the spot, or of a cusp

EASY_RADIUS = 1.12  # turning radii, which leave a controller something to steer with
SPARE_RADIUS = 1.002  # turning radii, so that rounding breaks no limit
SLIP_WEIGHT = 1e8  # on a step's sideways motion, which the wheels cannot make
BEND_WEIGHT = 1e7  # on a bend tighter than SPARE_RADIUS
CLEAR_WEIGHT = 1e4  # on a gap under SPARE_GAP
PINNED_WEIGHT = 1e10  # on missing an end
EASE_WEIGHT = 30.0  # on a bend tighter than EASY_RADIUS
WANTED_GAP_WEIGHT = 0.4  # on a gap under WANTED_GAP
LOOSE_WEIGHT = 10.0  # on missing an end that may give way
LOOSE_LEVER = 10.0  # so that an end which must give way shifts, and hardly turns
STEEPEST = 4.0  # slope of log λ that is heeded
STATIONS = 2  # along each step, at which the rim is looked for or measured
CLOSE_KNOTS = 4  # times as many, where a proof has failed
SECTORS = 12  # round the body, in each of which the nearest point is measured
ROUGH_SOLVES = 4  # in a step that shortens the curve
FINE_SOLVES = 9  # in a step that settles it
SETTLING_STEPS = 6  # at most
_ALONG_X, _ALONG_Y, _TURNING = np.hstack([-np.eye(3), np.eye(3)])


class BodyFlow:
    """One curve on its way from a seed. Unless `pinned`, its ends give way to the rules."""

    def __init__(
        self,
        metric: FloorMetric,
        spare: Spare,
        settings: Settings,
        rim_near: Callable[[np.ndarray], Rim],
        seed: Seed,
        ends: tuple[End, End],
    ) -> None:
        self._metric, self._spare, self.rim_near, self._ends = metric, spare, rim_near, ends
        self._shape, self._radius = settings.shape, settings.robot_radius
        self._turning = settings.minimum_turning_radius / self._radius
        self._reach = self._shape.circumscribed / self._radius
        # With less, the rim would lie deep in the body, where the outline's probes misjudge it.
        self._needed = max(settings.required_clearance / self._radius, USUAL_CLEARANCE) - 1
        loop = self._shape.outline(PROBE_SPACING * self._radius)[:-1]
        self._probes = loop[:: 4 if self._shape.rounding else 1]
        self.curve, self._gears = self._knots(seed)
        self._watched = np.zeros(len(self._gears), bool)
        self.pinned = True

    def shorten(self, steps: int, observe: Callable[[Poses], None], prune: bool) -> bool:
        """From the metric's widest bandwidth to its narrowest, ever more slowly.

        With `prune`, runs that shrink to little are dropped. Returns whether any was.
        """
        gears = self._gears
        for step in range(steps):
            easy = self._bends(EASY_RADIUS, EASE_WEIGHT) if self._turning else []
            pull = self._metric_pull(step * (FINEST + 1) // steps)
            self._step(0.002 * 3**step, self._length(), easy + self._clearing(wishing=True), pull)
            if prune:
                self._drop_short_runs()
            observe(self.curve)
        return self._gears is not gears

    def settle(self, poll: Callable[[], None]) -> None:
        """Move no further than the rules ask, and last of all for the sake of the wheels alone."""
        for step in range(SETTLING_STEPS):
            poll()
            if self._step(1.5**step, [], self._clearing(wishing=False)) < AT_REST:
                break
        for _ in range(SETTLING_STEPS):
            poll()
            ahead = self._progress()
            still = ahead.values < STILL
            halted = Terms(*(column[still] for column in ahead))
            if self._step(1.0, [halted], []) < STILL / 10:
                break

    def watch(self, places: np.ndarray) -> None:
        """Near these places, use more knots from now on, and measure the rim exactly."""
        near = tree_of(places).query(to_xy(self.curve.places))[0] < self._shape.circumscribed
        pieces = np.where((near[:-1] | near[1:]) & ~self._watched, CLOSE_KNOTS, 1)
        self.curve, self._watched = (
            self.curve.divided(pieces),
            (self._watched | (pieces > 1)).repeat(pieces),
        )
        self._gears = self._gears.repeat(pieces)

    def _step(
        self,
        inertia: float,
        terms: list[Terms],
        bounds: list[Terms],
        pull: np.ndarray | None = None,
    ) -> float:
        """One move under the rules of driving and these terms. Returns how far it wanted to go."""
        curve, solves = self.curve, FINE_SOLVES if pull is None else ROUGH_SOLVES
        pull = np.zeros(len(curve), complex) if pull is None else pull
        stiffness = inertia * np.array([1, 1, self._reach]) + np.abs(pull)[:, None] * (3, 3, 0)
        force = np.column_stack([to_xy(pull), np.zeros(len(curve))])
        for row, end in zip((0, -1), self._ends, strict=True):
            off, turn = (
                (end.place - curve.places[row]) / self._radius,
                wrapped(end.yaw - curve.yaws[row]),
            )
            weight = (
                np.full(3, PINNED_WEIGHT)
                if self.pinned
                else LOOSE_WEIGHT * np.array([1, 1, LOOSE_LEVER**2])
            )
            if np.isnan(turn):
                weight[2] = 0
            if not (self.pinned or bounds):  # A loose end is drawn only while the rim pushes back.
                weight[:] = 0
            stiffness[row] += weight
            force[row] += weight * [off.real, off.imag, np.nan_to_num(turn)]
        bounds = [*bounds, *self._bends(SPARE_RADIUS, BEND_WEIGHT)]
        move = solve(
            Terms.joined(self._slip(), *terms), Terms.joined(*bounds), stiffness, force, solves
        )
        furthest = (np.hypot(move[:, 0], move[:, 1]) + self._reach * np.abs(move[:, 2])).max()
        move *= LONGEST_MOVE / max(furthest, LONGEST_MOVE)
        self.curve = Poses(
            curve.places + as_complex(move[:, :2]) * self._radius, curve.yaws + move[:, 2]
        )
        return float(furthest)

    def _drop_short_runs(self) -> None:
        """The lattice may shunt where a smooth curve need not."""
        lengths = np.bincount(self._runs, self._progress().values)
        if len(lengths) > 1 and lengths.min() < SHORTEST_RUN:
            self._gears = np.where(self._runs == lengths.argmin(), -self._gears, self._gears)

    @property
    def _runs(self) -> np.ndarray:
        """For each step, its *run*: the number of cusps before it."""
        return np.append(0, np.cumsum(self._gears[1:] != self._gears[:-1]))

    def _knots(self, seed: Seed) -> tuple[Poses, np.ndarray]:
        """Evenly spread along each run, with headings that never wrap; and each step's gear."""
        poses, parts, gears = Poses(seed.poses.places, np.unwrap(seed.poses.yaws)), [], []
        ahead, left, turn = poses.steps()
        sizes = np.hypot(np.hypot(ahead, left) / self._radius, self._reach * turn)
        along, cusps = np.append(0, sizes.cumsum()), np.flatnonzero(np.diff(seed.gears)) + 1
        for first, last in zip([0, *cusps], [*cusps, len(turn)], strict=True):
            count = max(int(np.ceil((along[last] - along[first]) / KNOT_SPACING)), 4)
            marks = np.linspace(along[first], along[last], count, endpoint=False)
            step = (along.searchsorted(marks, "right") - 1).clip(first, last - 1)
            share = (marks - along[step]) / np.maximum(sizes[step], 1e-12)
            parts.append(poses[step].towards(poses[step + 1], share))
            gears.append(np.full(count, seed.gears[first]))
        return Poses.joined(*parts, poses[-1:]), np.concatenate(gears)

    def _metric_pull(self, level: int) -> np.ndarray:
        """The force on each knot that bends the curve as the metric's geodesics bend."""
        curve, gears = self.curve, np.append(self._gears, self._gears[-1])
        ways = to_xy(np.exp(1j * curve.yaws) * gears)
        bend = as_complex(self._metric.geodesic_curvature(to_xy(curve.places), ways, level)[0])
        bend /= np.maximum(np.abs(bend) * self._radius / STEEPEST, 1)
        return -bend * np.abs(np.gradient(curve.places))

    def _length(self) -> list[Terms]:
        moves, turn = np.diff(self.curve.places) / self._radius, np.diff(self.curve.yaws)
        lever, runs = TURNING * self._reach, self._runs
        sizes = np.bincount(runs, np.hypot(np.abs(moves), lever * turn)) / np.bincount(runs)
        tension = 1 / np.maximum(sizes, 0.1)[runs]
        return [
            _each(moves.real, _ALONG_X, tension),
            _each(moves.imag, _ALONG_Y, tension),
            _each(turn, _TURNING, tension * lever**2),
        ]

    def _slip(self) -> Terms:
        return self._component(1j)

    def _progress(self) -> Terms:
        return self._component(self._gears)

    def _component(self, way: Any) -> Terms:
        """Of each step's move, along a direction in the frame of its mean heading."""
        yaws, moves = self.curve.yaws, np.diff(self.curve.places) / self._radius
        way = way * np.exp(0.5j * (yaws[:-1] + yaws[1:]))
        x, y, swing = way.real, way.imag, dot(moves, 1j * way) / 2
        return _each(dot(moves, way), np.array([-x, -y, swing, x, y, swing]).T, SLIP_WEIGHT)

    def _bends(self, share: float, weight: float) -> list[Terms]:
        """Each step goes its gear's way, and far enough for a share of the turning radius."""
        ahead, turn = self._progress(), np.diff(self.curve.yaws)
        return [
            _each(ahead.values - radius * turn, ahead.slopes - radius * _TURNING, weight)
            for radius in {share * self._turning, -share * self._turning}
        ]

    def _clearing(self, wishing: bool) -> list[Terms]:
        """The gap that the certificate needs, and more where it can be had."""
        rim, radius = self.rim_near(self.curve.places), self._radius
        tight = self._spare.at(self.curve) < MOST - 0.02
        step, share, stations = self._stations((tight[:-1] | tight[1:]) & ~self._watched)
        probes = stations.places[:, None] + self._probes * np.exp(1j * stations.yaws)[:, None]
        within = (max(self._needed, 0) + LONGEST_MOVE) * radius
        nearest = rim.tree.query(to_xy(probes), distance_upper_bound=within)[1]
        found = np.flatnonzero(nearest < len(rim.points))
        station = found // len(self._probes)
        gaps = self._gaps(rim, nearest[found], stations[station], step[station], share[station])
        terms = [gaps._replace(values=gaps.values - SPARE_GAP)]
        if wishing:
            wished = np.full_like(gaps.weights, WANTED_GAP_WEIGHT / STATIONS)
            terms.append(gaps._replace(values=gaps.values - WANTED_GAP, weights=wished))
        if self._watched.any():
            step, share, stations = self._stations(self._watched)
            pairs = rim.pairs(self._shape, stations, (self._needed + NEAR_GAP) * radius)
            sector = np.rint(np.angle(pairs.local - self._shape.centre) * SECTORS / (2 * np.pi))
            rows = best_per_group(pairs.pose * SECTORS + sector.astype(int) % SECTORS, pairs.gap)
            station = pairs.pose[rows]
            gaps = self._gaps(
                rim, pairs.point[rows], stations[station], step[station], share[station]
            )
            terms.append(gaps._replace(values=gaps.values - SPARE_GAP))
        return terms

    def _stations(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, Poses]:
        """Poses along some steps and at their ends: each one's step, and its share of that."""
        step, piece = np.nonzero(
            chosen[:, None]
            & ((np.arange(STATIONS + 1) < STATIONS) | ~np.append(chosen[1:], False)[:, None])
        )
        return (
            step,
            piece / STATIONS,
            self.curve[step].towards(self.curve[step + 1], piece / STATIONS),
        )

    def _gaps(
        self, rim: Rim, points: np.ndarray, poses: Poses, step: np.ndarray, share: np.ndarray
    ) -> Terms:
        turns = np.exp(1j * poses.yaws)
        local = (rim.points[points] - poses.places) * turns.conj()
        gap, away = self._shape.measure(local)
        # Else knots would dodge a point that a corner clips by sliding along the curve.
        ahead, _, turn = (values[step] for values in self.curve.steps())
        moves = -ahead - 1j * turn * local
        offset, normal, clips = self._shape.passing(local, moves)
        passes_at = share - dot(offset, moves) / np.maximum(np.abs(moves) ** 2, 1e-12)
        cusps = np.diff(self._runs, prepend=-1, append=-1) != 0
        clips &= ~(cusps[step] & (passes_at < 0)) & ~(cusps[step + 1] & (passes_at > 1))
        clips &= np.abs(offset) < AT_CORNER * self._radius
        gap, away = np.where(clips, dot(offset, normal), gap), np.where(clips, normal, away)
        slope = np.column_stack([to_xy(-away * turns), dot(away, -1j * local) / self._radius])
        slopes = np.hstack([slope * (1 - share[:, None]), slope * share[:, None]])
        gap = (gap - rim.allowance[points]) / self._radius - self._needed
        return Terms(step, gap, slopes, np.full(len(step), CLEAR_WEIGHT))


def _each(values: np.ndarray, slopes: np.ndarray, weight: Any) -> Terms:
    """One term for each step."""
    steps = np.arange(len(values))
    return Terms(steps, values, slopes + np.zeros((len(steps), 6)), weight + 0.0 * steps)
