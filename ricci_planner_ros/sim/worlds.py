"""Generated floors. Each has its lower left corner at the origin."""

from collections.abc import Iterable

import numpy as np

from ..core.shapes import Mask
from .ground_truth import TrueMap

Box = tuple[float, float, float, float]  # m: left, bottom, right, top
WALL = 0.1  # m


def floor(
    width: float, height: float, boxes: Iterable[Box] = (), resolution: float = 0.025
) -> TrueMap:
    """A walled rectangle with solid boxes in it."""
    free = np.ones((round(height / resolution), round(width / resolution)), bool)
    border = [
        (0, 0, width, WALL),
        (0, height - WALL, width, height),
        (0, 0, WALL, height),
        (width - WALL, 0, width, height),
    ]
    for box in (*border, *boxes):
        left, bottom, right, top = (max(round(edge / resolution), 0) for edge in box)
        free[bottom:top, left:right] = False
    return TrueMap(Mask(free, resolution))


def two_rooms(door: float = 0.9, slit: float = 0.0) -> TrueMap:
    """8 × 6 m, split at x = 4 by a thin wall with a door at the top and a slit at y = 1.5."""
    below_slit = (3.95, 0, 4.05, 1.5 - slit / 2)
    above_slit = (3.95, 1.5 + slit / 2, 4.05, 5.9 - door)
    return floor(8, 6, [below_slit, above_slit])


def maze(cells: int, rng: np.random.Generator, pitch: float = 1.0) -> TrueMap:
    """A square randomized-Prim maze. Cell (i, j) has its centre at `maze_centre(i, j)`."""
    walls = {
        ((i, j), (i + di, j + dj))
        for i in range(cells)
        for j in range(cells)
        for di, dj in ((1, 0), (0, 1))
        if i + di < cells and j + dj < cells
    }
    joined = {(0, 0)}
    while frontier := sorted(w for w in walls if (w[0] in joined) != (w[1] in joined)):
        opened = frontier[rng.integers(len(frontier))]
        walls.remove(opened)
        joined.update(opened)
    boxes = [
        (k * pitch, m * pitch, (i + 1) * pitch + WALL, (j + 1) * pitch + WALL)
        for (i, j), (k, m) in walls
    ]
    return floor(cells * pitch + WALL, cells * pitch + WALL, boxes)


def maze_centre(i: int, j: int, pitch: float = 1.0) -> tuple[float, float]:
    return (i + 0.5) * pitch + WALL / 2, (j + 0.5) * pitch + WALL / 2


def clutter(side: float, rng: np.random.Generator, resolution: float = 0.05) -> TrueMap:
    """A square hall with about one box, up to 2 m long, in every 12 m²."""
    count = round(side**2 / 12)
    corners, sizes = rng.uniform(0, side, (count, 2)), rng.uniform(0.1, 2.0, (count, 2))
    return floor(side, side, map(tuple, np.hstack([corners, corners + sizes])), resolution)


def warehouse(width: float = 30.0, height: float = 50.0) -> TrueMap:
    """Racks 1 m deep and 8 m long between 2.5 m aisles, with an open apron at the bottom."""
    racks = [
        (x, y, x + 1, y + 8)
        for x in np.arange(3, width - 3, 3.5).tolist()
        for y in np.arange(10, height - 10, 11).tolist()
    ]
    return floor(width, height, racks, 0.05)


def office(rng: np.random.Generator, columns: int = 4, rows: int = 3) -> TrueMap:
    """Rooms of 4 m, joined along a random tree by 0.9 m doors at random places in their walls."""
    room, door, jamb = 4.0, 0.9, 0.4  # m
    walls = [
        ((i, j), (i + di, j + dj))
        for i in range(columns)
        for j in range(rows)
        for di, dj in ((1, 0), (0, 1))
        if i + di < columns and j + dj < rows
    ]
    joined, doors = {(0, 0)}, {}
    while frontier := [wall for wall in walls if (wall[0] in joined) != (wall[1] in joined)]:
        opened = frontier[rng.integers(len(frontier))]
        doors[opened] = rng.uniform(jamb, room - jamb - door)
        joined.update(opened)
    boxes = []
    for wall in walls:
        (i, _), (k, m) = wall
        parts = (
            [(0, doors[wall]), (doors[wall] + door, room + WALL)]
            if wall in doors
            else [(0, room + WALL)]
        )
        x, y = k * room, m * room
        boxes += [
            (x, y + a, x + WALL, y + b) if k > i else (x + a, y, x + b, y + WALL) for a, b in parts
        ]
    return floor(columns * room + WALL, rows * room + WALL, boxes)
