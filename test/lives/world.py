"""Draw a building: a row of rooms, with a ring to drive in each and a wall between neighbours.

A wall has no door, or one or two in line with the rings' long sides. The building is laid out in a
frame of its own, which is then turned and shifted against the planner's lattice.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ricci_planner_ros import Mask
from ricci_planner_ros.sim.ground_truth import TrueMap
from ricci_planner_ros.sim.laps import driven

from .geometry import box, gaps_to_walls, pick, placed, to_polygon

RESOLUTION = 0.05  # m
OUTER_WALL = 0.2  # m
LEAST_GAP = 0.06  # m that a driver keeps between the body and a wall
BOTTOM, RIGHT, TOP, LEFT = range(4)
QUARTER = math.pi / 2


class Station(NamedTuple):
    """The middle of one side of a ring, facing along it."""

    room: int
    side: int
    sense: int  # 1 is anticlockwise, and -1 clockwise


class Move(NamedTuple):
    end: Station
    poses: np.ndarray
    kind: str  # "ring", "door", "spin" or "reverse"


@dataclass(frozen=True)
class Layout:
    """All lengths are in metres."""

    rooms: int
    width: float  # of a ring
    height: float
    bend: float  # the radius of a ring's corners
    inset: float  # from a ring to the wall between two rooms
    margin: float  # from a ring to the outer walls
    wall: float  # the thickness of a wall between two rooms
    doors: tuple  # for each such wall, the sides that have a doorway
    door_width: float
    islands: bool  # whether the middle of each ring is solid
    frame: tuple  # the pose of the first ring's lower left corner

    @property
    def pitch(self):
        return self.width + 2 * self.inset + self.wall


def draw_world(rng, body):
    scale = body.radius / 0.2  # The planner's work goes by robot radii, not by metres.
    bend = body.turning_radius * pick(rng, [1.0, 1.25]) or pick(rng, [0.0, 1.5 * body.radius])
    inset = body.swing(bend) + pick(rng, [0.12, 0.15, 0.15, rng.uniform(0.2, 0.6)])
    is_hall = rng.random() < 0.15
    rooms = 2 if is_hall else pick(rng, [2, 2, 3])
    turn = pick(rng, [0.0, QUARTER, rng.uniform(0, math.tau)])
    shift = rng.uniform(-20, 20, 2) + pick(rng, [0.0, 0.0, 0.0, 4e5])  # as large as UTM's
    choices = [(), (), (BOTTOM,), (TOP,), (BOTTOM, TOP)]
    layout = Layout(
        rooms=rooms,
        width=2 * bend + scale * rng.uniform(1.2, 2.2),
        height=2 * bend + scale * rng.uniform(1.4, 3.0),
        bend=bend,
        inset=inset,
        margin=inset + (2.2 * scale if is_hall else 0.0),
        # On a slant, beams would pass between the corners of a wall that is one cell thick.
        wall=pick(rng, [0.051, 0.1, 0.1, 0.2] if turn in (0.0, QUARTER) else [0.1, 0.2]),
        doors=tuple(pick(rng, choices) for _ in range(rooms - 1)),
        door_width=2 * (body.radius + rng.uniform(0.12, 0.35)),
        islands=not is_hall and rng.random() < 0.4,
        frame=(*shift, turn),
    )
    return World(layout, body)


class World:
    """What never changes: the walls, the doorways, and the moves that the body can drive."""

    def __init__(self, layout, body):
        self.layout, self._body = layout, body
        right = (layout.rooms - 1) * layout.pitch + layout.width + layout.margin
        self._inside = -layout.margin, -layout.margin, right, layout.height + layout.margin
        self.doorways = [
            self._across_wall(wall, y - layout.door_width / 2, y + layout.door_width / 2)
            for wall, sides in enumerate(layout.doors)
            for y in (layout.height * (side == TOP) for side in sides)
        ]
        self.walls = self._rasterise()
        free = self.walls.free
        faces = ~free.cells & ndimage.binary_dilation(free.cells, np.ones((3, 3)), 3)
        self.occupied = Mask(faces, RESOLUTION, free.origin)  # as a map shows the walls
        self.stations = [
            Station(room, side, sense)
            for room in range(layout.rooms)
            for side in range(4)
            for sense in (1, -1)
        ]
        self._moves = {}

    def __str__(self):
        layout = self.layout
        doors = " and ".join(str(len(sides)) for sides in layout.doors)
        size = f"{self._inside[2] + layout.margin:.1f} × {self._inside[3] + layout.margin:.1f} m"
        return f"{layout.rooms} rooms in {size}, with {doors} doors in {layout.wall:.2f} m walls"

    def pose_of(self, station):
        layout = self.layout
        x, y = [(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)][station.side]
        place = station.room * layout.pitch + x * layout.width, y * layout.height
        yaw = layout.frame[2] + station.side * QUARTER + (math.pi if station.sense < 0 else 0)
        return np.array([*placed(place, layout.frame), math.remainder(yaw, math.tau)])

    def anywhere(self, rng):
        """A pose in the building or just outside it, perhaps in a wall."""
        place = rng.uniform(np.subtract(self._inside[:2], 0.5), np.add(self._inside[2:], 0.5))
        return np.array([*placed(place, self.layout.frame), rng.uniform(-math.pi, math.pi)])

    def moves_from(self, station):
        """Those that keep the body clear of the walls."""
        if station not in self._moves:
            self._moves[station] = [
                move
                for move in self._candidates(station)
                if gaps_to_walls(self._body, self.walls, move.poses).min() >= LEAST_GAP
            ]
        return self._moves[station]

    @cached_property
    def routes(self):
        """The poses of each move that goes forwards from one place to another."""
        moves = [move for station in self.stations for move in self._candidates(station)]
        return [move.poses for move in moves if move.kind in ("ring", "door")]

    def with_things(self, outlines):
        """The true map, with some polygons standing in it."""
        free = self.walls.free
        cells, centres = free.cells.copy(), self.walls.centres(free.cells)
        for corners in outlines:
            near = ((centres >= corners.min(axis=0)) & (centres <= corners.max(axis=0))).all(axis=1)
            near[near] = to_polygon(corners, centres[near]) <= 0
            cells[free.cells] &= ~near
        return TrueMap(Mask(cells, RESOLUTION, free.origin))

    def _candidates(self, station):
        layout, (room, side, sense) = self.layout, station
        yield self._round_corner(station)
        eastwards = (side == BOTTOM) == (sense == 1)
        wall = room if eastwards else room - 1
        if 0 <= wall < layout.rooms - 1 and side in layout.doors[wall]:
            beyond = Station(room + (1 if eastwards else -1), side, sense)
            yield Move(beyond, driven(tuple(self.pose_of(station)), [(layout.pitch, 0)]), "door")
        if not self._body.turning_radius:
            poses = driven(tuple(self.pose_of(station)), [(0, sense * math.pi)])
            yield Move(Station(room, side, -sense), poses, "spin")
        if self._body.reverses:
            before = Station(room, (side - sense) % 4, sense)
            yield Move(before, self._round_corner(before).poses[::-1], "reverse")

    def _round_corner(self, station):
        layout, (room, side, sense) = self.layout, station
        halves = layout.width / 2 - layout.bend, layout.height / 2 - layout.bend
        corner = layout.bend * QUARTER, sense * QUARTER
        parts = [(halves[side % 2], 0), corner, (halves[1 - side % 2], 0)]
        poses = driven(tuple(self.pose_of(station)), parts)
        return Move(Station(room, (side + sense) % 4, sense), poses, "ring")

    def _across_wall(self, wall, bottom, top):
        left = wall * self.layout.pitch + self.layout.width + self.layout.inset
        return placed(box(left, bottom, left + self.layout.wall, top), self.layout.frame)

    def _rasterise(self):
        layout = self.layout
        inside = placed(box(*self._inside), layout.frame)
        origin = inside.min(axis=0) - OUTER_WALL
        columns, rows = np.ceil((np.ptp(inside, axis=0) + 2 * OUTER_WALL) / RESOLUTION).astype(int)
        centres = (np.argwhere(np.ones((rows, columns)))[:, ::-1] + 0.5) * RESOLUTION + origin
        x, y = placed(centres - layout.frame[:2], (0, 0, -layout.frame[2])).T
        left, bottom, right, top = self._inside
        free = (x > left) & (x < right) & (y > bottom) & (y < top)
        for wall, sides in enumerate(layout.doors):
            face = wall * layout.pitch + layout.width + layout.inset
            solid = (x >= face) & (x <= face + layout.wall)
            for side in sides:
                solid &= np.abs(y - layout.height * (side == TOP)) > layout.door_width / 2
            free &= ~solid
        if layout.islands:
            keep = layout.inset + 0.3 * layout.bend  # A bend cuts its corner by 0.3 of its radius.
            across = x % layout.pitch
            in_x = (across > keep) & (across < layout.width - keep)
            free &= ~(in_x & (y > keep) & (y < layout.height - keep))
        return TrueMap(Mask(free.reshape(rows, columns), RESOLUTION, tuple(origin.tolist())))
