"""The whole algorithm for a body whose heading matters."""

import math
from collections.abc import Iterator

import numpy as np

from ..body.flow import BodyFlow
from ..body.proof import BodyCertificate
from ..body.search import Effort, End, PoseGraph, Region, Seed
from ..errors import Forbidden, NoRoom
from ..geometry import arc_lengths, resample, to_xy, tree_of
from ..plan import Plan
from ..poses import Poses, wrapped
from .body_diagnosis import no_room
from .endpoints import connect_goal, connect_start
from .hysteresis import LOYALTY
from .pipeline import plan_of
from .request import Previous, Request, Stop
from .seed import find_seed

# How the lattice is searched, and how many robot radii either side of the disc's route, in turn.
SEARCHES = (
    (Effort(stride=2, least_room=0.1, bend=0.9, last_resorts=False), 4.0),
    (Effort(stride=1, least_room=0.05, bend=1.0, last_resorts=True), 8.0),
    (Effort(stride=1, least_room=math.inf, bend=1.0, last_resorts=True), math.inf),  # as taught
    # A seed may have cut out a shunt that the robot needed.
    (Effort(stride=1, least_room=math.inf, bend=1.0, last_resorts=True, held_cusp=1.0), math.inf),
    (Effort(stride=1, least_room=-0.15, bend=0.95, last_resorts=True), 8.0),
    (Effort(stride=1, least_room=-0.15, bend=1.0, last_resorts=True), math.inf),
    (Effort(stride=1, least_room=0.05, bend=1.0, last_resorts=True), math.inf),
)
FEW_CUSPS = 2  # With more, a finer lattice may well need fewer.
FLOW_STEPS = 5
HOPELESS = 0.2  # robot radii of overlap, after which a curve is not worth another repair
REPAIRS = 2  # of a curve whose proof fails
MOST_PLACES = 120_000  # in one search; bounds its memory
TURNING_ROOM = 2.2  # turning radii round each end that are always searched
PLAINLY_FITS = 0.7  # robot radii of room at the nearest state of the lattice
EXACT = 0.01  # robot radii and rad by which an end may be missed
END_TURN = 0.15  # rad by which an end that does not fit may be turned


def plan_for_body(
    request: Request, start: Stop, goal: Stop, measured: bool, previous: Previous | None = None
) -> tuple[Plan, Previous]:
    """A certified plan, or a `PlanningError`."""
    plan, previous = BodyQuery(request, start, goal, measured).plan(previous)
    if request.settings.require_return:
        there = Stop(complex(previous.poses.places[-1]), float(previous.poses.yaws[-1]))
        try:
            BodyQuery(request, there, Stop(start.place, math.nan), False).plan(None)
        except NoRoom as error:
            raise Forbidden(f"the robot could not return: {error}", error.gap) from error
    return plan, previous


class BodyQuery:
    def __init__(self, request: Request, start: Stop, goal: Stop, measured: bool) -> None:
        assert request.model.body is not None
        self._request, self._settings, self._model = request, request.settings, request.model
        self._ground, self._room = request.model.body
        self._radius = self._settings.robot_radius
        # 1. The inscribed disc goes first. Where it cannot go, nor can the body.
        source, sink = connect_start(request, start[0], measured), connect_goal(request, goal[0])
        self._guide = find_seed(request, source, sink)
        self._start, self._goal = (
            End(*start, self._radius),
            End(*goal, self._settings.goal_tolerance),
        )
        standing = self._start.pose if measured and not math.isnan(start[1]) else None
        self._certificate = BodyCertificate(self._ground, self._settings, standing)
        self._lenient = BodyCertificate(self._ground, self._settings, standing, lenient=True)
        self._fit = [self._fits(end) for end in (self._start, self._goal)]
        if self._fit[1]:  # Nothing on the far side of a wall may stand for it.
            self._goal = self._goal._replace(reach=min(self._goal.reach, self._radius))
        self._end_zone = 2 * (
            self._settings.minimum_turning_radius + self._settings.shape.circumscribed
        )
        self._failures: list[complex] = []

    def plan(self, previous: Previous | None) -> tuple[Plan, Previous]:
        """A certified plan, or a `PlanningError`."""
        direct = float(arc_lengths(self._guide)[-1])
        # 2. Keep to the previous manoeuvre, or else search headings ever more widely for a seed.
        for seed, may_loosen in self._seeds(previous, direct):
            self._request.trace("seed", to_xy(seed.poses.places))
            # 3. Shorten it within what can be driven, and measure the swept body.
            if found := self._flow(seed, may_loosen):
                path, clearance = found
                plan = plan_of(self._request, path.places, clearance, wrapped(path.yaws))
                return plan, Previous(
                    Stop(*self._goal[:2]), path, max(plan.length - direct, 0), seed.is_taught
                )
        raise no_room(
            self._request,
            self._graph,
            self._start,
            self._goal,
            self._fit,
            self._guide,
            self._failures,
        )

    def _seeds(self, previous: Previous | None, direct: float) -> Iterator[tuple[Seed, bool]]:
        if previous and (rest := self._rest_of(previous, direct)):
            yield rest, True
        if len(self._guide) == 2 and (straight := self._straight()):
            yield straight, False
        self._failures.clear()
        tried: list[np.ndarray] = []  # Searches that differ may still agree.
        for effort, width in SEARCHES:
            self._request.check()
            if (as_taught := effort.least_room == math.inf) and not self._ground.swept.in_use:
                continue
            is_widest = width == math.inf and not as_taught
            avoided = np.array(self._failures * is_widest)
            region = Region(*self._cells(effort, width), avoided)
            self._graph = PoseGraph(
                self._model.fine, self._room, self._certificate, self._settings, region, effort
            )
            if seed := self._graph.route(self._start, self._goal):
                if not effort.last_resorts:
                    if np.count_nonzero(np.diff(seed.gears)) <= FEW_CUSPS:
                        yield seed, False
                elif not any(np.array_equal(seed.poses.rows, rows) for rows in tried):
                    tried.append(seed.poses.rows)
                    yield seed, True
            elif is_widest or (effort.least_room < 0 and self._graph.pocket < self._end_zone / 2):
                return

    def _rest_of(self, previous: Previous, direct: float) -> Seed | None:
        poses, start = previous.poses, self._start
        turned = np.abs(wrapped(poses.yaws - start.yaw)) * self._settings.shape.circumscribed
        away = np.abs(poses.places - start.place) + turned
        if not away.min() < self._radius:
            return None
        rest = Poses.joined(start.pose, poses[min(away.argmin() + 1, len(poses) - 1) :])
        if arc_lengths(rest.places)[-1] > LOYALTY * direct + previous.excess + self._radius:
            return None
        ahead = (
            poses.steps()[0][len(poses) - len(rest) :] if len(poses) >= len(rest) else np.ones(1)
        )
        moving = np.flatnonzero(ahead)
        gears = (
            np.sign(
                ahead[moving[moving.searchsorted(np.arange(len(ahead))).clip(max=len(moving) - 1)]]
            )
            if len(moving)
            else np.ones(len(ahead))
        )
        return Seed(rest, gears, previous.is_taught)

    def _straight(self) -> Seed | None:
        """No lattice is fine enough for a short hop. A robot that can spin does so at each end."""
        start, goal, move = self._start, self._goal, self._goal.place - self._start.place
        turning = self._settings.minimum_turning_radius
        if abs(move) > 4 * self._radius + turning or turning * abs(
            wrapped(goal.yaw - start.yaw)
        ) > abs(move):
            return None
        bearing = (
            float(np.angle(move))
            if abs(move) > self._radius / 100
            else np.nan_to_num(np.fmax(start.yaw, np.nan), nan=np.nan_to_num(goal.yaw))
        )
        gear = -1 if self._settings.allow_reversing and math.cos(start.yaw - bearing) < 0 else 1
        bearing += math.pi * (gear < 0)
        yaws = np.nan_to_num([start.yaw, bearing, bearing, goal.yaw], nan=bearing)
        poses = Poses(np.repeat([start.place, goal.place], 2), yaws)
        if turning:
            poses = poses[[0, 3]]
        return Seed(poses, np.full(len(poses) - 1, gear))

    def _cells(self, effort: Effort, width: float) -> tuple[np.ndarray, np.ndarray]:
        """Those that the disc can stand in, near its route and round the two ends; and the way that
        a quick search must go in each."""
        tiles, guide = self._model.tiles, resample(self._guide, 2 * self._radius)
        width *= self._radius
        ends = np.array([self._start.place, self._goal.place])
        at_ends = width + TURNING_ROOM * self._settings.minimum_turning_radius
        slots = (
            tiles.slots
            if width == math.inf
            else np.union1d(tiles.near(guide, width), tiles.near(ends, at_ends))
        )
        tree = tree_of(guide)
        if width == math.inf:
            slots = np.sort(
                slots[np.argsort(tree.query(to_xy(tiles.centres(slots)))[0])[: MOST_PLACES // 40]]
            )
        cells = self._model.nodes.within(slots)
        i, j = tiles.cell_of(places := tiles.point_of(cells))
        on_lattice = (i % effort.stride == 0) & (j % effort.stride == 0)
        cells, places = cells[on_lattice], places[on_lattice]
        nearest = tree.query(to_xy(places), distance_upper_bound=width)[1]
        at_end = (np.abs(places[:, None] - ends) <= at_ends).any(axis=1)
        onwards = np.append(np.diff(guide), [0, 0])[nearest] * ~at_end * (not effort.last_resorts)
        kept = at_end | (nearest < len(guide))
        return cells[kept], onwards[kept]

    def _fits(self, end: End) -> bool:
        if math.isnan(end.yaw) or self._room.at(end.pose)[0] > PLAINLY_FITS:
            return True
        return bool(self._certificate.rooms(end.pose)[0] >= 0)

    def _flow(self, seed: Seed, may_loosen: bool, prune: bool = True) -> tuple[Poses, float] | None:
        """A certified path and its clearance, if the seed leads to one."""
        request, certificate, ends = self._request, self._certificate, (self._start, self._goal)
        flow = BodyFlow(
            self._model.metric, self._room, self._settings, certificate.rim_near, seed, ends
        )
        flow.pinned = all(self._fit)
        pruned = flow.shorten(FLOW_STEPS, lambda c: request.trace("flow", to_xy(c.places)), prune)
        for repair in range(REPAIRS + 1 + 2 * seed.is_taught):
            request.check()
            if repair > REPAIRS:  # The robot drove this, so it is the poses that must be wrong.
                certificate, flow.rim_near = self._lenient, self._lenient.rim_near
            flow.settle()
            path = certificate.finished(flow.curve)
            proved, sound = self._judge(certificate, path, seed, flow.pinned)
            if sound.all():
                return path, float(
                    (proved if repair <= REPAIRS else self._certificate.along(path)).min()
                )
            if pruned and repair:
                return self._flow(seed, may_loosen, prune=False)
            overlap = (self._settings.required_clearance - proved.min()) / self._radius
            if repair and overlap > HOPELESS and not seed.is_taught:
                break
            flow.watch(failing := path.places[np.flatnonzero(~sound)])
            at_end = np.abs(failing[:, None] - [end.place for end in ends]).min() < self._end_zone
            flow.pinned &= not (may_loosen and at_end and repair)
        self._failures.append(complex(path.places[np.where(sound, np.inf, proved).argmin()]))
        return None

    def _judge(
        self, certificate: BodyCertificate, path: Poses, seed: Seed, pinned: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each step's clearance, and whether it keeps every rule."""
        metric = self._model.metric
        path = path if len(path) > 1 else path[[0, 0]]
        proved, moves = certificate.along(path), np.diff(path.places)
        allowed = metric.density.along(path.places[:-1], moves) < np.inf
        if not allowed.all():  # The seed crosses no valley, but a curve beside it may graze one.
            to_seed = tree_of(resample(seed.poses.places, self._radius / 4))
            allowed |= to_seed.query(to_xy(path.places[:-1]))[0] < self._radius / 2
        allowed &= metric.permits(path.places)
        sound = (proved >= self._settings.required_clearance) & certificate.drivable(path)
        sound &= allowed | (moves == 0)
        for row, end in ((0, self._start), (-1, self._goal)):
            away, turned = abs(path.places[row] - end.place), abs(wrapped(path.yaws[row] - end.yaw))
            sound[row] &= away <= max(end.reach * (not pinned), EXACT * self._radius)
            sound[row] &= not turned > (EXACT if pinned else END_TURN)
        return proved, sound
