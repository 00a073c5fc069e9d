"""A small change rebuilds little, and leaves the model as a rebuild of everything would."""

import gc
import weakref

import numpy as np
import pytest
from scenery import R, scan_of

from ricci_planner_ros import Disc, Mask, Planner, PlanningError, Polygon
from ricci_planner_ros.core.shapes import shape_of
from ricci_planner_ros.sim import worlds
from ricci_planner_ros.sim.bodies import RECTANGLE
from ricci_planner_ros.sim.ground_truth import walk

WORLD = worlds.two_rooms()
REGIONS = [
    Disc((3.91, 3.03), 0.62),
    Polygon([(1.02, 0.52), (2.53, 0.62), (1.52, 1.93)]),
    Mask(np.eye(4, dtype=bool), 0.41, (1.03, 2.02)),
]


def well_used(**settings):
    planner = Planner(**settings or {"robot_radius": R})
    for moment, place in enumerate([(2, 1), (3, 3), (2, 5), (6, 5), (6, 2)] * 2):
        planner.add_scan(scan_of(WORLD, (*place, 0), 2.0 * moment, moment))
    track = walk([(1, 1), (3.4, 1.1), (3.4, 4)], 0.05)
    yaw = np.angle(np.gradient(track @ (1, 1j)))
    for _ in range(3):
        planner.add_track(track, height=0.1 * track[:, 0], cost=np.arange(len(track)), yaw=yaw)
    planner.clear_hits()
    planner.refresh()
    return planner


def tiles_measured(planner, monkeypatch):
    counts, measure = [], planner.model.clearance.measure
    monkeypatch.setattr(
        planner.model.clearance, "measure", lambda s: counts.append(len(s)) or measure(s)
    )
    return counts


def clearances(planner):
    tiles, places = planner.model.tiles, np.mgrid[0:8:0.1, 0:6:0.1].reshape(2, -1).T @ (1, 1j)
    planner.refresh()
    index = tiles.index_of(places)
    return planner.model.nodes.clearance.flat[index], planner.model.fine.cost_per_metre.flat[index]


@pytest.mark.parametrize("settings", [{}, {"footprint": RECTANGLE}])
@pytest.mark.parametrize("region", REGIONS)
def test_forgetting_in_place_is_forgetting_afresh(region, settings):
    ours, afresh = well_used(**settings), well_used(**settings)
    for planner in ours, afresh:
        planner.restore(planner.memory())
        planner.refresh()
    model, revision = ours.model, ours.revision
    inside, layers = shape_of(region).contains, afresh.memory().layers
    afresh.keeper.rebuild({name: rows[~inside(rows["place"])] for name, rows in layers.items()})
    assert ours.forget(region) > 10 and ours.model is model and ours.revision != revision
    assert ours.sample_count == afresh.sample_count
    for name, rows in afresh.memory().layers.items():
        if name != "poses":  # Those go with their cells.
            points, kept = rows["place"], ours.memory().layers[name]["place"]
            np.testing.assert_allclose(np.sort(kept.round(4)), np.sort(points.round(4)), atol=2e-4)
    for one, other in zip(clearances(ours), clearances(afresh), strict=True):
        np.testing.assert_allclose(one, other, rtol=0.01, atol=1e-4)


def test_forgotten_ground_is_refused_at_once():
    planner = Planner(R)
    planner.add_track(walk([(0, 0), (30, 0)], 0.1))
    path = planner.plan((0, 0), (30, 0)).points
    planner.forget(Disc((10, 0), 0.5))
    assert np.abs(path[planner.invalid_points(path), 0] - 10).max() < 0.7
    with pytest.raises(PlanningError):
        planner.plan((0, 0), (30, 0))


def test_many_moving_obstacles_rebuild_only_their_surroundings(monkeypatch):
    planner = Planner(R)
    planner.add_map(Mask(np.ones((300, 300), bool), 0.1), Mask(np.zeros((300, 300), bool), 0.1))
    spots = np.mgrid[3:28:8, 3:28:8].reshape(2, -1).T
    counts = tiles_measured(planner, monkeypatch)
    for step in range(41):
        for number, spot in enumerate(spots):
            planner.set_obstacle(str(number), Disc(tuple(spot + step * 0.025), 0.25))
        if not step:
            planner.refresh()
            counts.clear()
    for spot in spots:
        assert planner.plan((15, 15), spot).certified
        with pytest.raises(PlanningError):
            planner.plan((15, 15), spot + 1)
    assert sum(counts) < 25 * len(spots) < planner.model.tiles.count / 3


def test_checking_a_path_builds_only_along_it_and_misses_nothing(monkeypatch):
    lazy, eager = well_used(), well_used()
    path, rng = lazy.plan((1, 1), (7, 1)).points, np.random.default_rng(0)
    counts, blocked = tiles_measured(lazy, monkeypatch), 0
    for step in range(12):
        box = np.tile(rng.choice(path) + rng.normal(0, 0.4, 2), 2) + (0, 0, 0.2, 0.2)  # noqa: RUF005
        scan = scan_of(WORLD.with_box(*box), (3.3, 5.4, 0), 100.0 + step, step)
        for planner in lazy, eager:
            planner.add_scan(scan)
            planner.set_obstacle("cart", Disc(tuple(box[:2] + 0.3), 0.1))
        eager.refresh()
        sparse = path[:: 1 + 40 * (step % 3 == 2)]
        np.testing.assert_array_equal(
            invalid := lazy.invalid_points(sparse), eager.invalid_points(sparse)
        )
        blocked += bool(len(invalid))
    assert 0 < blocked < 12 and np.median(counts) < lazy.model.tiles.count / 3
    np.testing.assert_array_equal(clearances(lazy), clearances(eager))


def test_a_model_that_is_replaced_is_freed_at_once():
    """Its tiles lie outside Python's heap, so the collector would be in no hurry."""
    planner = Planner(footprint=RECTANGLE)
    planner.add_track(walk([(1, 1), (3, 1)], 0.1), yaw=np.zeros(21))
    planner.refresh()
    tiles = weakref.ref(planner.model.tiles), weakref.ref(planner.model.store.walls.tiles)
    gc.disable()
    try:
        planner.forget()
        assert [each() for each in tiles] == [None, None]
    finally:
        gc.enable()


def test_a_new_cost_is_heeded_without_fitting_the_whole_floor(monkeypatch):
    planner = Planner(R, use_costs=True)
    south, north = (walk([(0, 0), (0, y), (4, y), (4, 0)], 0.05) for y in (-1, 1.5))
    for track in south, north, walk([(4, 0), (200, 0)], 0.05):
        planner.add_track(track, cost=0.05 * np.arange(len(track)))
    assert planner.plan((0, 0), (4, 0)).points[:, 1].max() < 0.2
    counts, update = [], planner.model.fine.update
    monkeypatch.setattr(planner.model.fine, "update", lambda s: counts.append(len(s)) or update(s))
    planner.add_track(south, cost=0.5 * np.arange(len(south)))
    assert planner.plan((0, 0), (4, 0)).points[:, 1].max() > 1.3
    assert 0 < sum(counts) < planner.model.tiles.count / 10


def test_the_tiles_that_a_change_leaves_unsplit_keep_the_right_hubs_and_edges():
    rng = np.random.default_rng(2)
    world, planner = worlds.clutter(8, rng), Planner(R)
    planner.add_map(world.free)
    coarse, tiles = planner.model.coarse, planner.model.tiles

    def edges():
        graph = coarse.graph(np.arange(len(coarse.hub))).tocoo()
        real = graph.col > 0
        ends = coarse.hub[graph.row[real]], coarse.hub[graph.col[real]]
        return set(zip(*ends, graph.data[real], strict=True))

    for step in range(30):
        if step % 5:
            planner.set_obstacle("cart", Disc(tuple(rng.uniform(1, 7, 2)), 0.3))
        else:
            planner.add_track(walk(rng.uniform(1, 7, (2, 2)), 0.1))
        planner.refresh()
        stepwise = edges()
        coarse.update(tiles.slots)
        assert stepwise == edges() != set()
