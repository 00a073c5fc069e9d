"""Keep two routes of about equal cost from taking turns, and the robot with them."""

import numpy as np

from ..geometry import to_xy, tree_of
from ..poses import Poses
from .request import Request

LOYALTY = 1.03  # the previous route to a goal is kept until another is this much cheaper
SAME_ROUTE = 3  # robot radii; paths that stay this close go the same way
COMPARED_EVERY = 4  # points


def rejoin_previous(request: Request, best: np.ndarray, previous: np.ndarray) -> np.ndarray | None:
    """The previous route from here on, if it goes another way than `best` and is as good."""
    metric, radius = request.model.metric, request.margins.body_radius
    away = np.abs(previous - best[0])
    if away.min() > radius or abs(previous[-1] - best[-1]) > radius:
        return None
    apart = tree_of(previous[::COMPARED_EVERY]).query(to_xy(best[::COMPARED_EVERY]))[0]
    if apart.max() < SAME_ROUTE * radius:
        return None
    route = np.concatenate([best[:1], previous[away.argmin() + 2 : -1 : 2], best[-1:]])
    if not request.judge.check(Poses.facing_any_way(route)).allowed.all():
        return None
    return route if metric.length(route) <= LOYALTY * metric.length(best) else None
