"""Plan from a recorded track alone, and judge the paths, and driving them, on the true map."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import ComputePathToPose
from std_msgs.msg import Header

from ..core.errors import InputError
from ..formats.table.reader import read_positions
from ..ros.messages import read_path, to_pose
from ..sim.ground_truth import TrueMap, length
from ..sim.scenes import load_scene
from ..sim.sdf import ROBOT_RADIUS
from .graph import Graph
from .report import report
from .session import Session

APART = 2.0  # m between the ends of a request, at least
PATH_ERROR = 0.05  # m that a drive may stray


def play(folder: Path, track: Path, scene: str, requests: int, drives: int, seed: int) -> bool:
    """Each request starts where the last one ended, so one robot can drive them in turn."""
    world = load_scene(scene)
    places = _choose_places(read_positions(track), world, requests + 1, np.random.default_rng(seed))
    with Graph(folder) as graph:
        planner = graph.start(
            "planner_node",
            robot_radius=ROBOT_RADIUS,
            pose_source="odometry",
            samples_file=track,
            samples_are_track=True,
        )
        graph.await_planner()
        answers = [_request(graph, start, goal) for start, goal in pairwise(places)]
        planner.stop()
    paths = [path for path in answers if len(path)]
    print(f"Answered {len(paths)} of {requests} requests.")
    if not paths:
        return False
    clearances = np.array([world.path_clearance(path) for path in paths])
    ratios = [length(path) / world.shortest(path[0], path[-1], ROBOT_RADIUS) for path in paths]
    print(
        f"{(clearances == 0).sum()} touch a wall; the least clearance is {clearances.min():.3f} m."
    )
    print(f"The median length is {np.median(ratios):.3f} of the shortest.", flush=True)
    if len(paths) < requests or not clearances.all():
        return False
    with Graph(folder / "drives") as graph:
        session = Session(graph, scene, (places[0][0], places[0][1], 0.0), speed=20.0)
        driven = [session.follow(path) for path in paths[:drives]]
    return report(driven, world) and all(drive.path_error <= PATH_ERROR for drive in driven)


def _choose_places(
    track: np.ndarray, world: TrueMap, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Driven places where the simulated body fits the map."""
    track = track[world.clearance(track) >= ROBOT_RADIUS]
    places: list[np.ndarray] = []
    while len(places) < count:
        choices = track[np.linalg.norm(track - places[-1], axis=1) >= APART] if places else track
        if not len(choices):
            raise InputError(f"the track has no places {APART:g} m apart on the map's free floor")
        places.append(rng.choice(choices))
    return places


def _request(graph: Graph, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
    here, there = (
        PoseStamped(header=Header(frame_id="map"), pose=to_pose(*p)) for p in (start, goal)
    )
    request = ComputePathToPose.Goal(start=here, goal=there, use_start=True)
    client = graph.action(ComputePathToPose, "compute_path_to_pose")
    result = graph.result(graph.result(client.send_goal_async(request)).get_result_async()).result
    if not result.path.poses:
        print(f"Refused, {start} to {goal}: {getattr(result, 'error_msg', 'see the log')}")
    return read_path(result.path)[:, :2]
