"""The settings that only the planner node has."""

from dataclasses import dataclass, replace

from ...core.schema import Checked, setting
from ...core.settings import Settings
from ...core.shapes import Disc, Polygon
from ...core.trust import TrustSettings
from ...formats.options import region_of
from ..poses import PoseSettings
from ..scans import LaserSettings

NAV2_TOLERANCE = 0.5  # m, as NavFn has it


@dataclass(frozen=True)
class RoleSettings(Checked):
    autostart: bool = setting(
        True, "Configure and activate at start. Turn off under a lifecycle manager."
    )
    use_goal_pose: bool = setting(
        True, "Take goal_pose as an order to drive. Turn off under Nav2, which listens there too."
    )
    beside_nav2: bool = setting(
        False, "Serve under the node's own name, so that Nav2's planner_server can run as well."
    )

    def planning(self, settings: Settings) -> Settings:
        """Nav2 gives up a drive, with no recovery, if a goal is refused as occupied."""
        if self.use_goal_pose or settings.tolerance is not None:
            return settings
        return replace(settings, tolerance=max(settings.goal_tolerance, NAV2_TOLERANCE))


@dataclass(frozen=True)
class SourceSettings(Checked):
    memory_file: str = setting(
        "", "Where the memory is loaded from and saved to. Unset: it ends with the node."
    )
    site: str = setting("", "A name for this place. A memory of another site is refused.")
    fleet_folder: str = setting(
        "", "A shared or synced folder, through which robots share their recordings."
    )
    robot_name: str = setting(
        "", "The name on this robot's recordings. Unset: the computer's and the node's."
    )
    samples_file: str = setting("", "A pose table, bag, map or memory to learn from at start.")
    samples_are_track: bool = setting(False, "The rows of samples_file are in driving order.")
    samples_columns: str = setting(
        "", "The columns of samples_file, as for ricci-planner's --columns. Unset: by their names."
    )
    samples_datum: str = setting(
        "",
        "navsat_transform's datum, as LAT,LON,YAW, for a samples_file of latitudes and longitudes.",
    )
    samples_radius: float | None = setting(
        None,
        "Radius of whatever left the samples of samples_file and of the samples topic. "
        "Unset: the robot's.",
        "m", 0.02, 5.0,
    )  # fmt: skip
    use_map: bool = setting(
        True, "If there is a map topic, take its walls as hard limits and check scans against it."
    )
    seed_from_map: bool = setting(False, "Learn the free cells of the first message on map.")
    record_height: bool = setting(
        False, "Learn heights from the poses' z. Only for a localiser that measures it in 3-D."
    )
    use_scan: bool = setting(True, "Use the lasers of scan_topics. A robot with none turns it off.")
    cloud_topics: str = setting(
        "cloud", "The PointCloud2 topics that show obstacles, with commas between."
    )
    keepout_info_topics: str = setting(
        "keepout_costmap_filter_info, costmap_filter_info",
        "Nav2's CostmapFilterInfo topics, with commas between. Each keep-out mask that they name "
        "is obeyed, as keepout_filter_mask is.",
    )
    odometry_is_global: bool = setting(
        False,
        "Plan on a saved memory although global_frame is fixed to odometry. Only for a simulator, "
        "or a robot that always starts in one place.",
    )


@dataclass(frozen=True)
class OperationSettings(Checked):
    save_period: float = setting(
        60.0, "Wall time between saves, if anything new was learned.", "s", 0.1, 86_400.0
    )
    goal_patience: float = setting(
        45.0, "A goal_pose is given up after this long without headway.", "s", 0.1, 86_400.0
    )
    dropped_scan_patience: float = setting(
        2.0,
        "Planning stops once every scan or cloud of one sensor has been dropped for this much "
        "wall time.",
        "s", 0.1, 86_400.0,
    )  # fmt: skip
    return_unproven_paths: bool = setting(
        False,
        "With allow_unknown, let Nav2 have paths that may cross walls. A Path cannot say "
        "that it is unproven, so its follower must avoid obstacles by itself.",
    )
    region_to_forget: str = setting(
        "", 'What forget_region forgets: "X Y RADIUS", or "X Y X Y X Y ..." for a polygon.'
    )
    recording: str = setting(
        "", "The name that begin_recording gives, and that show_recording and drop_recording take."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.region_to_forget:
            self.region()

    def region(self) -> Disc | Polygon:
        return region_of(self.region_to_forget, "region_to_forget")


GROUPS = (
    Settings, SourceSettings, OperationSettings, RoleSettings, PoseSettings, TrustSettings,
    LaserSettings,
)  # fmt: skip
