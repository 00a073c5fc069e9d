"""The path follower's settings."""

from dataclasses import dataclass

from ..core.body_settings import BodySettings
from ..core.schema import setting


@dataclass(frozen=True)
class ControlSettings(BodySettings):
    max_speed: float = setting(0.4, "Limit on speed.", "m/s", 0.02, 3.0)
    max_turn_rate: float = setting(1.5, "Limit on turning speed.", "rad/s", 0.05, 10.0)
    max_acceleration: float = setting(
        0.8, "Limit on speeding up and on braking. The base must manage it.", "m/s²", 0.05, 10.0
    )
    max_turn_acceleration: float = setting(3.0, "The same limit for turning.", "rad/s²", 0.1, 50.0)
    corner_cut: float = setting(
        0.007, "How far the robot may aim inside a bend. More is faster.", "m", 0.002, 0.5
    )
    max_path_error: float | None = setting(
        None,
        "A path that starts further away is rejected, and a robot that strays further stops. "
        "Unset: 1.25 robot radii.",
        "m", 0.01, 10.0,
    )  # fmt: skip
    xy_goal_tolerance: float = setting(
        0.05, "This near the goal the robot makes no further attempt to get nearer.", "m", 0.01, 2.0
    )
    yaw_goal_tolerance: float = setting(
        0.03, "How near the goal's heading the final turn ends.", "rad", 0.005, 3.2
    )
    progress_timeout: float = setting(
        10.0,
        "The drive fails if the robot gets no nearer for this long, plus the time of a full turn.",
        "s", 0.1, 3600.0,
    )  # fmt: skip
    obstacle_margin: float = setting(
        0.01, "A laser hit this near the body's swept area is in the way.", "m", 0.0, 2.0
    )
    stop_distance: float = setting(0.1, "How far short of such a hit to stop.", "m", 0.02, 5.0)

    @property
    def path_error_limit(self) -> float:
        return 1.25 * self.robot_radius if self.max_path_error is None else self.max_path_error
