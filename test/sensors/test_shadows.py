"""Poses and shapes are composed in three dimensions, and only then flattened."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ricci_planner_ros import Disc, Mask, Polygon
from ricci_planner_ros.core.errors import InputError
from ricci_planner_ros.sensors.shadows import (
    box_shadow,
    cylinder_shadow,
    ellipsoid_shadow,
    mask_shadow,
    strip_shadow,
)
from ricci_planner_ros.sensors.spatial import Pose3D


def pose(position=(0, 0, 0), **degrees):
    turn = Rotation.from_euler("xyz", [degrees.get(axis, 0) for axis in "xyz"], degrees=True)
    return Pose3D(np.array(position, float), turn)


OPTICAL = pose((1, 0, 0.5), x=-90, z=-90)  # z ahead, x to the right, y down
UPSIDE_DOWN = pose((10, 0, 2), x=180)


def test_a_pose_in_an_optical_frame_lies_ahead_of_the_camera():
    assert OPTICAL.compose(pose((0.5, 0.2, 3), y=-90)).planar("it") == pytest.approx((4, -0.5, 0))
    assert OPTICAL.floor_points([(0.5, 0.2, 3)], "it") == pytest.approx([4 - 0.5j])
    assert OPTICAL.floor_points([], "it").shape == (0,)


def test_an_upside_down_frame_mirrors_places_and_headings():
    assert UPSIDE_DOWN.compose(pose((1, 2, 0), z=30)).planar("it") == pytest.approx(
        (11, -2, -math.pi / 6)
    )
    turns = Pose3D(rotation=Rotation.from_rotvec([(0, 0, 0.1), (0, 0, -2)]))
    assert UPSIDE_DOWN.compose(turns).heading("it") == pytest.approx([-0.1, 2])


def test_a_vertical_x_axis_has_no_heading_and_a_nan_height_no_place():
    with pytest.raises(InputError, match="the goal has no heading"):
        OPTICAL.compose(pose(z=90)).planar("the goal")
    with pytest.raises(InputError, match="row 1"):
        OPTICAL.floor_points([(0, 0, 0), (0, 0, math.nan)], "it")


# How far each solid reaches in a direction, given that direction's products with its half axes.
REACH = {
    box_shadow: lambda along: np.abs(along).sum(axis=1),
    cylinder_shadow: lambda along: np.hypot(along[:, 0], along[:, 1]) + np.abs(along[:, 2]),
    ellipsoid_shadow: lambda along: np.linalg.norm(along, axis=1),
}


@pytest.mark.parametrize("shadow", REACH)
def test_a_solids_shadow_is_never_smaller_than_the_true_one_and_barely_larger(shadow):
    random, ways = np.random.default_rng(0), np.exp(1j * np.linspace(0, math.tau, 97))
    square = [pose(x=x, y=y).rotation for x, y in itertools.product((0, 90, 180), repeat=2)]
    for turn in [*square, *(Rotation.from_quat(q) for q in random.normal(size=(30, 4)))]:
        size = random.uniform(0.1, 3, 3)
        shape = shadow(Pose3D(np.array([5e5, -4e6, 7]), turn), size)
        along = np.column_stack([ways.real, ways.imag]) @ turn.as_matrix()[:2] * size / 2
        outline = shape.outline(0.005) - (5e5 - 4e6j)
        excess = (outline[:, None] * ways.conj()).real.max(axis=0) - REACH[shadow](along)
        assert excess.min() > -1e-5 and excess.max() < 0.011
        assert shape.contains(np.array([5e5 - 4e6j]))


@pytest.mark.parametrize(
    ("shadow", "placed", "size"),
    [
        (cylinder_shadow, pose((1, 2, 0), z=40), (0.6, 0.6, 2)),
        (cylinder_shadow, pose((1, 2, 0), x=180), (-0.6, 0.6, 0)),
        (cylinder_shadow, pose((1, 2, 0)), (0.6, 0, 0)),
        (cylinder_shadow, OPTICAL.compose(pose((-2, 0, 0), x=90)), (0.6, 0.6, 2)),
        (ellipsoid_shadow, pose((1, 2, 3), x=20, y=50), (0.6, 0.6, 0.6)),
        (ellipsoid_shadow, pose((1, 2, 3), y=90), (5, 0.6, 0.6)),
    ],
)
def test_a_round_shadow_is_a_disc(shadow, placed, size):
    disc = shadow(placed, size)
    assert isinstance(disc, Disc) and (*disc.centre, disc.radius) == pytest.approx((1, 2, 0.3))


@pytest.mark.parametrize("shadow", REACH)
def test_a_flat_solid_on_its_edge_is_a_line(shadow):
    line = shadow(pose(x=90), (2, 1, 0))
    assert isinstance(line, Polygon) and line.box == pytest.approx([-1, 1], abs=0.002)


@pytest.mark.parametrize("shadow", REACH)
@pytest.mark.parametrize("size", [(0, 0, 0), (0, 0, 1), (1, 1, math.nan), (math.inf, 1, 1)])
def test_a_solid_with_no_usable_size_is_refused(shadow, size):
    with pytest.raises(InputError, match="its scale is"):
        shadow(pose(), size)


def test_a_strip_is_placed_by_its_points_heights_too():
    line = strip_shadow(OPTICAL, [(-1, 0, 2), (1, 5, 4)], 0.0)
    assert line.box == pytest.approx([3 - 1j, 5 + 1j])
    with pytest.raises(InputError, match="two corners"):
        strip_shadow(OPTICAL, [(0, 0, 0)], 0.1)
    with pytest.raises(InputError, match="width"):
        strip_shadow(OPTICAL, [(0, 0, 0), (1, 0, 0)], math.nan)


@pytest.mark.parametrize("order", [1, -1])
def test_a_strip_covers_its_width_and_what_it_encloses_but_not_its_hollows(order):
    ell = [(0, 0, 0), (4, 0, 0), (4, 2, 1), (2, 2, 0), (2, 4, 0), (0, 4, 0), (0, 0, 0)]
    shape = strip_shadow(pose(), ell[::order], 0.4)
    assert shape.contains(np.array([1 + 1j, 3 - 0.19j, 3 + 0.1j, 3 + 2.19j, 4.1 - 0.15j])).all()
    assert not shape.contains(np.array([3 + 3j, 3 - 0.21j, 3 + 2.21j])).any()


def corner_mask():
    """2 m by 1 m from (1, 2), and true only from (1, 2) to (1.5, 2.3)."""
    cells = np.zeros((10, 20), bool)
    cells[:3, :5] = True
    return Mask(cells, 0.1, (1, 2))


@pytest.mark.parametrize(
    "frame", [pose(), UPSIDE_DOWN, pose((3, 1, 0), y=180, z=25), pose(x=1, y=-1, z=90)]
)
def test_a_mask_in_a_level_frame_covers_the_floor_under_its_cells(frame):
    mask = mask_shadow(frame, corner_mask(), height=10.0)
    xy = [(1.02, 2.02), (1.48, 2.28), (1.2, 2.8), (2.8, 2.1)]
    under = frame.floor_points([(x, y, 10) for x, y in xy], "it")
    assert mask.at(under.real, under.imag).tolist() == [True, True, False, False]


@pytest.mark.parametrize("frame", [OPTICAL, pose(y=20), pose(x=150)])
def test_a_mask_in_a_tilted_frame_is_refused(frame):
    with pytest.raises(InputError, match="tilted by"):
        mask_shadow(frame, corner_mask())
