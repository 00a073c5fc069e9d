import numpy as np
import pytest

pytest.importorskip("rosbags")

from recording import Recording, turned

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.formats.learn import learn_file
from ricci_planner_ros.formats.options import ReadOptions
from ricci_planner_ros.sim.bodies import RECTANGLE
from ricci_planner_ros.sim.worlds import floor

TIMES = 1 + np.arange(401) / 10  # s; long enough to be read in several batches


@pytest.fixture
def bag(tmp_path):
    return Recording(tmp_path)


def drive(bag, topic="/tf", base="base_link", correction=lambda time: (10.0, 20.0)):
    """Four metres along odom's x, which in the map is from (10, 20) to (10, 24)."""
    for time in TIMES:
        if correction:
            bag.tf(time, "map", "odom", *correction(time), turn=turned(np.pi / 2), topic=topic)
        bag.tf(time, "odom", base, (time - 1) / 10, 0.0, topic=topic)


def learn(path, **options):
    planner = Planner(0.2)
    return planner, learn_file(planner, path, ReadOptions(**options))


def assert_spans(planner, low, high):
    np.testing.assert_allclose(planner.samples.min(axis=0), low, atol=0.06)
    np.testing.assert_allclose(planner.samples.max(axis=0), high, atol=0.06)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "bag"])
def test_the_tf_chain_lands_in_the_map_frame(tmp_path, storage):
    bag = Recording(tmp_path, storage)
    drive(bag)
    planner, learned = learn(bag.write())
    assert (planner.frame, learned.left_out) == ("map", ())
    assert learned.summary.startswith("401 poses from /tf")
    assert planner.plan((10, 20), (10, 24)).length == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "bag"])
@pytest.mark.parametrize("kept", [0.1, 0.5, 0.95])
def test_a_truncated_bag_gets_a_plain_message(tmp_path, storage, kept):
    bag = Recording(tmp_path, storage)
    drive(bag)
    path = bag.write()
    data = path if storage == "bag" else next(path.glob("run*"))
    data.write_bytes(data.read_bytes()[: int(data.stat().st_size * kept)])
    with pytest.raises(InputError, match="cut short or damaged"):
        learn(path)


def test_a_topic_in_odom_is_carried_into_the_map(bag):
    drive(bag)
    for time in TIMES:
        bag.pose("/wheels", time, "odom", (time - 1) / 20, 1.0)
    planner, _ = learn(bag.write(), topic="wheels")
    assert_spans(planner, (9, 20), (9, 22))


def another_run(path):
    """The same bag, changed so that it has not been learned before."""
    (path / "notes.txt").write_text("second run")
    return path


def test_odom_is_used_only_on_request_and_never_joins_a_map(bag):
    drive(bag, correction=None)
    path = bag.write()
    with pytest.raises(InputError, match=r"--topic /tf --frame odom \(odometry, which drifts"):
        learn(path)
    planner, _ = learn(path, frame="odom")
    assert planner.frame == "odom"
    with pytest.raises(InputError, match="somewhere else on every run"):
        learn_file(planner, another_run(path))
    planner.frame = "map"
    for options in (ReadOptions(frame="odom"), ReadOptions(topic="/tf")):
        with pytest.raises(InputError, match=r"in frame 'odom'.*'map'"):
            learn_file(planner, path, options)


def test_several_topics_are_listed(bag):
    for time in TIMES:
        bag.pose("/slam", time, "map", time / 10, 0.0)
        bag.pose("/beacons", time, "map", time / 10, 5.0, turn=(0.0,) * 4)
    path = bag.write()
    with pytest.raises(InputError, match="--topic /beacons --frame map or --topic /slam"):
        learn(path)
    assert_spans(learn(path, topic="/beacons")[0], (0.1, 5), (4.1, 5))


def test_only_a_true_heading_proves_a_footprint(bag):
    for time in TIMES:
        bag.pose("/slam", time, "map", 0.0, time / 5, turn=turned(np.pi / 2))
        bag.pose("/empty", time, "map", 0.0, time / 5, turn=(0.0,) * 4)
        bag.pose("/unturned", time, "map", 0.0, time / 5)
    path = bag.write()

    def swept(topic, **options):
        planner = Planner(footprint=RECTANGLE)
        learn_file(planner, path, ReadOptions(topic=topic, **options))
        return list(planner.model.store.swept.depth(np.array([8.7j, 0.5 + 4j])) > 0)

    assert swept("/slam") == [True, False]
    assert swept("/empty") == swept("/unturned", columns="yaw=none") == [False, False]
    with pytest.raises(InputError, match="90° off the way"):
        swept("/unturned")


def test_each_robot_keeps_its_own_tf(bag):
    drive(bag, topic="/left/tf")
    drive(bag, topic="/right/tf", correction=lambda time: (30.0, 20.0))
    path = bag.write()
    with pytest.raises(InputError, match=r"/left/tf .* /right/tf"):
        learn(path)
    assert_spans(learn(path, topic="/right/tf")[0], (30, 20), (30, 24))


def test_an_unusual_base_frame_is_offered(bag):
    drive(bag, base="chassis")
    path = bag.write()
    with pytest.raises(InputError, match="--robot-base-frame chassis"):
        learn(path)
    assert_spans(learn(path, robot_base_frame="chassis")[0], (10, 20), (10, 24))


def test_a_fixed_mount_repeated_slowly_on_tf_costs_no_poses(bag):
    drive(bag, base="base_footprint")
    for time in TIMES[::20]:
        bag.tf(time, "base_footprint", "base_link", 0.5, 0.0)
    planner, learned = learn(bag.write())
    assert learned.summary.startswith("401 poses")
    assert_spans(planner, (10, 20.5), (10, 24.5))


def test_goals_are_not_places_where_the_robot_has_been(bag):
    bag.pose("/goal_pose", 1, "map", 0.0, 0.0)
    bag.pose("/goal_pose", 9, "map", 1.0, 0.0)
    with pytest.raises(InputError, match="no moving robot"):
        learn(bag.write())


def test_a_jump_of_localisation_proves_no_ground(bag):
    for time in TIMES:
        if time == round(time):
            bag.tf(time, "map", "odom", 0.0, 0.6 * (time > 20))
        bag.tf(time, "odom", "base_link", time / 10, 0.0)
    planner, learned = learn(bag.write())
    assert np.abs(planner.samples[:, 1] - 0.3).min() > 0.29
    assert planner.samples[:, 1].min() > 0.5  # What the old belief taught is taken back.
    assert "1 steps that looked like jumps" in learned.left_out[1]


def test_a_jump_between_sparse_poses_proves_no_ground(bag):
    for time in range(1, 20):
        bag.pose("/amcl_pose", time, "map", time / 5, 0.6 * (time > 9), stddev=0.2)
    planner, _ = learn(bag.write())
    assert np.abs(planner.samples[:, 1] - 0.3).min() > 0.29


def along_the_room(bag):
    for time in TIMES:
        bag.tf(time, "map", "base_link", 1 + (time - 1) / 10, 2.0)


def test_a_bags_map_is_respected_unless_it_is_declined(bag):
    along_the_room(bag)
    bag.map(30, floor(6, 4, [(3, 0, 3.1, 4)]).free)
    planner, learned = learn(bag.write())
    assert "within its map" in learned.summary
    with pytest.raises(PlanningError, match="wall of the map"):
        planner.plan((1, 2), (5, 2))
    assert learn(bag.path, map_topic="none")[0].plan((1, 2), (5, 2)).certified
    with pytest.raises(InputError, match="no OccupancyGrid on plan"):
        learn(bag.path, map_topic="plan")


def test_a_bags_corrected_trajectory_moves_its_track(bag):
    along_the_room(bag)
    bag.trajectory(41.05, [(time, 1 + (time - 1) / 10, 2.5) for time in TIMES[::20]])
    assert_spans(learn(bag.write())[0], (1, 2.5), (5, 2.5))


def test_a_bags_initial_pose_takes_back_what_came_before(bag):
    along_the_room(bag)
    bag.pose("/initialpose", 21.05, "map", 3.0, 2.2, stddev=0.5)
    assert_spans(learn(bag.write())[0], (3, 2), (5, 2))


def test_the_covariance_of_odometry_counts(bag):
    for time in TIMES:
        bag.odometry(time, time / 10, 0.0, stddev=5.0 if time > 20 else 0.01)
    assert_spans(learn(bag.write())[0], (0.1, 0), (2, 0))


@pytest.mark.parametrize("mounted", [False, True])
def test_odometry_of_a_camera_is_carried_to_the_body_or_asked_about(bag, mounted):
    for time in TIMES:
        bag.odometry(time, time / 10, 0.0, child="camera")
    if mounted:
        bag.tf(1, "base_link", "camera", 0.0, 0.5, topic="/tf_static")
        assert_spans(learn(bag.write())[0], (0.1, -0.5), (4.1, -0.5))
    else:
        with pytest.raises(InputError, match="robot_base_frame to camera"):
            learn(bag.write())


def test_a_map_that_is_only_odometry_joins_no_other_run_unasked(bag):
    bag.tf(1, "map", "odom", 0.0, 0.0, topic="/tf_static")
    drive(bag, correction=None)
    planner, learned = learn(bag.write())
    assert "fixed to odometry" in learned.summary
    with pytest.raises(InputError, match="--frame map"):
        learn_file(planner, another_run(bag.path))


def test_a_cloud_on_the_robot_leaves_obstacles_and_one_of_the_map_does_not(bag):
    along_the_room(bag)
    bag.tf(1, "base_link", "camera", 0.0, 0.0, 0.5, topic="/tf_static")
    for time in TIMES[:50]:
        bag.cloud(time, "camera", [(2 - (time - 1) / 10, 1, 0), (2, -1, -0.5)])
        bag.cloud(time, "map", [(4, 4, 0.5)])
    planner, learned = learn(bag.write())
    assert "clouds" in learned.summary and "50 clouds on /map/points" in learned.left_out[0]
    np.testing.assert_allclose(planner.walls, [(3, 3)], atol=0.01)


def test_a_bag_with_only_gps_is_projected(bag):
    pytest.importorskip("pyproj")
    for time in TIMES:
        bag.fix(time, 48 + (time - 1) * 1e-6, 9.0, status=-1 if time > 31.05 else 2)
    planner, learned = learn(bag.write())
    assert_spans(planner, (0, 0), (0, 3.33))
    assert learned.left_out == ("left out 100 rows with no GPS fix",)


def test_poses_are_left_out_while_localisation_is_unsure(bag):
    drive(bag)
    for time, stddev in ((0.5, 0.3), (15, 3.0), (25, 0.3)):
        bag.pose("/amcl_pose", time, "map", 0.0, 0.0, stddev=stddev)
    planner, learned = learn(bag.write())
    assert learned.left_out[0].startswith("left out 100 poses while localisation was unsure")
    with pytest.raises(PlanningError):
        planner.plan((10, 20), (10, 24))


def test_a_restarted_simulation_is_a_new_track(bag):
    for run, y in enumerate((0.0, 1.0)):
        bag.clock_offset += 6 * run
        for time in TIMES[:51]:
            bag.pose("/pose", time, "map", time / 5, y)
    planner, _ = learn(bag.write())
    assert set(planner.samples[:, 1].round(2)) == {0, 1}


def test_a_parked_robot_gets_a_plain_message(bag):
    for time in TIMES:
        bag.pose("/pose", time, "map", 3.0, 4.0)
    with pytest.raises(InputError, match="never moved"):
        learn(bag.write())


def test_scans_respect_an_upside_down_mounting_and_the_turning_robot(bag):
    room = floor(5, 4, [(3.0, 2.6, 3.4, 4.0)])
    angles = np.linspace(-2.0, 2.0, 360)
    bag.tf(0.5, "base_link", "laser", 0.15, 0.0, turn=(1.0, 0.0, 0.0, 0.0), topic="/tf_static")
    for time in TIMES[:60]:
        bag.tf(time, "map", "base_link", 2.0, 1.5, turn=turned(time))
        yaw = time + 0.05
        laser = (2 + 0.15 * np.cos(yaw), 1.5 + 0.15 * np.sin(yaw))
        bag.scan(time + 0.05, "laser", angles, room.cast(laser, yaw - angles, 20))
    path = bag.write()
    planner, learned = learn(path)
    assert "scans" in learned.summary
    assert room.clearance(planner.samples).min() > 0.09
    assert room.path_clearance(planner.plan((1, 3), (4.2, 1)).points) >= 0.19
    with pytest.raises(InputError, match="never moved"):
        learn(path, scan_topic="none")


def test_several_lasers_are_listed_and_an_unplaced_one_is_reported(bag):
    drive(bag)
    for topic in ("/front", "/rear"):
        bag.scan(2.0, "laser", np.linspace(-1, 1, 9), np.ones(9), topic)
    path = bag.write()
    with pytest.raises(InputError, match="--scan-topic, from /front, /rear, none"):
        learn(path)
    _, learned = learn(path, scan_topic="/front,/rear")
    assert learned.left_out == ("left out 2 scans with no transform from base_link to laser",)
