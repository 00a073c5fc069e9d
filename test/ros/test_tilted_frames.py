"""Markers, goals, samples, paths and masks that are not level reach the floor through 3-D."""

import math

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, Pose, PoseArray, PoseStamped, Quaternion, Vector3
from nav_msgs.msg import OccupancyGrid, Path
from planner_client import link, stamped
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.ros.messages import LATCHED
from ricci_planner_ros.ros.planner.placing import headings_of, shadow_of

HALF = math.sqrt(0.5)
ON_ITS_SIDE = Quaternion(x=HALF, w=HALF)
OPTICAL = Header(frame_id="optical")  # at (1, 0), with z to the east, x to the south and y down
HANGING = Header(frame_id="hanging")  # at the origin, with y to the south and z down


@pytest.fixture
def with_frames(graph, local):
    pytest.importorskip("tf2_ros")
    planner, links = (
        local(),
        link("map", "optical", 1).transforms + link("map", "hanging").transforms,
    )
    links[0].transform.rotation = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)
    links[1].transform.rotation = Quaternion(x=1.0, w=0.0)
    graph.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=links))

    def is_known():
        try:
            return planner.context.poses.frame_pose(HANGING, "it")
        except InputError:
            return None

    graph.until(is_known, "the transforms")
    return planner


@pytest.mark.parametrize("kind", [Marker.CYLINDER, Marker.SPHERE, Marker.CUBE, Marker.LINE_STRIP])
def test_a_tall_marker_is_passed_upright_and_shuts_the_way_on_its_side(graph, local, kind):
    planner, markers, place = local(), graph.publisher(MarkerArray, "obstacles"), stamped(3, 1)
    marker = Marker(header=place.header, pose=place.pose, type=kind)
    marker.scale, marker.points = Vector3(x=0.2, y=0.2, z=4.0), [Point(z=-2.0), Point(z=2.0)]
    for turn, answer in (ON_ITS_SIDE, "shut"), (Quaternion(), "open"):
        marker.pose.orientation = turn
        markers.publish(MarkerArray(markers=[marker]))
        planner.until(answer)


def test_a_goal_that_points_straight_up_is_refused(local):
    goal = stamped(1, 2)
    goal.pose.orientation = Quaternion(y=-HALF, w=HALF)
    with pytest.raises(InputError, match="the goal has no heading"):
        local().context.poses.to_global(goal, "the goal")


def test_goals_paths_and_markers_in_an_optical_frame(with_frames):
    poses = with_frames.context.poses
    ahead = Pose(position=Point(x=-1.0, y=0.3, z=2.0), orientation=Quaternion(y=-HALF, w=HALF))
    assert poses.to_global(PoseStamped(header=OPTICAL, pose=ahead)) == pytest.approx((3, 1, 0))
    path = Path(header=OPTICAL, poses=[PoseStamped(pose=ahead), PoseStamped()])
    assert headings_of(poses, path) == pytest.approx([0, -math.pi / 2])
    box = Marker(header=OPTICAL, pose=ahead, type=Marker.CUBE, scale=Vector3(x=2.0, y=9.0, z=1.0))
    assert shadow_of(poses, box).box == pytest.approx([2 + 0.5j, 4 + 1.5j])


def test_samples_in_an_optical_frame(graph, with_frames):
    samples = PoseArray(header=OPTICAL, poses=[Pose(position=Point(x=-8.0, y=0.3, z=9.0))])
    graph.publisher(PoseArray, "samples").publish(samples)
    planner = with_frames.planner
    graph.until(
        lambda: with_frames.on_worker(
            lambda: any(math.dist(s, (10, 8)) < 0.01 for s in planner.samples)
        )
    )


def test_a_mask_is_refused_in_a_tilted_frame_and_mirrored_in_a_hanging_one(graph, with_frames):
    masks = graph.publisher(OccupancyGrid, "keepout_filter_mask", LATCHED)
    mask = OccupancyGrid(header=OPTICAL, data=[100] * 30)
    mask.info.resolution, mask.info.width, mask.info.height = 0.1, 1, 30
    mask.info.origin = stamped(3, -2.5).pose
    masks.publish(mask)
    with_frames.until("its frame is tilted by 1.57 rad")
    mask.header = HANGING
    masks.publish(mask)
    with_frames.until("shut")
