"""The node's parameters, from the plugin's section of the user's file and from the costmap."""

from typing import Any

import numpy as np
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message

from ...core.errors import InputError
from .link import Frame

ROLE = {"autostart": False, "beside_nav2": True, "use_goal_pose": False}
ROUND_CORNERS = 16  # that Nav2 makes of robot_radius


def parameters_of(setup: Frame) -> dict[str, Any]:
    event = deserialize_message(setup.data, ParameterEvent)
    user, costmap = (
        {p.name.removeprefix(f"{event.node}."): Parameter.from_parameter_msg(p).value for p in part}
        for part in (event.new_parameters, event.changed_parameters)
    )
    user.pop("plugin", None)
    for name, value in (costmap | ROLE).items():
        if user.get(name, value) != value:
            raise InputError(f"{event.node}.{name} must be left out: under Nav2 it is {value!r}")
    body = (
        {}
        if user.keys() & {"robot_radius", "footprint"}
        else _body(setup.numbers[1:].reshape(-1, 2))
    )
    return {"seed_from_map": bool(setup.numbers[0])} | body | user | costmap | ROLE


def _body(corners: np.ndarray) -> dict[str, Any]:
    radii = np.hypot(*corners.T)
    if len(corners) == ROUND_CORNERS and np.ptp(radii) < 1e-6:
        return {"robot_radius": round(float(radii[0]), 6)}
    return {"footprint": str(corners.round(6).tolist())}
