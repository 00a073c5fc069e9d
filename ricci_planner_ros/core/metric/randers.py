"""Costs that depend on which way a step goes."""

import numpy as np

from ..arrays import distinct
from ..geometry import dot, unit
from ..grid.interpolation import gradient, interpolate
from ..grid.tiles import BATCH, Patch, at_cells, batches, cell_at, cells_where, corner_of
from ..grid.window import CORNERS_ONLY
from ..memory.traffic import Traffic
from ..settings import Settings
from .cost_layer import CostLayer
from .fits import fit_costs, fit_heights, fit_lanes
from .potential import fit_potential

OFF_LANE = 0.5  # extra cost factor off any lane, over driving with one
AGAINST_LANE = 8.0  # extra cost factor for driving against one
COST_RANGE = (0.2, 20.0)  # of the median cost per metre; beyond it a robot was parked or towed
ROUGHNESS_RESERVE = 1.5  # slope allowed for, per misfit of one cell's width
STEP_ROUGHNESS = 0.45  # misfit over the rise across a cell; a clean step gives 0.6 or more
STEP_FROM = 0.5  # of max_slope; gentler ground is never taken for a step
CLIFF_FROM = 3.0  # of max_slope; steeper ground always is
MOST_PATCHED = 0.25  # share of the tiles, after which the potential and the scale are fitted again
CHEAPEST_PERCENTILE = 5  # of the costs per metre; it is given a cost factor of 1


class Randers(CostLayer):
    """A unit step t has the cost factor level + drift · t, plus the lanes' share.

    Each term is convex in t, so distances keep the triangle inequality.
    """

    by_heading = is_directed = True

    def __init__(self, traffic: Traffic, settings: Settings) -> None:
        self.traffic, self.tiles, self.settings = traffic, traffic.tiles, settings
        self.heeds_lanes = self.settings.prefer_traffic or self.settings.one_way
        self.lane = self.tiles.corner_layer(np.complex64)
        self.level = self.tiles.corner_layer(np.float32, np.nan)  # cost per metre
        self.drift = self.tiles.corner_layer(np.complex64)
        self.potential = self.tiles.corner_layer(np.float64, np.nan)
        self.slope = self.tiles.corner_layer(np.complex64)  # what max_slope limits
        self.reserve = self.tiles.corner_layer(np.float32)  # the share of max_slope withheld
        self._usual_cost = 1.0
        self._least_cost = 1.0
        self._tables: set[str] = set()
        self._fitted = 0  # the revision of the costs
        self._patched = 0  # tiles given new costs since the whole floor was fitted

    @property
    def heeds_costs(self) -> bool:
        return self.settings.use_costs and "effort" in self.traffic.tables

    @property
    def varies_finely(self) -> bool:
        """Whether slopes or costs matter, which a coarse route cannot judge well."""
        tables = self.traffic.tables.keys()
        return self.heeds_costs or bool(self.settings.max_slope and tables & {"height", "effort"})

    def update(self, new: np.ndarray) -> np.ndarray:
        """Fit again round new tiles and new traffic. Returns the tiles whose edges may differ."""
        traffic = self.traffic
        needs_costs = self.settings.use_costs or self.settings.max_slope is not None
        new_costs = needs_costs and self._fitted != traffic.effort_revision
        slots = distinct(self.tiles.ring(traffic.take_changes()), new)
        self._patched += len(slots) * new_costs
        # Costs prove a slope only through the potential, which is fitted to the whole floor.
        may_patch = self._fitted and self.settings.max_slope is None and self.tiles.count > BATCH
        refit = new_costs and not (may_patch and self._patched < MOST_PATCHED * self.tiles.count)
        if refit or self._tables != traffic.tables.keys():
            slots, self._tables = np.sort(self.tiles.slots), set(traffic.tables)
        for batch in batches(slots):
            if self.heeds_lanes and "travel" in traffic.tables:
                self.lane.data[batch] = fit_lanes(traffic, batch)
            if new_costs and not refit:
                self._keep_costs(batch, *fit_costs(traffic, batch))
            elif "height" in traffic.tables:
                self._update_heights(batch, keep_potential=bool(self._fitted) and not refit)
        if refit:
            self._update_costs(slots)
            self._patched = 0
        if new_costs:
            self._fitted = traffic.effort_revision
        if self._fitted or "height" in traffic.tables:
            # Floor that only a laser or a map has shown could hide the very step to be avoided.
            unknown = np.isnan(self.potential.data[slots]) & np.isnan(self.level.data[slots])
            self.reserve.data[slots] = np.where(unknown, 2, self.reserve.data[slots])
        return self.tiles.ring(slots)

    def factors(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """They are never much under 1."""
        corners, heading = np.broadcast_arrays(corner_of(cells), unit(steps))
        level, drift = self._level_and_drift(corners, heading)
        return level + dot(drift, heading)

    def bend(self, patch: Patch, heading: np.ndarray) -> np.ndarray:
        """The cost factor's part of a geodesic's curvature: its sideways gradient, and its curl."""
        if not (self.heeds_lanes or self.heeds_costs):
            return np.zeros(len(heading))
        level, drift = self._level_and_drift(patch[0], heading)
        pitch, fractions = self.tiles.pitch, patch[1:]
        # The same expression gives the sideways gradient of the level, and the curl of the drift.
        along_x, along_y = gradient(level * heading + drift, *fractions)
        return (along_y.real - along_x.imag) / (pitch * interpolate(level, *fractions))

    def cost(self, path: np.ndarray) -> tuple[float, float]:
        """A path's cost as the rise in potential and the residual."""
        index, across, up = self.tiles.patch(path)
        potential = interpolate(self.potential.flat[index], across, up)
        rises, steps = np.nan_to_num(np.diff(potential)), np.diff(path)
        if not self._fitted:
            return float(rises.sum()), float(np.abs(steps).sum())
        index, across, up = self.tiles.patch(path[:-1] + steps / 2)
        level = interpolate(np.nan_to_num(self.level.flat[index], nan=self._usual_cost), across, up)
        costs = level * np.abs(steps) + dot(interpolate(self.drift.flat[index], across, up), steps)
        return float(rises.sum()), float(np.maximum(costs - rises, 0).sum())

    def _level_and_drift(
        self, index: np.ndarray, heading: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """At these places of a corner layer."""
        level, drift = np.ones(index.shape), np.zeros(index.shape, complex)
        if self.heeds_costs:
            level = self.level.flat[index] / self._least_cost
            level[np.isnan(level)] = self._usual_cost / self._least_cost
            drift = self.drift.flat[index] / self._least_cost
        if self.heeds_lanes:
            lane = self.lane.flat[index]
            drift = drift - level * lane * (OFF_LANE + AGAINST_LANE * (dot(lane, heading) < 0))
            level = level * (1 + OFF_LANE)
        return level, drift

    def _update_heights(self, slots: np.ndarray, keep_potential: bool) -> None:
        height, slope, misfit = fit_heights(self.traffic, slots)
        known = np.isfinite(height)
        self.slope.data[slots] = np.where(known, slope, self.slope.data[slots])
        held = self.potential.data[slots]
        self.potential.data[slots] = np.where(keep_potential & np.isfinite(held), held, height)
        limit = self.settings.max_slope or np.inf
        steepness, roughness = np.abs(slope) / limit, misfit / (limit * self.tiles.pitch)
        # Rough ground is steeper in places than its plane. Going straight down stays possible.
        reserve = np.minimum(ROUGHNESS_RESERVE * roughness, steepness / 2)
        # A fit turns a step into a steep ramp, which a slanting path could otherwise climb.
        is_step = (steepness > STEP_FROM) & (roughness > STEP_ROUGHNESS * steepness)
        self.reserve.data[slots] = np.where(is_step | (steepness > CLIFF_FROM), 1, reserve)

    def _keep_costs(
        self, slots: np.ndarray, level: np.ndarray, drift: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.multiply(COST_RANGE, self._usual_cost)
        level = level.clip(low, high)
        drift = unit(drift) * np.nan_to_num(np.minimum(np.abs(drift), level - low))
        self.level.data[slots], self.drift.data[slots] = level, drift
        return level, drift

    def _update_costs(self, slots: np.ndarray) -> None:
        fits = [fit_costs(self.traffic, batch) for batch in batches(slots)]
        level, drift = (np.concatenate(part) for part in zip(*fits, strict=True))
        known = np.isfinite(level)
        self._usual_cost = max(float(np.median(level[known])), 1e-9) if known.any() else 1.0
        level, drift = self._keep_costs(slots, level, drift)
        cheapest = (level - np.abs(drift))[known] if known.any() else 1.0
        self._least_cost = float(np.percentile(cheapest, CHEAPEST_PERCENTILE))

        has_height = np.isfinite(self.potential.data[slots]) & ("height" in self.traffic.tables)
        slope = self.slope.data[slots] * has_height
        both = known & has_height
        per_metre_climbed = dot(drift, slope)[both].sum() / max(dot(slope, slope)[both].sum(), 1e-9)
        target = at_cells(np.where(has_height, per_metre_climbed * slope, drift))
        usable = at_cells(known | has_height)
        cells = cells_where(slots, usable)
        fitted = np.full((2, cell_at(np.array(self.tiles.count), 0)), np.nan, complex)
        fitted[:, cells] = fit_potential(self.tiles, cells, target[usable])
        potential, rise = fitted[:, CORNERS_ONLY.cells(self.tiles, slots).reshape(len(slots), -1)]
        self.potential.data[slots] = potential.real
        self.reserve.data[slots] *= has_height
        self.slope.data[slots] = np.where(has_height, slope, np.nan_to_num(rise))
