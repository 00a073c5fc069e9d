"""Motions are judged here by dense sampling, which shares no code with their proof."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ricci_planner_ros import InputError, Planner, PlanningError
from ricci_planner_ros.core import errors
from ricci_planner_ros.sim.arm import GOAL, OBJECT, START, nearest_along, round_an_object
from ricci_planner_ros.skills import Skill, query
from ricci_planner_ros.skills.manifold import LatentMetric
from ricci_planner_ros.skills.obstacles import Spheres

FIXTURE = Path(__file__).parents[1] / "data" / "skill-v1.npz"
SHOWN = round_an_object()
POSES = np.vstack(SHOWN)
UNSEEN = round_an_object(6, seed=1)
LEFT, RIGHT = ((0.55, 0.16, 0.21), 0.08), ((0.55, -0.16, 0.21), 0.08)


@pytest.fixture(scope="module")
def saved():
    return Skill.load(FIXTURE)


@pytest.fixture(scope="module")
def trained():
    """From quaternions of either sign."""
    pytest.importorskip("jax")
    signs = np.random.default_rng(0).choice([-1, 1], (len(SHOWN), len(SHOWN[0]), 1))
    shares = []
    shown = np.concatenate([np.array(SHOWN)[..., :3], signs * np.array(SHOWN)[..., 3:]], axis=2)
    skill = Skill.learn(shown, progress=shares.append)
    assert len(shares) > 10 and shares == sorted(shares) and shares[-1] == 1
    return skill


def gap(motion, centre, radius):
    return nearest_along(motion.positions, [centre]).min() - radius


def degrees(one, other):
    return np.degrees((Rotation.from_quat(one).inv() * Rotation.from_quat(other)).magnitude())


@pytest.mark.parametrize("which", ["saved", "trained"])
def test_motions_keep_the_promise_round_random_spheres(which, request):
    skill, rng, answered = request.getfixturevalue(which), np.random.default_rng(0), 0
    for _ in range(60):
        start, goal = (UNSEEN[rng.integers(6)][rng.integers(*rows)] for rows in ((60,), (140, 200)))
        spheres = [
            (rng.choice(SHOWN)[rng.integers(70, 130), :3], rng.uniform(0.01, 0.04)) for _ in "ab"
        ]
        try:
            motion = skill.plan(start, goal, spheres)
        except PlanningError:
            continue
        answered += 1
        assert (motion.positions[[0, -1]] == [start[:3], goal[:3]]).all()
        assert degrees(motion.orientations[[0, -1]], [start[3:], goal[3:]]).max() < 1e-4
        assert degrees(motion.orientations[1:], motion.orientations[:-1]).max() < 5
        assert (
            nearest_along(motion.positions, POSES[:, :3]).max() <= motion.deviation + 1e-9 <= 0.04
        )
        assert (
            min(gap(motion, *sphere) for sphere in spheres) - 0.01 >= motion.clearance - 1e-9 >= 0
        )
        assert gap(motion, *OBJECT) > 0.01
    assert answered >= 50


def test_with_one_side_blocked_it_takes_the_other(saved):
    assert saved.plan(START, GOAL, [LEFT]).positions[:, 1].min() < -0.1
    assert saved.plan(START, GOAL, [RIGHT]).positions[:, 1].max() > 0.1
    with pytest.raises(errors.Obstructed, match=r"obstacle at \(0.550"):
        saved.plan(START, GOAL, [LEFT, RIGHT])


def test_it_leaves_the_manifold_to_pass_a_sphere_where_the_tube_has_room(saved):
    wall = [((0.37, y, 0.16), 0.01) for y in np.arange(-0.09, 0.1, 0.015)]
    motion = saved.plan(START, GOAL, wall)
    assert min(gap(motion, *sphere) for sphere in wall) >= 0.01


def test_the_demonstrations_bridge_a_tear_in_the_manifold(saved):
    whole = saved.manifold.mean(saved.manifold.centres)[:, 0]
    weights = saved.manifold.weights * (np.abs(whole - 0.55) > 0.1)
    torn = Skill(
        saved.demonstrations,
        replace(saved.manifold, weights=weights),
        saved.encoder,
        saved.settings,
    )
    assert not (np.abs(torn.roadmap.points[: torn.roadmap.on_manifold, 0] - 0.55) < 0.01).any()
    assert nearest_along(torn.plan(START, GOAL).positions, POSES[:, :3]).max() < 0.04


def test_a_quaternion_and_its_negative_are_one_orientation(saved):
    start, goal, flip = UNSEEN[0][0], UNSEEN[0][-1], np.repeat([1, -1], [3, 4])
    one, other = saved.plan(start, goal), saved.plan(start * flip, goal)
    np.testing.assert_allclose(one.positions, other.positions)
    np.testing.assert_allclose(one.orientations, -other.orientations)


@pytest.mark.parametrize("hop", [0.0, 0.01])
def test_a_short_hop_goes_straight(saved, hop):
    assert saved.plan(START, np.add(START, (hop, 0, 0))).length == pytest.approx(hop)


@pytest.mark.parametrize(
    ("start", "obstacles", "refusal", "words"),
    [
        ((0.3, 0, 0.3), [], errors.StartUnknown, "m from the demonstrations"),
        ((*START, 0, 0, 0, 1), [], errors.StartUnknown, "max_rotation"),
        (START, [(START, 0.0)], errors.StartBlocked, "0.010 m into"),
        (START, [(GOAL, 0.02)], errors.GoalBlocked, "0.030 m into"),
        ((*START, 0, 0, 0, 0), [], errors.InvalidRequest, "quaternion of length 0"),
        ((0.3, np.nan, 0), [], errors.InvalidRequest, "not finite"),
        ((0.3, 0), [], errors.InvalidRequest, "x y z"),
        (START, [((0, np.nan, 0), 0.1)], errors.InvalidRequest, "each obstacle"),
        (START, [((0, 0, 0), -0.1)], errors.InvalidRequest, "each obstacle"),
        (START, [(0, 0, 0, 0.1)], errors.InvalidRequest, "each obstacle"),
    ],
)
def test_a_refusal_says_why(saved, start, obstacles, refusal, words):
    with pytest.raises(refusal, match=words):
        saved.plan(start, GOAL, obstacles)


def test_a_faulty_flow_is_caught_by_the_proof(saved, monkeypatch):
    monkeypatch.setattr(query.Query, "_smoothed", lambda _, path: path[[0, -1]])
    with pytest.raises(errors.NoRoute):
        saved.plan(START, GOAL)


def test_the_metric_agrees_with_finite_differences(saved):
    codes = np.random.default_rng(0).uniform(*saved.roadmap.corners, (200, 2))
    lift = saved.manifold.lift
    jacobians = np.stack([lift(codes + h) - lift(codes - h) for h in 1e-6 * np.eye(2)], -1) / 2e-6
    expected = jacobians.transpose(0, 2, 1) @ jacobians
    np.testing.assert_allclose(saved.manifold.metric(codes), expected, rtol=1e-4, atol=1e-8)


def test_the_flows_curvature_is_that_at_which_length_is_stationary(saved):
    spheres, step = Spheres.of([(POSES[60, :3] + 0.03, 0.03)], 0.0), 1e-3
    codes, angles = saved.encode(POSES[40:100:3]), np.arange(20.0)
    tangents = np.column_stack([np.cos(angles), np.sin(angles)])
    metric = LatentMetric(saved.manifold, spheres, (1e-4,))
    bends = metric.geodesic_curvature(codes, tangents, 0)[0]

    def slope(code, tangent, bend):
        lengths = []
        for nudge in 1e-8, -1e-8:
            curve = (
                code
                + np.outer([-1, 0, 1], tangent * step)
                + np.outer([1, 0, 1], bend * step**2 / 2)
            )
            curve[1] += nudge * tangent[::-1] * (-1, 1)
            lifted = saved.manifold.lift(curve)
            m = 1 + spheres.bumps(spheres.distances((lifted[1:] + lifted[:-1])[:, :3] / 2))[:, 0]
            lengths.append(np.sqrt(m) @ np.linalg.norm(np.diff(lifted, axis=0), axis=1))
        return abs(lengths[0] - lengths[1])

    bent, straight = ([*map(slope, codes, tangents, share * bends)] for share in (1, 0))
    assert sum(bent) < 0.01 * sum(straight)


def test_positions_alone_train_the_same_twice_and_turn_evenly(monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setattr("ricci_planner_ros.skills.training.STEPS", 1000)
    one, other = (Skill.learn([poses[:, :3] for poses in SHOWN[::2]], seed=3) for _ in "ab")
    motion = one.plan(START, GOAL)
    assert motion.orientations is None
    np.testing.assert_array_equal(motion.positions, other.plan(START, GOAL).positions)
    turns = one.plan((*START, 0, 0, 0, 1), (*GOAL, 0, 0, 0.6, 0.8)).orientations
    np.testing.assert_allclose(turns[[0, -1]], [(0, 0, 0, 1), (0, 0, 0.6, 0.8)], atol=1e-9)


def changed(rows, columns, value):
    poses = SHOWN[1].copy()
    poses[rows, columns] = value
    return [SHOWN[0], poses]


@pytest.mark.parametrize(
    ("demonstrations", "words"),
    [
        ([], "at least 2"),
        (SHOWN[:1], "at least 2"),
        (SHOWN[0], "a list of demonstrations"),
        ([SHOWN[0], SHOWN[1][:4]], "2 has 4 poses"),
        ([SHOWN[0], SHOWN[1][:, :3]], "some have none"),
        ([SHOWN[0], SHOWN[1][:, :6]], "shape"),
        ([SHOWN[0], [["a"] * 3] * 20], "not an array of numbers"),
        ([SHOWN[0], SHOWN[1][[0] * 20]], "hardly moves"),
        ([poses[:, :3] * 100 for poses in SHOWN], "is it in metres"),
        (changed(7, 1, np.nan), "2 has a value that is not finite.* row 8"),
        (changed(7, 3, 3.0), "quaternion of length"),
        (changed(7, 2, 0.5), "jumps 0.3.* row"),
        (changed(7, slice(3, 7), (0, 0, 0, 1)), "at once"),
    ],
)
def test_broken_demonstrations_get_a_clear_error(demonstrations, words):
    with pytest.raises(InputError, match=words):
        Skill.learn(demonstrations)


def test_a_saved_skill_plans_the_same_without_jax(trained, tmp_path):
    trained.save(tmp_path / "skill")
    code = (
        "import sys; from ricci_planner_ros.skills import Skill;"
        f"print(Skill.load(sys.argv[1]).plan({START}, {GOAL}).length, 'jax' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "skill"], text=True)
    assert printed.split() == [str(trained.plan(START, GOAL).length), "False"]
    assert Skill.load(tmp_path / "skill", tool_radius=0.02).settings.tool_radius == 0.02


def test_other_files_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "newer", "w") as newer:
        newer.writestr("header.json", json.dumps({"format": "ricci-planner-skill", "version": 2}))
    (tmp_path / "cut").write_bytes(FIXTURE.read_bytes()[:-100])
    Planner(0.2).save(tmp_path / "memory")
    for name, words in {
        "newer": "upgrade",
        "cut": "damaged",
        "memory": "not a saved skill",
    }.items():
        with pytest.raises(InputError, match=words):
            Skill.load(tmp_path / name)
