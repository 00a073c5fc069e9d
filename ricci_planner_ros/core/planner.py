"""The library's front door."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .cost_grid import CostSource
from .errors import (
    Forbidden,
    GoalUnknown,
    InputError,
    InvalidRequest,
    NoRoute,
    StartUnknown,
    Suspended,
)
from .librarian import Librarian
from .memory import file as memory_file
from .plan import Plan
from .poses import Stop
from .query.arguments import poses_of, stop_of
from .query.body_pipeline import plan_for_body
from .query.path_check import invalid_points
from .query.pipeline import plan_path
from .query.request import Previous, Request
from .query.unknown_space import plan_through_unknown
from .shapes import Mask, Shape, shape_of
from .world_model import WorldModel

_SHAPE_THE_MODEL = (
    "min_clearance",
    "prefer_traffic",
    "one_way",
    "use_costs",
    "max_slope",
    "heading_matters",
)


class Planner(Librarian):
    """Learns where a robot can go, and plans paths that are proved to stay there.

    Positions are in metres. Keywords are the fields of `Settings`. One thread at a time.
    """

    def __init__(self, robot_radius: Any = None, **settings: Any) -> None:
        super().__init__(robot_radius, **settings)
        self.suspensions: dict[str, str] = {}  # While there is any, every plan is refused with it.
        self._placed_at: dict[str, float] = {}  # m driven when each obstacle was placed
        self._stood_at: Stop | None = None  # the last measured start
        self._previous: Previous | None = None
        self._edits_seen = 0

    def plan(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        start_is_measured: bool = False,
        certified_only: bool = False,
        cancelled: Callable[[], bool] = lambda: False,
        trace: Callable[[str, np.ndarray], None] | None = None,
    ) -> Plan:
        """A certified path, or a `PlanningError` that says why there is none.

        Set `start_is_measured` only if the robot really stands at `start`: its disc then counts
        as free. `certified_only` overrules `allow_unknown`. `cancelled` is polled between steps,
        and `trace` is shown the path after each.
        """
        here, there = stop_of(start, "start"), stop_of(goal, "goal")
        self._prepare(self.refresh)
        standing = here if start_is_measured else None
        self._stood_at = standing or self._stood_at
        request = Request(self.model, self.settings, standing, cancelled, trace)
        pipeline = plan_for_body if self.model.body else plan_path
        previous = self._previous if self._previous and self._previous.leads_to(there) else None
        try:
            plan, self._previous = pipeline(request, here, there, previous)
        except (StartUnknown, GoalUnknown, NoRoute) as refusal:
            if doubt := self.keeper.ledger.doubt:
                refusal.args = (f"{refusal}; the saved memory is set aside, because {doubt}",)
            if certified_only or not self.settings.allow_unknown or isinstance(refusal, Forbidden):
                raise
            return plan_through_unknown(request, here, there, refusal)
        return plan

    def invalid_points(self, points: ArrayLike, need_proof: bool = True) -> np.ndarray:
        """The indices of a path's points that are blocked or, with `need_proof`, not proven.

        Give (n, 3) poses where the heading matters; else the body is taken to face along the path.
        """
        path = poses_of(points)
        try:
            self._prepare(lambda: self._whole_model().refresh_along(path.places))
            return invalid_points(self.model, self.settings, path, need_proof, self._stood_at)
        except (Suspended, InvalidRequest):
            return np.arange(len(path))

    def set_obstacle(self, name: str, shape: Shape | Mask) -> None:
        """Place or move a `Disc`, a `Polygon`, or the true cells of a keep-out `Mask`."""
        if self.model.obstacles.place(name, shape_of(shape)):
            self._placed_at[name] = self.model.store.passes.driven

    def remove_obstacle(self, name: str) -> None:
        driven, outline = self.model.store.passes.driven, self.model.obstacles.remove(name)
        if (metres := driven - self._placed_at.pop(name, driven)) > 0:
            self.keeper.lesson().discount_detours(outline, metres)
        self._previous = None

    def set_cost_layer(self, name: str, layer: CostSource) -> None:
        """Add or replace a `CostGrid`, or any object with a method `factors(xy)`.

        Call it again when the layer has changed. While it raises an error, planning is suspended.
        """
        self.model.set_cost_layer(name, layer)
        self._previous = None

    def remove_cost_layer(self, name: str) -> None:
        self.model.remove_cost_layer(name)
        self._previous = None

    def clear_hits(self) -> None:
        """Drop every laser hit. Samples, remembered walls and placed obstacles stay."""
        self.model.obstacles.hits.clear()
        self._previous = None

    def expire_hits(self, now: float) -> None:
        """Let old hits lapse when no scan has come to tell the time."""
        self.model.obstacles.hits.expire(now)

    def refresh(self) -> None:
        """Bring the field up to date now, so that the next plan need not."""
        self._fit_new_tracks()
        self._whole_model().refresh()

    def configure(self, **changes: Any) -> None:
        """Change settings, keeping all that was learned. Nothing changes if one is invalid."""
        old, new = self.settings, dataclasses.replace(self.settings, **changes)
        if (new.robot_radius, new.footprint) != (old.robot_radius, old.footprint):
            raise InputError(
                "robot_radius and footprint cannot change; load the saved memory with the new one"
            )
        self.keeper.configure(new)
        if any(getattr(old, name) != getattr(new, name) for name in _SHAPE_THE_MODEL):
            self.keeper.rebuild(self.model.store.export())

    @classmethod
    def load(cls, path: str | Path, **settings: Any) -> "Planner":
        """Open a saved memory, for the saved body and turning radius unless others are given."""
        saved = memory_file.read(path)
        body = saved.body.body
        if settings.keys() & {"robot_radius", "footprint"}:
            body |= {"robot_radius": None, "footprint": None}
        planner = cls(**body | settings)
        planner.frame, planner.site = saved.frame, saved.site
        planner.restore(saved)
        return planner

    def _prepare(self, refresh: Callable[[], None]) -> None:
        """Bring the model up to date for a request, and raise if a rule cannot be honoured."""
        if not self.suspensions:  # A suspension may stem from a refresh that would fail again.
            refresh()
        if self._edits_seen != self.keeper.edits:  # The ground under them may have gone.
            self._edits_seen, self._previous, self._stood_at = self.keeper.edits, None, None
        faults = [layer.fault for layer in self.model.user_layers.values() if layer.fault]
        if reasons := [*self.suspensions.values(), *faults]:
            raise Suspended("; ".join(reasons))
        has_slopes = self.model.traffic.tables.keys() & {"height", "effort"}
        if self.settings.max_slope is not None and not has_slopes:
            raise InvalidRequest(
                "max_slope is set, but no track had heights or costs; learn some, or unset it"
            )

    def _whole_model(self) -> WorldModel:
        """The model, built afresh from the memory if an update of it failed midway."""
        if self.model.is_torn:
            self.keeper.rebuild(self.model.store.export())
        return self.model
