"""The seed for a body: the cheapest chain of poses on a lattice, and of those that it has held."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import distinct
from ..geometry import tree_of
from ..grid.fine_lattice import blocks_around, stitched
from ..grid.tiles import CELLS, SIDE, batches, disc, is_even, place_of, slot_of
from ..metric.cost_layer import SEARCH_MARGIN
from ..metric.metric import OPEN
from ..poses import Poses
from ..roadmap.fine_graph import UNREACHED, FineGraph, backtrack
from ..settings import Settings
from .motions import CUSP, REVERSING, TURNING, YAWS, along_two_arcs, motions_for, two_arcs
from .proof import BodyCertificate
from .search_types import MISFIT, Effort, End, Region, Seed
from .spare import HEADINGS, Spare, nearest_heading

# In robot radii:
WANTED_SPARE = 0.4
EASY_BEND = 1.5  # the radius of the arcs of a robot that can turn on the spot
HELD_APART = 1.25  # between two held poses that are joined
HELD_OVERLAP = 0.15  # that a held pose may overlap the rim

SQUEEZE = 3.0  # added to the cost factor for each WANTED_SPARE that is lacking, squared
LAST_RESORT = 1000.0  # m
NEAR_CLOSURE = 10.0  # the cost factor beside closed cells, which a motion could leap or graze
MOST_CRAB = 0.15  # m sideways for each ahead, that pose error may account for
AT_ONCE = 1000  # places whose motions are worked out between two polls
NEAR_TURN = 0.6  # rad in one hop; held poses may be a little more than one heading apart


Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # from, to and cost
_EDGE_TYPES = np.int32, np.int32, np.float64


class PoseGraph:
    """A *state* is a place with one of the lattice's directions, or a held pose. A *node* is a
    state in one gear."""

    def __init__(
        self,
        fine: FineGraph,
        spare: Spare,
        certificate: BodyCertificate,
        settings: Settings,
        region: Region,
        effort: Effort,
        poll: Callable[[], None],
    ) -> None:
        self._poll, self._stride = poll, 1 if effort.is_thorough else 2  # cells between places
        self._fine, self._spare, self._effort, self.tiles = fine, spare, effort, fine.tiles
        self._radius, self._turning = settings.robot_radius, settings.minimum_turning_radius
        self._certificate = certificate
        self._lever = TURNING * settings.shape.circumscribed
        self._gears = (1, -1) if settings.allow_reversing else (1,)
        self._cells, self._is_fine = (cells := region.cells), region.is_fine
        self.places = self.tiles.point_of(cells)
        # Only the tiles in use get a row of ids. The first row stands for all the others.
        slots = distinct(slot_of(cells))
        self._row_of_tile = np.zeros(self.tiles.count, np.int32)
        self._row_of_tile[slots] = 1 + np.arange(len(slots))
        self._ids = np.full((1 + len(slots), CELLS), len(cells), np.int32)
        self._ids[self._row_of_tile[slot_of(cells)], place_of(cells)] = np.arange(len(cells))
        self._rates = np.array([self._rates_in(gear, region) for gear in self._gears])
        spare_at = spare.of_cells(cells)
        self.fits = spare_at >= effort.least_spare
        self._squeeze = np.vstack(
            [_squeeze(spare_at, effort.least_spare), np.full_like(spare_at[:1], np.inf)]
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
        # The places that the start leads to, if there was no route.
        self.reached_places = self.places[:0]
        self.pocket = math.inf  # m within which one end is shut in, if there was no route

    def route(self, start: End, goal: End) -> Seed | None:
        source = len(self.poses) * len(self._gears)
        firsts, costs, exact_first = self._links(start, leaving=True)
        self._edges.append((np.full(len(firsts), source), firsts, costs))
        rows, columns, weights = (
            np.concatenate(parts, dtype=kind, casting="same_kind")
            for parts, kind in zip(zip(*self._edges, strict=True), _EDGE_TYPES, strict=True)
        )
        self._edges.clear()
        graph = csr_matrix((weights + 1e-6, (rows, columns)), shape=(source + 1, source + 1))
        del rows, columns, weights
        self._poll()
        cost, previous = dijkstra(graph, indices=source, return_predecessors=True, limit=UNREACHED)
        self._poll()
        lasts, costs, exact_last = self._links(goal, leaving=False)
        if not np.isfinite(costs := costs + cost[lasts]).any():
            self.reached_places = self._places_of(cost)
            self.pocket = np.abs(self.reached_places - start.place).max(initial=0)
            if self._effort.is_last_resort:  # No lesser search can show that an end is shut in.
                back = dijkstra(graph.T, indices=np.append(lasts, source), min_only=True)
                behind = np.abs(self._places_of(back) - goal.place).max(initial=0)
                self.pocket = min(self.pocket, behind)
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

    def _places_of(self, cost: np.ndarray) -> np.ndarray:
        """Those of the nodes that a search has reached."""
        reached = np.isfinite(cost[:-1]).reshape(len(self._gears), -1).any(axis=0)
        on_lattice = reached[: self._on_lattice].reshape(-1, len(YAWS)).any(axis=1)
        held = self.poses.places[self._on_lattice :][reached[self._on_lattice :]]
        return np.append(self.places[on_lattice], held)

    def _id_at(self, places: np.ndarray) -> np.ndarray:
        index = self.tiles.index_of(places)
        return self._ids[self._row_of_tile[slot_of(index)], place_of(index)]

    def _rates_in(self, gear: int, region: Region) -> np.ndarray:
        """What a metre costs at each place and heading, in the floor's metric. One row is added."""
        self._poll()
        metric, ways = self._fine.metric, gear * np.exp(1j * HEADINGS)
        rates = self._fine.rates(self._cells[:, None], ways) * np.ones(len(ways), np.float32)
        rates[np.outer(region.onwards, ways.conj()).real < 0] = np.inf
        for place in region.avoided:
            rates[np.abs(self.places - place) < 2 * self._radius] *= LAST_RESORT
        near = np.flatnonzero(metric.is_near_closure(self._cells))
        for rows in batches(near, AT_ONCE):
            self._poll()
            steps = np.tile(ways, len(rows)) * self.tiles.pitch
            starts = self.places[rows].repeat(len(ways)) - steps / 2
            closed = (metric.closing(starts, steps, SEARCH_MARGIN) != OPEN).reshape(len(rows), -1)
            beside = self.tiles.shifted(self._cells[rows], disc(2.0))
            shut = [one.may_close(beside) for one in metric.layers if not one.is_directed]
            factors = np.where(np.any(shut, axis=(0, 2)), NEAR_CLOSURE, 1)[:, None]
            rates[rows] *= np.where(closed, np.inf, factors)
        rates *= 1 if gear > 0 else REVERSING
        return np.vstack([rates, np.full((1, len(ways)), np.inf)]).astype(np.float32)

    def _held(self) -> tuple[Poses, np.ndarray]:
        """Those that are still free, and the state of the lattice that each is nearest to."""
        rows = np.flatnonzero(self._is_fine)
        held, row, direction, _ = self._certificate.ground.swept.poses_in(self._cells[rows])
        kept = self._spare_of(held) >= -HELD_OVERLAP
        return held[kept], (rows[row] * len(YAWS) + direction)[kept]

    def _spare_of(self, poses: Poses) -> np.ndarray:
        """For poses off the lattice. A thorough search measures those that it leaves in doubt."""
        spare = self._spare.at(poses)
        if self._effort.is_thorough and (doubtful := spare < WANTED_SPARE).any():
            spare[doubtful] = self._certificate.spare(poses[doubtful])
        return spare

    def _edges_in(self, layer: int, twins: np.ndarray) -> list[Edges]:
        # Coarse motions lead out of the fine cells as well as into them.
        coarse = (
            np.flatnonzero(is_even(self._cells)) if not self._is_fine.all() else np.empty(0, int)
        )
        rates = self._rates[layer] * self._squeeze
        edges = [
            self._drives(layer, rates, stride, rows)
            for stride, chosen in ((1, np.flatnonzero(self._is_fine)), (2, coarse))
            for rows in batches(chosen, AT_ONCE)
        ]
        edges += [*self._spins(), *self._held_edges(layer, twins)]
        first = layer * len(self.poses)
        return [
            ((here + first).astype(np.int32), (there + first).astype(np.int32), cost)
            for here, there, cost in edges
        ]

    def _drives(self, layer: int, rates: np.ndarray, stride: int, rows: np.ndarray) -> Edges:
        """The motions from some places, on a lattice of `stride` cells."""
        self._poll()
        step, cells = stride * self.tiles.pitch, self._cells[rows]
        motions = motions_for(
            round(self._effort.bend * max(self._turning, EASY_BEND * self._radius) / step, 2)
        )
        moves = motions.places * stride * self._gears[layer]
        rings = math.ceil(np.abs(moves.view(float)).max() / SIDE)
        slots, tile = np.unique(slot_of(cells), return_inverse=True)
        windows = stitched(self._ids[self._row_of_tile[blocks_around(self.tiles, slots, rings)]])
        side, (i, j) = windows.shape[1], np.divmod(place_of(cells), SIDE)
        origin = ((tile * side + i + rings * SIDE) * side + j + rings * SIDE).astype(np.int32)
        place, direction = np.nonzero(rates[rows, ::2] < np.inf)
        offsets = (moves.real * side + moves.imag).astype(np.int32)
        passed = windows.take(origin[place, None, None] + offsets.take(direction, axis=0))
        headings = motions.headings.astype(np.int32).take(direction, axis=0)
        along = rates.take(passed * len(HEADINGS) + headings)
        cost = along.reshape(-1, along.shape[2]) @ np.full(
            along.shape[2], 1 / along.shape[2], np.float32
        )
        cost = cost.reshape(along.shape[:2])
        cost *= np.hypot(motions.lengths * step, motions.turns * self._lever)[direction]
        kept = np.flatnonzero(cost < np.inf)
        there = passed[..., -1] * len(YAWS) + motions.ends.take(direction, axis=0)
        here = (rows[place] * len(YAWS) + direction).repeat(cost.shape[1])
        return here.take(kept), there.take(kept), cost.take(kept)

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
        self._poll()
        held = self.poses[self._on_lattice :]
        pairs = tree_of(held.places).query_pairs(HELD_APART * self._radius, output_type="ndarray")
        here, there = np.vstack([pairs, pairs[:, ::-1]]).T + self._on_lattice
        joined = np.flatnonzero(self.fits[:, ::2].ravel()[twins])
        here = np.concatenate([here, twins[joined], joined + self._on_lattice])
        there = np.concatenate([there, joined + self._on_lattice, twins[joined]])
        starts, ends = self.poses[here], self.poses[there]
        cost = self._hop_cost(starts, ends, layer, self._radius / 4) + self._crabbing(starts, ends)
        cost *= self._rates[layer][self._id_at(ends.places), nearest_heading(ends.yaws)]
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
        step, bend = self._stride * self.tiles.pitch, max(self._turning, EASY_BEND * self._radius)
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
                cost[~is_held] += LAST_RESORT if self._effort.is_thorough else np.inf
            rows = np.flatnonzero(
                (length * gear > 0)
                & (tightest >= bend * self._effort.bend)
                & (turning < 2)
                & ~is_held
            )
            way = along_two_arcs(starts[rows], ends[rows], 3)
            rates = self._rates[layer][
                self._id_at((way.places / step).round() * step), nearest_heading(way.yaws)
            ]
            rates *= _squeeze(self._spare_of(way), min(self._effort.least_spare, 0))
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


def _squeeze(spare: np.ndarray, least: float) -> np.ndarray:
    lack = np.maximum(1 - spare / WANTED_SPARE, 0)
    return np.where(spare >= least, 1 + SQUEEZE * lack**2, np.inf).astype(np.float32)


def _with_joints(chain: Poses, is_drive: np.ndarray) -> Poses:
    starts, ends = chain[:-1], chain[1:]
    is_drive = is_drive & (starts.places != ends.places)
    joints, middles = starts.joint(ends), starts.towards(ends, 0.5)
    places = np.column_stack([starts.places, np.where(is_drive, joints.places, middles.places)])
    yaws = np.column_stack([starts.yaws, np.where(is_drive, joints.yaws, middles.yaws)])
    return Poses.joined(Poses(places.ravel(), yaws.ravel()), chain[-1:])
