"""The part of a `Planner` that takes lessons."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError
from .geometry import from_xy, to_xy
from .keeper import Keeper
from .memory import lines
from .memory.draft import SHORT
from .memory.fold import store_like
from .memory.ingest import check_floor, ingest_lines, ingest_map, ingest_places, ingest_poses
from .memory.known_map import Map, check_size, with_map
from .memory.steps import STEP, StepFilter, steps_between
from .obstacles.heights import beams_of
from .poses import Poses
from .query.arguments import per_point
from .scan import Scan
from .scan_check.intake import ScanReport
from .settings import Settings
from .shapes import Mask
from .world_model import WorldModel


class Learner:
    def __init__(self, robot_radius: Any = None, **settings: Any) -> None:
        self.keeper = Keeper(Settings(robot_radius, **settings))
        self._steps = StepFilter(self.settings.robot_radius)
        self._fitted = 0j  # m by which the last scan was moved to fit the map

    @property
    def settings(self) -> Settings:
        return self.keeper.settings

    @property
    def model(self) -> WorldModel:
        return self.keeper.model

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

    def add_samples(
        self, xy: ArrayLike, radius: float | None = None, yaw: ArrayLike | None = None
    ) -> None:
        """Learn (n, 2) places, in any order, where a body of `radius` has stood.

        With the robot's `yaw` at each, they prove its whole footprint.
        """
        points, radius = from_xy(xy, "samples"), self._radius(radius)
        poses = Poses(points, per_point(yaw, points, "yaw"))
        if not len(points):
            return
        store = self.keeper.lesson()
        for each in store, (own := store_like(store)):
            ingest_places(each, poses.places, radius)
            if self._sweeps(radius):
                ingest_poses(each, self.settings.shape, poses, np.zeros(0, STEP))
            poses = poses[store.samples.holds(poses.places)] if store.samples.declined else poses
        for name, rows in own.export().items():
            store.draft.add(name, rows["place"], rows["values"])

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
        rows = lines.lines_of(Poses(points, values[-1]), values[0], self._steps.believed(steps))
        self.add_lines(rows, radius, taught)

    def add_lines(self, rows: np.ndarray, radius: float, taught: bool = True) -> None:
        """For readers with a `StepFilter` of their own: what `lines_of` makes of a track."""
        if not len(rows):
            return
        store = self.keeper.lesson(float(rows["stamp"][-1]))
        rows["radius"], rows["taught"], rows["learned"] = radius, taught, store.draft.learned
        rows["swept"] = np.isfinite(rows["yaw"]) & self._sweeps(radius)
        # Thinned first, so that the layers are just what the recording would make again.
        rows = lines.thinned(rows, store.body_radius) if len(rows) > SHORT else rows
        declined = store.samples.declined
        ingest_lines(store, rows, self.settings.shape)
        if store.samples.declined > declined:
            rows = lines.cut(rows, lambda at: ~store.samples.holds(at), store.tiles.pitch)
        store.draft.add_lines(rows)

    def add_scan(self, scan: Scan, learn: bool = True, sure: bool = True) -> ScanReport:
        """Take in a scan's hits and, unless `learn` is false, its floor and its walls.

        `sure` says whether the localiser was. The result says how the scan fits what is known.
        """
        examined = self.keeper.intake.examine(scan, self.settings)
        self.model.obstacles.hits.observe(examined.polygon)
        if learn:
            fitted = examined.report.correction.of_points(scan.origin) - scan.origin
            if abs(fitted - self._fitted) > self.settings.lattice_pitch:
                self.keeper.collect()  # A correction has to tell the two fits' walls apart.
            self._fitted = fitted
            self.keeper.lesson(scan.time)
            self.keeper.intake.learn(examined, sure)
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
        self.add_walls(Map(free, occupied) if occupied else Map.of_floor(free))
        if learn:
            self.add_floor(free)

    def add_walls(self, new: Map, replacing: Map | None = None) -> None:
        """Take a map's walls, perhaps in place of those of its last version."""
        known = self.keeper.lesson().map
        known.set(with_map(known.maps, new, replacing))
        self.keeper.ledger.add_map(new, replacing)

    def add_floor(self, free: Mask) -> None:
        """Learn a map's free cells."""
        ingest_map(self.keeper.lesson(), free)

    def borrow_floor(self, floor: Mask) -> None:
        """Count the true cells as floor until the next call. They are never saved."""
        check_size(floor, self.settings.robot_radius)
        self.model.borrowed.floor = dataclasses.replace(floor, cells=floor.cells.copy())

    def _sweeps(self, radius: float) -> bool:
        """Whether the yaws of something of this radius prove the robot's whole footprint."""
        return self.settings.heading_matters and radius == self.settings.robot_radius

    def _radius(self, radius: float | None) -> float:
        if radius is not None and not 1e-3 <= radius < math.inf:
            raise InputError(f"radius must be finite and at least 0.001 m, not {radius}")
        return self.settings.robot_radius if radius is None else radius
