"""What the certificate claims is never more than the truth."""

import numpy as np
import pytest
from scenery import R, sampled, tracked

from ricci_planner_ros import Disc, Planner, PlanningError
from ricci_planner_ros.core.errors import ProofFailed
from ricci_planner_ros.core.freespace.certificate import Certificate
from ricci_planner_ros.core.geometry import from_xy, segment_clearance
from ricci_planner_ros.core.grid.interpolation import interpolate
from ricci_planner_ros.core.metric.conformal import BANDWIDTHS
from ricci_planner_ros.core.query import pipeline
from ricci_planner_ros.core.settings import Settings
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.ground_truth import walk


@pytest.mark.parametrize("seed", range(12))
def test_reported_clearance_never_exceeds_the_true_one(seed):
    rng = np.random.default_rng(seed)
    world, radius = worlds.clutter(9, rng), rng.uniform(0.12, 0.3)
    required = radius * rng.choice([0.5, 0.95, 0.95, 1.5])
    planner = Planner(radius, min_clearance=required)
    for size in rng.choice([0.6, 1.0, 1.0, 1.7], 3) * radius:
        count = rng.uniform(1, 3) * world.area(size) / size**2
        planner.add_samples(world.sample(int(count), size, rng), radius=size)
    answered = 0
    for start, goal in world.sample(30, 2 * radius, rng).reshape(-1, 2, 2):
        try:
            plan = planner.plan(start, goal, start_is_measured=rng.random() < 0.5)
        except PlanningError:
            continue
        answered += 1
        assert plan.certified
        assert required <= plan.clearance <= world.path_clearance(plan.points)
        assert np.hypot(*np.diff(plan.points, axis=0).T).max() <= 0.05 + 1e-9
    assert answered >= 10


@pytest.mark.parametrize("seed", range(6))
def test_the_bound_is_the_distance_to_uncovered_ground(seed):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0, 1.5, (45, 2)) @ [1, 1j]
    planner = Planner(R)
    for centre in centres:
        planner.model.samples.add_scanned(np.array([centre]), rng.uniform(0.1, 0.3, 1))
    planner.refresh()
    centres, radii = planner.model.samples.scanned_discs()
    circles = (centres + radii * np.exp(1j * np.linspace(0, 2 * np.pi, 1500))[:, None]).ravel()
    bare = circles[(np.abs(circles[:, None] - centres) >= radii - 1e-7).all(axis=1)]
    points = rng.uniform(-0.2, 1.7, (1000, 2)) @ [1, 1j]
    covered = (np.abs(points[:, None] - centres) < radii).any(axis=1)
    truth = np.abs(points[:, None] - bare).min(axis=1) * covered
    proved = Certificate(planner.model.clearance).at(points)
    assert (proved <= truth + 1e-6).all()
    decisive = (truth > 0.6 * R) & (truth < R)
    assert np.median((truth - proved)[decisive]) < 0.015 * R


@pytest.mark.parametrize("stage", ["find_seed", "smooth_path"])
@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("allow_unknown", [False, True])
def test_a_faulty_stage_gets_a_refusal(monkeypatch, stage, measured, allow_unknown):
    planner = sampled(worlds.two_rooms(), allow_unknown=allow_unknown)
    start = (3.74, 1) if measured else (3, 1)
    monkeypatch.setattr(pipeline, stage, lambda *_: from_xy([start, (5, 1)]))
    with pytest.raises(ProofFailed, match=r"proves 0\.000 m at \(3\.\d\d, 1\.\d\d\)"):
        planner.plan(start, (5, 1), start_is_measured=measured)


def test_the_reported_clearance_is_the_one_measured():
    planner = sampled(worlds.two_rooms())
    plan = planner.plan((3, 1), (5, 1))
    assert plan.clearance == Certificate(planner.model.clearance).along(from_xy(plan.points)).min()


@pytest.mark.parametrize("pitch", [0.3 * R, 0.6 * R])
def test_the_proof_holds_at_another_pitch(monkeypatch, pitch):
    monkeypatch.setattr(Settings, "lattice_pitch", pitch)
    world = worlds.two_rooms()
    planner = sampled(world, 300)
    plan = planner.plan((3, 1), (5, 1))
    assert planner.model.tiles.pitch == pitch
    assert world.path_clearance(plan.points) >= plan.clearance >= 0.95 * R


def test_a_segments_clearance_is_that_of_the_two_discs_at_its_ends():
    p, q, length = np.array([[1, 1, 1.32], [1, 0.5, 0.2], [1, 1, 2.5], [1, 2, 0]]).T
    assert segment_clearance(p, q, length) == pytest.approx([0.7513, 0.5, 0, 1], abs=1e-4)


@pytest.mark.parametrize("level", range(len(BANDWIDTHS)))
def test_the_fields_gradient_matches_finite_differences(level):
    planner = sampled(worlds.two_rooms())
    planner.set_obstacle("bin", Disc((2, 2), 0.3))
    planner.refresh()
    field, patch = planner.model.field, planner.model.tiles.patch
    points = np.random.default_rng(0).uniform(0, 6, (2000, 2)) @ [1, 1j]
    step = 1e-7
    east, north = (
        (field.omega(level, patch(points + way)) - field.omega(level, patch(points - way)))
        / (2 * step)
        for way in (step, 1j * step)
    )
    assert np.abs(east).max() > 1
    assert field.gradient(level, patch(points)) == pytest.approx(east + 1j * north, abs=1e-5)


def test_the_cost_factors_bend_matches_finite_differences_of_the_cost():
    lap = [(0, 0), (6, 0)]
    planner = tracked(lap, lap, lap, lap, [(6, 0.6), (0, 0.6)], prefer_traffic=True)
    planner.refresh()
    direction, tiles = planner.model.randers, planner.model.tiles

    def cost(path):
        steps = np.diff(path)
        middles = path[:-1] + steps / 2
        _, across, up = tiles.patch(middles)
        corners = middles + tiles.pitch * (np.array([[0], [1j], [1], [1 + 1j]]) - across - 1j * up)
        factors = interpolate(direction.factors(tiles.index_of(corners), steps), across, up)
        return (factors * np.abs(steps)).sum()

    for y in (0.23, 0.33):
        path = np.array([2.52, 2.55, 2.58]) + 1j * y
        nudge = np.array([0, 1e-6j, 0])
        force = (cost(path + nudge) - cost(path - nudge)) / 2e-6 / 0.03
        bend = direction.bend(planner.model.tiles.patch(path[1:2]), np.array([1 + 0j]))
        assert abs(force) > 0.1
        assert bend[0] * 1.5 == pytest.approx(force, rel=1e-3)


def test_updating_tile_by_tile_gives_what_a_rebuild_gives():
    rng = np.random.default_rng(1)
    world, planner = worlds.clutter(8, rng), Planner(R)
    xy = world.sample(5000, R, rng)
    for part in np.array_split(xy[np.argsort(xy @ [1, 0.3] + rng.normal(0, 0.4, len(xy)))], 15):
        planner.add_samples(part)
        planner.set_obstacle("cart", Disc(tuple(rng.uniform(1, 7, 2)), 0.3))
        planner.refresh()
    points = from_xy(world.centres(world.free.cells))

    def state():
        planner.refresh()
        model = planner.model
        cells = model.tiles.index_of(points)
        weights = model.fine.weight.data.reshape(-1, 8)[cells].astype(float).clip(max=1e4)
        return np.column_stack([weights, model.field.omega(0, model.tiles.patch(points))])

    stepwise = state()
    planner.restore(planner.memory())
    np.testing.assert_allclose(stepwise, state(), rtol=0.02, atol=0.02)


def test_utm_coordinates_lose_nothing():
    corners, shift = np.array([(0, 0), (4, 0), (4, 3)]), np.array([499_000.0, 9_300_000.0])
    near = tracked(corners).plan(corners[0], corners[-1])
    planner = Planner(R)
    planner.add_track(walk(corners, 0.1) + shift)
    far = planner.plan(corners[0] + shift, corners[-1] + shift)
    assert far.length == pytest.approx(near.length, abs=0.05)
    assert far.clearance >= 0.95 * R
