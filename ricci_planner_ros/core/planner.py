"""The library's front door."""

import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import Forbidden, GoalUnknown, InputError, InvalidRequest, NoRoute, StartUnknown
from .geometry import as_complex, from_xy, to_xy
from .memory import file as memory_file
from .memory.ingest import ingest_map, ingest_places, ingest_scan, ingest_track
from .memory.snapshot import Snapshot
from .obstacles.obstacle_set import ObstacleSet
from .plan import Plan
from .query.path_check import invalid_points
from .query.pipeline import plan_path
from .query.request import Request
from .query.unknown_space import plan_through_unknown
from .scan import Scan
from .settings import Settings
from .shapes import Mask, MaskShape, Shape
from .world_model import WorldModel

_SHAPE_THE_MODEL = ("min_clearance", "prefer_traffic", "one_way", "use_costs", "max_slope")


class Planner:
    """Learns where a robot can go, and plans paths that are proved to stay there.

    Positions are in metres. Keywords are the fields of `Settings`. One thread at a time.
    """

    def __init__(self, robot_radius: float, **settings: Any) -> None:
        self.frame = ""  # the frame of all positions, if known; saved with the memory
        self.site = ""  # tells apart places whose frames have the same name
        self.sources: set[str] = set()  # names for what has been learned whole; saved likewise
        self._settings = Settings(robot_radius, **settings)
        self.model = self._new_model(ObstacleSet(self._settings))
        self._previous: tuple[complex, np.ndarray] | None = None  # a goal, and the path to it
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
        here, there = _position(start, "start"), _position(goal, "goal")
        self.refresh()
        request = Request(self.model, self.settings, cancelled, trace)
        previous = self._previous[1] if self._previous and self._previous[0] == there else None
        try:
            plan = plan_path(request, here, there, start_is_measured, previous)
        except (StartUnknown, GoalUnknown, NoRoute) as refusal:
            if certified_only or not self.settings.allow_unknown or isinstance(refusal, Forbidden):
                raise
            return plan_through_unknown(request, here, there, start_is_measured)
        self._previous = there, as_complex(plan.points).copy()
        return plan

    def invalid_points(self, points: ArrayLike, need_proof: bool = True) -> np.ndarray:
        """The indices of a path's points that are blocked or, with `need_proof`, not proven."""
        path = from_xy(points, "a path's points")
        self.refresh()
        return invalid_points(self.model, path, need_proof)

    def add_samples(self, xy: ArrayLike, radius: float | None = None) -> None:
        """Learn (n, 2) places, in any order, where a body of `radius` has stood."""
        ingest_places(self.model.store, from_xy(xy, "samples"), self._radius(radius))

    def add_track(
        self,
        xy: ArrayLike,
        radius: float | None = None,
        height: ArrayLike | None = None,
        cost: ArrayLike | None = None,
    ) -> None:
        """Learn (n, 2) places in driving order, and the ground between them.

        `height` is in metres for each place; `cost` is the time or energy used up to it.
        """
        ingest_track(self.model.store, from_xy(xy, "a track"), self._radius(radius), height, cost)

    def add_scan(self, scan: Scan, learn: bool = True) -> None:
        """Take in a scan's hits and, unless `learn` is false, the floor that it proves."""
        ingest_scan(self.model.store, self.model.obstacles.hits, scan, self.settings, learn)

    def add_map(self, free: Mask) -> None:
        """Learn the free cells of a map."""
        ingest_map(self.model.store, free)

    def set_obstacle(self, name: str, shape: Shape | Mask) -> None:
        """Place or move a `Disc`, a `Polygon`, or the true cells of a keep-out `Mask`."""
        self.model.obstacles.place(name, MaskShape(shape) if isinstance(shape, Mask) else shape)

    def remove_obstacle(self, name: str) -> None:
        self.model.obstacles.remove(name)
        self._previous = None

    def clear_hits(self) -> None:
        """Drop every laser hit. Samples and placed obstacles stay."""
        self.model.obstacles.hits.clear()
        self._previous = None

    def expire_hits(self, now: float) -> None:
        """Let old hits lapse when no scan has come to tell the time."""
        self.model.obstacles.hits.expire(now)

    def refresh(self) -> None:
        """Bring the field up to date now, so that the next plan need not."""
        self.model.refresh()

    @property
    def settings(self) -> Settings:
        return self._settings

    def configure(self, **changes: Any) -> None:
        """Change settings, keeping all that was learned. Nothing changes if one is invalid."""
        old, new = self.settings, dataclasses.replace(self.settings, **changes)
        if new.robot_radius != old.robot_radius:
            raise InputError("robot_radius cannot change; load the saved memory with the new one")
        self._settings, self.model.samples.max_samples = new, new.max_samples
        self.model.obstacles.configure(new)
        if any(getattr(old, name) != getattr(new, name) for name in _SHAPE_THE_MODEL):
            self.restore(self.memory())

    @property
    def samples(self) -> np.ndarray:
        """(n, 2) positions of the samples kept."""
        return to_xy(self.model.samples.points())

    @property
    def sample_count(self) -> int:
        return self.model.samples.count

    @property
    def revision(self) -> tuple[int, int, int]:
        """Differs from its earlier value whenever `memory` would."""
        return self._restores, self.model.samples.revision, self.model.traffic.revision

    def memory(self) -> Snapshot:
        """A copy of all that has been learned."""
        return Snapshot.of(self.model.store, self.frame, self.site, frozenset(self.sources))

    def restore(self, memory: Snapshot) -> None:
        """Replace all that has been learned. `max_samples` never cuts what was already known."""
        model = self._new_model(self.model.obstacles)
        with model.samples.uncapped():
            memory.load_into(model.store)
        self.model, self._previous, self.sources = model, None, set(memory.sources)
        self._restores += 1

    def merge(self, other: "Planner") -> None:
        """Learn all that another planner knows. Its samples keep their own radius."""
        for name in ("frame", "site"):
            ours, theirs = getattr(self, name), getattr(other, name)
            if ours and theirs and ours != theirs:
                raise InputError(f"cannot merge a memory of {name} {theirs!r} into one of {ours!r}")
        other.memory().load_into(self.model.store)
        self.frame, self.site = self.frame or other.frame, self.site or other.site

    def forget(self, region: Shape | Mask | None = None) -> int:
        """Forget the samples in a `Disc`, `Polygon` or `Mask`, or all. Returns how many went."""
        before = self.sample_count
        self.restore(
            self.memory().without(MaskShape(region) if isinstance(region, Mask) else region)
        )
        return before - self.sample_count

    def save(self, path: str | Path) -> None:
        """Write the memory. A crash or a full disk leaves the earlier file whole."""
        memory_file.write(self.memory(), path)

    @classmethod
    def load(cls, path: str | Path, **settings: Any) -> "Planner":
        """Open a saved memory, for the saved `robot_radius` unless another is given."""
        memory = memory_file.read(path)
        planner = cls(**{"robot_radius": memory.robot_radius, **settings})
        planner.frame, planner.site = memory.frame, memory.site
        planner.restore(memory)
        return planner

    def _new_model(self, obstacles: ObstacleSet) -> WorldModel:
        return WorldModel(self._settings, obstacles, self._settings.lattice_pitch)

    def _radius(self, radius: float | None) -> float:
        if radius is not None and not 1e-3 <= radius < math.inf:
            raise InputError(f"radius must be finite and at least 0.001 m, not {radius}")
        return self.settings.robot_radius if radius is None else radius


def _position(xy: Any, name: str) -> complex:
    try:
        return complex(from_xy([xy])[0])
    except InputError:
        raise InvalidRequest(f"the {name} must be a finite (x, y) in metres, not {xy!r}") from None
