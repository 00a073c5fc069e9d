"""What nav2.launch.py makes of a user's Nav2 parameters, now that there is no global costmap."""

from copy import deepcopy
from typing import Any, NamedTuple

from ..core.errors import InputError


class Server(NamedTuple):
    package: str
    executable: str
    needs_section: bool = False  # Not every release has it, and it has no usable defaults.


SERVERS = {  # in the order of activation
    "controller_server": Server("nav2_controller", "controller_server"),
    "smoother_server": Server("nav2_smoother", "smoother_server"),
    "route_server": Server("nav2_route", "route_server", True),
    "behavior_server": Server("nav2_behaviors", "behavior_server"),
    "velocity_smoother": Server("nav2_velocity_smoother", "velocity_smoother"),
    "collision_monitor": Server("nav2_collision_monitor", "collision_monitor", True),
    "bt_navigator": Server("nav2_bt_navigator", "bt_navigator"),
    "waypoint_follower": Server("nav2_waypoint_follower", "waypoint_follower"),
    "docking_server": Server("opennav_docking", "opennav_docking", True),
    "following_server": Server("opennav_following", "opennav_following", True),
}


class Nav2Stack:
    """Nav2's servers without its planner. `parameters` is the file to launch them with."""

    def __init__(self, parameters: Any) -> None:
        if not isinstance(parameters, dict) or _section(parameters, "bt_navigator") is None:
            raise InputError("Nav2's parameter file has no top-level bt_navigator section")
        self.parameters = deepcopy(parameters)
        self.servers = [
            name
            for name, server in SERVERS.items()
            if not server.needs_section or _section(parameters, name) is not None
        ]
        self._smoothed = "cmd_vel"
        if (monitor := _section(self.parameters, "collision_monitor")) is not None:
            # Its default differs between releases.
            self._smoothed = monitor.setdefault("cmd_vel_in_topic", "cmd_vel_smoothed")
        self.keepout_info_topics: list[str] = []
        self._rehouse_filters()

    def remappings(self, server: str) -> list[tuple[str, str]]:
        """Commands pass through the smoother, and then the collision monitor if it runs."""
        if server == "velocity_smoother":
            return [("cmd_vel", "cmd_vel_nav"), ("cmd_vel_smoothed", self._smoothed)]
        if server in ("controller_server", "behavior_server"):
            return [("cmd_vel", "cmd_vel_nav")]
        return []

    def _rehouse_filters(self) -> None:
        """The planner obeys keep-outs. Speed zones and the like move to the local costmap."""
        costmap = _section(self.parameters, "global_costmap") or {}
        local = _section(self.parameters, "local_costmap")
        for name in (*costmap.get("filters", ()), *costmap.get("plugins", ())):
            own = _settings_of(costmap, name)
            if own.get("enabled") is False or "filter_info_topic" not in own:
                continue
            if "Keepout" in own.get("plugin", ""):
                self.keepout_info_topics.append(own["filter_info_topic"])
            elif local is None:
                raise InputError(
                    f"global_costmap's {name} needs a local_costmap section to move to"
                )
            elif own not in (_settings_of(local, other) for other in local.get("filters", ())):
                local["filters"] = [*local.get("filters", ()), f"global_{name}"]
                local[f"global_{name}"] = own


def _section(tree: dict[str, Any], node: str) -> dict[str, Any] | None:
    """A node's parameters. A costmap's lie under its name twice."""
    for key, inner in tree.items():
        if str(key).split("/")[-1] == node and isinstance(inner, dict):
            return inner["ros__parameters"] if "ros__parameters" in inner else _section(inner, node)
    return None


def _settings_of(costmap: dict[str, Any], layer: str) -> dict[str, Any]:
    """ROS reads nested keys and dotted ones alike."""
    dotted = {k.partition(".")[2]: v for k, v in costmap.items() if k.startswith(f"{layer}.")}
    return costmap.get(layer, {}) | dotted
