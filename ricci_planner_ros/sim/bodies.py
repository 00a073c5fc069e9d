"""The simulators' robots, as the settings that describe each."""

from typing import Any

RECTANGLE = [[-0.2, -0.2], [0.6, -0.2], [0.6, 0.2], [-0.2, 0.2]]  # m, about the middle of the axle
TURNING_RADIUS = 0.8  # m

ROBOTS: dict[str, dict[str, Any]] = {
    "round": {"robot_radius": 0.2},
    "rectangle": {"footprint": str(RECTANGLE)},
    "car": {"footprint": str(RECTANGLE), "minimum_turning_radius": TURNING_RADIUS},
}
