"""Draw a robot: its body, its sensors, its pose error, its map and its settings."""

import math
from dataclasses import dataclass

import numpy as np

from ricci_planner_ros.sim.bodies import RECTANGLE, TURNING_RADIUS

from .geometry import pick
from .sensors import Camera, Laser

DISC_RADII = (0.15, 0.2, 0.2, 0.3, 0.4)  # m
DISC_ERROR = 0.75  # robot radii of pose error that docs/method.md says a disc tolerates
BODY_ERROR = 0.5  # robot radii for a footprint, which has no stated tolerance
FLOOR_MAP = "a map learned as floor"
WALL_MAP = "a map of walls only"


@dataclass(frozen=True, eq=False)
class Body:
    name: str
    radius: float  # m, of the inscribed circle
    corners: np.ndarray | None = None  # None for a disc
    turning_radius: float = 0.0  # m
    reverses: bool = False

    @property
    def reach(self):
        """Metres from the origin to the furthest part."""
        return self.radius if self.corners is None else float(np.hypot(*self.corners.T).max())

    def swing(self, bend_radius):
        """Metres that the body reaches outside its lane in a bend."""
        if self.corners is None:
            return self.radius
        x, y = np.abs(self.corners.T)
        return float(np.hypot(x, bend_radius + y).max()) - bend_radius

    @property
    def keywords(self):
        if self.corners is None:
            return {"robot_radius": self.radius}
        return {
            "footprint": self.corners.tolist(),
            "minimum_turning_radius": self.turning_radius,
            "allow_reversing": self.reverses,
        }


@dataclass(frozen=True)
class Robot:
    body: Body
    sensors: tuple
    pose_error: float  # m, the standard deviation along each axis
    map: str  # FLOOR_MAP, WALL_MAP, or empty

    def __str__(self):
        sensors = " and ".join(map(str, self.sensors)) or "no sensor"
        error = f"{self.pose_error:.2f} m of pose error"
        return f"{self.body.name}, {sensors}, {error}, {self.map or 'no map'}"


def draw_robot(rng):
    body = draw_body(rng)
    most = body.radius * (DISC_ERROR if body.corners is None else BODY_ERROR)
    error = pick(rng, [0.0, 0.0, 0.0, rng.uniform(0.1, 1) * most, most, most])
    known = pick(rng, ["", "", "", FLOOR_MAP, WALL_MAP])
    return Robot(body, draw_sensors(rng, body), error, known)


def draw_body(rng):
    if rng.random() < 2 / 3:
        radius = pick(rng, DISC_RADII)
        return Body(f"a disc of {radius} m", radius)
    name, turning_radius = pick(rng, [("a rectangle", 0.0), ("a car", TURNING_RADIUS)])
    reverses = pick(rng, [False, True])
    name += " that reverses" if reverses else ""
    corners = np.array(RECTANGLE)
    return Body(name, float(np.abs(corners).min()), corners, turning_radius, reverses)


def draw_sensors(rng, body):
    fan = math.radians(pick(rng, [87, 180, 270, 360, 360]))
    laser = Laser(fan, reach=body.radius * pick(rng, [10, 40, 60]))
    return pick(rng, [(), (), (), (laser,), (laser,), (laser,), (Camera(),), (laser, Camera())])


def draw_settings(rng, body):
    """Keywords for the planner. `max_planning_time` keeps its default."""
    r = body.radius
    return {
        "allow_unknown": rng.random() < 0.5,
        "min_clearance": pick(rng, [None] * 7 + [0.6 * r, 0.95 * r, 1.2 * r]),
        "tolerance": pick(rng, [None, None, None, 0.5 * r, 2.5 * r]),
        "one_way": rng.random() < 0.15,
        "prefer_traffic": rng.random() < 0.1,
        "require_return": rng.random() < 0.15,
        "scan_inf_is_free": rng.random() < 0.2,
    }
