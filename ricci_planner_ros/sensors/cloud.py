"""Place a PointCloud2 in the global frame, thinned to one ray in each small bin of direction."""

from typing import Any

import numpy as np

from ..core.arrays import best_per_group
from ..core.errors import InputError
from ..core.geometry import pair
from ..core.scan import CLOUD_BIN, Cloud
from .mounting import Mounting, SensorSettings

FLOATS = {7: "f4", 8: "f8"}  # by PointField's datatype
BINS_A_TURN = 2 * round(np.pi / CLOUD_BIN) + 3


def place_cloud(
    message: Any, mounting: Mounting, time: float, body: np.ndarray, settings: SensorSettings
) -> Cloud:
    """The message as a cloud in the global frame. `body` begins with the robot's x, y and yaw."""
    rays = _points_of(message) @ mounting.axes.T
    flat, heights = np.hypot(rays[:, 0], rays[:, 1]), rays[:, 2] + mounting.position[2]
    bearings = np.arctan2(rays[:, 1], rays[:, 0])
    solid = (heights >= settings.cloud_min_height) & (heights <= settings.cloud_max_height)
    bins = np.rint([np.arctan2(rays[:, 2], flat) / CLOUD_BIN, bearings / CLOUD_BIN]).astype(int)
    # In each bin the nearest obstacle, or else the furthest point.
    rank = np.where(solid, flat, 2 * flat.max(initial=0) + 1 - flat)
    kept = best_per_group(bins[0] * BINS_A_TURN + bins[1], rank)
    origin = complex(*body[:2]) + mounting.offset * np.exp(1j * body[2])
    return Cloud(
        flat[kept], bearings[kept], (*pair(origin), body[2]), time, body=tuple(body[:3]),
        sensor=message.header.frame_id.lstrip("/"), height=float(mounting.position[2]),
        end_heights=heights[kept], solid=solid[kept],
    )  # fmt: skip


def _points_of(message: Any) -> np.ndarray:
    """(n, 3) in the sensor's frame, less those that stand for no echo."""
    fields = {field.name: field for field in message.fields if field.datatype in FLOATS}
    if not fields.keys() >= set("xyz"):
        raise InputError("it has no floating-point fields x, y and z")
    order = ">" if message.is_bigendian else "<"
    try:
        axes = [
            np.ndarray(
                (message.height, message.width), order + FLOATS[fields[name].datatype],
                message.data, fields[name].offset, (message.row_step, message.point_step),
            ).ravel()
            for name in "xyz"
            if message.height * message.width
        ]  # fmt: skip
    except (TypeError, ValueError) as error:
        raise InputError("its data is shorter than its size says") from error
    points = np.array(axes, float).reshape(3, -1).T
    return points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
