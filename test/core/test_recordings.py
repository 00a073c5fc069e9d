"""The memory is a set of recordings, which can be listed, dropped, merged and forgotten."""

import itertools
import warnings
from pathlib import Path

import numpy as np
import pytest
from scenery import R, clearance_or_refused, drive, lattice, restarted, tracked

from ricci_planner_ros import Disc, InputError, Mask, Planner, PlanningError, Polygon, Recorder
from ricci_planner_ros.core.datum import Datum
from ricci_planner_ros.core.memory import fold, lines
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import distance_to, walk

DATA = Path(__file__).parents[1] / "data"
OPEN = worlds.floor(8, 6, [(3.95, 0, 4.05, 2.55), (3.95, 3.45, 4.05, 6), (1, 5, 2, 6)])
SHUT = OPEN.with_box(3.95, 2.55, 4.05, 3.45)
WEST, THROUGH = [(1, 1), (2.5, 3)], ((2, 3), (6, 3))
STOPS = [(x, y) for x in (1, 3, 5, 7) for y in (1, 3, 4.5)]


def teach_at_random(planner, rng):
    corners = [STOPS[k] for k in rng.choice(len(STOPS), 3, replace=False)]
    kind = rng.integers(4)
    if kind == 0:
        planner.add_samples(rng.uniform(-0.6, 0.6, (200, 2)) + corners[0])
    elif kind == 1:
        drive(Recorder(planner), (OPEN, SHUT)[rng.integers(2)], WEST, wait=2)
    else:
        planner.add_track(walk(corners, 0.07), taught=kind == 2)
    planner.clear_hits()


def random_memory(rng):
    planner = Planner(R)
    for day in range(3):
        planner.begin_recording(f"day {day}")
        teach_at_random(planner, rng)
    if rng.random() < 0.5:
        planner.forget(Disc(STOPS[rng.integers(len(STOPS))], 0.5))
    if rng.random() < 0.5:
        planner.drop_recording("day 1")
    return planner


def merged(*planners):
    result = Planner(R)
    for each in planners:
        result.merge(each)
    return result


def answers(planner):
    """The length of each plan, or NaN."""
    lengths = []
    for ends in list(itertools.combinations(STOPS, 2))[::3]:
        try:
            lengths.append(planner.plan(*ends).length)
        except PlanningError:
            lengths.append(np.nan)
    return lengths


def assert_same(one, other):
    assert [each.id for each in one.recordings] == [each.id for each in other.recordings]
    for points in (lambda p: p.samples), (lambda p: p.walls):
        np.testing.assert_allclose(*(np.sort(points(p), axis=0) for p in (one, other)), atol=1e-4)
    passes = (each.model.store.passes.metres.data.sum() for each in (one, other))
    assert next(passes) == pytest.approx(next(passes), rel=1e-4)
    np.testing.assert_allclose(answers(one), answers(other), atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_merging_is_commutative_associative_and_idempotent(seed, tmp_path):
    a, b, c = (random_memory(np.random.default_rng([seed, k])) for k in range(3))
    whole = merged(a, b, c)
    assert np.isfinite(answers(whole)).any()
    assert_same(merged(c, b, a), whole)
    assert_same(merged(a, merged(b, c)), whole)
    assert_same(merged(whole, b, restarted(whole, tmp_path), a), whole)


@pytest.mark.parametrize("seed", range(8))
def test_learning_and_then_dropping_gives_back_the_same_plans(seed):
    rng = np.random.default_rng(seed)
    planner = merged(random_memory(rng))
    before = merged(planner)
    planner.begin_recording("tuesday")
    teach_at_random(planner, rng)
    planner.drop_recording("tuesday")
    assert_same(planner, before)


def test_dropping_rebuilds_only_what_the_recording_covers():
    planner = tracked([(0, 0), (60, 0)])
    before, model = planner.plan((0, 0), (60, 0)).points, planner.model
    planner.begin_recording("spur")
    planner.add_track(walk([(28, 0), (30, 0), (30, 3)], 0.1))
    assert planner.plan((0, 0), (30, 3)).certified
    planner.drop_recording("spur")
    assert planner.model is model
    np.testing.assert_allclose(planner.plan((0, 0), (60, 0)).points, before, atol=1e-4)
    with pytest.raises(PlanningError):
        planner.plan((0, 0), (30, 3))


def test_a_jump_does_not_fold_a_long_history_again(monkeypatch):
    planner, rng = Planner(R), np.random.default_rng(0)
    loop = walk([(0, 0), (5, 0), (5, 4), (0, 4), (0, 0)], 0.05)
    for day in range(20):
        planner.begin_recording(f"day {day}")
        planner.add_track(loop + rng.normal(0, 0.01, loop.shape))
    planner.begin_recording("today")
    before, recorder, lines_folded = merged(planner), Recorder(planner), []
    for step, place in enumerate(walk([(0, 0), (5, 4)], 0.05)):
        recorder.add_pose(step / 10, *place)
    monkeypatch.setattr(fold, "ingest_lines", lambda *given: lines_folded.append(given))
    recorder.take_back()
    assert not lines_folded and planner.sample_count == before.sample_count
    np.testing.assert_allclose(answers(planner), answers(before), atol=1e-3)


def test_a_recording_stands_alone_when_the_one_before_it_is_dropped():
    planner = Planner(R)
    for day in "monday", "tuesday":
        planner.begin_recording(day)
        drive(Recorder(planner), SHUT, WEST, wait=3)
    walls, count = len(planner.walls), planner.sample_count
    planner.drop_recording("monday")
    assert len(planner.walls) > 0.9 * walls and planner.sample_count > 0.97 * count


def test_recordings_are_listed_and_named():
    planner = tracked([(0, 0), (3, 0)])
    planner.robot = "tug 2"
    planner.begin_recording("tuesday")
    planner.add_track(walk([(3, 0), (3, 4)], 0.1), times=1.7e9 + np.arange(41))
    first, second = planner.recordings
    assert (second.name, second.robot, second.fit) == (
        "tuesday",
        "tug 2",
        pytest.approx(np.nan, nan_ok=True),
    )
    assert first.name and (first.metres, second.metres) == pytest.approx((3, 4))
    assert second.time == pytest.approx(1.7e9, abs=60)
    with pytest.raises(InputError, match="already a recording"):
        planner.begin_recording("tuesday")
    with pytest.raises(InputError, match=r"no recording named 'monday'.*'tuesday'"):
        planner.drop_recording("monday")
    changes = planner.compare_recording("tuesday")
    assert len(changes.new_floor) > 35 and (changes.new_floor[:, 1] > 0).all()


def test_two_robots_recordings_of_one_name_are_told_apart_by_id():
    planners = Planner(R), Planner(R)
    for y, planner in enumerate(planners):
        planner.robot = f"robot {y}"
        planner.begin_recording("tuesday")
        planner.add_track(walk([(0, y), (3, y)], 0.1))
    both = merged(*planners)
    with pytest.raises(InputError, match="several recordings"):
        both.drop_recording("tuesday")
    both.drop_recording(both.recordings[0].id[:8])
    assert (both.samples[:, 1] > 0.5).all() and both.sample_count


@pytest.mark.parametrize(
    "region",
    [
        Disc((3, 0), 0.5),
        Polygon([(2.5, -1), (3.5, -1), (3.5, 1), (2.5, 1)]),
        Mask(np.ones((4, 2), bool), 0.5, (2.5, -1)),
    ],
)
def test_no_merge_undoes_a_forget_but_later_driving_does(region, tmp_path):
    ours = tracked([(0, 0), (6, 0)])
    theirs = merged(ours, tracked([(3, -2), (3, 2)]))
    ours.forget(region)
    ours = restarted(ours, tmp_path)
    for both in merged(ours, theirs), merged(theirs, ours):
        assert np.hypot(*(both.samples - (3, 0)).T).min() > 0.45
        assert both.plan((0, 0), (2, 0)).certified and both.plan((3, 1), (3, 2)).certified
    theirs.add_track(walk([(2, 0), (4, 0)], 0.1))
    assert merged(ours, theirs).plan((0, 0), (6, 0)).certified


def test_no_merge_brings_back_a_dropped_recording(tmp_path):
    ours = tracked([(0, 0), (6, 0)])
    theirs = merged(ours)
    ours.drop_recording(ours.recordings[0].name)
    assert merged(theirs, restarted(ours, tmp_path)).sample_count == 0


@pytest.mark.parametrize("knew", [False, True])
@pytest.mark.parametrize("doors", [(SHUT, OPEN), (OPEN, SHUT)])
def test_the_newer_sighting_of_a_door_wins(doors, knew):
    earlier = Planner(R)
    earlier.add_track(walk(THROUGH, 0.1))
    drive(Recorder(earlier), doors[0], WEST, wait=4)
    later = merged(earlier) if knew else Planner(R)
    drive(Recorder(later), doors[1], WEST, wait=12)
    for both in merged(earlier, later), merged(later, earlier):
        found = clearance_or_refused(both, doors[1], *THROUGH)
        assert R <= found < np.inf if doors[1] is OPEN else found == np.inf
        assert len(both.walls) > 0.8 * len(later.walls)


def test_memories_merge_across_datums():
    pytest.importorskip("pyproj")
    from ricci_planner_ros.formats.geo import Projection

    datums = Datum(48.0, 11.0), Datum(48.004, 11.006, yaw=0.7)
    legs = walk([(500, 400), (520, 400)], 0.1), walk([(520, 400), (520, 415)], 0.1)
    planners = Planner(R), Planner(R)
    for planner, datum, leg in zip(planners, datums, legs, strict=True):
        planner.datum = datum
        planner.add_track(Projection(datum).to_metres(Projection(datums[0]).to_degrees(leg)))
    planners[0].merge(planners[1])
    assert distance_to(np.vstack(legs), planners[0].samples).max() < 0.005
    assert planners[0].plan((500, 400), (520, 415)).certified


ROUTE = [(0, 0), (9, 0), (9, 6), (4, 6), (4, 10), (-2, 10), (-2, 4)]


def test_a_day_at_a_steady_offset_is_laid_on_the_others():
    planner = tracked(ROUTE, ROUTE)
    planner.begin_recording("bad day")
    planner.add_track(walk(ROUTE, 0.1) + np.array([1.2, -1.2]))
    with pytest.raises(PlanningError):
        planner.plan((0, 0), (10.2, -1.2))
    assert planner.recordings[-1].motion.shift == pytest.approx(-1.2 + 1.2j, abs=0.05)
    assert distance_to(walk(ROUTE, 0.01), planner.samples).max() < 0.06


def test_a_mowers_next_stripes_are_no_offset():
    stripes = np.array([(x, 0.8 * k) for k in range(10) for x in (0, 15)[:: 1 - 2 * (k % 2)]])
    planner = tracked(stripes)
    planner.begin_recording("next")
    planner.add_track(walk(stripes + np.array([0, 0.4]), 0.1))
    assert planner.plan((1, 0.4), (14, 0.4)).length < 13.5
    assert not planner.recordings[-1].motion.shift


def test_past_the_cap_the_oldest_fold_into_one_and_lose_no_ground(tmp_path):
    planner, rng = Planner(R, max_history=0.25), np.random.default_rng(0)
    loop = walk([(0, 0), (5, 0), (5, 4), (0, 4), (0, 0)], 0.05)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for day in range(40):
            planner.begin_recording(f"day {day}")
            planner.add_track(loop + rng.normal(0, 0.01, loop.shape))
            if day == 0:
                planner.add_track(walk([(0, 0), (-3, 0)], 0.1))
                early = merged(planner)
    recordings, metres = planner.recordings, sum(each.metres for each in planner.recordings)
    assert planner.keeper.ledger.memory.nbytes < 0.28e6 and 2 < len(recordings) < 20
    assert recordings[0].name.startswith("day 0 to day ") and recordings[-1].name == "day 39"
    assert metres == pytest.approx(40 * 18, rel=0.1)
    again = merged(early, restarted(planner, tmp_path), early)
    assert sum(each.metres for each in again.recordings) == pytest.approx(metres)
    assert again.plan((-3, 0), (5, 4)).certified
    early.forget(Disc((-2, 0), 0.5))
    early.drop_recording("day 0")
    again = merged(planner, early)
    assert sum(each.metres for each in again.recordings) == pytest.approx(metres, abs=1.5)
    assert np.hypot(*(again.samples - (-2, 0)).T).min() > 0.45


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_saved_file_has_the_same_layers_as_its_recordings_and_merges_once(version, tmp_path):
    file = DATA / f"memory-v{version}.npz"
    planner = Planner.load(file)
    count, walls = planner.sample_count, len(planner.walls)
    planner.merge(Planner.load(file))
    planner = restarted(planner, tmp_path)
    planner.restore(planner.memory(layers=False))
    assert len(planner.recordings) == (1 if version < 4 else 2)
    assert planner.sample_count == pytest.approx(count, abs=2 * (version == 4))
    assert len(planner.walls) == walls and len(planner.model.store.map.maps) == (version % 2 == 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_thinned_line_keeps_its_shape_times_heights_and_costs(seed):
    rng, planner = np.random.default_rng(seed), Planner(R)
    xy = (
        np.cumsum(0.05 * np.exp(1j * rng.normal(0, 0.01, 2000).cumsum())).view(float).reshape(-1, 2)
    )
    along = 0.05 * np.arange(len(xy))
    times, heights = 2 * along + 30 * (along > 40), np.sin(along / 9)
    planner.add_track(xy, times=times, height=heights, cost=along + 2 * (along - 60).clip(0))
    kept = planner.recordings[0].tables["lines"]
    assert len(kept) < len(xy) / 5 and kept["cost"].sum() == pytest.approx(180, abs=0.2)
    at = np.interp(times, kept["stamp"], kept["place"])
    assert np.abs(at - xy @ (1, 1j)).max() < (lines.LENGTHWAYS + lines.SIDEWAYS) * R
    assert np.abs(np.interp(times, kept["stamp"], kept["height"]) - heights).max() < 0.01
    fine = walk(np.column_stack([kept["place"].real, kept["place"].imag]), 0.002)
    assert distance_to(fine, xy).max() < lines.SIDEWAYS * R + 0.001


def test_tracks_with_and_without_heights_share_a_recording(tmp_path):
    planner, track = tracked([(0, 0), (2, 0)]), walk([(2, 0), (4, 0)], 0.1)
    planner.add_track(track, height=track[:, 0] / 10, cost=track[:, 0])
    assert restarted(merged(planner), tmp_path).plan((0, 0), (4, 0)).certified


def test_dropping_a_run_that_did_not_fit_brings_the_memory_back():
    drive(Recorder(planner := Planner(R)), OPEN, WEST, wait=2)
    count = planner.sample_count
    planner.begin_recording("lost")
    drive(Recorder(planner), worlds.floor(3, 9, [(0, 4, 2, 5)]), WEST, wait=2)
    assert planner.recordings[-1].held_back
    planner.drop_recording("lost")
    assert planner.sample_count == count


def test_dropping_a_wrong_recording_brings_in_what_it_had_held_back(tmp_path):
    drive(Recorder(planner := Planner(R)), worlds.floor(3, 9, [(0, 4, 2, 5)]), WEST, wait=2)
    drive(Recorder(planner), OPEN, WEST, wait=2)
    planner = restarted(planner, tmp_path)
    assert planner.recordings[1].held_back
    planner.drop_recording(planner.recordings[0].name)
    assert R <= clearance_or_refused(planner, OPEN, WEST[0], (3, 1)) < np.inf


def test_ground_that_a_full_memory_declined_does_not_come_in_by_a_drop():
    planner = Planner(R, max_samples=50)
    with pytest.warns(UserWarning, match="full"):
        planner.add_track(walk([(0, 0), (20, 0)], 0.1))
        planner.add_samples(lattice(3, 3))
    planner.begin_recording("again")
    planner.add_track(walk([(0, 0), (4, 0)], 0.1))
    planner.drop_recording("again")
    assert planner.sample_count <= 50
