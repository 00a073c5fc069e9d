"""Whether a path that was planned earlier can still be driven."""

import numpy as np

from .atlas import Atlas
from .certificate import Certificate
from .geometry import distinct, ragged, to_xy, tree_of

SLACK = 0.02  # robot radii; measuring a proven path at other points may lose this much
LONGEST_STEP = 64  # cells; a longer step is measured at no more points than this, and fails


def invalid_points(atlas: Atlas, path: np.ndarray, need_proof: bool) -> np.ndarray:
    """The indices of the points at either end of each step that is not proven, or not permitted."""
    if len(path) == 1:
        path = np.repeat(path, 2)
        return invalid_points(atlas, path, need_proof)[:1]
    if not len(path):
        return np.empty(0, int)
    steps = np.diff(path)
    pieces = np.ceil(np.abs(steps) / atlas.tiles.pitch).clip(1, LONGEST_STEP).astype(int)
    step, piece = ragged(pieces)
    dense = np.append(path[step] + steps[step] * (piece / pieces[step]), path[-1])
    needed = atlas.ground.required - SLACK * atlas.ground.radius
    valid = (Certificate(atlas.ground).along(dense) >= needed) & atlas.metric.permits(dense)
    if not need_proof:
        radius = atlas.ground.radius
        room = tree_of(atlas.obstacles.near(dense, radius)).query(to_xy(dense))[0]
        clear = (room >= 0.75 * radius) & ~atlas.obstacles.contain(dense)
        valid |= clear[:-1] & clear[1:]
    return distinct(step[~valid], step[~valid] + 1)
