"""The memory file."""

import io
import json
import os
import resource
import signal
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scenery import R, lattice, scan_of, tracked

from ricci_planner_ros import Disc, InputError, Mask, MemoryFileError, Planner, PlanningError
from ricci_planner_ros.core.memory.file import FORMAT
from ricci_planner_ros.core.memory.tables import VALUES
from ricci_planner_ros.formats.memory_backups import KEPT_BACKUPS, MemoryFile
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import walk

FIXTURE = Path(__file__).parents[1] / "data" / "memory-v1.npz"
TABLES = VALUES.keys() - {"clear"}  # which only recordings have


def everything():
    """A planner with something in every table."""
    planner = Planner(R, minimum_turning_radius=0.5)
    planner.frame, planner.site = "map", "Büro 2"
    for moment in (0, 2):
        planner.add_scan(scan_of(worlds.floor(2, 2), (1, 1, 0), moment, range_noise=0.0))
    planner.add_samples(lattice(1, 1) + np.array([4, 0.5]))
    track = walk([(1, 1), (4, 1)], 0.1)
    for _ in range(4):
        planner.add_track(
            track, height=0.1 * track[:, 0], cost=2 * track[:, 0], yaw=0 * track[:, 0]
        )
    planner.set_obstacle("cart", Disc((3, 2), 0.1))
    planner.add_track(track[::-1])
    planner.remove_obstacle("cart")
    shed = worlds.floor(1, 1).free
    planner.add_map(Mask(shed.cells, shed.resolution, (8, 8)))
    return planner


def contents(planner):
    tables = {}
    for name, rows in planner.memory().layers.items():
        points, values = rows["place"], rows["values"]
        order = np.argsort(points.round(4))
        tables[name] = np.column_stack([points.real, points.imag, values])[order]
    return tables


def test_what_is_saved_comes_back_whole(tmp_path):
    planner = everything()
    planner.save(tmp_path / "memory")
    loaded = Planner.load(tmp_path / "memory")
    assert (loaded.frame, loaded.site, loaded.settings.robot_radius) == ("map", "Büro 2", R)
    assert {name for name, table in contents(loaded).items() if len(table)} == set(TABLES)
    assert loaded.model.store.map.maps[0].same_as(planner.model.store.map.maps[0])
    for name, table in contents(planner).items():
        np.testing.assert_allclose(contents(loaded)[name], table, atol=1e-7)
    assert [path.name for path in tmp_path.iterdir()] == ["memory"]


def test_unordered_samples_that_share_a_cell_are_kept_once_and_for_good(tmp_path):
    places, planner = np.random.default_rng(0).uniform(0, 2, (400, 2)), Planner(R)
    planner.add_samples(places)
    count = planner.sample_count
    assert count > len(np.unique(np.rint(places / 0.1), axis=0)) + 20
    planner.add_samples(places)
    assert planner.sample_count == count
    planner.add_track(walk([(0, 0), (2, 2), (2, 0), (0, 2)], 0.05))
    count = planner.sample_count
    planner.save(tmp_path / "memory")
    assert planner.sample_count == Planner.load(tmp_path / "memory").sample_count == count


@pytest.mark.parametrize("x", [0.05, 0.25, 4.45, 5.25, -7.35])
def test_a_lane_along_the_edge_of_its_cells_survives_a_restart(tmp_path, x):
    planner = tracked(*[[(x, 0), (x, 4)]] * 4)
    planner.save(tmp_path / "memory")
    loaded = Planner.load(tmp_path / "memory", one_way=True)
    assert loaded.sample_count == planner.sample_count
    with pytest.raises(PlanningError, match="one-way"):
        loaded.plan((x, 3.5), (x, 0.5))


def test_a_version_2_file_opens_whole():
    file = FIXTURE.with_name("memory-v2.npz")
    planner = Planner.load(file)
    with np.load(file) as saved:
        for name in TABLES - {"swept", "poses"}:
            assert len(contents(planner)[name]) == len(saved[f"{name}_xy"]) > 0
    assert planner.plan((0.5, 1.2), (1.4, 1)).certified
    with pytest.raises(PlanningError, match="wall of the map"):
        planner.plan((8.5, 8.5), (8.02, 8.5))


def test_a_version_1_file_opens_whole():
    planner = Planner.load(FIXTURE, one_way=True, use_costs=True)
    with np.load(FIXTURE) as saved:
        for name in ("visited", "seen", "travel", "height", "effort"):
            assert len(contents(planner)[name]) == len(saved[f"{name}_xy"]) > 0
        assert contents(planner)["passes"][:, 2:].sum() == pytest.approx(
            saved["travel_values"][:, 0].sum()
        )
    plan = planner.plan((0.5, 1.2), (4.5, 1))
    assert (planner.site, plan.certified) == ("Büro 2", True)
    assert planner.plan((1.5, 1), (3.5, 1)).cost == pytest.approx(4, rel=0.02)
    with pytest.raises(PlanningError, match="one-way"):
        planner.plan((4.5, 1), (0.5, 1.2))


def test_a_memory_without_directions_serves_the_direction_settings(tmp_path):
    planner = Planner(R)
    planner.add_samples(lattice(2, 1))
    planner.save(tmp_path / "memory")
    loaded = Planner.load(tmp_path / "memory", one_way=True, use_costs=True)
    assert loaded.plan((2, 0.5), (0, 0.5)).cost == pytest.approx(2, abs=0.02)


def test_a_larger_robot_inherits_no_proof_and_a_lower_cap_loses_nothing(tmp_path):
    planner = tracked([(0, 0), (5, 0)])
    planner.save(tmp_path / "memory")
    with pytest.raises(PlanningError, match="smaller"):
        Planner.load(tmp_path / "memory", robot_radius=0.3).plan((0, 0), (5, 0))
    assert Planner.load(tmp_path / "memory", robot_radius=0.15).plan((0, 0), (5, 0)).clearance <= R
    assert Planner.load(tmp_path / "memory", max_samples=5).sample_count == planner.sample_count


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    whole, file = FIXTURE.read_bytes(), tmp_path / "memory"
    expected, rng, refused = contents(Planner.load(FIXTURE)), np.random.default_rng(0), 0
    for at in [*rng.integers(len(whole), size=100), *range(len(whole) - 700, len(whole), 3)]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            try:
                loaded = contents(Planner.load(file))
            except MemoryFileError:
                refused += 1
            else:
                np.testing.assert_equal(loaded, expected)
    assert refused > 400


def rewritten(path, name, change):
    with zipfile.ZipFile(FIXTURE) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return path


def test_a_newer_version_and_a_pickle_are_refused(tmp_path):
    def newer(header):
        return json.dumps(json.loads(header) | {"version": FORMAT.version + 1})

    with pytest.raises(MemoryFileError, match=f"version {FORMAT.version + 1}"):
        Planner.load(rewritten(tmp_path / "newer", "header.json", newer))
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}]), allow_pickle=True)
    with pytest.raises(MemoryFileError, match="pickle"):
        Planner.load(rewritten(tmp_path / "pickled", "seen_xy.npy", lambda _: pickled.getvalue()))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_200_kills_while_saving_leave_a_whole_memory(tmp_path):
    planners, file = [Planner(R), Planner(R)], tmp_path / "memory"
    planners[0].add_samples(lattice(6, 6))
    planners[1].add_samples(lattice(8, 5))
    planners[0].save(file)
    seen, drafts = set(), 0
    for delay in np.random.default_rng(0).uniform(0, 0.02, 200):
        if not (child := os.fork()):
            try:
                for planner in planners[::-1] * 10_000:
                    planner.save(file)
            finally:
                os._exit(1)
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        drafts += len(list(tmp_path.iterdir())) > 1
        seen.add(Planner.load(file).sample_count)
    assert seen <= {planner.sample_count for planner in planners}
    assert drafts, "no kill landed in a write"
    planners[0].save(file)
    assert list(tmp_path.iterdir()) == [file]


def test_running_out_of_space_leaves_the_last_memory(tmp_path):
    planner, file = tracked([(0, 0), (5, 0)]), tmp_path / "memory"
    planner.save(file)
    before = file.read_bytes()
    planner.add_samples(lattice(6, 6))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            planner.save(file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == before


def test_a_file_that_someone_else_changed_is_kept_aside(tmp_path):
    memory_file, ours, theirs = (
        MemoryFile(tmp_path / "memory"),
        tracked([(0, 0), (1, 0)]),
        everything(),
    )
    assert not memory_file.load_into(ours)
    assert memory_file.save(ours.memory()) is None
    assert memory_file.save(ours.memory()) is None
    theirs.save(memory_file.path)
    assert Planner.load(memory_file.save(ours.memory())).sample_count == theirs.sample_count
    backups = [memory_file.back_up(ours.memory()) for _ in range(KEPT_BACKUPS + 2)]
    assert [path.exists() for path in backups] == [False] * 2 + [True] * KEPT_BACKUPS


def test_merging_and_forgetting():
    planner, other = tracked([(0, 0), (3, 0)]), tracked([(3, 0), (3, 3)])
    planner.frame, other.frame = "map", "floor2"
    with pytest.raises(InputError, match="floor2"):
        planner.merge(other)
    other.frame = "map"
    planner.merge(other)
    assert planner.plan((0, 0), (3, 3)).certified
    assert planner.forget(Disc((3, 0), 0.35)) == 7
    with pytest.raises(PlanningError):
        planner.plan((0, 0), (3, 3))
    assert planner.forget() == 54
