"""The places where the demo and the scenarios play."""

import numpy as np

from ..formats.maps import read_map
from .ground_truth import TrueMap
from .worlds import floor, maze

# The living room has two doors: to the hall, and to the kitchen.
HALL_DOOR = (4.9, 3.5, 5.2, 4.5)
KITCHEN_DOOR = (4.9, 6.3, 5.2, 7.3)
HOME_WALLS = [
    (5.0, 0.0, 5.1, 3.5), (5.0, 4.5, 5.1, 6.3), (5.0, 7.3, 5.1, 8.0),
    (5.0, 3.2, 6.0, 3.3), (7.0, 3.2, 9.0, 3.3), (10.0, 3.2, 12.0, 3.3),
    (5.0, 4.7, 7.6, 4.8), (8.6, 4.7, 10.0, 4.8), (11.0, 4.7, 12.0, 4.8),
    (8.4, 0.0, 8.5, 3.2), (9.2, 4.8, 9.3, 8.0),
]  # fmt: skip
HOME_FURNITURE = [
    (0.1, 2.6, 0.9, 5.0), (2.0, 3.2, 2.8, 4.4), (1.6, 6.0, 3.0, 6.9), (2.4, 0.1, 4.4, 0.5),
    (5.1, 4.8, 7.0, 5.4), (6.2, 7.4, 9.2, 7.9), (6.6, 0.1, 8.4, 0.8), (5.1, 0.1, 5.5, 2.0),
    (10.3, 0.1, 11.9, 1.9), (10.1, 7.2, 11.9, 7.9),
]  # fmt: skip
YARD_DOOR = (7.0, 1.9)  # its middle
YARD_WALLS = [
    (0.0, 1.85, 2.65, 3.4), (2.65, 3.2, 3.35, 3.4), (3.35, 1.85, 5.0, 3.4),
    (5.0, 1.85, 6.72, 1.95), (7.27, 1.85, 9.0, 1.95),
]  # fmt: skip
MAZE_CELLS = 10
MAZE_PITCH = 1.2  # m


def home() -> TrueMap:
    """12 × 8 m: five furnished rooms and a hall."""
    return floor(12, 8, HOME_WALLS + HOME_FURNITURE)


def seeded_maze() -> TrueMap:
    return maze(MAZE_CELLS, np.random.default_rng(3), MAZE_PITCH)


def yard() -> TrueMap:
    """For the long robots: a lane too narrow for a U-turn, with a bay off it, and a 0.55 m door."""
    return floor(9, 6, YARD_WALLS)


SCENES = {"home": home, "maze": seeded_maze, "yard": yard}
START = (0.7, 0.7, 0.0)  # Free in each of them.


def load_scene(name: str) -> TrueMap:
    """One of `SCENES`, or a map_server YAML file."""
    return SCENES[name]() if name in SCENES else TrueMap(read_map(name).free)
