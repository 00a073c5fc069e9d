"""The flow on its own, in spaces that are no floor."""

import numpy as np
import pytest

from ricci_planner_ros.core.geodesic.flow import Stage, anneal


class HalfSpace:
    """Poincaré's: λ = 1 / the last coordinate. Its geodesics are upright semicircles."""

    def geodesic_curvature(self, points, tangents, level):
        gradient = -np.eye(points.shape[1])[-1] / points[:, -1:]
        along = (gradient * tangents).sum(axis=1, keepdims=True)
        return gradient - along * tangents, np.full(len(points), np.inf)


def straight(dimensions):
    end = np.append(np.ones(dimensions - 1) / np.sqrt(dimensions - 1), 1.0)
    return np.linspace(np.append(-end[:-1], 1.0), end, 60)


@pytest.mark.parametrize("dimensions", [2, 3, 7])
def test_it_finds_the_geodesic_in_any_dimension(dimensions):
    seed = straight(dimensions)
    path = anneal(seed, HalfSpace(), [Stage(0, 1.0, 100, 0.3)], lambda p: np.ones(len(p) - 1, bool))
    np.testing.assert_array_equal(path[[0, -1]], seed[[0, -1]])
    assert np.linalg.norm(path, axis=1) == pytest.approx(np.sqrt(2), abs=0.005)


def test_it_goes_no_further_than_is_accepted():
    def low(path):
        return np.maximum(path[:-1, -1], path[1:, -1]) <= 1.25

    path = anneal(straight(3), HalfSpace(), [Stage(0, 1.0, 100, 0.3)], low)
    assert 1.1 < path[:, -1].max() <= 1.25
