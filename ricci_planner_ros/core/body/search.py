"""The seed for a body: the cheapest chain of poses on a lattice, and of those that it has held."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..geometry import tree_of
from ..grid.fine_lattice import blocks_around, stitched
from ..grid.tiles import CELLS, SIDE, cells_of, place_of, slot_of
from ..memory.passes import nearest_axis
from ..metric.constraints import EDGE_MARGIN
from ..poses import Poses
from ..roadmap.fine_graph import UNREACHED, FineGraph, backtrack
from ..settings import Settings
from .motions import CUSP, REVERSING, TURNING, YAWS, along_two_arcs, motions_for, two_arcs
from .proof import BodyCertificate
from .room import HEADINGS, Room, nearest_heading

# In robot radii:
WANTED_ROOM = 0.4
EASY_BEND = 1.5  # the radius of the arcs of a robot that can turn on the spot
HELD_APART = 1.25  # between two held poses that are joined
HELD_OVERLAP = 0.15  # that a held pose may overlap the rim
SQUEEZE = 3.0  # times dearer for each WANTED_ROOM that is lacking, squared
MISFIT = 10.0  # m that a metre is worth, of a step that the robot could not drive as it stands
LAST_RESORT = 1000.0  # m
MOST_CRAB = 0.15  # m sideways for each ahead, that pose error may account for
NEAR_TURN = 0.6  # rad in one hop; held poses may be a little more than one heading apart


class End(NamedTuple):
    place: complex
    yaw: float  # NaN for any
    reach: float  # m within which another pose may stand for it

    @property
    def pose(self) -> Poses:
        return Poses(np.array([self.place]), np.array([self.yaw]))


class Effort(NamedTuple):
    stride: int  # cells between the lattice's places
    least_room: float  # robot radii; below 0 it hopes that the flow will find the room
    bend: float  # share of the turning radius that motions may bend to, in the same hope
    last_resorts: bool  # held poses, and ends that are only nearly met
    held_cusp: float = MISFIT  # times dearer than on the lattice, or pose error would add shunts


class Region(NamedTuple):
    """Where to search."""

    cells: np.ndarray
    onwards: np.ndarray  # for each, a direction that the robot may not drive against; or 0
    avoided: np.ndarray  # places where earlier seeds came to nothing


class Seed(NamedTuple):
    poses: Poses
    gears: np.ndarray  # of each step: 1 forwards, and -1 in reverse
    is_taught: bool = False  # whether the robot has held all its poses but the ends


Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # from, to and cost


class PoseGraph:
    """A *state* is a place with one of the lattice's directions, or a held pose. A *node* is a
    state in one gear."""

    def __init__(
        self,
        fine: FineGraph,
        room: Room,
        certificate: BodyCertificate,
        settings: Settings,
        region: Region,
        effort: Effort,
    ) -> None:
        self._fine, self._room, self._effort, self.tiles = fine, room, effort, fine.tiles
        self._radius, self._turning = settings.robot_radius, settings.minimum_turning_radius
        self._certificate = certificate
        self._lever = TURNING * settings.shape.circumscribed
        self._gears = (1, -1) if settings.allow_reversing else (1,)
        self._cells = cells = region.cells
        self.places = self.tiles.point_of(cells)
        self._ids = np.full(self.tiles.count * CELLS, len(cells), np.int32)
        self._ids[cells] = np.arange(len(cells))
        self._rates = np.array([self._rates_in(gear, region) for gear in self._gears])
        room_at = room.of_cells(cells)
        self.fits = room_at >= effort.least_room
        self._squeeze = np.vstack(
            [_squeeze(room_at, effort.least_room), np.full_like(room_at[:1], np.inf)]
        )
        self.poses = Poses(self.places.repeat(len(YAWS)), np.tile(YAWS, len(cells)))
        self._on_lattice = len(self.poses)
        held, twins = self._held()
        self.poses = Poses.joined(self.poses, held)
        self._edges = [
            edges for layer in range(len(self._gears)) for edges in self._edges_in(layer, twins)
        ]
        if len(self._gears) > 1:
            may_turn_back = self.fits[:, ::2] & (region.onwards == 0)[:, None]
            states = np.flatnonzero(np.append(may_turn_back, np.ones(len(held), bool)))
            others = states + len(self.poses)
            cusp = CUSP * self._radius * np.where(states < self._on_lattice, 1, effort.held_cusp)
            self._edges += [(states, others, cusp), (others, states, cusp)]
        self.reached = np.zeros(len(self.poses), bool)  # from the start
        self.pocket = math.inf  # m within which one end is shut in, if there was no route

    def route(self, start: End, goal: End) -> Seed | None:
        source = len(self.poses) * len(self._gears)
        firsts, costs, exact_first = self._links(start, leaving=True)
        rows, columns, weights = map(
            np.concatenate,
            zip(*self._edges, (np.full(len(firsts), source), firsts, costs), strict=True),
        )
        graph = csr_matrix((weights + 1e-6, (rows, columns)), shape=(source + 1, source + 1))
        cost, previous = dijkstra(graph, indices=source, return_predecessors=True, limit=UNREACHED)
        self.reached = self._states_of(cost)
        lasts, costs, exact_last = self._links(goal, leaving=False)
        if not np.isfinite(costs := costs + cost[lasts]).any():
            back = dijkstra(
                graph.T, indices=np.append(lasts, source), min_only=True, limit=UNREACHED
            )
            sides = (start, self.reached), (goal, self._states_of(back))
            self.pocket = min(
                np.abs(self.poses.places[own] - end.place).max(initial=0) for end, own in sides
            )
            return None
        last = costs.argmin()
        chain = np.array(backtrack(previous, int(lasts[last]))[1:])
        layer, state = np.divmod(chain, len(self.poses))
        poses, gears = self.poses[state], np.array(self._gears)[np.append(layer, layer[-1])]
        ends = [
            Poses(np.array([end.place]), np.where(math.isnan(end.yaw), near.yaws, end.yaw))
            for end, near in ((start, poses[:1]), (goal, poses[-1:]))
        ]
        is_drive = (state[:-1] < self._on_lattice) & (state[1:] < self._on_lattice)
        is_drive = np.concatenate([exact_first[firsts == chain[0]], is_drive, [exact_last[last]]])
        poses = _with_joints(Poses.joined(ends[0], poses, ends[1]), is_drive)
        return Seed(poses, gears.repeat(2), bool((state >= self._on_lattice).all()))

    def _states_of(self, cost: np.ndarray) -> np.ndarray:
        return np.isfinite(cost[:-1]).reshape(len(self._gears), -1).sum(axis=0) > 0

    def _rates_in(self, gear: int, region: Region) -> np.ndarray:
        """What a metre costs at each place and heading, in the floor's metric. One row is added."""
        metric, ways = self._fine.metric, gear * np.exp(1j * HEADINGS)
        rates = (
            self._fine.cost_per_metre.flat[self._cells, None]
            * metric.density.of_cells(self._cells)[:, nearest_axis(ways)]
        )
        rates[np.outer(region.onwards, ways.conj()).real < 0] = np.inf
        for place in region.avoided:
            rates[np.abs(self.places - place) < 2 * self._radius] *= LAST_RESORT
        if metric.randers and metric.rules:
            starts, steps = (
                self.places.repeat(len(ways)),
                np.tile(ways, len(rates)) * self.tiles.pitch,
            )
            factor = metric.randers.cost_factor(starts, steps)
            allowed = metric.rules.allows(starts - steps / 2, steps, EDGE_MARGIN)
            rates = rates * np.where(allowed, factor, np.inf).reshape(rates.shape)
        return np.vstack(
            [rates * (1 if gear > 0 else REVERSING), np.full_like(rates[:1], np.inf)]
        ).astype(np.float32)

    def _held(self) -> tuple[Poses, np.ndarray]:
        """Those that are still free, and the state of the lattice that each is nearest to."""
        cells = self._cells[: len(self._cells) * self._effort.last_resorts]
        held, row, direction, _ = self._certificate.ground.swept.poses_in(cells)
        kept = self._room_of(held) >= -HELD_OVERLAP
        return held[kept], (row * len(YAWS) + direction)[kept]

    def _room_of(self, poses: Poses) -> np.ndarray:
        """For poses off the lattice. A thorough search measures those that it leaves in doubt."""
        room = self._room.at(poses)
        if self._effort.last_resorts and (doubtful := room < WANTED_ROOM).any():
            room[doubtful] = self._certificate.rooms(poses[doubtful])
        return room

    def _edges_in(self, layer: int, twins: np.ndarray) -> list[Edges]:
        edges = [self._drives(layer), *self._spins(), *self._held_edges(layer, twins)]
        first = layer * len(self.poses)
        return [(here + first, there + first, cost) for here, there, cost in edges]

    def _drives(self, layer: int) -> Edges:
        step = self._effort.stride * self.tiles.pitch
        motions = motions_for(
            round(self._effort.bend * max(self._turning, EASY_BEND * self._radius) / step, 2)
        )
        moves = motions.places * self._effort.stride * self._gears[layer]
        rings = math.ceil(np.abs(moves.view(float)).max() / SIDE)
        slots, tile = np.unique(slot_of(self._cells), return_inverse=True)
        windows = stitched(
            self._ids[cells_of(blocks_around(self.tiles, slots, rings).ravel())].reshape(
                len(slots), 2 * rings + 1, 2 * rings + 1, -1
            )
        )
        side, (i, j) = windows.shape[1], np.divmod(place_of(self._cells), SIDE)
        origin = (tile * side + i + rings * SIDE) * side + j + rings * SIDE
        rates = self._rates[layer] * self._squeeze
        place, direction = np.nonzero(rates[:, ::2] < np.inf)
        passed = windows.ravel()[
            origin[place, None, None] + (moves.real * side + moves.imag).astype(int)[direction]
        ]
        rates = rates.ravel()[passed * len(HEADINGS) + motions.headings[direction]]
        cost = rates @ np.full(rates.shape[2], 1 / rates.shape[2], np.float32)
        cost *= np.hypot(motions.lengths * step, motions.turns * self._lever)[direction]
        row, turn = np.nonzero(cost < np.inf)
        there = passed[row, turn, -1] * len(YAWS) + motions.ends[direction[row], turn]
        return (place * len(YAWS) + direction)[row], there, cost[row, turn]

    def _spins(self) -> list[Edges]:
        if self._turning:
            return []
        squeeze = self._squeeze[:-1]
        cost = (squeeze[:, ::2] + squeeze[:, 1::2] + np.roll(squeeze[:, ::2], -1, axis=1)) / 3
        cost *= (
            self._lever
            * np.diff(YAWS, append=math.tau)
            * self._fine.cost_per_metre.flat[self._cells, None]
        )
        place, direction = np.nonzero(cost < np.inf)
        here, there = (place * len(YAWS) + d % len(YAWS) for d in (direction, direction + 1))
        return [(here, there, cost[place, direction]), (there, here, cost[place, direction])]

    def _held_edges(self, layer: int, twins: np.ndarray) -> list[Edges]:
        held = self.poses[self._on_lattice :]
        pairs = tree_of(held.places).query_pairs(HELD_APART * self._radius, output_type="ndarray")
        here, there = np.vstack([pairs, pairs[:, ::-1]]).T + self._on_lattice
        joined = np.flatnonzero(self.fits[:, ::2].ravel()[twins])
        here = np.concatenate([here, twins[joined], joined + self._on_lattice])
        there = np.concatenate([there, joined + self._on_lattice, twins[joined]])
        starts, ends = self.poses[here], self.poses[there]
        cost = self._hop_cost(starts, ends, layer, self._radius / 4) + self._crabbing(starts, ends)
        cost *= self._rates[layer][
            self._ids[self.tiles.index_of(ends.places)], nearest_heading(ends.yaws)
        ]
        return [(here[cost < np.inf], there[cost < np.inf], cost[cost < np.inf])]

    def _hop_cost(self, starts: Poses, ends: Poses, layer: int, most_against: float) -> np.ndarray:
        """For a step that the flow will have to make drivable."""
        ahead, left, turn = starts.step_to(ends)
        ahead, turn = ahead * self._gears[layer], np.abs(turn)
        misfit = np.abs(left) + np.maximum(turn * self._turning - ahead, 0)
        cost = np.hypot(ahead, self._lever * turn) + MISFIT * misfit + 1e-6
        return np.where((turn <= NEAR_TURN) & (ahead >= -most_against), cost, np.inf)

    def _crabbing(self, starts: Poses, ends: Poses) -> np.ndarray:
        """Held poses lie side by side where nothing could drive from one to the other."""
        ahead, left, _ = starts.step_to(ends)
        excess = np.abs(left) - MOST_CRAB * (np.abs(ahead) + self._radius / 5)
        return LAST_RESORT * np.maximum(excess, 0)

    def _links(self, end: End, leaving: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nodes that an end is joined to, at what cost, and whether by two drivable arcs."""
        step, bend = (
            self._effort.stride * self.tiles.pitch,
            max(self._turning, EASY_BEND * self._radius),
        )
        away = np.abs(self.poses.places - end.place)
        usable = np.append(self.fits[:, ::2], np.ones(len(self.poses) - self._on_lattice, bool))
        states = np.flatnonzero((away <= max(1.5 * bend + step, end.reach)) & usable)
        near, away = self.poses[states], away[states]
        own = Poses(
            np.full(len(states), end.place),
            near.yaws if math.isnan(end.yaw) else np.full(len(states), end.yaw),
        )
        starts, ends = (own, near) if leaving else (near, own)
        length, turning, tightest = two_arcs(starts, ends)
        links = []
        for layer, gear in enumerate(self._gears):
            cost = self._hop_cost(starts, ends, layer, math.inf) + MISFIT * away
            is_held = states >= self._on_lattice
            beyond = LAST_RESORT * np.maximum(away - step / math.sqrt(2), 0)
            cost += np.where(is_held, self._crabbing(starts, ends), beyond)
            cost[away > max(end.reach, step)] = np.inf
            if self._turning:
                cost[~is_held] += LAST_RESORT if self._effort.last_resorts else np.inf
            rows = np.flatnonzero(
                (length * gear > 0)
                & (tightest >= bend * self._effort.bend)
                & (turning < 2)
                & ~is_held
            )
            way = along_two_arcs(starts[rows], ends[rows], 3)
            rates = self._rates[layer][
                self._ids[self.tiles.index_of((way.places / step).round() * step)],
                nearest_heading(way.yaws),
            ]
            rates *= _squeeze(self._room_of(way), min(self._effort.least_room, 0))
            driven = np.full(len(cost), np.inf)
            driven[rows] = rates.mean(axis=1) * np.hypot(length, self._lever * turning)[rows]
            kept = np.minimum(cost, driven) < np.inf
            links.append(
                (
                    states[kept] + layer * len(self.poses),
                    np.minimum(cost, driven)[kept],
                    (driven < cost)[kept],
                )
            )
        nodes, costs, exact = map(np.concatenate, zip(*links, strict=True))
        return nodes, costs, exact


def _squeeze(room: np.ndarray, least: float) -> np.ndarray:
    lack = np.maximum(1 - room / WANTED_ROOM, 0)
    return np.where(room >= least, 1 + SQUEEZE * lack**2, np.inf).astype(np.float32)


def _with_joints(chain: Poses, is_drive: np.ndarray) -> Poses:
    starts, ends = chain[:-1], chain[1:]
    is_drive = is_drive & (starts.places != ends.places)
    joints, middles = starts.joint(ends), starts.towards(ends, 0.5)
    places = np.column_stack([starts.places, np.where(is_drive, joints.places, middles.places)])
    yaws = np.column_stack([starts.yaws, np.where(is_drive, joints.yaws, middles.yaws)])
    return Poses.joined(Poses(places.ravel(), yaws.ravel()), chain[-1:])
