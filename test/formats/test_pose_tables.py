from pathlib import Path

import numpy as np
import pytest

from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.formats.options import ReadOptions
from ricci_planner_ros.formats.table import reader
from ricci_planner_ros.formats.table.reader import read_positions, read_rows

POSE_FILES = Path(__file__).parents[1] / "data" / "pose_files"
POINTS = [[1.5, -2.25], [0.5, 3.0], [4.0, 5.5]]


@pytest.fixture
def table(tmp_path):
    def write(content, name="poses.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("path", sorted(POSE_FILES.iterdir()), ids=lambda path: path.name)
def test_every_layout_holds_the_same_track(path):
    east, north = np.linspace(1, 5, 41), np.linspace(2.1, 5, 30)
    track = np.column_stack([np.r_[east, np.full(30, 5)], np.r_[np.full(41, 2), north]])
    np.testing.assert_allclose(read_positions(path), track, atol=1e-12)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffx,y\r\n1.5,-2.25\r\n0.5,3\r\n4,5.5",
        "x,y\r1.5,-2.25\r0.5,3\r4,5.5\r",
        " X , Y \n 1.5 , -2.25\n\n   \n.5, 3e0\n,\n4,+5.5,\n",
        '"x","y"\n"1.5","−2.25"\n"0.5","3"\n"4","5.5"\n',
        'x,y\n"1,5","-2,25"\n"0,5",3\n4,"5,5"\n',
        "sep=;\nRun 3 of 4;\n\nx;y\n1,5;-2,25\n0,5;3\n4;5,5\n",
        "x y\n1,5 -2,25\n0,5 3\n4 5,5\n",
        "x|y\n1.5|-2.25\n0.5|3\n4|5.5\n",
        "Plot of x and y\nY (m)   X (m)\n-2.25   1.5\n3   0.5\n5.5   4\n",
        "# y,x\n-2.25 1.5\n3 0.5\n# a pause\n5.5 4\n",
        "# y x\n-2.25,1.5\n3,0.5\n5.5,4\n",
        "Morning round\n\n1.5,-2.25\n0.5,3\n4,5.5\n",
        "Origin,10,20\nt,x,y\n0,1.5,-2.25\n1,0.5,3\n2,4,5.5\n",
        ",x,y\n0,1.5,-2.25\n1,0.5,3\n2,4,5.5\n",
        "#,x,y\n0,1.5,-2.25\n1,0.5,3\n2,4,5.5\n",
        "x_mm,y [cm]\n1500,-225\n500,300\n4000,550\n",
        "x,y\nmm,cm\n1500,-225\n500,300\n4000,550\n",
        "vel_x,vel_y,posX,posY\n9,9,1.5,-2.25\n9,9,0.5,3\n9,9,4,5.5\n",
        "lat,lon,easting,northing\n9,9,1.5,-2.25\n9,9,0.5,3\n9,9,4,5.5\n",
        'x,y,note\n1.5,-2.25,"two\nlines"\n0.5,3\n4,5.5,n/a\n',
        "frame_id,x,y\n1,1.5,-2.25\n2,0.5,3\n3,4,5.5\n",
        "1.5,-2.25,0.1\n0.5,3,-3.0\n4,5.5,1.2\n",
        "x,y,lieu\n1.5,-2.25,entrée\n0.5,3,café\n4,5.5,\n".encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(table, content):
    np.testing.assert_allclose(read_positions(table(content)), POINTS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n\n", "empty"),
        ("x,y\n", "no rows"),
        ("hello\nworld\n", "no rows"),
        ("x,y\n1,2\n\n3,oops\n", "line 4: y is 'oops'"),
        ("x,y\nn/a,2\n3,4\n", "line 2: x is 'n/a'"),
        ("x,y\n1,2\nnan,4\n", "line 3: x is 'nan'"),
        ("x,y\n1,2\n,4\n", "line 3: x is ''"),
        ("x,y\n1,2\n#N/A,#N/A\n", "line 3 begins '#N/A'"),
        ("1,oops\n3,4\n5,6\n", "line 1: y is 'oops'"),
        ("x,y\n1,2\n9e7,4\n", "line 3: x is '9e7', beyond the limit"),
        ("x,y,yaw\n1,2,0\n3,4,0\n5,6", "line 4 has only 2 of 3 cells"),
        ("time stamp x y z\n0 1 2 3\n", "5 names for 4 columns"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2 has 4 cells"),
        ('x,y,note\n1,2,"open\n3,4,\n', "line 2 has a stray quotation mark"),
        ("x;y\n1.5;2.5\n1,200;3.5\n", "line 3: the comma"),
        ("x\ty\n950\t800\n1,200\t900\n", "line 3: the comma"),
        ("x,y,frame_id\n1,2,map\n3,4,odom\n", "line 3 is in frame 'odom'"),
        ("time,Latitude,Longitude\n0,48.1,11.5\n", "metres are needed"),
        ("x (deg),y (deg)\n48.1,11.5\n", "lat=A,lon=B"),
        ("x (px),y (px)\n48,11\n", "is in 'px'"),
        ("time,speed\n0,1.5\n1,1.6\n", "no columns are clearly x and y.*2: 'speed'"),
        ("gyro_x,gyro_y\n0,1.5\n1,1.6\n", "no columns are clearly x and y"),
        ("odom_x,odom_y,map_x,map_y\n1,2,3,4\n", "--columns 1,2 for 'odom_x' or --columns 3,4"),
        ("0.02,12001,-0.04,-3.4,0.1,2.3\n", "first row is 1: '0.02', 2: '12001'"),
        ("0.1,1.0,2.0\n0.2,1.1,2.0\n0.3,1.2,2.0\n", "no evident layout"),
        ("7,1.0,2.0\n8,1.1,2.1\n7,1.2,2.0\n", "no evident layout"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
        ("x,y\n" + "1" * 200_000, "line 2 is longer than the limit"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_or_ambiguous_table_gets_its_cause(table, content, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read_positions(table(content))
    assert "poses.csv" in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("columns", ["3,2", "B,a", "y=a, x=3"])
def test_columns_are_named_or_numbered(table, columns):
    path = table("t,a (m),b (m)\n0,-2.25,1.5\n1,3,0.5\n2,5.5,4\n")
    np.testing.assert_allclose(read_positions(path, ReadOptions(columns=columns)), POINTS)


@pytest.mark.parametrize("columns", ["x", "x,y,t,t", "speed=t", "x,x", "0,1", "x,z", "cost=t"])
def test_unusable_columns_are_refused(table, columns):
    with pytest.raises(InputError, match=r"column|--track"):
        read_positions(table("t,x,y\n0,1,2\n"), ReadOptions(columns=columns))


def test_height_and_cost_are_read_only_when_named(table):
    path = table("time,x,y,z (cm)\n7,1,2,30\n")
    (plain,) = read_rows(path, ReadOptions(track=True))
    (named,) = read_rows(path, ReadOptions(track=True, columns="cost=time,height=z"))
    assert not {"height", "cost"} & set(plain.roles)
    assert dict(zip(named.roles, named.values[0], strict=True)) == pytest.approx(
        {"x": 1, "y": 2, "height": 0.3, "cost": 7, "z": 0.3}
    )


def test_line_numbers_and_ids_hold_across_chunks(table, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_ROWS", 3)
    text = "person,x,y\n" + "".join(f"{'ab'[row % 2]},{row},0\n" for row in range(8))
    chunks = list(read_rows(table(text), ReadOptions()))
    assert np.concatenate([chunk.ids for chunk in chunks]).tolist() == [0, 1] * 4
    with pytest.raises(InputError, match="line 10: x"):
        read_positions(table(text + "a,?,0\n"))


def test_a_file_over_the_limit_is_refused_unread(table, monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", 5)
    with pytest.raises(InputError, match="the limit is"):
        read_positions(table("x,y\n1,2\n"))


@pytest.mark.parametrize(
    "array",
    [
        np.array(POINTS, np.float32),
        np.asfortranarray(POINTS),
        np.array([(y, x) for x, y in POINTS], [("y", float), ("x", float)]),
    ],
)
def test_arrays_are_tables_too(tmp_path, array):
    np.save(tmp_path / "poses.npy", array)
    np.testing.assert_allclose(read_positions(tmp_path / "poses.npy"), POINTS)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[1, 2], [3, np.inf]]), "row 2: y is inf"),
        (np.zeros((2, 5000)), r"shape \(2, 5000\)"),
        (np.zeros((0, 2)), r"shape \(0, 2\)"),
        (np.ones((4, 5)), "no evident layout"),
        (np.array([["a", "b"]]), "not real numbers"),
        (np.array([[1, None]]), "not a whole .npy array"),
    ],
)
def test_a_bad_array_gets_its_cause(tmp_path, array, cause):
    np.save(tmp_path / "poses.npy", array)
    with pytest.raises(InputError, match=cause):
        read_positions(tmp_path / "poses.npy")
