"""What RViz and Nav2 are shown. Each message has a bounded size, however large the memory."""

import array

import numpy as np
from geometry_msgs.msg import Point, Point32, PolygonStamped
from nav2_msgs.msg import Costmap
from nav_msgs.msg import OccupancyGrid, Path
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ...core.geometry import Rigid, from_xy
from ...core.metric.conformal import CONTRAST
from ...core.plan import Plan
from ...views import Picture, field_picture, lanes
from ..messages import LATCHED, to_pose, to_stamp
from ..poses import RobotPose
from .context import Context, public_name

MAX_SIDE = 512  # pixels
MAX_POINTS = 50_000
MAX_ARROWS = 2000
MAX_MARKS = 10_000
HIGHEST_FREE, INSCRIBED, LETHAL, UNKNOWN = 252, 253, 254, 255  # Nav2's costs
ORANGE, BLUE, GREEN, RED = (1.0, 0.5, 0.0), (0.1, 0.4, 0.9), (0.1, 0.6, 0.4), (0.8, 0.1, 0.2)


class Visualization:
    """Every method runs on the worker. Nothing is drawn for a topic that nobody reads."""

    def __init__(self, context: Context) -> None:
        self._context, self._planner = context, context.planner
        self._plan = context.publisher(Path, public_name(context.role, "plan"), 1)
        self._unproven = context.publisher(Marker, "~/unproven", LATCHED)
        self._changes = context.publisher(MarkerArray, "~/recording_changes", LATCHED)
        costmap_topic = public_name(context.role, "global_costmap/costmap_raw")
        self._footprint = context.publisher(
            PolygonStamped, public_name(context.role, "global_costmap/published_footprint"), LATCHED
        )
        self._views = [
            (context.publisher(kind, topic, LATCHED), draw)
            for kind, topic, draw in (
                (OccupancyGrid, "~/field", self._field),
                (OccupancyGrid, public_name(context.role, "global_costmap/costmap"), self._field),
                (Costmap, costmap_topic, self.costmap),
                (PointCloud2, "~/known_samples", self._samples),
                (Marker, "~/lanes", self._lanes),
            )
        ]
        self._shown: dict[str, object] = {}
        self._was_unproven = False

    def show_plan(self, path: Path, legs: list[Plan]) -> None:
        if self._plan.get_subscription_count():
            self._plan.publish(path)
        self.show_unproven(legs)

    def show_unproven(self, legs: list[Plan]) -> None:
        stretches = [
            from_xy(leg.points[first : last + 1]) for leg in legs for first, last in leg.unproven
        ]
        if stretches or self._was_unproven:
            segments = [np.column_stack([points[:-1], points[1:]]).ravel() for points in stretches]
            self._unproven.publish(self._lines(np.concatenate([[], *segments]), ORANGE))
        self._was_unproven = bool(stretches)

    def show_recording(self, name: str) -> str:
        """Publish what a recording changes, and say how much that is."""
        changes, markers = self._planner.compare_recording(name), MarkerArray()
        for kind, colour in zip(changes._fields, (BLUE, GREEN, RED, ORANGE), strict=True):
            xy = getattr(changes, kind)
            marker = self._lines(from_xy(xy[:: len(xy) // MAX_MARKS + 1]), colour)
            marker.ns, marker.type, marker.scale.y = kind, Marker.POINTS, marker.scale.x
            markers.markers.append(marker)
        self._changes.publish(markers)
        counts = zip(changes._fields, map(len, changes), strict=True)
        return ", ".join(f"{kind}: {count} points" for kind, count in counts)

    def update(self) -> None:
        if self._footprint.get_subscription_count() and (pose := self._context.poses.latest()):
            self._footprint.publish(self._body_at(pose))
        version = self._planner.revision, self._planner.model.builds
        for publisher, draw in self._views:
            if publisher.get_subscription_count() and self._shown.get(publisher.topic) != version:
                publisher.publish(draw())
                self._shown[publisher.topic] = version

    def costmap(self) -> Costmap:
        picture, costs = self._costs()
        message = Costmap(header=self._context.header(), data=array.array("B", costs.tobytes()))
        about = message.metadata
        about.layer, about.update_time = "ricci", message.header.stamp
        about.size_y, about.size_x = costs.shape
        about.resolution, about.origin = picture.resolution, to_pose(*picture.origin)
        return message

    def _body_at(self, pose: RobotPose) -> PolygonStamped:
        """Nav2 takes it back to the robot's frame by the transform at its stamp."""
        body = PolygonStamped(header=self._context.header())
        body.header.stamp = to_stamp(pose.time)
        outline = self._planner.settings.shape.outline()[:-1]
        corners = Rigid.between((0, 0, 0), pose.planar).of_points(outline).tolist()
        body.polygon.points = [Point32(x=corner.real, y=corner.imag) for corner in corners]
        return body

    def _costs(self) -> tuple[Picture, np.ndarray]:
        picture = field_picture(self._planner, MAX_SIDE)
        costs = (picture.omega / CONTRAST * HIGHEST_FREE).clip(0, HIGHEST_FREE).astype(np.uint8)
        # A pixel's middle may be tighter than the proven line that crosses it.
        passable = self._planner.settings.required_clearance - picture.resolution / np.sqrt(2)
        costs[picture.clearance < passable] = INSCRIBED
        costs[picture.clearance == 0] = UNKNOWN
        costs[picture.blocked] = LETHAL
        return picture, costs

    def _field(self) -> OccupancyGrid:
        picture, costs = self._costs()
        scale = np.array([*np.linspace(0, 98, HIGHEST_FREE + 1), 99, 100, -1]).astype(np.int8)
        cells = array.array("b", scale[costs].tobytes())
        grid = OccupancyGrid(header=self._context.header(), data=cells)
        grid.info.height, grid.info.width = costs.shape
        grid.info.resolution, grid.info.origin = picture.resolution, to_pose(*picture.origin)
        return grid

    def _samples(self) -> PointCloud2:
        xy = self._planner.samples
        xyz = np.pad(xy[:: len(xy) // MAX_POINTS + 1], [(0, 0), (0, 1)]).astype("<f4")
        return PointCloud2(
            header=self._context.header(),
            height=1,
            width=len(xyz),
            fields=[
                PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
                for i, name in enumerate("xyz")
            ],
            point_step=12,
            row_step=12 * len(xyz),
            data=array.array("B", xyz.tobytes()),
            is_dense=True,
        )

    def _lanes(self) -> Marker:
        places, directions, _ = lanes(self._planner)
        every = len(places) // MAX_ARROWS + 1
        reach = from_xy(directions[::every]) * self._planner.settings.robot_radius
        tail, tip = from_xy(places[::every]) - reach, from_xy(places[::every]) + reach
        barbs = tip - reach * (0.8 + 0.4j), tip - reach * (0.8 - 0.4j)
        return self._lines(np.column_stack([tail, tip, barbs[0], tip, barbs[1], tip]).ravel(), BLUE)

    def _lines(self, ends: np.ndarray, colour: tuple[float, float, float]) -> Marker:
        marker = Marker(header=self._context.header(), type=Marker.LINE_LIST, pose=to_pose(0, 0))
        marker.action = Marker.ADD if len(ends) else Marker.DELETE
        marker.scale.x = self._planner.settings.robot_radius / 4
        marker.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
        marker.points = [Point(x=end.real, y=end.imag, z=0.01) for end in ends.tolist()]
        return marker
