"""Whether a path that was planned earlier can still be driven."""

import numpy as np

from ..arrays import distinct, ragged
from ..freespace.certificate import Certificate
from ..geometry import segment_clearance, to_xy, tree_of
from ..world_model import WorldModel
from .endpoints import JOINABLE, own_clearance

SLACK = 0.02  # robot radii; measuring a proven path at other points may lose this much
UNPROVEN_ROOM = 0.75  # robot radii that even an unproven path must keep from obstacles
MOST_PROBES = 64  # on one step, a cell apart; a longer step fails


def invalid_points(
    model: WorldModel, path: np.ndarray, need_proof: bool, stood_at: complex | None
) -> np.ndarray:
    """The indices of the points at either end of each step that is not proven, or not permitted.

    `stood_at` is a place that the robot has proved by standing there.
    """
    if len(path) == 1:
        path = np.repeat(path, 2)
        return invalid_points(model, path, need_proof, stood_at)[:1]
    if not len(path):
        return np.empty(0, int)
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
    return distinct(step[~valid], step[~valid] + 1)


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
