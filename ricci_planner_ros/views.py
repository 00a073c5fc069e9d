"""What has been learned, in forms fit to draw or to print."""

import math
from dataclasses import dataclass

import numpy as np

from .core.geometry import to_xy, within_box
from .core.grid.tiles import NEIGHBOURS, at_cells, batches, cells_of
from .core.metric.conformal import CONTRAST
from .core.metric.constraints import ONE_WAY
from .core.metric.fits import fit_lanes
from .core.planner import Planner

SPECK = 3  # nodes


@dataclass(frozen=True, eq=False)
class Survey:
    """Proven ground: the places where the robot's centre may go, one for each cell."""

    points: np.ndarray  # (n, 2) m
    clearance: np.ndarray  # m
    island: np.ndarray  # 0 for the largest connected part, 1 for the next, and so on
    narrow: np.ndarray  # passages whose best line proves less than the preferred clearance
    island_areas: np.ndarray  # m²

    @property
    def area(self) -> float:
        return float(self.island_areas.sum())


@dataclass(frozen=True, eq=False)
class Picture:
    """Rasters with row 0 at the lowest y. A coarsened pixel shows the best ground within it."""

    omega: np.ndarray
    clearance: np.ndarray  # m
    passes: np.ndarray  # the density of what was driven
    blocked: np.ndarray  # whether an obstacle or a wall lies in the pixel
    resolution: float  # m
    origin: tuple[float, float]  # m, the outer corner of pixel [0, 0]


def survey(planner: Planner) -> Survey:
    planner.refresh()
    model = planner.model
    nodes, margins, tiles = model.nodes, model.margins, model.tiles
    cells = np.flatnonzero(model.fine.cost_per_metre.data[: tiles.count])
    components = model.coarse.components()
    labels = components[model.coarse.of_cell.flat[cells]]
    # A node or two that the lattice cuts off from the ground beside them are no island.
    size = np.bincount(labels, minlength=len(components))
    small = np.flatnonzero(size[labels] <= SPECK)
    touched = components[model.coarse.of_cell.flat[tiles.shifted(cells[small], NEIGHBOURS)]]
    specks = labels[small[size[touched].max(axis=1) > SPECK]]
    cells, labels = (values[~np.isin(labels, specks)] for values in (cells, labels))
    _, island, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    clearance = nodes.clearance.flat[cells]
    narrow = clearance < margins.preferred
    tight = np.flatnonzero(narrow)
    beside = nodes.clearance.flat[tiles.shifted(cells[tight], NEIGHBOURS)]
    narrow[tight] = beside.max(axis=1) < margins.preferred
    areas = sizes[order] * tiles.pitch**2
    return Survey(to_xy(model.nodes.at(cells)), clearance, np.argsort(order)[island], narrow, areas)


def field_picture(
    planner: Planner, max_side: int, bounds: tuple[float, float, float, float] | None = None
) -> Picture:
    """The field at its narrowest bandwidth, at most `max_side` pixels each way.

    `bounds` crops it to about (left, right, bottom, top).
    """
    planner.refresh()
    model, tiles = planner.model, planner.model.tiles
    shown = tiles.slots
    if bounds:
        corners = np.array(bounds[:2]) + 1j * np.array(bounds[2:])
        shown = shown[within_box(tiles.origin.data[shown], corners, tiles.size)]
    origins = tiles.origin.data[shown] if len(shown) else np.zeros(1, complex)
    corner = complex(origins.real.min(), origins.imag.min())
    i, j = tiles.cell_of(origins - corner + complex(tiles.size, tiles.size))
    width, height = int(i.max()), int(j.max())
    shrink = math.ceil(max(width, height) / max_side)
    shape = (math.ceil(height / shrink), math.ceil(width / shrink))
    omega, clearance = np.full(shape, CONTRAST, np.float32), np.zeros(shape, np.float32)
    passes = np.zeros(shape, np.float32)
    for slots in batches(shown):
        i, j = tiles.cell_of(tiles.point_of(cells_of(slots)) - corner)
        for best, pixels, values in (
            (np.minimum, omega, at_cells(model.field.levels[-1].data[slots])),
            (np.maximum, clearance, at_cells(model.clearance.values.data[slots])),
            (np.maximum, passes, model.density.passes.data[slots]),
        ):
            best.at(pixels, (j // shrink, i // shrink), values.astype(np.float32))
    blocked = np.zeros(shape, bool)
    i, j = tiles.cell_of(model.solids.near(origins, tiles.size) - corner)
    inside = (i >= 0) & (i < width) & (j >= 0) & (j < height)
    blocked[j[inside] // shrink, i[inside] // shrink] = True
    if model.obstacles.shapes:
        j, i = np.indices(shape) * shrink + (shrink - 1) / 2
        blocked |= model.obstacles.contain(corner + (i + 1j * j).ravel() * tiles.pitch).reshape(
            shape
        )
    origin = (corner.real - tiles.pitch / 2, corner.imag - tiles.pitch / 2)
    return Picture(omega, clearance, passes, blocked, shrink * tiles.pitch, origin)


def lanes(planner: Planner) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An arrow for each tile with a lane: (n, 2) places and directions, and if it is one-way."""
    traffic, tiles = planner.model.traffic, planner.model.tiles
    places, arrows = [np.empty(0, complex)], [np.empty(0, complex)]
    for slots in batches(tiles.slots) if "travel" in traffic.tables else ():
        lane = at_cells(fit_lanes(traffic, slots))
        use = traffic.tables["travel"].data[slots, :, 0] * (np.abs(lane) > ONE_WAY / 2)
        tile = np.flatnonzero(use.sum(axis=1) > tiles.size / 2)
        busiest = use[tile].argmax(axis=1)
        places.append(tiles.point_of(cells_of(slots))[tile, busiest])
        arrows.append(lane[tile, busiest])
    directions = np.concatenate(arrows)
    return to_xy(np.concatenate(places)), to_xy(directions), np.abs(directions) >= ONE_WAY
