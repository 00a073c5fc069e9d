"""Whether a path that was planned earlier can still be driven."""

import numpy as np

from ..arrays import distinct, ragged
from ..body.proof import BodyCertificate
from ..body.rim import Rim
from ..body.search import End
from ..freespace.certificate import Certificate
from ..geometry import segment_clearance, to_xy, tree_of
from ..poses import Poses
from ..settings import Settings
from ..world_model import WorldModel
from .endpoints import JOINABLE, own_clearance
from .request import Stop

SLACK = 0.02  # robot radii; measuring a proven path at other points may lose this much
UNPROVEN_ROOM = 0.75  # robot radii that even an unproven path must keep from obstacles
MOST_PROBES = 64  # on one step, a cell apart; a longer step fails


def invalid_points(
    model: WorldModel, settings: Settings, poses: Poses, need_proof: bool, stood_at: Stop | None
) -> np.ndarray:
    """The indices of the points at either end of each step that is not proven, or not permitted.

    `stood_at` is a place that the robot has proved by standing there.
    """
    if len(poses) == 1:
        return invalid_points(model, settings, poses[[0, 0]], need_proof, stood_at)[:1]
    if not len(poses):
        return np.empty(0, int)
    if model.body:
        step = np.flatnonzero(~_body_steps(model, settings, poses, need_proof, stood_at))
    else:
        step = _failing_steps(model, poses.places, need_proof, stood_at.place if stood_at else None)
    return distinct(step, step + 1)


def _body_steps(
    model: WorldModel, settings: Settings, poses: Poses, need_proof: bool, stood_at: Stop | None
) -> np.ndarray:
    """Which steps are valid."""
    assert model.body is not None
    radius, shape, moves = settings.robot_radius, settings.shape, np.diff(poses.places)
    if (far := np.abs(moves) > MOST_PROBES * model.tiles.pitch).any():
        return ~far
    standing = End(*stood_at, 0).pose if stood_at and np.isfinite(stood_at.yaw) else None
    proved = BodyCertificate(model.body[0], settings, standing, lenient=True).along(poses)
    valid = proved >= settings.required_clearance - SLACK * radius
    valid &= model.metric.permits(poses.places) | (moves == 0)
    if not need_proof:
        points = model.blockers.near(poses.places, shape.circumscribed)
        gaps = Rim(points, np.zeros(len(points))).gaps(shape, poses, 0.0)
        clear = (gaps >= (UNPROVEN_ROOM - 1) * radius) & ~model.blockers.contain(poses.places)
        valid |= clear[:-1] & clear[1:]
    return valid


def _failing_steps(
    model: WorldModel, path: np.ndarray, need_proof: bool, stood_at: complex | None
) -> np.ndarray:
    steps = np.diff(path)
    pieces = np.ceil(np.abs(steps) / model.tiles.pitch).clip(1, MOST_PROBES).astype(int)
    step, piece = ragged(pieces)
    dense = np.append(path[step] + steps[step] * (piece / pieces[step]), path[-1])
    needed = model.margins.required - SLACK * model.margins.body_radius
    certificate = Certificate(model.clearance)
    proved = certificate.along(dense)
    if stood_at is not None:
        proved = np.maximum(proved, _with_own_disc(model, certificate, dense, stood_at))
    valid = (proved >= needed) & model.metric.permits(dense)
    if not need_proof:
        radius = model.margins.body_radius
        room = tree_of(model.blockers.near(dense, radius)).query(to_xy(dense))[0]
        clear = (room >= UNPROVEN_ROOM * radius) & ~model.blockers.contain(dense)
        valid |= clear[:-1] & clear[1:]
    return step[~valid]


def _with_own_disc(
    model: WorldModel, certificate: Certificate, path: np.ndarray, stood_at: complex
) -> np.ndarray:
    """What each segment proves as part of a straight first step from where the robot stood."""
    proved, away = np.zeros(len(path) - 1), np.abs(path - stood_at)
    near = np.flatnonzero(away <= JOINABLE * model.margins.body_radius)
    own = np.array(own_clearance(model, stood_at))
    for end, clearance in zip(
        near, segment_clearance(own, certificate.at(path[near]), away[near]), strict=True
    ):
        on_step = away + np.abs(path - path[end]) <= away[end] + 1e-9
        proved[on_step[:-1] & on_step[1:]] = np.maximum(
            proved[on_step[:-1] & on_step[1:]], clearance
        )
    return proved
