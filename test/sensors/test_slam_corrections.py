"""A robot's heading drifts, and each SLAM system puts its trajectory right."""

from types import SimpleNamespace as Fields

import numpy as np
import pytest
from slam_messages import header, lines, path, pose, spheres

from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.sensors.slam.corrections import OtherFrame, SlamCorrections

START, TICK = 100.0, 0.1  # s


def drive(speeds, turn_rates):
    yaws = np.cumsum(turn_rates * TICK)
    places = np.cumsum(speeds * TICK * np.exp(1j * yaws))
    return np.column_stack([places.real, places.imag, yaws])


class Run:
    """It stands in for the recorder, and keeps the last trajectory."""

    def __init__(self, seed=0, count=800):
        rng = np.random.default_rng(seed)
        speeds = 0.5 + rng.normal(0, 0.05, count)
        turn_rates = np.repeat(rng.choice([0, 0, 0.5, -0.4], count // 20), 20)
        self.true, self.drifted = drive(speeds, turn_rates), drive(speeds, turn_rates + 0.003)
        self.slam, self.ticks = SlamCorrections(self, "map"), np.empty(0, int)

    def add_trajectory(self, times, poses):
        self.ticks, self.poses = np.rint((np.array(times) - START) / TICK).astype(int), poses

    def report(self, tick, rows):
        self.slam.add_pose(START + tick * TICK, *rows[tick])
        return START + tick * TICK

    def announce(self, tick, rows):
        message = Fields(header=header(START + tick * TICK), pose=Fields(pose=pose(*rows[tick])))
        self.slam.take_toolbox_pose(message)

    def assert_true(self, least_count):
        assert len(self.ticks) >= least_count
        error = self.poses - self.true[self.ticks]
        assert np.abs(error[:, :2]).max() < 0.01
        assert np.abs(np.sin(error[:, 2])).max() < 0.01

    def map_with_toolbox(self, end=750, lost=(), loaded=None):
        """A node each second, and a graph every five."""
        for tick in range(0, end + 1, 10):
            if tick not in lost:
                self.announce(tick, self.drifted)
            if tick % 50 == 0 and tick <= 750:
                self.slam.take_graph(spheres(joined(loaded, self.drifted[: tick + 1 : 10])))

    def map_with_cartographer(self, nodes=None, loaded=()):
        """A node every other tick, which is seen a tick late."""
        nodes = self.drifted if nodes is None else nodes
        for tick in range(1, 790):
            time = self.report(tick, self.drifted)
            if tick % 10 == 0:
                self.slam.take_graph(lines(time + 0.01, *loaded, nodes[:tick:2]))

    def map_with_rtabmap(self, nodes=None):
        nodes = self.drifted if nodes is None else nodes
        for tick in range(790):
            time = self.report(tick, self.drifted)
            if tick % 10 == 3:
                self.slam.take_graph(path(time - 3 * TICK, nodes[: tick + 1 : 10]))
        self.report(790, self.drifted)


def joined(first, second):
    return second if first is None else np.vstack([first, second])


def ahead(rows, metres):
    return rows + metres * np.column_stack([np.cos(rows[:, 2]), np.sin(rows[:, 2]), 0 * rows[:, 2]])


@pytest.fixture(params=range(3))
def run(request):
    return Run(request.param)


@pytest.mark.parametrize("loaded", [None, Run(9).true[::10] + 30])
def test_toolbox_nodes_that_moved_before_any_graph_showed_them_are_timed(run, loaded):
    run.map_with_toolbox(770, loaded=loaded)
    run.announce(780, run.true)
    run.announce(790, run.true)
    run.slam.take_graph(spheres(joined(loaded, run.true[::10])))
    assert run.ticks.tolist() == list(range(0, 800, 10))
    run.assert_true(80)


def test_a_lost_announcement_costs_only_the_nodes_in_doubt(run):
    run.map_with_toolbox(780, lost=[200, 770])
    run.announce(790, run.true)
    run.slam.take_graph(spheres(run.true[::10]))
    assert not {760, 770, 780} & set(run.ticks)
    run.assert_true(74)


def test_an_announcement_may_arrive_after_its_graph(run):
    run.map_with_toolbox(780)
    run.slam.take_graph(spheres(run.true[::10]))
    run.assert_true(70)
    run.announce(790, run.true)
    run.slam.take_graph(spheres(run.true[::10]))
    assert run.ticks[-1] == 790
    run.assert_true(75)


def test_toolbox_nodes_may_be_removed(run):
    run.map_with_toolbox(780)
    run.announce(790, run.true)
    ids = [id_ for id_ in range(80) if id_ % 7 != 3]
    run.slam.take_graph(spheres(run.true[::10][ids], ids))
    run.assert_true(len(ids))


@pytest.mark.parametrize("count", [3, 76, 78])
def test_after_a_restart_or_a_load_an_id_does_not_keep_its_time(run, count):
    run.map_with_toolbox()
    other = Run(9).true
    other[790] = other[10 * (count - 1)]
    run.announce(790, other)
    run.slam.take_graph(spheres(other[::10][:count]))
    assert run.ticks.tolist() == [790]


@pytest.mark.parametrize("is_heard", [False, True])
def test_a_new_runs_origin_does_not_take_the_last_runs_time(run, is_heard):
    run.map_with_toolbox()
    run.true[[780, 790]] = run.drifted[0], (0.5, 0.1, 0.0)
    if is_heard:
        run.announce(780, run.true)
    run.slam.take_graph(spheres(run.true[[780]]))
    run.announce(790, run.true)
    run.slam.take_graph(spheres(run.true[[780, 790]]))
    assert run.ticks.tolist() == ([780, 790] if is_heard else [790])


def test_a_toolbox_graph_with_no_announcements_is_refused(run):
    with pytest.raises(InputError, match="topic pose is needed"):
        run.map_with_toolbox(lost=range(800))
    assert not len(run.ticks)


@pytest.mark.parametrize("loaded", [(), (Run(9).true[::2] + 0.1,)])
@pytest.mark.parametrize("lever", [0.0, 0.3])
def test_cartographers_nodes_carry_the_robots_poses(run, lever, loaded):
    run.map_with_cartographer(ahead(run.drifted, lever), loaded)
    run.slam.take_graph(lines(START + 79, *loaded, ahead(run.true, lever)[:790:2]))
    run.assert_true(75)


@pytest.mark.parametrize("trimmed", [slice(0, 90), slice(150, 200), slice(200, 201)])
def test_cartographer_may_trim_nodes_as_it_optimises(run, trimmed):
    run.map_with_cartographer()
    run.slam.take_graph(lines(START + 79, np.delete(run.true[:790:2], trimmed, axis=0)))
    run.assert_true(55)


def test_cartographer_may_swing_the_whole_trajectory_onto_an_old_map(run):
    run.map_with_cartographer()
    places = (run.drifted[:, :2] @ [1, 1j]) * np.exp(2j) + 7
    run.true = np.column_stack([places.real, places.imag, run.drifted[:, 2] + 2])
    run.slam.take_graph(lines(START + 79, run.true[:790:2]))
    run.assert_true(75)


def test_a_pose_is_not_attached_while_the_graph_moves(run):
    run.map_with_cartographer()
    run.slam.take_graph(
        lines(run.report(790, run.drifted), np.add(run.drifted[:790:2], (0.5, 0, 0)))
    )
    assert run.ticks[-1] == 780


def test_an_even_straight_line_that_slid_along_itself_is_left_out():
    run = Run()
    run.drifted = drive(np.full(800, 0.5), np.zeros(800))
    run.map_with_cartographer()
    run.ticks = []
    run.slam.take_graph(lines(START + 79, ahead(run.drifted, 0.03)[20::2]))
    assert not len(run.ticks)


def test_another_runs_trajectory_takes_no_times(run):
    run.map_with_cartographer()
    run.ticks = []
    run.slam.take_graph(lines(START + 79, Run(9).true[::2]))
    assert not len(run.ticks)


def test_another_robots_trajectory_is_refused(run):
    with pytest.raises(InputError, match="must be at the robot"):
        run.map_with_cartographer(ahead(run.drifted, 3.0))


def test_rtabmaps_closing_node_is_timed_too(run):
    run.map_with_rtabmap()
    run.slam.take_graph(path(START + 79, run.true[::10]))
    assert run.ticks.tolist() == list(range(10, 800, 10))
    run.assert_true(79)


def test_rtabmap_may_add_an_old_session_and_drop_nodes_as_it_closes_a_loop(run):
    run.map_with_rtabmap()
    kept = np.delete(run.true[::10], [30, 31, 55], axis=0)
    run.slam.take_graph(path(START + 79, joined(Run(9).true[::10] + 0.2, kept)))
    run.assert_true(70)


def test_rtabmap_replaces_its_last_node_while_the_robot_stands(run):
    run.map_with_rtabmap()
    for tick, yaw in ((792, 0.05), (795, 1.0)):
        run.drifted[tick] = run.drifted[790] + (0, 0, yaw)
        nodes = joined(run.drifted[:790:10], run.drifted[tick])
        run.slam.take_graph(path(run.report(tick, run.drifted), nodes))
    assert run.ticks[-2:].tolist() == [780, 795]


def test_while_rtabmap_only_localises_no_node_is_timed(run):
    for tick in range(0, 800, 10):
        retrieved = run.true[: 600 + tick // 200 * 10 : 10]
        run.slam.take_graph(path(run.report(tick, run.true), retrieved))
    assert not len(run.ticks)


def test_rtabmaps_link_may_face_another_way(run):
    run.map_with_rtabmap(np.add(run.drifted, (0, 0, 1)))
    run.slam.take_graph(path(START + 79, np.add(run.true[::10], (0, 0, 1))))
    run.assert_true(79)


def test_rtabmaps_poses_of_another_link_are_refused(run):
    with pytest.raises(InputError, match="frame_id must be the robot's centre"):
        run.map_with_rtabmap(ahead(run.drifted, 0.3))


def test_rtabmaps_whole_map_is_ignored(run):
    run.map_with_rtabmap()
    run.ticks = []
    run.slam.take_graph(path(START + 79, run.true[::10], START + np.arange(80)))
    assert not len(run.ticks)
    run.slam.take_trajectory(path(START + 79, run.true[::10]))  # as if it had been remapped
    run.assert_true(79)


def test_times_are_forgotten_when_the_clock_is_set_back(run):
    run.map_with_rtabmap()
    run.ticks = []
    run.report(0, run.true)
    run.slam.take_graph(path(START, run.true[::10]))
    assert not len(run.ticks)


def test_broken_graphs_are_refused_and_cost_nothing():
    run = Run()
    run.map_with_toolbox(780)
    broken = run.true[::10].copy()
    broken[5] = np.nan
    for message in (spheres(broken), lines(START, broken), path(START, broken)):
        with pytest.raises(InputError, match="finite"):
            run.slam.take_graph(message)
    with pytest.raises(InputError, match="share ids"):
        run.slam.take_graph(spheres(run.true[:2], [4, 4]))
    with pytest.raises(OtherFrame, match="'other/map', not 'map'"):
        run.slam.take_graph(spheres(run.true[:2], frame="other/map"))
    for message in (spheres([]), lines(START, []), path(START, [])):
        run.slam.take_graph(message)
    run.announce(790, run.true)
    run.slam.take_graph(spheres(run.true[::10]))
    run.assert_true(80)
