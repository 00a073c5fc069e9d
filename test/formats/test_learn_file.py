import numpy as np
import pytest

from ricci_planner_ros import Planner, PlanningError
from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.formats.learn import learn_file
from ricci_planner_ros.formats.options import ReadOptions
from ricci_planner_ros.formats.table import reader

TRACK = ReadOptions(track=True)


def write(folder, header, rows):
    path = folder / "poses.csv"
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return path


def test_a_track_stays_whole_across_chunks_and_reports_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_ROWS", 3)
    planner, shares = Planner(0.2), []
    learn_file(planner, write(tmp_path, "x,y", [(x, 0) for x in range(10)]), TRACK, shares.append)
    assert planner.plan((0, 0), (9, 0)).length == pytest.approx(9, abs=0.05)
    assert len(shares) == 4
    assert shares[-1] == 1


@pytest.mark.parametrize(("header", "columns"), [("person_id,x,y", ""), ("who,x,y", "x,y,who")])
def test_two_people_either_side_of_a_wall_are_not_joined(tmp_path, monkeypatch, header, columns):
    monkeypatch.setattr(reader, "CHUNK_ROWS", 5)
    rows = [(name, x, y) for x in range(6) for name, y in (("a", 0), ("b", 1))]
    planner = Planner(0.2)
    learn_file(planner, write(tmp_path, header, rows), ReadOptions(track=True, columns=columns))
    assert planner.plan((0, 1), (5, 1)).certified
    with pytest.raises(PlanningError):
        planner.plan((0, 0), (0, 1))


def test_a_smaller_source_proves_less(tmp_path):
    path = write(tmp_path, "x,y", [(x, 0) for x in range(4)])
    wide, narrow = Planner(0.4), Planner(0.4)
    learn_file(wide, path, TRACK)
    learn_file(narrow, path, ReadOptions(track=True, source_radius=0.2))
    assert wide.plan((0, 0), (3, 0)).certified
    with pytest.raises(PlanningError):
        narrow.plan((0, 0), (3, 0))


def test_a_named_height_limits_the_slope(tmp_path):
    path = write(tmp_path, "x,y,z", [(x / 10, 0, x / 20) for x in range(60)])
    flat, ramp = Planner(0.2, max_slope=0.2), Planner(0.2, max_slope=0.2)
    learn_file(flat, path, TRACK)
    learn_file(ramp, path, ReadOptions(track=True, columns="height=z"))
    with pytest.raises(InputError, match="no track had heights"):
        flat.plan((0.5, 0), (5, 0))
    assert ramp.plan((5, 0), (0.5, 0)).certified
    with pytest.raises(PlanningError, match="max_slope"):
        ramp.plan((0.5, 0), (5, 0))


def test_a_falling_cost_is_reported_by_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_ROWS", 2)
    path = write(tmp_path, "x,y,joules", [(0, 0, 1), (1, 0, 2), (2, 0, 1.5), (3, 0, 4)])
    with pytest.raises(InputError, match="line 4: cost falls"):
        learn_file(Planner(0.2), path, ReadOptions(track=True, columns="cost=joules"))


def test_a_table_in_odom_never_joins_a_memory_in_map(tmp_path):
    planner = Planner(0.2)
    planner.frame = "map"
    with pytest.raises(InputError, match="in frame 'odom', but the memory is in 'map'"):
        learn_file(planner, write(tmp_path, "frame_id,x,y", [("/odom", x, 0) for x in range(4)]))
    assert planner.sample_count == 0


def test_degrees_called_x_and_y_get_a_message(tmp_path):
    rows = np.linspace((11.5751, 48.1371), (11.5792, 48.1399), 200)
    with pytest.raises(InputError, match="latitude and longitude"):
        learn_file(Planner(0.2), write(tmp_path, "x,y", rows))


def test_a_memory_of_another_site_is_refused(tmp_path):
    theirs, ours = Planner(0.2), Planner(0.2)
    theirs.add_track([(0, 0), (1, 0)])
    theirs.site, ours.site = "north", "south"
    theirs.save(tmp_path / "north.ricci")
    with pytest.raises(InputError, match="'north'"):
        learn_file(ours, tmp_path / "north.ricci")
    assert ours.sample_count == 0
