"""What the robot is asked to do. The same scenarios play in both simulators."""

import math
from pathlib import Path

import numpy as np

from ..control.kinematics import Pose
from ..sim.scenes import HALL_DOOR, KITCHEN_DOOR, MAZE_CELLS, MAZE_PITCH
from ..sim.sdf import ROBOT_RADIUS
from ..sim.worlds import maze_centre
from .processes import Process
from .session import Drive, Session

TOUR_CORNERS = [
    (0.7, 0.7), (1.6, 0.9), (2.4, 1.5), (3.9, 1.2), (4.2, 2.6), (3.7, 3.9), (4.7, 4.0),
    (5.7, 4.0), (6.8, 4.0), (6.5, 2.7), (6.1, 1.9), (6.7, 1.4), (7.8, 1.5), (7.7, 2.5),
    (6.5, 2.4), (6.3, 4.0), (8.0, 3.9), (9.7, 4.0), (9.5, 2.7), (9.0, 1.9), (9.2, 0.7),
    (9.8, 1.1), (9.7, 2.3), (11.3, 2.3), (11.0, 2.8), (9.5, 2.5), (9.3, 3.9), (10.5, 3.9),
    (10.5, 5.3), (11.3, 5.9), (10.9, 6.6), (9.9, 6.4), (10.5, 5.4), (10.5, 4.1), (9.2, 4.0),
    (8.0, 3.8), (8.1, 5.3), (8.5, 6.5), (7.3, 6.6), (6.4, 6.4), (5.6, 6.8), (4.5, 6.8),
    (3.6, 5.4), (2.0, 5.3), (0.8, 5.8), (1.0, 7.5), (3.4, 7.5), (4.2, 6.2), (4.3, 4.6),
    (3.6, 3.4), (3.2, 2.4), (1.7, 2.4), (1.5, 1.3), (0.7, 0.7),
]  # fmt: skip
GOALS: list[Pose] = [
    (1.2, 7.2, 0.0),
    (7.75, 2.0, math.pi / 2),
    (7.9, 6.55, math.pi),
    (9.3, 0.85, 2.0),
    (10.9, 6.45, -2.0),
]
LIVING_ROOM: Pose = (3.3, 2.8, -2.0)
HALL: Pose = (7.5, 3.9, 0.0)
MAZE_EXIT: Pose = (*maze_centre(MAZE_CELLS - 1, MAZE_CELLS - 1, MAZE_PITCH), 0.0)


def tour() -> np.ndarray:
    """A stroll through every room of the home and back, with its corners rounded."""
    points = np.array(TOUR_CORNERS)
    for _ in range(3):  # Chaikin's corner cutting
        cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
        points = np.vstack([points[0], cuts.reshape(-1, 2), points[-1]])
    return points


def write_samples(session: Session, points: np.ndarray) -> Path:
    file = session.graph.folder / "samples.csv"
    np.savetxt(file, points, delimiter=",", header="x,y", comments="")
    return file


def teach_and_repeat(session: Session) -> tuple[Drive, list[Drive]]:
    """Lead the robot round the home while the planner watches, then send it to goals."""
    return session.follow(tour()), [session.go(goal) for goal in GOALS]


def remember_tour(session: Session, **parameters: object) -> Process:
    """Start a planner that knows the tour without having to drive it."""
    track = write_samples(session, tour())
    return session.start_planner(samples_file=track, samples_are_track=True, **parameters)


def closed_door(session: Session) -> Drive:
    """From the far end of the home to the living room, whose nearer door has been shut."""
    session.add_box(HALL_DOOR)
    return session.go(LIVING_ROOM)


def shut_in(session: Session) -> Drive:
    """After `closed_door`: the other door is shut too, and the robot is sent out."""
    session.add_box(KITCHEN_DOOR)
    return session.go(HALL)


def explore(session: Session, goal: Pose, seed: int = 0) -> Drive:
    """Cross a place never driven, from 1,000 unordered samples of it and the laser."""
    samples = session.world.sample(1000, ROBOT_RADIUS, np.random.default_rng(seed))
    session.start_planner(samples_file=write_samples(session, samples), allow_unknown=True)
    return session.go(goal)
