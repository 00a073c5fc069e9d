"""A drive as a series of keyframes, and the rule for how much each may teach."""

import cmath
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..geometry import Rigid, to_xy
from ..memory.lines import lines_of
from ..memory.steps import StepFilter, steps_between
from ..planner import Planner
from ..poses import Poses
from ..scan import Scan
from ..scan_check.intake import ScanReport, Verdict
from ..trust import TrustSettings

TIME, X, Y, YAW, Z, STDDEV = range(6)  # the columns of an array of poses
NO_POSES = np.empty((0, 6))
LASER_SILENCE = 2.0  # s without a scan, after which the robot counts as having no laser
BLIND = "because too few beams had an echo to prove floor (in simulation, set scan_inf_is_free)"
UNSURE = "while localisation was unsure and nothing confirmed it"


def places_of(poses: np.ndarray) -> np.ndarray:
    return poses[:, X] + 1j * poses[:, Y]


@dataclass(eq=False)
class Keyframe:
    """The poses since the last keyframe, and the scan that ends them, if there is a laser."""

    poses: np.ndarray
    scan: Scan | None
    stddev: float  # m, as reported at its end
    joined: bool  # to the keyframe before
    taught: bool
    stretch: int  # counts the breaks and corrections before it
    doubted: bool = False  # The localiser has since given up that belief.
    is_lost: bool = False  # It is doubted, and no map has confirmed it since.
    vouched: bool = False  # It is believed although the localiser was unsure.
    on_map: bool = False
    fitted: Rigid = field(default_factory=Rigid)  # that laid its scan on the map
    contradicted: bool = False  # Its scan, or one just before, did not fit what was known.
    # Where its track may be continued from, and where that of the keyframe before may. Each is a
    # list of one array of poses, which the two keyframes share.
    end: list[np.ndarray] = field(default_factory=lambda: [NO_POSES])
    start: list[np.ndarray] = field(default_factory=lambda: [NO_POSES])

    @property
    def time(self) -> float:
        return self.scan.time if self.scan else float(self.poses[-1, TIME])

    def follow(self, last: "Keyframe | None") -> None:
        self.start = last.end if last and self.joined else self.start

    def move(self, motion_at: Callable[[np.ndarray], Rigid]) -> None:
        self.poses = _moved(self.poses, motion_at)
        self.end[0] = _moved(self.end[0], lambda at: self.fitted.inverse.then(motion_at(at)))
        self.fitted = Rigid()
        if self.scan:
            turn, shift = motion_at(np.array(self.time))
            self.scan = self.scan.moved(Rigid(complex(turn), complex(shift))).packed()


def _moved(poses: np.ndarray, motion_at: Callable[[np.ndarray], Rigid]) -> np.ndarray:
    motion, moved = motion_at(poses[:, TIME]), poses.copy()
    moved[:, [X, Y]] = to_xy(motion.of_points(places_of(poses)))
    moved[:, YAW] += np.angle(motion.turn)
    return moved


class KeyframeLearner:
    """`held_back` counts the poses and scans that taught nothing, by reason."""

    def __init__(self, planner: Planner, radius: float, height: bool, cost: bool) -> None:
        self._planner, self._radius, self._height, self._cost = planner, radius, height, cost
        self.steps = StepFilter(radius)
        self.held_back: Counter[str] = Counter()
        self.holding = ""  # why the last keyframe was held back, if it was
        self._contradicted = -math.inf  # s, when the last scan did, if it did

    def learn(self, keyframe: Keyframe, trust: TrustSettings) -> ScanReport | None:
        limit = trust.sure_limit(self._planner.settings.robot_radius)
        limit = -math.inf if keyframe.doubted else math.inf if keyframe.vouched else limit
        poses, report, reason = keyframe.poses, None, UNSURE
        believed = poses[:, STDDEV] <= limit
        self.holding, keyframe.contradicted = "", False
        if keyframe.scan:
            sure = keyframe.stddev <= limit
            report = self._planner.add_scan(keyframe.scan.unpacked(), sure=sure)
            verdict = report.verdict
            keyframe.on_map = verdict is Verdict.MATCHES_MAP
            keyframe.contradicted, keyframe.fitted = verdict.contradicts, report.correction
            reason = f"because {verdict.value}" if verdict.contradicts else reason
            self._contradicted = keyframe.time if verdict.contradicts else -math.inf
            if verdict.contradicts or not (sure or keyframe.on_map):
                self._hold_back("scans", 1, reason)
            elif report.is_blind:
                self._hold_back("scans", 1, BLIND)
            if report.correction != Rigid():
                poses = _pose_of(keyframe, report.correction)
            believed = np.full(len(poses), verdict.confirms or (sure and not verdict.contradicts))
        elif abs(keyframe.time - self._contradicted) < LASER_SILENCE:
            keyframe.contradicted = True
            believed[:], reason = False, "after a scan that contradicted what is known"
        elif not believed.all():
            believed |= self._fits_map(places_of(poses))
        self._hold_back("poses", int(np.count_nonzero(~believed)), reason)
        self._learn_track(keyframe, poses, believed, trust.jump_speed)
        return report

    def _hold_back(self, what: str, count: int, reason: str) -> None:
        if count:
            self.held_back[f"{what} {reason}"] += count
            self.holding = reason

    def _fits_map(self, places: np.ndarray) -> np.ndarray:
        """Right or wrong, such a pose names floor that is free."""
        known = self._planner.model.store.map
        return known.free(places) & np.isinf(known.distance(places, self._radius))

    def _learn_track(
        self, keyframe: Keyframe, poses: np.ndarray, believed: np.ndarray, jump_speed: float
    ) -> None:
        before = keyframe.start[0]
        fresh = poses[:, TIME] >= before[:, TIME].max(initial=-math.inf)
        rows = np.vstack([before, poses[fresh]])
        believed = np.append(np.ones(len(before), bool), believed[fresh])
        keyframe.end[0] = rows[-1:][believed[-1:]]
        if not believed[len(before) :].any():
            return
        places, unknown = places_of(rows), np.full(len(rows), np.nan)
        heights = rows[:, Z] if self._height else unknown
        steps = steps_between(
            places, rows[:, TIME], heights, rows[:, TIME] if self._cost else unknown, rows[:, YAW]
        )
        steps = self.steps.believed(steps[believed[:-1] & believed[1:]], jump_speed)
        lines = lines_of(Poses(places, rows[:, YAW])[believed], rows[believed, TIME], steps)
        lines["localised"] = True
        self._planner.add_lines(lines, self._radius, keyframe.taught)


def _pose_of(keyframe: Keyframe, correction: Rigid) -> np.ndarray:
    """The correction holds for the scan's own pose alone: the localiser may have jumped since."""
    assert keyframe.scan is not None
    place, height = correction.of_points(keyframe.scan.centre), keyframe.poses[-1:, Z]
    yaw = keyframe.scan.body_yaw + cmath.phase(correction.turn)
    rows = [(keyframe.time, place.real, place.imag, yaw, z, keyframe.stddev) for z in height]
    return np.array(rows).reshape(-1, NO_POSES.shape[1])
