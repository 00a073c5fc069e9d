"""One request: seed, flow on the manifold, join the ends, smooth, and prove."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation, Slerp

from ..core import errors
from ..core.arrays import runs
from ..core.geodesic.flow import Stage, anneal
from .demonstrations import unit_poses
from .detour import bent_round
from .manifold import LatentMetric, Manifold
from .obstacles import Spheres
from .points import arc_lengths, as_points, norms, quaternions_of, resampled, written
from .roadmap import Roadmap
from .settings import SkillSettings
from .tube import AmbientMetric, Tube

BANDWIDTHS = 1.5, 0.75  # of the latent flow, in cells of the roadmap
# Of max_deviation:
SPACING = 0.15  # between a motion's points
SMOOTHING = 0.3  # the bandwidth of the last flow
SHORT_HOP = 1.5  # goes straight if it can


@dataclass(frozen=True, eq=False)
class Motion:
    """The tool moves in a straight line from each position to the next."""

    positions: np.ndarray  # (n, 3) m
    orientations: np.ndarray | None  # (n, 4) x y z w; None if neither skill nor request had any
    deviation: float  # m; no part is further than this from a demonstrated position
    clearance: float  # m between the tool and the nearest obstacle; inf if there is none
    codes: np.ndarray  # (m, 2): the geodesic in the latent plane

    @property
    def length(self) -> float:
        return float(arc_lengths(self.positions)[-1])


@dataclass(frozen=True)
class Query:
    manifold: Manifold
    roadmap: Roadmap
    tube: Tube
    settings: SkillSettings
    spheres: Spheres

    def plan(self, start: ArrayLike, goal: ArrayLike) -> Motion:
        poses = (
            self._end(start, "start", errors.StartUnknown, errors.StartBlocked),
            self._end(goal, "goal", errors.GoalUnknown, errors.GoalBlocked),
        )
        width, radius = self.tube.poses.shape[1], self.tube.radius
        first, last = (as_points(pose[None, :width])[0] for pose in poses)
        nodes = self.roadmap.route(first, last, self.spheres)
        if nodes is None:
            raise errors.NoRoute(
                f"the skill has no way from {written(first)} to {written(last)} within "
                f"max_deviation, {radius:g} m, of the demonstrations; show one that joins them"
            )
        codes, points = self.roadmap.codes[nodes], self.roadmap.points[nodes]
        for begin, end in runs(nodes < self.roadmap.on_manifold):
            codes[begin:end] = self.geodesic(codes[begin:end])
            points[begin:end] = self.manifold.mean(codes[begin:end])
        ends = np.append(first, points[0, len(first) :]), np.append(last, points[-1, len(last) :])
        path = resampled(np.array(ends), SPACING * radius)
        if norms(last[:3] - first[:3]) > SHORT_HOP * radius or not self._sound(path).all():
            path = resampled(np.vstack([ends[0], points, ends[1]]), SPACING * radius)
            path = self._smoothed(bent_round(path, self.spheres, self.tube, SPACING * radius))
        return self._proved(path, poses, codes)

    def geodesic(self, seed: np.ndarray) -> np.ndarray:
        bandwidths = tuple(cells * self.roadmap.pitch for cells in BANDWIDTHS)
        schedule = [Stage(level, width, 2, 0.5, 2.0) for level, width in enumerate(bandwidths)]
        metric = LatentMetric(self.manifold, self.spheres, bandwidths)
        return anneal(seed, metric, schedule, lambda codes: self._sound(self.manifold.mean(codes)))

    def _smoothed(self, path: np.ndarray) -> np.ndarray:
        """This rounds the joins, and draws back what strays near the tube's edge."""
        stage = Stage(0, SMOOTHING * self.tube.radius, 3, 0.7, 1.0)
        return anneal(path, AmbientMetric(self.tube, self.spheres), [stage], self._sound)

    def _sound(self, path: np.ndarray) -> np.ndarray:
        positions = path[:, :3]
        clear = (self.spheres.gaps(positions[:-1], positions[1:]) >= 0).all(axis=1)
        return clear & (self.tube.deviations(positions) <= self.tube.radius)

    def _end(
        self,
        given: ArrayLike,
        name: str,
        unknown: type[errors.PlanningError],
        blocked: type[errors.PlanningError],
    ) -> np.ndarray:
        try:
            pose = np.array(given, float)
            if pose.shape not in ((3,), (7,)):
                raise ValueError
            pose = unit_poses(pose[None])[0]
        except errors.InputError as error:
            raise errors.InvalidRequest(f"the {name} {error}") from None
        except (TypeError, ValueError):
            raise errors.InvalidRequest(
                f"the {name} must be x y z, or x y z and a quaternion as x y z w, not {given!r}"
            ) from None
        position, name = pose[None, :3], f"the {name} {written(pose)}"
        if (away := norms(self.tube.offsets(position))[0]) > self.tube.radius:
            raise unknown(
                f"{name} is {away:.3f} m from the demonstrations, and max_deviation is "
                f"{self.tube.radius:g} m"
            )
        if (gaps := self.spheres.gaps(position, position)[0]).min(initial=0) < 0:
            raise blocked(
                f"at {name} the tool is {-gaps.min():.3f} m into "
                f"{self.spheres.named(gaps.argmin())}"
            )
        if len(pose) == self.tube.poses.shape[1] == 7:
            self._check_rotations(position, pose[None, 3:], f"at {name}", unknown)
        return pose

    def _check_rotations(
        self, positions: np.ndarray, turns: np.ndarray, where: str, refusal: type[Exception]
    ) -> None:
        angles, limit = self.tube.rotations(positions, turns), self.settings.max_rotation
        if angles.max() > limit:
            raise refusal(
                f"{where.format(written(positions[angles.argmax()]))} the tool is turned "
                f"{np.degrees(angles.max()):.0f}° from all that was shown there, and max_rotation "
                f"is {limit:g} rad ({np.degrees(limit):.0f}°)"
            )

    def _proved(
        self, path: np.ndarray, ends: tuple[np.ndarray, np.ndarray], codes: np.ndarray
    ) -> Motion:
        """Whatever made the path, nothing is returned that fails here."""
        positions, radius = path[:, :3].copy(), self.tube.radius
        positions[[0, -1]] = [end[:3] for end in ends]
        gaps = self.spheres.gaps(positions[:-1], positions[1:])
        deviations = self.tube.deviations(positions)
        if not (gaps.min(initial=0) >= 0 and deviations.max() <= radius):
            step = gaps.min(axis=1).argmin() if gaps.min(initial=0) < 0 else deviations.argmax()
            within = f"within max_deviation, {radius:g} m, of the demonstrations"
            if (gaps[step] < self.spheres.radii).any():
                raise errors.Obstructed(
                    f"no way past {self.spheres.named(gaps[step].argmin())} was found for a tool "
                    f"of radius {self.settings.tool_radius:g} m, {within}"
                )
            raise errors.NoRoute(f"near {written(positions[step])} no way was found {within}")
        turns = _orientations(path, ends)
        if turns is not None and path.shape[1] > 3:
            self._check_rotations(positions, turns, "on the way, at {},", errors.NoRoute)
        clearance = float(gaps.min(initial=np.inf))
        return Motion(positions, turns, float(deviations.max()), clearance, codes)


def _orientations(path: np.ndarray, ends: tuple[np.ndarray, np.ndarray]) -> np.ndarray | None:
    """The skill's own; or else an even turn between those that were asked for."""
    asked = [end[3:] for end in ends if len(end) == 7]
    if path.shape[1] > 3:
        turns = quaternions_of(path)
    elif asked:
        along = arc_lengths(path) + 1e-9 * np.arange(len(path))
        turns = Slerp([0, along[-1]], Rotation.from_quat([asked[0], asked[-1]]))(along).as_quat()
    else:
        return None
    return -turns if len(ends[0]) == 7 and turns[0] @ asked[0] < 0 else turns
