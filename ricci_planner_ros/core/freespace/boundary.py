"""The edge of the union of all discs, as points on the arcs that no other disc covers."""

import math

import numpy as np

from ..arrays import distinct, ragged
from ..grid.tiles import NEIGHBOURS, batches, square
from ..grid.window import Window
from ..memory.samples import TRACKED
from .discs import Discs
from .strips import out_of_strips

SPACING = 0.2  # robot radii between boundary points; both ends of every arc are among them
_NO_BOUNDARY = np.empty(0, np.complex64)
_TURN = np.float32(2 * np.pi)
_ROUNDING = np.float32(1e-5)  # rad taken off each cover, so that float32 hides no gap
_GRAZING = 0.999  # cosine of half a cover that is too thin to trust
_UNUSED = np.float32(100)  # rad; sorts after every real angle


class Boundary:
    """Each tile keeps the boundary points of its own samples' circles, relative to its origin."""

    def __init__(self, discs: Discs) -> None:
        self.discs, self.tiles = discs, discs.tiles
        self.spacing = SPACING * discs.samples.body_radius
        self._points: dict[int, np.ndarray] = {}
        self.nbytes = 0

    def near(self, points: np.ndarray, distance: float) -> np.ndarray:
        """Boundary points that include every one within `distance` of the points."""
        slots = self.tiles.near(points, distance + self.discs.samples.widest + self.tiles.pitch)
        parts = [self._points.get(slot, _NO_BOUNDARY) for slot in slots.tolist()]
        origins = self.tiles.origin.data[slots].repeat([len(part) for part in parts])
        return origins + np.concatenate([_NO_BOUNDARY, *parts])

    def update(self, changed: np.ndarray) -> None:
        """Trace again every circle that can meet the discs of these cells."""
        reach = math.ceil(2 * self.discs.samples.widest / self.tiles.pitch - 1e-3)
        for slots in batches(self.tiles.near_cells(changed, reach * self.tiles.pitch)):
            tile, points = self._trace(slots, reach)
            ends = tile.searchsorted(np.arange(len(slots) + 1)).tolist()
            for slot, first, last in zip(slots.tolist(), ends, ends[1:], strict=False):
                self.nbytes += (
                    _NO_BOUNDARY.itemsize * (last - first)
                    - self._points.pop(slot, _NO_BOUNDARY).nbytes
                )
                if last > first:
                    self._points[slot] = points[first:last].astype(np.complex64)

    def _trace(self, slots: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
        window = Window(reach, corners=False)
        side = window.side
        offset, radius = self.discs.at(cells := window.cells(self.tiles, slots))
        centre = (offset + (window.offsets * self.tiles.pitch).astype(np.complex64)).ravel()
        inner = np.zeros((side, side), bool)
        inner[window.inner] = True
        own = np.flatnonzero((radius > 0) & inner)
        radius = radius.ravel()

        # The nearest neighbours alone bury most circles. Leaving any out can only add boundary.
        for neighbours in (NEIGHBOURS, tuple(filter(any, square(-reach, reach + 1)))):
            others = own[:, None] + np.array(neighbours) @ [side, 1]
            circle, first, last = exposed_arcs(
                radius[own], centre[others] - centre[own, None], radius[others]
            )
            arcs, own = own[circle], own[distinct(circle)]

        pieces = np.ceil((last - first) * radius[arcs] / self.spacing).astype(int)
        arc, piece = ragged(pieces + 1)
        angle = first[arc] + (last - first)[arc] * (piece / pieces[arc])
        tile, cell = arcs[arc] // side**2, arcs[arc]
        points = centre[cell] + radius[cell] * np.exp(1j * angle)
        tracked = radius.reshape(cells.shape) * (self.discs.source.flat[cells] == TRACKED)
        return tile, out_of_strips(points, tile, centre.reshape(cells.shape), tracked)


def exposed_arcs(
    radius: np.ndarray, to_others: np.ndarray, others_radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arcs of n circles that their (n, k) neighbours leave bare: circle, from and to angle."""
    radius = radius[:, None]
    apart = np.maximum(np.abs(to_others), np.float32(1e-9))
    cosine = (apart * apart + radius * radius - others_radius * others_radius) / (
        2 * apart * radius
    )
    covers = (cosine < _GRAZING) & (others_radius > 0)
    half = np.arccos(cosine.clip(-1, 1)) - _ROUNDING
    begin = np.arctan2(to_others.imag, to_others.real) - half
    begin += _TURN * (begin < 0)
    end = begin + 2 * half
    wrapped = (end * covers).max(axis=1, keepdims=True, initial=_TURN) - _TURN
    # With starts and ends sorted apart, a gap lies between the k-th end and the next start.
    unused = _UNUSED * ~covers
    begin, end = np.sort(begin + unused, axis=1), np.sort(end + unused, axis=1)
    first = np.hstack([wrapped, np.maximum(end, wrapped)])
    last = np.hstack([np.minimum(begin, _TURN), np.full_like(wrapped, _TURN)])
    buried = (cosine <= -1).any(axis=1, keepdims=True)
    circle, gap = np.nonzero((last > first) & ~buried)
    return circle, first[circle, gap].astype(float), last[circle, gap].astype(float)
