"""Robots share their recordings through a folder."""

import numpy as np
import pytest

from ricci_planner_ros import Disc, Planner, PlanningError
from ricci_planner_ros.formats import fleet
from ricci_planner_ros.sim.ground_truth import walk


@pytest.fixture
def robots(tmp_path, monkeypatch):
    monkeypatch.setattr(fleet, "DUTY", np.inf)

    class Robots(list):
        def join(self, name):
            planner = Planner(0.2)
            planner.robot, planner.frame = name, "map"
            self.append(fleet.Fleet(planner, tmp_path / "shared"))
            return planner

        def sync(self):
            for each in self * 3:
                each.sync()

    return Robots()


def teach(planner, *corners):
    planner.add_track(walk(corners, 0.1))


def test_what_one_is_taught_the_others_plan_on_and_nothing_is_counted_twice(robots):
    a, b, c = map(robots.join, "abc")
    for x in range(0, 12, 3):
        teach(a, (x, 0), (x + 3, 0))
        robots.sync()
    teach(b, (12, 0), (12, 5))
    robots.sync()
    for planner in a, b, c:
        assert planner.plan((0, 0), (12, 5)).certified
        assert planner.model.store.passes.metres.data.sum() == pytest.approx(17, abs=0.6)
    before = {path: path.stat().st_mtime_ns for path in robots[0].folder.iterdir()}
    robots.sync()
    assert before == {path: path.stat().st_mtime_ns for path in robots[0].folder.iterdir()}


def test_a_forget_and_a_drop_reach_every_robot_and_stay(robots):
    a, b, c = map(robots.join, "abc")
    teach(a, (0, 0), (6, 0))
    b.begin_recording("bad day")
    teach(b, (0, 0), (0, 4))
    robots.sync()
    c.forget(Disc((3, 0), 0.5))
    c.drop_recording("bad day")
    teach(a, (6, 0), (8, 0))
    robots.sync()
    late = robots.join("d")
    robots.sync()
    for planner in a, b, c, late:
        assert planner.plan((4, 0), (8, 0)).certified and len(planner.recordings) == 1
        for goal in (6, 0), (0, 4):
            with pytest.raises(PlanningError):
                planner.plan((0, 0), goal)


def test_a_forget_comes_through_with_later_driving_in_one_file(robots):
    a, b = map(robots.join, "ab")
    teach(a, (0, 0), (6, 0))
    robots.sync()
    a.forget(Disc((3, 0), 0.5))
    teach(a, (6, 0), (8, 0))
    robots.sync()
    assert b.plan((4, 0), (8, 0)).certified and np.abs(b.samples[:, 0] - 3).min() > 0.45


def test_two_robots_of_one_name_are_reported_and_leave_each_others_files(robots):
    a, b = map(robots.join, "aa")
    robots.sync()
    teach(a, (0, 0), (6, 0))
    robots.sync()
    (file,) = robots[0].folder.iterdir()
    written = file.stat().st_mtime_ns
    teach(b, (6, 0), (6, 3))
    robots.sync()
    assert "also named 'a'" in robots[1].problems[file.name] and file.stat().st_mtime_ns == written
    assert a.plan((0, 0), (6, 3)).certified


def test_a_robot_that_was_killed_gets_its_own_recordings_back(robots):
    teach(robots.join("a"), (0, 0), (6, 0))
    robots.sync()
    robots.clear()
    again = robots.join("a")
    robots.sync()
    assert again.plan((0, 0), (6, 0)).certified and len(list(robots[0].folder.iterdir())) == 1


def test_files_that_are_damaged_or_foreign_are_skipped_and_reported(robots):
    a, b = map(robots.join, "ab")
    teach(a, (0, 0), (6, 0))
    robots[0].sync()
    (file,), foreign = robots[0].folder.iterdir(), Planner(0.2)
    whole, foreign.frame = file.read_bytes(), "floor 2"
    teach(foreign, (0, 0), (0, 6))
    foreign.save(file.with_name("upstairs.ricci"))
    file.write_bytes(whole[:-100])
    file.with_name("notes.txt").write_text("hello")
    robots[1].sync()
    problems = robots[1].problems
    assert b.sample_count == 0 and "'floor 2'" in problems["upstairs.ricci"]
    assert "damaged" in problems[file.name] and "notes.txt" in problems["notes.txt"]
    file.write_bytes(whole)
    robots[1].sync()
    assert b.sample_count == a.sample_count and file.name not in robots[1].problems


def test_a_folder_that_cannot_be_used_is_reported_and_tried_again(robots):
    a, b = map(robots.join, "ab")
    teach(a, (0, 0), (6, 0))
    robots[0].folder.write_text("a file is in the way")
    robots.sync()
    assert "cannot use" in robots[0].problems[""]
    robots[0].folder.unlink()
    robots.sync()
    assert b.sample_count == a.sample_count and not robots[0].problems
