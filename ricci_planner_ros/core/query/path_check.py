"""Whether a path that was planned earlier can still be driven."""

import numpy as np

from ..arrays import distinct, ragged, runs
from ..judge.base import Judge
from ..judge.body import BodyJudge
from ..judge.disc import DiscJudge
from ..poses import Poses, Stop
from ..settings import Settings
from ..world_model import WorldModel

SLACK = 0.02  # robot radii; measuring a proven path at other points may lose this much
LONGEST_STEP = 64  # cells; a longer step is invalid


def invalid_points(
    model: WorldModel, settings: Settings, path: Poses, need_proof: bool, stood_at: Stop | None
) -> np.ndarray:
    """The indices of the points at either end of each step that the judge does not allow.

    `stood_at` is a place that the robot has proved by standing there. How the wheels steer is not
    judged, since the caller may have thinned or rounded the path.
    """
    if len(path) == 1:
        return invalid_points(model, settings, path[[0, 0]], need_proof, stood_at)[:1]
    if not len(path):
        return np.empty(0, int)
    judge = (
        BodyJudge(model, settings, stood_at, relaxed=True)
        if model.body
        else DiscJudge(model, settings, stood_at)
    )
    pieces = np.ceil(np.abs(np.diff(path.places)) / model.tiles.pitch).clip(1).astype(int)
    invalid = [np.flatnonzero(pieces > LONGEST_STEP)]
    for first, last in runs(pieces <= LONGEST_STEP):
        dense = _divided(path[first : last + 1], pieces[first:last], along_arcs=bool(model.body))
        invalid.append(first + ragged(pieces[first:last])[0][~_valid(judge, dense, need_proof)])
    steps = np.concatenate(invalid)
    return distinct(steps, steps + 1)


def _divided(path: Poses, pieces: np.ndarray, along_arcs: bool) -> Poses:
    return (path if along_arcs else Poses(path.places, np.zeros(len(path)))).divided(pieces)


def _valid(judge: Judge, path: Poses, need_proof: bool) -> np.ndarray:
    verdict = judge.check(path, SLACK * judge.radius, steering=False)
    return verdict.allowed if need_proof else verdict.allowed | judge.unobstructed(path)
