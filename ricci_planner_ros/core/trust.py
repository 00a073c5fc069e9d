"""How far a localiser is believed."""

from dataclasses import dataclass

from .schema import Checked, setting

JUMP_SPEED = 3.0  # m/s


@dataclass(frozen=True)
class TrustSettings(Checked):
    jump_speed: float = setting(
        JUMP_SPEED,
        "A faster step is a jump of localisation, unless it is part of steady motion.",
        "m/s",
        0.01,
        100.0,
    )
    max_pose_stddev: float = setting(
        1.0,
        "Nothing is learned while localisation reports a larger standard deviation of position, "
        "unless the scans fit a map.",
        "m", 0.001, 1000.0,
    )  # fmt: skip
    sure_pose_stddev: float | None = setting(
        None,
        "Above this standard deviation, only what something else confirms is learned. "
        "Unset: 2 robot radii.",
        "m", 0.001, 1000.0,
    )  # fmt: skip
    correction_window: float = setting(
        300.0,
        "What this much of the latest driving taught is moved or dropped when the localiser "
        "corrects itself.",
        "s", 0.0, 3600.0,
    )  # fmt: skip
    frame_is_fixed: bool = setting(
        False,
        "The frame is the same on every run, as with GPS. A saved memory is then used until the "
        "scans contradict it, and not only once they confirm it.",
    )
    min_z: float | None = setting(
        None, "Lower poses are on another storey, and teach nothing.", "m", -1e4, 1e4
    )
    max_z: float | None = setting(None, "The same for higher poses.", "m", -1e4, 1e4)

    def sure_limit(self, robot_radius: float) -> float:
        return min(self.sure_pose_stddev or 2 * robot_radius, self.max_pose_stddev)
