"""Distances for the truth. None of this is shared with the planner."""

import numpy as np
from scipy.spatial import cKDTree

from ricci_planner_ros.sim.body_truth import FAR, body_gaps, signed_distance
from ricci_planner_ros.sim.ground_truth import walk

STEP = 0.01  # m between the poses at which a path is judged, and between points of an outline
NO_POINTS = np.empty((0, 2))


def pick(rng, options):
    """One of a sequence, as the Python object that it is."""
    return options[rng.integers(len(options))]


def placed(points, pose):
    """(n, 2) points of a pose's own frame, in the frame that the pose is given in."""
    cos, sin = np.cos(pose[2]), np.sin(pose[2])
    return np.asarray(points, float) @ [[cos, sin], [-sin, cos]] + pose[:2]


def box(left, bottom, right, top):
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], float)


def circle(centre, radius):
    turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return centre + radius * np.column_stack([np.cos(turns), np.sin(turns)])


def to_polygon(corners, points):
    """Metres from each point to a polygon; negative inside it."""
    points = np.atleast_2d(points)
    return signed_distance(corners, points[:, 0], points[:, 1])


def to_points(others, points):
    """Metres from each point to the nearest of the others; inf if there are none."""
    return cKDTree(others[:, :2]).query(np.atleast_2d(points)[:, :2])[0]


def dense(poses, reach):
    """Poses along a path, so close that nothing within `reach` of them moves over STEP."""
    x, y, yaw = np.asarray(poses, float).T
    yaw = np.unwrap(yaw)
    along = np.r_[0, (np.hypot(np.diff(x), np.diff(y)) + reach * np.abs(np.diff(yaw))).cumsum()]
    marks = np.union1d(along, np.arange(0, along[-1], STEP))
    return np.column_stack([np.interp(marks, along, values) for values in (x, y, yaw)])


def gaps_to_walls(body, true_map, poses):
    """Metres from the body at each pose to a wall. Negative: how deep it is in one."""
    if body.corners is None:
        return true_map.clearance(poses[:, :2]) - body.radius
    return body_gaps(true_map, body.corners, poses)


def gaps_to_points(body, points, poses):
    """The same, to the nearest of some points. For a polygon, gaps over FAR are given as FAR."""
    if body.corners is None:
        return to_points(points, poses) - body.radius
    near = cKDTree(poses[:, :2]).sparse_distance_matrix(
        cKDTree(points), body.reach + FAR, output_type="ndarray"
    )
    x, y, yaw = poses[near["i"]].T
    dx, dy = points[near["j"], 0] - x, points[near["j"], 1] - y
    ahead, left = np.cos(yaw) * dx + np.sin(yaw) * dy, np.cos(yaw) * dy - np.sin(yaw) * dx
    gaps = np.full(len(poses), FAR)
    np.minimum.at(gaps, near["i"], signed_distance(body.corners, ahead, left))
    return gaps


def gaps_to_polygon(body, corners, poses):
    """The same, to a filled polygon."""
    gaps = gaps_to_points(body, walk([*corners, corners[0]], STEP), poses)
    return np.where(to_polygon(corners, poses) < 0, -body.radius, gaps)
