"""How a start or a goal is tied to the graph."""

from dataclasses import dataclass

import numpy as np

from .atlas import Atlas
from .direction import LINK_MARGIN
from .geometry import NO_POINTS, best_per_group, segment_clearance


@dataclass(frozen=True, eq=False)
class End:
    """An asked position and the nodes that can stand for it: one for each region, best first."""

    point: complex
    clearance: float  # m proved at the point itself
    cells: np.ndarray
    joined: np.ndarray  # whether the straight step between the point and each node is proven

    def beyond(self, cell: int) -> np.ndarray:
        """The asked point, if a path through `cell` may go on to it."""
        return np.array([self.point]) if self.joined[self.cells == cell][0] else NO_POINTS


def tie(atlas: Atlas, point: complex, clearance: float, reach: float, is_start: bool) -> End:
    """Find the nodes that are joined to `point`, or else within `reach` of it."""
    ground, tiles = atlas.ground, atlas.tiles
    if clearance >= ground.required:
        # The point is on proven ground, so nothing on the far side of a wall may stand for it.
        reach = min(reach, ground.radius)
    joinable = 1.5 * ground.radius
    cells = atlas.links.cells_in(tiles.about(point, max(reach, joinable) + tiles.pitch))
    steps = ground.nodes(cells) - point
    distance = np.abs(steps)
    near = distance <= max(reach, joinable)
    cells, steps, distance = cells[near], steps[near], distance[near]
    room = ground.node_clearance.flat[cells].astype(float)
    proved = segment_clearance(np.array(clearance), room, distance)
    joined = proved >= ground.required
    if direction := atlas.metric.direction:
        starts = np.full(len(cells), point) if is_start else point + steps
        joined &= direction.allows(starts, steps if is_start else -steps, LINK_MARGIN)
    squeeze = np.maximum(ground.preferred - np.where(joined, proved, room), 0)
    badness = distance + 4 * squeeze + 0.1 * tiles.pitch * np.log(atlas.links.price.flat[cells])
    badness += ~joined * (reach + 10 * ground.radius)
    usable = np.flatnonzero(joined | (distance <= reach))
    best = usable[best_per_group(atlas.regions.of_cell.flat[cells[usable]], badness[usable])]
    best = best[np.argsort(badness[best])]
    return End(point, clearance, cells[best], joined[best])
