"""Whether a path that was planned earlier can still be driven."""

import numpy as np

from ..arrays import distinct, ragged
from ..freespace.certificate import Certificate
from ..geometry import to_xy, tree_of
from ..world_model import WorldModel

SLACK = 0.02  # robot radii; measuring a proven path at other points may lose this much
UNPROVEN_ROOM = 0.75  # robot radii that even an unproven path must keep from obstacles
MOST_PROBES = 64  # on one step, a cell apart; a longer step fails


def invalid_points(model: WorldModel, path: np.ndarray, need_proof: bool) -> np.ndarray:
    """The indices of the points at either end of each step that is not proven, or not permitted."""
    if len(path) == 1:
        path = np.repeat(path, 2)
        return invalid_points(model, path, need_proof)[:1]
    if not len(path):
        return np.empty(0, int)
    steps = np.diff(path)
    pieces = np.ceil(np.abs(steps) / model.tiles.pitch).clip(1, MOST_PROBES).astype(int)
    step, piece = ragged(pieces)
    dense = np.append(path[step] + steps[step] * (piece / pieces[step]), path[-1])
    needed = model.margins.required - SLACK * model.margins.body_radius
    valid = (Certificate(model.clearance).along(dense) >= needed) & model.metric.permits(dense)
    if not need_proof:
        radius = model.margins.body_radius
        room = tree_of(model.obstacles.near(dense, radius)).query(to_xy(dense))[0]
        clear = (room >= UNPROVEN_ROOM * radius) & ~model.obstacles.contain(dense)
        valid |= clear[:-1] & clear[1:]
    return distinct(step[~valid], step[~valid] + 1)
