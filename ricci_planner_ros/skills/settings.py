"""What a motion must keep to. A skill is saved with these, and they may change on loading."""

from dataclasses import dataclass

from ..core.schema import Checked, setting


@dataclass(frozen=True)
class SkillSettings(Checked):
    tool_radius: float = setting(
        0.01, "Radius of a ball about the tool's origin that holds all of it.", "m", 0.0, 1.0
    )
    max_deviation: float = setting(
        0.04, "How far a motion may be from the nearest demonstrated position.", "m", 0.002, 1.0
    )
    max_rotation: float = setting(
        0.8,
        "How far the tool may be turned from an orientation that was demonstrated within "
        "max_deviation.",
        "rad", 0.05, 3.15,
    )  # fmt: skip
