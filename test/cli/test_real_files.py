"""Tables as they really come, and latitude and longitude."""

import json
from pathlib import Path

import numpy as np
import pytest

from ricci_planner_ros import Planner
from ricci_planner_ros.core.datum import Datum
from ricci_planner_ros.formats.geo import Projection
from ricci_planner_ros.formats.memory_backups import sole_writer

BODY = "--robot-radius 0.2"


def write(name, header, rows, separator=","):
    lines = [header, *(separator.join(map(str, row)) for row in rows)]
    Path(name).write_text("\n".join(filter(None, lines)))


def two_walkers(column):
    rows = [(k / 10, who, k / 10, y) for k in range(60) for who, y in (("n7", 0.0), ("n8", 0.6))]
    write("walk.csv", f"timestamp,{column},x,y", rows)


@pytest.mark.parametrize("column", ["tag_id", "beacon", "Träger"])
def test_interleaved_tracks_are_kept_apart_whatever_their_column_is_called(run, column):
    two_walkers(column)
    assert run(f"plan walk.csv --track {BODY} --start 0 0.6 --goal 5 0.6").status == 0
    assert run(f"plan walk.csv --track {BODY} --start 3 0 --goal 3 0.6").status == 1


def test_a_column_that_only_numbers_the_legs_of_one_track_splits_nothing(run):
    write("legs.csv", "lane_id,x,y", [(k // 5, k / 2, 0) for k in range(40)])
    assert run(f"plan legs.csv --track {BODY} --start 0 0 --goal 19 0").status == 0


def test_a_run_and_a_person_together_name_a_mover(run):
    rows = [(1, who, k / 10, who) for k in range(60) for who in range(3)]
    write("walk.csv", "run,person_id,x,y", rows)
    assert run(f"plan walk.csv --track {BODY} --start 0 1 --goal 5 1").status == 0
    assert run(f"plan walk.csv --track {BODY} --start 3 0 --goal 3 2").status == 1


@pytest.mark.parametrize("alone", [0, 6000])
def test_interleaved_tracks_with_no_column_get_a_question(run, alone):
    rows = [((k - alone) / 20, 0.0) for k in range(alone)]
    write("walk.csv", "x,y", rows + [(k / 20, y) for k in range(60) for y in (0.0, 0.6)])
    assert "take turns between 2 tracks" in run(f"info walk.csv --track {BODY}").err


def test_a_cameras_axes_get_a_question_whose_answer_works(run):
    walk = [(0, z / 20) for z in range(100)] + [(x / 20, 5) for x in range(400)]
    rows = [(k / 10, x, 0.01 * (k % 3), z, 0, 0, 0, 1) for k, (x, z) in enumerate(walk)]
    write("camera.txt", "", rows, " ")
    assert "--columns 2,4" in run(f"info camera.txt --track {BODY}").err
    assert run(f"plan camera.txt --track {BODY} --columns 2,4 --start 0 0 --goal 1.9 5").status == 0


def test_two_storeys_get_a_question_whose_answer_works(run):
    rows = [(k / 10, 0, 0) for k in range(50)] + [(2.5, k / 10 - 5, 3) for k in range(100)]
    write("floors.csv", "x,y,z", rows)
    assert "--min-z and --max-z" in run(f"info floors.csv --track {BODY}").err
    done = run(f"plan floors.csv --track {BODY} --max-z 1 --start 0 0 --goal 2.5 3")
    assert done.status == 1 and "left out 100 poses outside" in done.err


@pytest.mark.parametrize("track", ["", "--track"])
@pytest.mark.parametrize("spelling", ["field.pose.covariance{}", "/odom/pose/covariance[{}]"])
def test_a_tables_covariance_counts(run, track, spelling):
    header = ",".join(["time,x,y", *(spelling.format(k) for k in (0, 1, 7))])
    doubts = [25.0 if 40 <= k < 60 else 0.01 for k in range(100)]
    write("poses.csv", header, [(k / 10, k / 20, 0, v, 0, v) for k, v in enumerate(doubts)])
    done = run(f"plan poses.csv {track} {BODY} --start 0 0 --goal 4.9 0")
    assert done.status == 1 and "left out 20 poses while localisation was unsure" in done.err


def test_a_table_of_another_frames_poses_gets_a_question(run):
    write("poses.csv", "child_frame_id,x,y", [("gps_link", k / 10, 0) for k in range(30)])
    assert "--robot-base-frame to gps_link" in run(f"info poses.csv {BODY}").err
    assert run(f"info poses.csv {BODY} --robot-base-frame gps_link").status == 0


@pytest.mark.parametrize(
    "option", ["--jump-speed 1", "--max-pose-stddev 1", "--topic /a", "--scan-range 3", "--max-z 1"]
)
def test_an_option_with_nothing_to_act_on_is_refused(run, option):
    done = run(f"learn east.csv --track {BODY} {option} -o site.ricci")
    assert done.status == 2 and f"{option.split()[0]} would have no effect" in done.err
    assert not Path("site.ricci").exists()


def test_one_track_round_a_corner_is_one_island(run):
    file = Path(__file__).parents[1] / "data" / "pose_files" / "clean.csv"
    assert json.loads(run(f"info --track {BODY} --json", file).out)["islands"] == 1


def test_learn_leaves_a_nodes_memory_alone(run):
    with sole_writer(Path("site.ricci")):
        assert "in use" in run(f"learn east.csv {BODY} -o site.ricci").err


def test_the_output_of_topic_echo_is_named(run):
    Path("echo.txt").write_text("position:\n  x: 1.0\n  y: 2.0\n---\n" * 9)
    assert "ros2 topic echo" in run(f"info echo.txt {BODY}").err


class TestOutdoors:
    NORTH = tuple((48 + k * 1e-6, 11.0) for k in range(100))  # 11 m

    @pytest.fixture(autouse=True)
    def needs_the_extra(self):
        pytest.importorskip("pyproj")
        pytest.importorskip("gpxpy")

    def test_a_gpx_track_goes_to_a_plan_in_degrees(self, run):
        fixes = "".join(f'<trkpt lat="{lat}" lon="{lon}"/>' for lat, lon in self.NORTH)
        Path("lawn.GPX").write_text(f"<gpx><trk><trkseg>{fixes}</trkseg></trk></gpx>")
        ends = "--start 48 11 --goal 48.00009 11"
        plan = json.loads(run(f"plan lawn.GPX {BODY} --lat-lon {ends} --json").out)
        assert plan["length"] == pytest.approx(10.0, abs=0.02)
        assert plan["lat_lon"][-1] == pytest.approx([48.00009, 11], abs=1e-7)
        assert "add --lat-lon" in run(f"plan lawn.GPX {BODY} {ends}").err

    @pytest.mark.parametrize("header", ["Latitude (deg),Longitude (deg)", "lng,lat"])
    def test_the_memory_keeps_the_datum(self, run, header):
        rows = [row[::-1] if header == "lng,lat" else row for row in self.NORTH]
        write("gps.csv", header, [*rows[:50], (0, 0), ("", "nan"), *rows[50:]])
        done = run(f"learn gps.csv --track {BODY} --datum 48,11,1.5707963 -o site.ricci")
        assert "2 rows with no GPS fix" in done.err
        assert Planner.load("site.ricci").datum == Datum(48, 11, 1.5707963)
        assert run("plan site.ricci --start 0 0 --goal 5 0").status == 0
        assert "memory's datum is" in run("learn gps.csv --datum 48,12 -o site.ricci").err

    def test_degrees_cannot_join_a_memory_with_no_datum(self, run):
        write("gps.csv", "lat,lon", self.NORTH)
        assert "--datum" in run(f"info east.csv gps.csv {BODY}").err

    def test_the_tangent_plane_agrees_with_geometry(self):
        def earth_centred(latitude, longitude):
            across = 6378137 / np.sqrt(1 - 0.00669437999014 * np.sin(latitude) ** 2)
            flat = across * np.cos(latitude) * np.exp(1j * longitude)
            return flat, across * (1 - 0.00669437999014) * np.sin(latitude)

        datum, place = np.radians([(-33.9, 151.2), (-33.893, 151.207)])
        flat, up = np.subtract(earth_centred(*place), earth_centred(*datum))
        flat *= np.exp(-1j * datum[1])
        expected = flat.imag, np.cos(datum[0]) * up.real - np.sin(datum[0]) * flat.real
        found = Projection(Datum(-33.9, 151.2, local_cartesian=True)).to_metres([np.degrees(place)])
        assert found[0] == pytest.approx(expected, abs=1e-3)

    def test_utm_is_turned_to_true_north_and_keeps_its_scale(self):
        x, y = Projection(Datum(60.0, 17.9)).to_metres([(60.009, 17.9)])[0]
        local = Projection(Datum(60.0, 17.9, local_cartesian=True)).to_metres([(60.009, 17.9)])[0]
        scale = 0.9996 * (1 + (np.radians(2.9) * np.cos(np.radians(60))) ** 2 / 2)
        assert (x, y) == pytest.approx((0, scale * local[1]), abs=0.01)
