"""The whole algorithm for one request."""

from ..plan import Plan
from ..poses import Poses, Stop
from .endpoints import connect_ends
from .hysteresis import rejoin_previous
from .request import Previous, Request
from .seed import find_seed, split_first_step
from .smoothing import smooth_path, space_evenly


def plan_path(
    request: Request, start: Stop, goal: Stop, previous: Previous | None = None
) -> tuple[Plan, Previous]:
    """A certified plan, or a `PlanningError`. `previous` is the last path to the same goal."""
    # 1. Tie both ends to the roadmap.
    source, sink = connect_ends(request, start.place, goal.place)
    # 2. Search it for a seed, which chooses the side of every wall.
    first_step, seed = split_first_step(request, source, find_seed(request, source, sink))
    # 3. Shorten the seed in the metric, as far as the judge allows.
    path = smooth_path(request, seed)
    # 4. Keep to the previous route unless this one is clearly better.
    if previous and (rejoined := rejoin_previous(request, path, previous.poses.places)) is not None:
        path = smooth_path(request, rejoined)
    # 5. Space the points evenly, and have the judge certify the finished path or refuse it.
    verdict = space_evenly(request, first_step, path)
    return verdict.plan(), Previous(goal, Poses.facing_any_way(verdict.path.places.copy()))
