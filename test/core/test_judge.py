"""One judge: a path that breaks a single rule is refused for that rule, whoever asks."""

import numpy as np
import pytest
from scenery import R, doorless, lattice, scan_of, tracked

from ricci_planner_ros import CostGrid, Disc, Mask, Planner, PlanningError, Polygon
from ricci_planner_ros.core import errors
from ricci_planner_ros.core.body.flow import BodyFlow
from ricci_planner_ros.core.body.search_types import Seed
from ricci_planner_ros.core.freespace.certificate import Certificate
from ricci_planner_ros.core.geometry import from_xy
from ricci_planner_ros.core.grid.tiles import Tiles
from ricci_planner_ros.core.grid.traversal import pairs_parted, squares_met
from ricci_planner_ros.core.poses import Poses
from ricci_planner_ros.core.query import body_pipeline, pipeline
from ricci_planner_ros.core.query.body_seeds import BodySeeds, DeadEnd
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.bodies import RECTANGLE, TURNING_RADIUS
from ricci_planner_ros.sim.ground_truth import walk
from ricci_planner_ros.sim.laps import driven, lap

ENDS = (1.0, 2.0), (5.0, 2.0)
HALL = worlds.floor(6, 6)
SCREEN = 3, 1, 3.05, 3  # It stands across the straight way, and leaves a way round.


def hall(**settings):
    planner = Planner(**settings or {"robot_radius": R})
    planner.add_map(HALL.free)
    return planner


def no_floor(**body):
    planner, rows = Planner(**body), lattice(6, 6)
    planner.add_samples(rows[np.hypot(*(rows - (3, 2)).T) > 0.8])
    return planner


def map_wall(**body):
    planner = hall(**body)
    planner.add_map(HALL.with_box(*SCREEN).free, learn=False)
    return planner


def struck(scans, **body):
    planner = hall(**body)
    for step in range(scans):
        planner.add_scan(scan_of(HALL.with_box(*SCREEN), (1.5, 2, 0), time=step / 2, seed=step))
    return planner


def hit(**body):
    return struck(1, **body)


def remembered(**body):
    planner = struck(6, **body)
    planner.clear_hits()
    return planner


def placed(shape):
    def make(**body):
        planner = hall(**body)
        planner.set_obstacle("pit", shape)
        return planner

    return make


def closed_by_a_layer(**body):
    planner = hall(**body)
    planner.set_cost_layer("wet", CostGrid(np.full((200, 1), np.inf), 0.01, (3.02, 1)))
    return planner


def against_a_lane(**body):
    planner = hall(one_way=True, **body)
    for _ in range(4):
        planner.add_track(walk([(4, 2), (2, 2)], 0.05))
    return planner


def too_steep(**body):
    planner = hall(max_slope=0.3, **body)
    for y in np.arange(0.3, 5.8, 0.1):
        row = walk([(0.3, y), (5.7, y)], 0.05)
        planner.add_track(row, height=0.5 * np.exp(-(np.hypot(*(row - (3, 2)).T) ** 2) / 0.4))
    return planner


RULES = [
    (no_floor, "for lack of known ground"),
    (map_wall, "for a wall of the map"),
    (hit, "for an obstacle that a sensor sees"),
    (remembered, "for a remembered obstacle"),
    (placed(Disc((3, 2), 0.02)), r"for an obstacle \(pit\)"),
    (placed(Polygon([(3, 1), (3, 3)])), r"for an obstacle \(pit\)"),
    (placed(Mask(np.ones((100, 1), bool), 0.02, (3, 1))), r"for an obstacle \(pit\)"),
    (closed_by_a_layer, "enters ground that the cost layer 'wet' closes"),
    (against_a_lane, "goes against a one-way lane"),
    (too_steep, r"a climb over max_slope \(0.3\)"),
]


def inject(monkeypatch, corners):
    """The disc's search is replaced by one that gives this seed, which the flow leaves alone."""
    monkeypatch.setattr(pipeline, "find_seed", lambda *_: from_xy(corners))
    monkeypatch.setattr(pipeline, "smooth_path", lambda request, seed: seed)


def inject_poses(monkeypatch, poses, gear=1):
    """The same for a body."""

    def along(self, route, *ends):
        self.dead_ends.append(DeadEnd(route, *np.ones((2, len(route)), bool)))
        yield Seed(Poses.of(poses), np.full(len(poses) - 1, gear)), False

    monkeypatch.setattr(BodySeeds, "along", along)
    monkeypatch.setattr(body_pipeline, "straight_hop", lambda *_: None)
    monkeypatch.setattr(BodyFlow, "_step", lambda *_: 0.0)


@pytest.mark.parametrize(("make", "says"), RULES)
def test_a_discs_seed_that_breaks_one_rule_is_refused_for_it(monkeypatch, make, says):
    planner = make(robot_radius=R, allow_unknown=True)
    honest = planner.plan(*ENDS)
    assert honest.certified and not len(planner.invalid_points(honest.points))
    assert len(planner.invalid_points(ENDS)) == 2
    inject(monkeypatch, ENDS)
    with pytest.raises(errors.ProofFailed, match=says):
        planner.plan(*ENDS)


@pytest.mark.parametrize(("make", "says"), RULES)
def test_a_bodys_seed_that_breaks_one_rule_is_refused_for_it(monkeypatch, make, says):
    planner, straight = make(footprint=RECTANGLE), driven((*ENDS[0], 0), [(4, 0)])
    honest = planner.plan(ENDS[0], ENDS[1])
    assert honest.certified and not len(planner.invalid_points(honest.poses()))
    assert len(planner.invalid_points(straight))
    inject_poses(monkeypatch, straight)
    with pytest.raises(errors.NoRoom, match=says):
        planner.plan(straight[0], straight[-1])


@pytest.mark.parametrize(
    ("poses", "gear", "says"),
    [
        (np.linspace((2, 2, 0), (4, 3, 0), 40), 1, "slides sideways"),
        (driven((2, 2, 0), [(1, 2)]), 1, "bends tighter than minimum_turning_radius"),
        (driven((4, 2, 0), [(-2, 0)]), -1, "reverses although allow_reversing is off"),
    ],
)
def test_a_seed_that_the_wheels_cannot_drive_is_refused(monkeypatch, poses, gear, says):
    planner = hall(footprint=RECTANGLE, minimum_turning_radius=TURNING_RADIUS)
    inject_poses(monkeypatch, poses, gear)
    with pytest.raises(errors.NoRoom, match=says):
        planner.plan(poses[0], poses[-1])


def test_a_seed_across_a_valley_is_refused(monkeypatch):
    planner, _ = doorless(0, laps=20)
    planner.refresh()
    crossings = ([(x, -0.4), (x, 0.4)] for x in np.arange(1, 9, 0.1))
    certificate = Certificate(planner.model.clearance)
    ends = next(
        ends for ends in crossings if certificate.along(from_xy(walk(ends, 0.02))).min() > R
    )
    assert len(planner.invalid_points(ends)) == 2
    inject(monkeypatch, ends)
    with pytest.raises(errors.ProofFailed, match="crosses a valley"):
        planner.plan(*ends)


def test_a_seed_over_stray_samples_is_refused(monkeypatch):
    planner = Planner(R, min_clearance=0.12)
    left = np.random.default_rng(0).uniform((0, 0), (3.6, 4), (6000, 2))
    planner.add_samples(np.vstack([left, (8, 4) - left]))
    planner.add_samples(walk([(3.6, 2), (4.4, 2)], 0.2))
    with pytest.raises(errors.NoRoute, match="too few samples"):
        planner.plan((3, 2), (5, 2))
    inject(monkeypatch, [(3, 2), (5, 2)])
    with pytest.raises(errors.ProofFailed, match="too few samples"):
        planner.plan((3, 2), (5, 2))


def test_allow_unknown_certifies_no_path_through_a_wall_that_pose_error_has_covered():
    refused = 0
    for seed in range(6):
        planner, ends = doorless(seed, laps=20)
        try:
            planner.plan(*ends)
        except errors.NoRoute as refusal:
            refused += 1
            planner.configure(allow_unknown=True)
            guess = planner.plan(*ends)
            valley = max(0, min(y for _, y in refusal.gap))  # Pose error may put it past the wall.
            assert not guess.certified and (guess.proven_points[:, 1] < valley).all()
    assert refused >= 3


@pytest.mark.parametrize("make", [map_wall, remembered, hit, *(make for make, _ in RULES[5:8])])
def test_a_guess_goes_round_all_that_is_known_to_be_in_the_way(make):
    planner = make(robot_radius=R, allow_unknown=True)
    planner.forget(Polygon([(1.4, -1), (2.8, -1), (2.8, 7), (1.4, 7)]))
    planner.forget(Polygon([(3.3, -1), (9, -1), (9, 7), (3.3, 7)]))
    guess = planner.plan(*ENDS)
    assert not guess.certified and HALL.with_box(*SCREEN).path_clearance(guess.points) > 0
    assert not len(planner.invalid_points(guess.points, need_proof=False))
    assert len(planner.invalid_points(ENDS, need_proof=False)) == 2


def test_a_guess_far_beyond_the_ground_keeps_off_a_fence_thinner_than_its_raster():
    planner = tracked([(0, 0), (2, 0)], allow_unknown=True)
    planner.set_obstacle("fence", Mask(np.ones((1, 200), bool), 0.02, (148, 150)))
    planner.set_cost_layer("cable", CostGrid(np.full((1, 200), np.inf), 0.02, (98, 100)))
    x, y = walk(planner.plan((0, 0), (200, 200)).points, 0.005).T
    for at in 100, 150:
        assert (np.abs(x[np.abs(y - at - 0.01) < 0.01] - at) > 2).all()


def test_a_plan_under_min_clearance_says_so_and_setting_it_rules_that_out():
    rng = np.random.default_rng(0)
    poses = lap(0.0, rng)[:300]
    poses[:, :2] += rng.normal(0, 0.03, (len(poses), 2))
    planner = Planner(footprint=RECTANGLE)
    planner.add_track(poses[:, :2], yaw=poses[:, 2])
    pairs = [(poses[first], poses[first + 100]) for first in range(0, 200, 40)]
    plans = [planner.plan(*pair) for pair in pairs]
    assert any(plan.relaxed for plan in plans)
    assert [plan.relaxed for plan in plans] == [plan.clearance < 0.95 * R for plan in plans]
    planner.configure(min_clearance=0.95 * R)
    for pair in (pair for pair, plan in zip(pairs, plans, strict=True) if plan.relaxed):
        try:
            assert planner.plan(*pair).clearance >= 0.95 * R
        except PlanningError as refusal:
            assert "body" in str(refusal)


@pytest.mark.parametrize("seed", range(4))
def test_a_step_meets_the_same_cells_however_it_is_divided(seed):
    tiles, rng = Tiles(0.1), np.random.default_rng(seed)
    tiles.create(np.unique(tiles.key_of(*np.mgrid[-40:40, -40:40])))
    for start, step in rng.uniform(-1, 1, (20, 2, 2)) @ [1, 1j]:
        shares = np.sort(np.r_[0, rng.random(7), 1])
        whole = np.array([start]), np.array([step])
        parts = start + step * shares[:-1], step * np.diff(shares)
        for met in pairs_parted, lambda *steps: squares_met(*steps, reach=0.5):
            found = [set(map(tuple, met(tiles, *steps)[1].T)) for steps in (whole, parts)]
            assert found[0] == found[1]
        probed = start + step * np.linspace(0, 1, 500)
        offsets = (probed - tiles.point_of(tiles.index_of(probed))) / tiles.pitch
        deep = np.maximum(np.abs(offsets.real), np.abs(offsets.imag)) < 0.48
        assert {(cell,) for cell in tiles.index_of(probed[deep])} <= found[0]
