"""The planner's settings."""

from dataclasses import dataclass

from .body_settings import BodySettings
from .errors import InputError
from .margins import Margins
from .schema import setting

USUAL_CLEARANCE = 0.95  # robot radii; just under what one pass proves


@dataclass(frozen=True)
class Settings(BodySettings):
    """Only `robot_radius` or `footprint` must be given; the other lengths derive from it."""

    allow_reversing: bool = setting(
        False, "A robot with a footprint or a turning radius may drive backwards."
    )
    min_clearance: float | None = setting(
        None,
        "Least clearance that a certified path proves, from 0.5 to 4 robot radii. Unset: 0.95.",
        "m", 0.01, 20.0,
    )  # fmt: skip
    tolerance: float | None = setting(
        None,
        "How far from a goal off proven ground the path may end. Unset: 1.25 robot radii, and "
        "under Nav2 at least 0.5 m.",
        "m", 0.0, 20.0,
    )  # fmt: skip
    max_planning_time: float = setting(
        5.0, "A request that takes longer is refused.", "s", 1e-6, 3600.0
    )
    path_spacing: float = setting(
        0.05, "Distance between path points; never more than half a robot radius.", "m", 0.005, 1.0
    )
    max_samples: int = setting(
        2_000_000,
        "Cap on the memory. At the cap new ground is declined and nothing known is lost.",
        "samples", 1, 100_000_000,
    )  # fmt: skip
    max_history: float = setting(
        200.0,
        "Cap on the recordings. Past it a robot's oldest are folded into one, which keeps what "
        "they taught but can only be dropped whole.",
        "MB", 0.001, 1e5,
    )  # fmt: skip
    allow_unknown: bool = setting(
        False, "Bridge gaps in proven ground. Such a plan is not certified and names its gaps."
    )
    scan_range: float | None = setting(
        None, "How far from the laser a scan counts. Unset: 20 robot radii.", "m", 0.1, 100.0
    )
    scan_margin: float = setting(
        0.05, "Allowance for range and pose error at the edge of a scan.", "m", 0.0, 1.0
    )
    scan_inf_is_free: bool = setting(
        False,
        "Take beams with no echo (+inf, range_max or 0) as open space. Right for simulated lasers; "
        "real ones also get no echo from glass and black surfaces.",
    )
    hit_lifetime: float = setting(
        30.0, "A laser hit that is not seen again blocks the way for this long.", "s", 0.1, 1e6
    )
    max_obstacle_points: int = setting(
        200_000,
        "Cap on laser hits (the oldest go first), and separately on the outline points of discs "
        "and polygons (more are refused).",
        "points", 100, 10_000_000,
    )  # fmt: skip
    prefer_traffic: bool = setting(False, "Prefer to drive the way that traffic has gone.")
    one_way: bool = setting(
        False, "Never drive against a lane: ground driven at least three times, nearly all one way."
    )
    use_costs: bool = setting(
        False, "Minimise the time or energy that tracks recorded, instead of length."
    )
    max_slope: float | None = setting(
        None,
        "Limit on the rise of the potential per metre: height where tracks gave it, else the "
        "potential fitted to their costs. Unset: no limit.",
        "1/m", 0.001, 1e6,
    )  # fmt: skip
    require_return: bool = setting(False, "Refuse goals that the robot could not return from.")

    def __post_init__(self) -> None:
        super().__post_init__()
        low, high = 0.5 * self.robot_radius, 4 * self.robot_radius
        if not low <= self.required_clearance <= high:
            raise InputError(
                f"min_clearance must be from 0.5 to 4 robot radii ({low:g} to {high:g} m), "
                f"not {self.min_clearance:g}"
            )

    @property
    def required_clearance(self) -> float:
        return (
            USUAL_CLEARANCE * self.robot_radius
            if self.min_clearance is None
            else self.min_clearance
        )

    @property
    def margins(self) -> Margins:
        return Margins.around(self.robot_radius, self.required_clearance)

    @property
    def lattice_pitch(self) -> float:
        """Metres between lattice points. Finer costs memory; coarser misses tight doors."""
        return self.robot_radius / 2

    @property
    def point_spacing(self) -> float:
        return min(self.path_spacing, self.robot_radius / 2)

    @property
    def goal_tolerance(self) -> float:
        return 1.25 * self.robot_radius if self.tolerance is None else self.tolerance

    @property
    def scan_reach(self) -> float:
        return 20 * self.robot_radius if self.scan_range is None else self.scan_range

    @property
    def directed(self) -> bool:
        """Whether the cost of a step depends on its direction."""
        return self.prefer_traffic or self.one_way or self.use_costs or self.max_slope is not None
