"""The library's front door."""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .cost_grid import CostSource
from .datum import Datum
from .errors import (
    Forbidden,
    GoalUnknown,
    InputError,
    InvalidRequest,
    NoRoute,
    StartUnknown,
    Suspended,
)
from .geometry import from_xy, to_xy
from .memory import file as memory_file
from .memory.ingest import check_floor, ingest_map, ingest_places, ingest_poses, ingest_steps
from .memory.known_map import Map, check_size
from .memory.snapshot import Snapshot
from .memory.steps import STEP, StepFilter, steps_between
from .obstacles.heights import beams_of
from .obstacles.obstacle_set import ObstacleSet
from .plan import Plan
from .poses import Poses, Stop
from .query.arguments import per_point, poses_of, stop_of
from .query.body_pipeline import plan_for_body
from .query.path_check import invalid_points
from .query.pipeline import plan_path
from .query.request import Previous, Request
from .query.unknown_space import plan_through_unknown
from .scan import Scan
from .scan_check.intake import ScanIntake, ScanReport
from .settings import Settings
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


class Planner:
    """Learns where a robot can go, and plans paths that are proved to stay there.

    Positions are in metres. Keywords are the fields of `Settings`. One thread at a time.
    """

    def __init__(self, robot_radius: Any = None, **settings: Any) -> None:
        self.frame = ""  # the frame of all positions, if known; saved with the memory
        self.site = ""  # tells apart places whose frames have the same name
        self.sources: set[str] = set()  # names for what has been learned whole; saved likewise
        self.datum: Datum | None = None  # ties the frame to the Earth, if known; saved likewise
        self.suspensions: dict[str, str] = {}  # While there is any, every plan is refused with it.
        self._settings = Settings(robot_radius, **settings)
        self.model = self._new_model(ObstacleSet(self._settings))
        self.intake = ScanIntake(self.model.store)
        self._steps = StepFilter(self._settings.robot_radius)
        self._placed_at: dict[str, float] = {}  # m driven when each obstacle was placed
        self._stood_at: Stop | None = None  # the last measured start
        self._previous: Previous | None = None
        self._restores = 0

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
        if not self.suspensions:  # A suspension may stem from a refresh that would fail again.
            self.refresh()
        self._check_rules()
        standing = here if start_is_measured else None
        self._stood_at = standing or self._stood_at
        request = Request(self.model, self.settings, standing, cancelled, trace)
        planner_for_body = plan_for_body if self.model.body else plan_path
        previous = self._previous if self._previous and self._previous.leads_to(there) else None
        try:
            plan, self._previous = planner_for_body(request, here, there, previous)
        except (StartUnknown, GoalUnknown, NoRoute) as refusal:
            if certified_only or not self.settings.allow_unknown or isinstance(refusal, Forbidden):
                raise
            return plan_through_unknown(request, here, there, refusal)
        return plan

    def invalid_points(self, points: ArrayLike, need_proof: bool = True) -> np.ndarray:
        """The indices of a path's points that are blocked or, with `need_proof`, not proven.

        Give (n, 3) poses where the heading matters; else the body is taken to face along the path.
        """
        path = poses_of(points)
        self._whole_model().refresh_along(path.places)
        try:
            self._check_rules()
            return invalid_points(self.model, self.settings, path, need_proof, self._stood_at)
        except (Suspended, InvalidRequest):
            return np.arange(len(path))

    def add_samples(
        self, xy: ArrayLike, radius: float | None = None, yaw: ArrayLike | None = None
    ) -> None:
        """Learn (n, 2) places, in any order, where a body of `radius` has stood.

        With the robot's `yaw` at each, they prove its whole footprint.
        """
        points, radius = from_xy(xy, "samples"), self._radius(radius)
        poses = Poses(points, per_point(yaw, points, "yaw"))
        ingest_places(self.model.store, points, radius)
        self._add_poses(poses, np.zeros(0, STEP), radius)

    def add_track(
        self,
        xy: ArrayLike,
        radius: float | None = None,
        height: ArrayLike | None = None,
        cost: ArrayLike | None = None,
        times: ArrayLike | None = None,
        taught: bool = True,
        yaw: ArrayLike | None = None,
    ) -> None:
        """Learn (n, 2) places in driving order, and the ground of each step that is believed.

        `height` is in metres for each place, `cost` is the time or energy used up to it, and
        `times` are in seconds. Set `taught` false where the robot was only following this planner's
        paths. A track that begins at the last one's end continues it. With the robot's `yaw` at
        each place, it proves the whole footprint.
        """
        points, radius = from_xy(xy, "a track"), self._radius(radius)
        columns = {"times": times, "height": height, "cost": cost, "yaw": yaw}
        values = [per_point(given, points, name) for name, given in columns.items()]
        steps = steps_between(points, *values)
        if (falls := steps["cost"] < 0).any():
            raise InputError(
                f"cost is a running total and cannot fall, but does after row {falls.argmax()}"
            )
        self._steps.radius = radius
        self.add_steps(Poses(points, values[-1]), self._steps.believed(steps), radius, taught)

    def add_steps(self, rows: Poses, steps: np.ndarray, radius: float, taught: bool = True) -> None:
        """For readers with a `StepFilter` of their own: a track's rows, and its believed steps."""
        ingest_steps(self.model.store, steps, radius, taught)
        ingest_places(self.model.store, rows.places, radius, unordered=False)
        self._add_poses(rows, steps, radius)

    def add_scan(self, scan: Scan, learn: bool = True, sure: bool = True) -> ScanReport:
        """Take in a scan's hits and, unless `learn` is false, its floor and its walls.

        `sure` says whether the localiser was. The result says how the scan fits what is known.
        """
        examined = self.intake.examine(scan, self.settings)
        self.model.obstacles.hits.observe(examined.polygon)
        if learn:
            self.intake.learn(examined, sure)
        return examined.report

    def add_hits(self, scan: Scan) -> None:
        """Take in a scan's hits alone, just where its pose puts them. This is the quickest."""
        self.model.obstacles.hits.observe(beams_of(scan.without_body(self.settings), self.settings))

    def add_map(self, free: Mask, occupied: Mask | None = None, learn: bool = True) -> None:
        """Take a map's walls as hard limits and, unless `learn` is false, its free cells as floor.

        Without `occupied`, the walls are the false cells that touch true ones.
        """
        for mask in filter(None, (free, occupied)):
            check_size(mask, self.settings.robot_radius)
        if learn:
            check_floor(free, self.model.samples)
        self.model.store.map.add(Map(free, occupied) if occupied else Map.of_floor(free))
        if learn:
            ingest_map(self.model.store, free)

    def borrow_floor(self, floor: Mask) -> None:
        """Count the true cells as floor until the next call. They are never saved."""
        check_size(floor, self.settings.robot_radius)
        self.model.borrowed.floor = dataclasses.replace(floor, cells=floor.cells.copy())

    def set_obstacle(self, name: str, shape: Shape | Mask) -> None:
        """Place or move a `Disc`, a `Polygon`, or the true cells of a keep-out `Mask`."""
        if self.model.obstacles.place(name, shape_of(shape)):
            self._placed_at[name] = self.model.store.passes.driven

    def remove_obstacle(self, name: str) -> None:
        passes, outline = self.model.store.passes, self.model.obstacles.remove(name)
        passes.discount_detours(outline, passes.driven - self._placed_at.pop(name, passes.driven))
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
        self._whole_model().refresh()

    @property
    def settings(self) -> Settings:
        return self._settings

    def configure(self, **changes: Any) -> None:
        """Change settings, keeping all that was learned. Nothing changes if one is invalid."""
        old, new = self.settings, dataclasses.replace(self.settings, **changes)
        if (new.robot_radius, new.footprint) != (old.robot_radius, old.footprint):
            raise InputError(
                "robot_radius and footprint cannot change; load the saved memory with the new one"
            )
        self._settings, self.model.samples.max_samples = new, new.max_samples
        self.model.obstacles.configure(new)
        if any(getattr(old, name) != getattr(new, name) for name in _SHAPE_THE_MODEL):
            self.restore(self.memory())

    @property
    def samples(self) -> np.ndarray:
        """(n, 2) positions of the samples kept."""
        return to_xy(self.model.samples.points())

    @property
    def walls(self) -> np.ndarray:
        """(n, 2) points of the remembered walls."""
        return to_xy(self.model.store.walls.points())

    @property
    def sample_count(self) -> int:
        return self.model.samples.count

    @property
    def revision(self) -> tuple[int, int]:
        """Differs from its earlier value whenever `memory` would."""
        return self._restores, self.model.store.revision

    def memory(self) -> Snapshot:
        """A copy of all that has been learned."""
        learned = Snapshot.of(
            self.model.store, self.frame, self.site, frozenset(self.sources), self.datum
        )
        footprint, turning = self.settings.footprint, self.settings.minimum_turning_radius
        return dataclasses.replace(learned, footprint=footprint, minimum_turning_radius=turning)

    def restore(self, memory: Snapshot) -> None:
        """Replace all that has been learned. `max_samples` never cuts what was already known."""
        model, lowest = self._new_model(self.model.obstacles), self.intake.lowest
        with model.samples.uncapped():
            memory.load_into(model.store)
        model.borrowed.floor = self.model.borrowed.floor
        for name, layer in self.model.user_layers.items():
            model.set_cost_layer(name, layer.source)
        self.model, self._previous, self.sources = model, None, set(memory.sources)
        self.intake, self._stood_at = ScanIntake(model.store), None
        self.intake.lowest, self.datum = lowest, memory.datum or self.datum
        self._restores += 1

    def merge(self, other: "Planner") -> None:
        """Learn all that another planner knows. Its samples keep their own radius."""
        for name in ("frame", "site", "datum"):
            ours, theirs = getattr(self, name), getattr(other, name)
            if ours and theirs and ours != theirs:
                raise InputError(f"cannot merge a memory of {name} {theirs!r} into one of {ours!r}")
        other.memory().load_into(self.model.store)
        self.frame, self.site = self.frame or other.frame, self.site or other.site
        self.datum = self.datum or other.datum

    def forget(self, region: Shape | Mask | None = None) -> int:
        """Forget a `Disc`, `Polygon` or `Mask`, or all. Returns how many samples went."""
        before, model = self.sample_count, self.model
        shape = None if region is None else shape_of(region)
        slots = model.tiles.in_box(shape.box, 2 * model.tiles.pitch) if shape else model.tiles.slots
        # Only building afresh gives tiles back.
        if not shape or len(slots) > model.tiles.count / 2 or model.samples.declined:
            self.restore(self.memory().without(shape))
        else:
            model.store.forget(shape, slots)
            self._previous = self._stood_at = None
            self._restores += 1
        return before - self.sample_count

    def save(self, path: str | Path) -> None:
        """Write the memory. A crash or a full disk leaves the earlier file whole."""
        memory_file.write(self.memory(), path)

    @classmethod
    def load(cls, path: str | Path, **settings: Any) -> "Planner":
        """Open a saved memory, for the saved body and turning radius unless others are given."""
        memory = memory_file.read(path)
        saved: dict[str, Any] = {"minimum_turning_radius": memory.minimum_turning_radius}
        if not settings.keys() & {"robot_radius", "footprint"}:
            saved |= {"robot_radius": memory.robot_radius, "footprint": memory.footprint}
        planner = cls(**saved | settings)
        planner.frame, planner.site = memory.frame, memory.site
        planner.restore(memory)
        return planner

    def _add_poses(self, rows: Poses, steps: np.ndarray, radius: float) -> None:
        if self.settings.heading_matters and radius == self.settings.robot_radius:
            ingest_poses(self.model.store, self.settings.shape, rows, steps)

    def _check_rules(self) -> None:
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
            self.restore(self.memory())
        return self.model

    def _new_model(self, obstacles: ObstacleSet) -> WorldModel:
        return WorldModel(self._settings, obstacles, self._settings.lattice_pitch)

    def _radius(self, radius: float | None) -> float:
        if radius is not None and not 1e-3 <= radius < math.inf:
            raise InputError(f"radius must be finite and at least 0.001 m, not {radius}")
        return self.settings.robot_radius if radius is None else radius
