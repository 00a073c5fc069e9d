import numpy as np
import pytest

pytest.importorskip("rosbags")

from recording import Recording
from rosbags.typesys.base import Nodetype

from ricci_planner_ros import Planner
from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.formats.bag.tf_buffer import is_odometry
from ricci_planner_ros.formats.learn import learn_file
from ricci_planner_ros.formats.options import ReadOptions

TIMES = 1 + np.arange(401) / 10  # s
X = np.cumsum(np.random.default_rng(0).uniform(0.01, 0.03, len(TIMES)))
TOOLBOX = "/slam_toolbox/graph_visualization"
TOPICS = [TOOLBOX, "/trajectory_node_list", "/mapPath", "/rtabmap/mapPath"]


class SlamRecording(Recording):
    def markers(self, topic, time, frame, fields):
        header = self._header(time, frame)
        markers = [self._blank("visualization_msgs/msg/Marker", header=header, **f) for f in fields]
        self._add(topic, time, self._store.types["visualization_msgs/msg/MarkerArray"](markers))

    def graph(self, topic, time, xs, y, frame="map"):
        if topic.endswith("mapPath"):
            self.trajectory(time, [(time, x, y) for x in xs], topic)
        elif topic.endswith(TOOLBOX):
            nodes = [
                {"ns": "slam_toolbox", "id": k, "pose": self._pose(x, y)} for k, x in enumerate(xs)
            ]
            self.markers(topic, time, frame, nodes)
        else:
            points = [self._geometry("Point", x, y, 0.0) for x in xs]
            self.markers(topic, time, frame, [{"ns": "Trajectory 0", "points": points}])

    def _blank(self, kind, **given):
        for name, (shape, detail) in self._store.fielddefs[kind][1]:
            if name in given:
                continue
            if shape == Nodetype.NAME:
                given[name] = self._blank(detail)
            elif shape == Nodetype.BASE:
                given[name] = "" if detail[0] == "string" else 0
            else:
                given[name] = [] if detail[0][0] == Nodetype.NAME else np.empty(0, np.uint8)
        return self._store.types[kind](**given)


def slam_run(folder, topic, storage="mcap", frame="map", announces=True):
    """Along y = 0, until the last graph puts it all at y = 1."""
    bag = SlamRecording(folder, storage)
    for tick, (time, x) in enumerate(zip(TIMES, X, strict=True)):
        bag.tf(time, "map", "base_link", x, 0.0)
        if tick % 10 == 0:
            if announces:
                bag.pose("/pose", time, "map", x, 0.0, stddev=0.01)
            bag.graph(topic, time, X[: tick + 1 : 10], 0.0, frame)
    bag.graph(topic, TIMES[-1] + 0.05, X[::10], 1.0, frame)
    return bag


def learn(bag, **options):
    planner = Planner(0.2)
    learned = learn_file(planner, bag.write(), ReadOptions(**options))
    return np.median(planner.samples[:, 1]), " ".join(learned.left_out)


@pytest.mark.parametrize("storage", ["mcap", "bag"])
@pytest.mark.parametrize("topic", TOPICS)
def test_a_graph_moves_the_track(tmp_path, topic, storage):
    assert learn(slam_run(tmp_path, topic, storage))[0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("topic", TOPICS[:3])
@pytest.mark.parametrize("named", [False, True])
def test_a_graph_under_another_name_must_be_named(tmp_path, topic, named):
    options = {"trajectory_topic": f"/slam{topic}"} if named else {}
    y, _ = learn(slam_run(tmp_path, f"/slam{topic}"), **options)
    assert y == pytest.approx(1 if named else 0, abs=0.01)


def test_graphs_can_be_ignored(tmp_path):
    assert learn(slam_run(tmp_path, TOOLBOX), trajectory_topic="none") == (0, "")


def test_a_graph_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(InputError, match="no Path or MarkerArray on graph"):
        learn(slam_run(tmp_path, TOOLBOX), trajectory_topic="graph")


def test_another_frames_graph_is_ignored(tmp_path):
    assert learn(slam_run(tmp_path, TOOLBOX, frame="other/map")) == (0, "")


def test_a_graph_that_cannot_be_timed_is_reported(tmp_path):
    y, left_out = learn(slam_run(tmp_path, TOOLBOX, announces=False))
    assert y == 0
    assert "slam_toolbox's topic pose is needed" in left_out


def test_a_broken_graph_does_not_spoil_the_bag(tmp_path):
    bag = slam_run(tmp_path, TOOLBOX)
    bag.graph(TOOLBOX, 20.5, [0.0, np.nan], 0.0)
    y, left_out = learn(bag)
    assert y == pytest.approx(1, abs=0.01)
    assert "must be finite" in left_out


@pytest.mark.parametrize(
    "frame", ["odom", "camera_init", "a/camera_init", "lidar_init", "a/vision"]
)
def test_odometry_has_other_names(frame):
    assert is_odometry(frame)


@pytest.mark.parametrize("frame", ["map", "world", "camera_link", "vision_sensor", "supervision"])
def test_other_frames_are_not_odometry(frame):
    assert not is_odometry(frame)


def test_a_map_that_is_fixed_to_loams_frame_drifts(tmp_path):
    bag = Recording(tmp_path)
    bag.tf(1.0, "map", "camera_init", 0.0, 0.0, topic="/tf_static")
    for time, x in zip(TIMES, X, strict=True):
        bag.tf(time, "camera_init", "base_link", x, 0.0)
    assert "drifts" in learn_file(Planner(0.2), bag.write(), ReadOptions()).summary
