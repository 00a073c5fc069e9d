"""Place a LaserScan in the global frame, each beam at its own time."""

from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.geometry import pair
from ..core.scan import Scan
from .mounting import Mounting, SensorSettings

KNOTS = 5  # poses through a sweep; the middle one becomes the scan's
MOST_BODY_TILT = np.radians(10)  # A laser tilted further sees floor or ceiling, not walls.
LONGEST_SWEEP = 1.0  # s


def sweep_times(message: Any, stamp: float) -> np.ndarray:
    """The times at which `place_scan` needs the robot's pose. The stamp is the first beam's."""
    if len(message.ranges) == 0 or not message.range_min < message.range_max:
        raise InputError("it has no beams, or its range_max is not above its range_min")
    sweep = float(message.time_increment) * (len(message.ranges) - 1)
    if not abs(sweep) <= LONGEST_SWEEP:  # Some drivers put the whole period there.
        sweep = float(message.scan_time) if 0 < message.scan_time <= LONGEST_SWEEP else 0.0
    return stamp + sweep * np.linspace(0, 1, KNOTS if sweep else 1)


def place_scan(
    message: Any,
    mounting: Mounting,
    times: np.ndarray,
    bodies: np.ndarray,
    settings: SensorSettings,
) -> Scan:
    """The message as a scan in the global frame.

    `bodies` has the robot's x, y, yaw and tilt at each of `sweep_times`.

    The result is what a laser at rest in the middle of the sweep would have seen.
    """
    if mounting.tilt > settings.laser_max_tilt:
        raise InputError(f"the laser is tilted by {mounting.tilt:.2f} rad, over laser_max_tilt")
    if bodies[:, 3].max() > MOST_BODY_TILT:
        raise InputError("the robot was not level")
    ranges, middle = np.array(message.ranges, float), len(times) // 2
    angles = message.angle_min + message.angle_increment * np.arange(len(ranges))
    angles = -angles if mounting.upside_down else angles
    yaws = np.unwrap(bodies[:, 2])
    origins = bodies[:, 0] + 1j * bodies[:, 1] + mounting.offset * np.exp(1j * yaws)
    pose = *pair(origins[middle]), yaws[middle] + mounting.yaw
    knots, beams = np.linspace(0, 1, len(times)), np.linspace(0, 1, len(ranges))
    angles = angles + np.interp(beams, knots, yaws - yaws[middle])
    shifts = np.interp(beams, knots, origins - origins[middle]) * np.exp(-1j * pose[2])

    low, high = float(message.range_min), float(message.range_max)
    echoed = (ranges > 0) & (ranges >= low) & (ranges < high)
    ends = ranges[echoed] + shifts[echoed] * np.exp(-1j * angles[echoed])
    ranges[echoed] = np.abs(ends).clip(low, np.nextafter(high, 0))
    angles[echoed] += np.angle(ends)
    return Scan(
        ranges, angles, pose, float(times[middle]), low, high, tuple(bodies[middle, :3]),
        sensor=message.header.frame_id.lstrip("/"),
        height=float(mounting.position[2]),
        blur=float(np.abs(shifts).max()),
    )  # fmt: skip
