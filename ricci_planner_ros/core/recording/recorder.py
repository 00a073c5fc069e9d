"""The one way in for a localised robot's poses and scans, live or from a bag."""

import bisect
import math
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry import MAX_COORDINATE, Rigid, arc_lengths
from ..memory.known_map import Map
from ..memory.steps import STANDSTILL, UNSUPPORTED
from ..planner import Planner
from ..scan import Cloud, Scan
from ..scan_check.intake import ScanReport, Verdict
from ..trust import TrustSettings
from .aligner import Aligner
from .high_covariance import HighCovarianceInterval
from .history import History
from .jumps import JumpDetector, heading_jump
from .keyframes import LASER_SILENCE, NO_POSES, STDDEV, TIME, Keyframe, KeyframeLearner, places_of
from .live_map import LiveMap
from .own_path import OwnPath
from .sightings import is_swap
from .trajectory import LEVER, Trajectory

LEAST_TURN = 0.02  # rad between two poses that are kept
LOST_AFTER = 2.0  # s of scans that go through the map's walls
LONGEST_KEYFRAME = 5.0  # s
CLOCK_RESET = 1.0  # s; a longer step back in time is a new run
RESET_SHIFT = 0.5  # robot radii by which a given pose must differ to be a correction
RESET_TURN = 0.2  # rad, likewise
OVER_LIMIT = "while localisation was unsure (max_pose_stddev)"


class Recorder:
    """Feed it in order of time, and call `flush` before planning.

    `radius` is that of whatever drove. `height` learns the poses' z, and `cost` their times.
    """

    def __init__(
        self,
        planner: Planner,
        trust: TrustSettings | None = None,
        radius: float | None = None,
        height: bool = False,
        cost: bool = False,
    ) -> None:
        self.planner, self._radius = planner, radius or planner.settings.robot_radius
        self._learner = KeyframeLearner(planner, self._radius, height, cost)
        self._history = History(planner, trust or TrustSettings(), self._learner)
        self.aligner, self.live_map = Aligner(planner), LiveMap(planner, self._take_map)
        self.jumps, self._is_paused = 0, False
        self.scan: Scan | None = None  # the last, where the localiser put it
        self._aligned = -math.inf, Rigid()  # when a scan last matched the map, and by what motion
        self._lost_since = math.inf  # s
        self._own_path = OwnPath(self._radius)
        self._detector = JumpDetector(self._radius)
        self._waiting: list[tuple[float, ...]] = []  # poses that are in no keyframe yet
        self._latest: tuple[float, ...] | None = None
        self._kept: tuple[float, ...] | None = None  # None after a break
        self._joined, self._stretch = False, 0
        self._interval = HighCovarianceInterval()
        self._corrected_at = -math.inf  # s; an earlier scan was placed by a belief now given up
        self._last_scans: dict[str, Scan] = {}  # by sensor
        self._learned_scans: dict[str, Scan] = {}

    @property
    def trust(self) -> TrustSettings:
        return self._history.trust

    @trust.setter
    def trust(self, trust: TrustSettings) -> None:
        self._history.trust = trust

    @property
    def held_back(self) -> Counter[str]:
        """How many poses, scans and steps have taught nothing, by reason."""
        steps = self._learner.steps.left_out + self.jumps
        return self._learner.held_back + Counter({UNSUPPORTED: steps})

    @property
    def holding(self) -> str:
        """Why the latest poses or scan were held back, if they were."""
        return OVER_LIMIT if self._is_over_limit() else self._learner.holding

    def has_laser(self, now: float) -> bool:
        return self.scan is not None and abs(now - self.scan.time) < LASER_SILENCE

    def alignment(self, now: float) -> Rigid | None:
        """What lays the localiser's pose on the map, if a recent scan matched the map."""
        return self._aligned[1] if abs(now - self._aligned[0]) < LASER_SILENCE else None

    def doubt(self, now: float) -> str:
        """Why the robot cannot drive by its pose, if it cannot."""
        if self.has_laser(now) and now - self._lost_since > LOST_AFTER:
            return f"the robot seems lost: {Verdict.CONTRADICTS_MAP.value}"
        if self._is_over_limit(now):
            return f"localisation is unsure by {self._stddev:.2f} m, over max_pose_stddev"
        return ""

    def follow(self, path: np.ndarray) -> None:
        """The robot is about to drive this planner's own path, which teaches no preference."""
        self._own_path.points = path

    def add_pose(
        self,
        time: float,
        x: float,
        y: float,
        yaw: float | None = None,
        z: float = 0.0,
        stddev: float = 0.0,
        learn: bool = True,
    ) -> None:
        """`stddev` is the localiser's own word on its position, in metres. With a `yaw`, the pose
        proves the whole footprint."""
        _check_pose(x, y, time + (yaw or 0) + z)
        self.aligner.begin()
        yaw = math.nan if yaw is None else yaw
        pose, latest = (time, x, y, yaw, z, stddev if stddev >= 0 else math.inf), self._latest
        if latest and time < latest[TIME]:
            if time >= latest[TIME] - CLOCK_RESET:
                self._learner.held_back["poses that came out of order"] += 1
                return
            self.interrupt()
            self._history.restart_clock()
            self._drop_sightings()
            self._corrected_at = -math.inf
            self.aligner.note_jump(time)
        if learn == self._is_paused:
            self._pause(time, not learn)
        if jump := self._detector.jump_to(complex(x, y), time):
            self.jumps += 1
            self._correct(jump, time, whole=abs(jump) > self._stddev)
        self._latest = pose
        if not learn or self._is_over_limit():
            self._learner.held_back[f"poses {OVER_LIMIT}"] += learn
            self.interrupt()
        elif self._kept is None or self._differ(self._kept, pose, STANDSTILL, LEAST_TURN):
            if self._kept and latest and latest is not self._kept and self._leaps(latest, pose):
                self._waiting.append(latest)  # Else the wait before a leap would make it look slow.
            self._waiting.append(pose)
            self._kept = pose
            if time - self._waiting[0][TIME] > LONGEST_KEYFRAME:
                self._end_keyframe(time)

    def add_scan(self, scan: Scan, learn: bool = True) -> None:
        """Its hits always count. It teaches if it shows something new and its pose is believed."""
        if scan.time < self._corrected_at:
            return
        self.aligner.begin()
        last, self._last_scans[scan.sensor] = self._last_scans.get(scan.sensor), scan
        if last and (turn := heading_jump(last, scan, self._radius)):
            self.jumps += 1
            self._correct(complex(math.inf), scan.time, turn * LEVER * self._radius > self._stddev)
        if self.aligner.has_new_origin(scan):
            self._correct(complex(math.inf), scan.time, whole=False)
            self._begin_run()
        self.aligner.see_scan(scan, self._stddev, self.trust)
        if learn and self._is_over_limit():
            self._learner.held_back[f"scans {OVER_LIMIT}"] += 1
            learn = False
        if learn and scan.is_news(self._learned_scans.get(scan.sensor), self._radius):
            self._end_keyframe(scan.time, scan)
            self._learned_scans[scan.sensor] = scan
        elif learn:  # One from all but the same place has just been judged.
            self.planner.add_hits(scan.moved(self.alignment(scan.time) or Rigid()))
            self.scan = self.scan if isinstance(scan, Cloud) else scan
        else:
            self._note(self.planner.add_scan(scan, learn=False), scan)

    def add_other(self, learn: Callable[[], object]) -> None:
        """Teach the planner something else. Like a direct call, it survives a jump of the poses."""
        learn()

    def flush(self) -> None:
        """Learn the poses so far, unless a scan that will judge them is due."""
        if self._latest and not self.has_laser(self._latest[TIME]):
            self._end_keyframe(math.inf)

    def interrupt(self) -> None:
        """End the track: the next pose is not joined to the last."""
        self._end_keyframe(math.inf)
        self._kept, self._joined, self._stretch = None, False, self._stretch + 1
        self._interval.keyframes.clear()

    def relocalise(self, x: float, y: float, yaw: float) -> None:
        """Someone has told the localiser where the robot is."""
        _check_pose(x, y, yaw)
        if self._latest and self._differ(self._latest, (0, x, y, yaw), RESET_SHIFT, RESET_TURN):
            self.take_back()

    def take_back(self) -> None:
        """What was learned lately was misplaced, for a reason that the poses do not show."""
        self._correct(complex(math.inf), self._latest[TIME] if self._latest else -math.inf, True)

    def add_trajectory(self, times: ArrayLike, poses: ArrayLike) -> None:
        """Take a SLAM system's corrected (n, 3) poses, and the times when the robot had them."""
        trajectory = Trajectory.of(times, poses)
        self.aligner.begin()
        self.live_map.is_growing = True
        self.flush()
        if self._history.move(trajectory, self._latest[TIME] if self._latest else -math.inf):
            self.aligner.start_over()

    def _take_map(self, new: Map, last: Map | None) -> None:
        self.aligner.begin()
        if last and is_swap(last, new, self.live_map.is_growing, self._radius):
            self.live_map.is_growing, last = False, None
            self._begin_run()
        self.aligner.see_map(new)
        revision = self.planner.model.store.map.revision
        self.planner.add_walls(new, replacing=last)
        if self.planner.model.store.map.revision != revision:
            self._history.map_changed()

    @property
    def _stddev(self) -> float:
        return self._latest[STDDEV] if self._latest else 0.0

    def _is_over_limit(self, now: float | None = None) -> bool:
        if not (self._latest and self._stddev > self.trust.max_pose_stddev):
            return False
        return self.alignment(self._latest[TIME] if now is None else now) is None

    def _note(self, report: ScanReport, scan: Scan) -> None:
        if isinstance(scan, Cloud):
            return
        self.scan = scan
        if report.verdict is Verdict.MATCHES_MAP:
            self._aligned = scan.time, report.correction
        lost = report.verdict is Verdict.CONTRADICTS_MAP
        self._lost_since = min(self._lost_since, scan.time) if lost else math.inf

    def _differ(
        self, one: tuple[float, ...], other: tuple[float, ...], radii: float, turn: float
    ) -> bool:
        moved = math.dist(one[1:3], other[1:3]) >= radii * self._radius
        return moved or abs(math.remainder(one[3] - other[3], math.tau)) >= turn

    def _leaps(self, one: tuple[float, ...], other: tuple[float, ...]) -> bool:
        return self._differ(one, other, 2 * STANDSTILL, 2 * LEAST_TURN)

    def _end_keyframe(self, time: float, scan: Scan | None = None) -> None:
        count = bisect.bisect_right(self._waiting, time, key=lambda pose: pose[TIME])
        if not (count or scan):
            return
        poses = np.array(self._waiting[:count]).reshape(-1, NO_POSES.shape[1])
        del self._waiting[:count]
        if scan:
            self._write(poses, scan, poses[:, STDDEV].max(initial=self._stddev))
            return
        sure = poses[:, STDDEV] <= self.trust.sure_limit(self.planner.settings.robot_radius)
        for rows in np.split(np.arange(count), np.flatnonzero(np.diff(sure)) + 1):
            if sure[rows[0]] and (sound := self._interval.end(poses[rows, STDDEV])):
                self._history.vouch_for(sound)
            keyframe = self._write(poses[rows], None, poses[rows, STDDEV].max())
            if not sure[rows[0]]:
                self._interval.keyframes.append(keyframe)

    def _write(self, poses: np.ndarray, scan: Scan | None, stddev: float) -> Keyframe:
        taught = not self._own_path.is_followed(self._aligned[1].of_points(places_of(poses[-1:])))
        keyframe = Keyframe(poses, scan, stddev, self._joined, taught, self._stretch)
        self._joined |= bool(len(poses))
        if (report := self._history.add(keyframe)) and scan:
            self._note(report, scan)
        self.aligner.see_track(float(arc_lengths(places_of(poses))[-1]))
        return keyframe

    def _correct(self, jump: complex, time: float, whole: bool) -> None:
        self.interrupt()
        self._drop_sightings()
        self._corrected_at = time
        self._history.doubt(jump, time, whole)
        self.aligner.note_jump(time)

    def _pause(self, time: float, is_paused: bool) -> None:
        self._is_paused = is_paused
        if is_paused:  # What was learned before is safe from whatever happens now.
            self.interrupt()
            self._history.protect()
        else:  # The localiser may have been started again meanwhile.
            self.aligner.note_jump(time)

    def _begin_run(self) -> None:
        """The robot's frame has changed, so all that was learned before has to be fitted to it."""
        self.interrupt()
        self._history.restart_clock()
        self._drop_sightings()
        self.aligner.begin(again=True)

    def _drop_sightings(self) -> None:
        self.planner.clear_hits()
        self._learned_scans, self._aligned, self._lost_since = {}, (-math.inf, Rigid()), math.inf


def _check_pose(x: float, y: float, rest: float) -> None:
    if not (max(abs(x), abs(y)) <= MAX_COORDINATE and math.isfinite(x + y + rest)):
        raise InputError(f"a pose must be finite in every part, but one at ({x}, {y}) is not")
