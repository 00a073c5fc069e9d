"""The choices that a user can make about reading a file."""

from dataclasses import dataclass

from ..core.datum import Datum
from ..core.errors import InputError
from ..core.schema import setting
from ..core.shapes import Disc, Polygon
from ..core.trust import TrustSettings
from ..sensors.mounting import SensorSettings

ROLES = ("x", "y", "id", "height", "cost", "time", "yaw", "lat", "lon")


@dataclass(frozen=True)
class ReadOptions(SensorSettings, TrustSettings):
    """`Learned.used` names those that had something to act on in a file."""

    track: bool = setting(
        False, "A table's rows are in driving order, so the ground between them was driven too."
    )
    columns: str = setting(
        "",
        "Table columns, by name or by number from 1: X,Y or X,Y,ID, where ID tells several people "
        "or robots apart; lat=COLUMN,lon=COLUMN for degrees. "
        "Add height=COLUMN or cost=COLUMN (time or energy used so far) to learn "
        "slopes and costs, and time=COLUMN (seconds) to tell steps from jumps. yaw=COLUMN or "
        "yaw=none overrules the headings that are found for a footprint. For a bag: "
        "height=z, cost=time, yaw=none.",
    )
    source_radius: float | None = setting(
        None,
        "Radius of whatever made the positions, such as a person. Unset: the robot's.",
        "m", 0.02, 5.0,
    )  # fmt: skip
    frame: str = setting("", "The global frame. Unset: the memory's, else the file's, else map.")
    topic: str = setting(
        "", "A bag's pose topic or tf topic. Unset: tf, else the only pose topic in the frame."
    )
    robot_base_frame: str = setting(
        "", "The robot's frame in a bag. Unset: base_link, else base_footprint."
    )
    scan_topic: str = setting(
        "", "A bag's laser topics, with commas between, or none. Unset: the only one."
    )
    cloud_topic: str = setting(
        "", "A bag's PointCloud2 topics, with commas between, or none. Unset: those on the robot."
    )
    datum: str = setting(
        "",
        "Where the frame's origin is, as navsat_transform has it: LAT,LON or LAT,LON,YAW. "
        "Unset: the memory's, else the first fix.",
    )
    local_cartesian: bool = setting(
        False, "Project onto the datum's tangent plane, as use_local_cartesian does, and not UTM."
    )
    map_topic: str = setting("", "A bag's map, whose walls are hard limits, or none. Unset: map.")
    trajectory_topic: str = setting(
        "", "A bag's SLAM graph or corrected Path, or none. Unset: those that the node reads."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _parse_columns(self.columns)
        self.stated_datum()

    def stated_datum(self) -> Datum | None:
        if not self.datum:
            return None
        try:
            latitude, longitude, yaw = (*map(float, self.datum.strip("[] ").split(",")), 0.0)[:3]
        except ValueError:
            raise InputError(f"datum must be LAT,LON or LAT,LON,YAW, not {self.datum!r}") from None
        return Datum(latitude, longitude, yaw, self.local_cartesian)

    @property
    def named_columns(self) -> dict[str, str]:
        """The user's column for each role that they gave."""
        return _parse_columns(self.columns)


def region_of(text: str, what: str) -> Disc | Polygon:
    try:
        numbers = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) == 3:
        return Disc((numbers[0], numbers[1]), numbers[2])
    if len(numbers) >= 6 and len(numbers) % 2 == 0:
        return Polygon(list(zip(numbers[::2], numbers[1::2], strict=True)))
    raise InputError(
        f'{what} must be "X Y RADIUS" or three or more corners "X Y X Y X Y", not {text!r}'
    )


def _parse_columns(text: str) -> dict[str, str]:
    named: dict[str, str] = {}
    unnamed_roles = iter(ROLES[:3])
    for part in text.split(",") if text else ():
        role, equals, column = (word.strip() for word in part.rpartition("="))
        role = role.lower() if equals else next(unnamed_roles, "")
        if role not in ROLES or role in named or not column:
            raise InputError(
                f"columns must be X,Y or X,Y,ID, or ROLE=COLUMN with each of {', '.join(ROLES)} "
                f"at most once, not {text!r}"
            )
        named[role] = column
    if named.keys() & {"x", "y", "lat", "lon"} not in (set(), {"x", "y"}, {"lat", "lon"}):
        raise InputError(f"columns must name both x and y, or both lat and lon, not {text!r}")
    return named
