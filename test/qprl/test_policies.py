import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ricci_planner_ros import InputError
from ricci_planner_ros.qprl import Policy, StateUnknown, collect, learn_in
from ricci_planner_ros.qprl.driving import Drive, DrivingSettings, _transitions, goal_at, state_of
from ricci_planner_ros.qprl.model import Model, unclipped_distance
from ricci_planner_ros.qprl.routes import routes_of
from ricci_planner_ros.qprl.transitions import Transitions
from ricci_planner_ros.sim import slope
from ricci_planner_ros.sim.grid_worlds import GridWorld

FIXTURE = Path(__file__).parents[1] / "data" / "policy-v1.npz"
CLIFFS = GridWorld.with_cliffs(14, np.random.default_rng(0))
LOG = CLIFFS.random_transitions(8000, np.random.default_rng(0))


@pytest.fixture(scope="module")
def on_cliffs():
    pytest.importorskip("jax")
    shares = []
    policy = Policy.learn(*LOG, steps=2500, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1
    return policy


@pytest.mark.parametrize("seed", range(5))
def test_any_weights_give_a_quasimetric(seed):
    rng = np.random.default_rng(seed)
    model = Model.new(np.ones(3), 8.0, 10.0, np.eye(2), 1.0, rng)
    model.encoder[-1][:, 0] *= 10.0**seed  # Even where Φ outweighs Ψ.
    geometry = model.encode(rng.uniform(-1, 1, (60, 3))).geometry
    d = unclipped_distance(geometry[:, None], geometry).clip(0)
    assert (d[:, None] <= d[:, :, None] + d + 1e-6).all()
    assert np.abs(np.diag(d)).max() < 1e-9 and np.abs(d - d.T).max() > 0.1


def test_the_distance_is_never_negative_and_obeys_the_triangle_inequality(on_cliffs):
    cells = np.random.default_rng(0).choice(CLIFFS.cells, 25) + 0.1
    d = np.array([[on_cliffs.distance(a, b) for b in cells] for a in cells])
    assert d.min() >= 0 and (d[:, None] <= d[:, :, None] + d + 1e-6).all() and d.max() > 10


def test_it_goes_round_cliffs_that_the_cheapest_route_jumps(on_cliffs):
    pairs = np.random.default_rng(1).integers(len(CLIFFS.cells), size=(100, 2))

    def cheapest(cell, goal):
        cell, goal = (np.flatnonzero((at == CLIFFS.cells).all(axis=1))[0] for at in (cell, goal))
        return (np.array([1, 1, 2, 0.5]) + CLIFFS.optimum[CLIFFS.after[cell], goal]).argmin()

    ours, reckless = (
        np.array([CLIFFS.run(act, *p) for p in pairs]) for act in (on_cliffs.act, cheapest)
    )
    assert ours[:, 0].sum() >= 90 and reckless[:, 2].sum() > 20
    assert ours[:, 2].sum() <= reckless[:, 2].sum() / 10
    assert on_cliffs.model.log_multiplier != 0


def test_routes_are_exact_on_a_grid_and_the_potential_is_the_height():
    world, rng = GridWorld(np.ones((8, 8), bool)), np.random.default_rng(0)
    log = Transitions.of(*world.random_transitions(4000, rng))
    routes = routes_of(log, 3.0, rng)
    cells = log.state_box.out_of(routes.nodes).round().astype(int)
    numbers = cells @ (8, 1)
    expected = world.optimum[np.ix_(numbers, numbers[routes.goals])]
    np.testing.assert_allclose(routes.to_goals * log.cost_unit, expected, atol=1e-4)
    np.testing.assert_allclose(
        routes.potentials * log.cost_unit, 0.75 * (cells[:, 1] - 3.5), atol=1e-4
    )


def test_states_far_from_the_data_and_broken_ones_are_refused(on_cliffs):
    for state, goal in ((30, 5), (3, 3)), ((3, 3), (np.nan, -9)):
        with pytest.raises(StateUnknown, match="far from all that was logged"):
            on_cliffs.act(state, goal)
    for state in (1, 2, 3), (np.nan, 1), (np.inf, 1), "here":
        with pytest.raises(InputError, match="2 finite numbers"):
            on_cliffs.potential(state)


@pytest.mark.parametrize(
    ("part", "value", "words"),
    [
        (0, LOG[0][:-1], "a row of each"),
        (0, LOG[0][:, 0], "must have shape"),
        (1, LOG[1] + 0.5, "continuous ones as"),
        (1, 0 * LOG[1], "same action"),
        (2, LOG[0], "no transition changes"),
        (2, np.where(np.arange(8000)[:, None] == 4, np.nan, LOG[2]), "row 5 of next_states"),
        (3, -LOG[3], "rewards"),
    ],
)
def test_a_broken_log_gets_a_clear_error(part, value, words):
    with pytest.raises(InputError, match=words):
        Policy.learn(*LOG[:part], value, *LOG[part + 1 :])


def test_a_saved_policy_acts_the_same_without_jax(on_cliffs, tmp_path):
    on_cliffs.save(tmp_path / "policy")
    code = (
        "import sys; from ricci_planner_ros.qprl import Policy; p = Policy.load(sys.argv[1]);"
        "print(p.act((5, 12), (6, 1)), p.distance((5, 12), (6, 1)), 'jax' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "policy"], text=True)
    ends = (5, 12), (6, 1)
    assert printed.split() == [str(on_cliffs.act(*ends)), str(on_cliffs.distance(*ends)), "False"]


def test_a_policy_of_version_1_drives_the_robot_and_knows_the_slope():
    policy, rng = Policy.load(FIXTURE), np.random.default_rng(0)
    pairs = slope.WORLD.sample(30, 0.6, rng).reshape(-1, 2, 2)
    assert sum(slope.drive_by(policy, (*start, 0.0), goal).reached for start, goal in pairs) >= 13
    up = policy.distance(state_of((1.2, 1, np.pi / 2)), goal_at(1.2, 4))
    assert up > 1.5 * policy.distance(state_of((1.2, 4, -np.pi / 2)), goal_at(1.2, 1))


def test_no_transition_spans_a_silence_or_a_jump():
    times = np.arange(100) / 10 + 5 * (np.arange(100) >= 30)
    x = np.arange(100) / 20 + 3 * (np.arange(100) >= 60)
    drive = Drive(times, np.column_stack([x, 0 * x, 0 * x]), np.tile([0.5, 0.0], (100, 1)), x / 10)
    states, actions, next_states, costs = _transitions(drive, DrivingSettings())
    assert len(states) >= 80
    np.testing.assert_allclose((next_states - states)[:, 0], 0.25)
    np.testing.assert_allclose(actions - (0.5, 0), 0, atol=1e-9)
    np.testing.assert_allclose(costs, 0.5 + 20 * 0.025)


def test_it_collects_the_same_twice_and_learns_continuous_actions_in_gymnasium():
    pytest.importorskip("jax")
    gymnasium = pytest.importorskip("gymnasium")
    one, other = (collect(gymnasium.make("FrozenLake-v1"), 300, seed=2) for _ in "ab")
    np.testing.assert_equal(tuple(one), tuple(other))
    env = gymnasium.make("Pendulum-v1")
    policy = learn_in(env, transitions=12_000, rounds=2, repeat=3, steps=1000)
    highest = []
    for seed in range(5):
        states = [env.reset(seed=seed)[0]]
        for _ in range(60):
            action = policy.act(states[-1], (1, 0, 0))
            states.append([env.step(action)[0] for _ in range(3)][-1])
        highest.append(max(state[0] for state in states[10:]))
    assert np.median(highest) > 0.9
