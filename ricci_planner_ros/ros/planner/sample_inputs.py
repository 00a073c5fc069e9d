"""Learn from the robot's motion and its laser, and from what others send."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid

from ...core.errors import InputError
from ...core.geometry import from_xy, to_xy
from ...core.memory.jump_filter import JumpFilter, TrustSettings
from ...core.scan import Scan
from ...core.shapes import Mask
from ..messages import LATCHED
from ..parameters import Parameters
from ..poses import RobotPose, position_variance
from ..scans import LaserSettings, ScanSource
from .context import Context
from .placing import mask_of, place
from .settings import SourceSettings

STEP_SAMPLES = 4000  # learned between two chances to plan
STEP_SIDE = 40  # robot radii: the side of the squares that a map is learned in
WAITING_SCANS = 5  # a worker that falls behind skips to the newest


class SampleInputs:
    def __init__(self, context: Context, parameters: Parameters) -> None:
        self._context, self._planner = context, context.planner
        self._sources = parameters.get(SourceSettings)
        self.track = JumpFilter(self._planner.settings.robot_radius, parameters.get(TrustSettings))
        self.paused = False
        self._variance = 0.0  # m², localisation's last word on itself
        self._stretches: deque[np.ndarray] = deque()
        self._scans: deque[tuple[Scan, bool]] = deque(maxlen=WAITING_SCANS)
        self._woke_up = not self._planner.sample_count  # An empty memory cannot be the wrong one.
        self._seeded = False

        context.on_pose = self._take_pose
        context.subscribe(PoseArray, "samples", self._take_samples, 100)
        if context.poses.settings.pose_source == "tf":
            context.subscribe(
                PoseWithCovarianceStamped, "amcl_pose", self._take_covariance, LATCHED
            )
        if self._sources.seed_from_map:
            context.subscribe(OccupancyGrid, "map", self._take_map, LATCHED)
        if self._sources.use_scan:
            laser = parameters.get(LaserSettings)
            context.on_close(
                ScanSource(context.node, laser, context.poses, self._take_scan).destroy
            )

    @property
    def status(self) -> str:
        if self.paused:
            return "paused on request"
        return f"paused: {self.doubt}" if self.doubt else ""

    @property
    def doubt(self) -> str:
        """Why the robot's pose cannot be believed, if it cannot."""
        stddev = math.sqrt(max(self._variance, 0))
        unsure = stddev > self.track.settings.max_pose_stddev
        return f"localisation is unsure by {stddev:.2f} m, over max_pose_stddev" if unsure else ""

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self._context.pose_is_trusted = not self.status
        self.track.interrupt()

    def _take_covariance(self, message: PoseWithCovarianceStamped) -> None:
        self._variance = position_variance(message.pose.covariance)

    def _take_pose(self, pose: RobotPose) -> None:
        context = self._context
        if pose.variance is not None:
            self._variance = pose.variance
        context.pose_is_trusted = not self.status
        if not (context.active and context.pose_is_trusted):
            self.track.interrupt()
            return
        if not self._woke_up:
            self._woke_up = True
            context.worker.post(lambda: self._check_waking_place(pose))
        self.track.add(pose.x, pose.y, pose.z, pose.time)
        if stretches := self.track.take():
            self._stretches.extend(stretches)
            context.worker.post(self._learn_track)

    def _check_waking_place(self, pose: RobotPose) -> None:
        away = np.hypot(*(self._planner.samples - (pose.x, pose.y)).T).min(initial=math.inf)
        if away > 2 * self._planner.settings.robot_radius:
            self._context.warn(
                "waking",
                f"The robot woke up {away:.2f} m off known ground. If this frame is not the one "
                "that the memory was learned in, call forget_session and use another memory_file.",
            )

    def _learn_track(self) -> None:
        while self._stretches:
            stretch = self._stretches.popleft()
            while self._stretches and (self._stretches[0][0] == stretch[-1]).all():
                stretch = np.vstack([stretch, self._stretches.popleft()[1:]])
            heights = stretch[:, 2] if self._sources.record_height else None
            self._planner.add_track(stretch[:, :2], height=heights)

    def _take_scan(self, scan: Scan) -> None:
        if self._context.active:
            self._scans.append((scan, self._context.pose_is_trusted and self._woke_up))
            self._context.worker.post(self._learn_scans)

    def _learn_scans(self) -> None:
        for _ in range(len(self._scans)):
            scan, trusted = self._scans.popleft()
            self._planner.add_scan(scan, learn=trusted)
            self._context.scanned = scan.time

    def _take_samples(self, message: PoseArray) -> None:
        try:
            xy = from_xy([(p.position.x, p.position.y) for p in message.poses], "samples")
            points = place(self._context.poses, message.header, xy, "the samples")
        except InputError as error:
            self._context.log.warning(f"Ignored: {error}")
            return
        self._context.worker.post_background(self._learn_samples(points))

    def _learn_samples(self, points: np.ndarray) -> Iterator[None]:
        """Neighbours are learned together, so that each tile is built about once."""
        strips = points.real // (STEP_SIDE * self._planner.settings.robot_radius)
        points = points[np.lexsort((points.imag, strips))]
        for first in range(0, len(points), STEP_SAMPLES):
            chunk = to_xy(points[first : first + STEP_SAMPLES])
            self._planner.add_samples(chunk, self._sources.samples_radius)
            self._planner.refresh()
            yield

    def _take_map(self, message: OccupancyGrid) -> None:
        if not self._seeded:
            self._context.worker.post_background(self._learn_map(message))

    def _learn_map(self, message: OccupancyGrid) -> Iterator[None]:
        if self._seeded:
            return
        free = mask_of(self._context.poses, message, lambda cells: cells == 0, "the map")
        self._seeded = bool(free.cells.any())
        radius, size = self._planner.settings.robot_radius, free.resolution
        side, overlap = math.ceil(STEP_SIDE * radius / size), math.ceil(3 * radius / size)
        for row in range(0, free.cells.shape[0], side):
            for column in range(0, free.cells.shape[1], side):
                part = free.cells[row : row + side + overlap, column : column + side + overlap]
                if part.any():
                    corner = free.origin[0] + column * size, free.origin[1] + row * size
                    self._planner.add_map(Mask(part, size, corner))
                    self._planner.refresh()
                    yield
        self._context.log.info(f"Learned the map; {self._planner.sample_count} samples in all.")
