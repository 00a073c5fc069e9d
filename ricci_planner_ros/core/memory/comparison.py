"""What one recording changes: the layers with it, against the layers without."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry import NO_POINTS, to_xy, tree_of
from .fold import Placed, covered_by, fold, maps_of, store_like
from .store import Store


class Comparison(NamedTuple):
    """(n, 2) points, in metres."""

    covered: np.ndarray  # all the floor that it drove or saw
    new_floor: np.ndarray  # of which no other recording knows
    new_walls: np.ndarray
    gone_walls: np.ndarray  # that others remember, and it saw gone


def compare(like: Store, chosen: Placed, others: Sequence[Placed]) -> Comparison:
    region = covered_by(like, [(chosen.recording.tables, chosen)])
    floors, walls = [], []
    for placed in [chosen], others, [*others, chosen]:
        store = store_like(like)
        if region:
            fold(store, placed, region)
        store.map.set(maps_of(placed))
        struck = store.walls.points()
        floors.append(store.samples.points())
        walls.append(
            np.append(struck[region.contains(struck)] if region else NO_POINTS, store.map.points)
        )

    def not_in(points: np.ndarray, known: np.ndarray) -> np.ndarray:
        return to_xy(points[tree_of(known).query(to_xy(points))[0] > like.body_radius / 2])

    return Comparison(
        to_xy(floors[0]), not_in(*floors[:2]), not_in(walls[2], walls[1]), not_in(*walls[1:])
    )
