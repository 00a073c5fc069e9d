"""The floor that lies straight under a solid, a line or a mask that is posed in three dimensions.

Solids are centred on their pose, and `size` is their extent along its x, y and z axes in metres,
as for an RViz marker. Their shadows are never smaller than the true ones.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from ..core.errors import InputError
from ..core.geometry import MAX_COORDINATE, Rigid, pair, to_xy
from ..core.shapes import Disc, Mask, Polygon
from .spatial import Pose3D

SIDES = 64  # of the polygon drawn round an ellipse, which is then 0.12% too large
NEGLIGIBLE = 0.01  # m by which a simpler outline may differ from the true one
ROUND_UNIT_CIRCLE = np.exp(1j * math.tau * np.arange(SIDES) / SIDES) / math.cos(math.pi / SIDES)


def box_shadow(pose: Pose3D, size: ArrayLike) -> Polygon:
    corners = np.zeros((1, 2))
    for half_edge in _half_axes(pose, size).T:
        corners = np.vstack([corners - half_edge, corners + half_edge])
    return _hull(pose, corners)


def cylinder_shadow(pose: Pose3D, size: ArrayLike) -> Disc | Polygon:
    """The cylinder's axis is the pose's z axis, and its section may be an ellipse."""
    axes = _half_axes(pose, _with_both_diameters(size))
    return _stretched_ellipse(pose, axes[:, :2], axes[:, 2])


def ellipsoid_shadow(pose: Pose3D, size: ArrayLike) -> Disc | Polygon:
    return _stretched_ellipse(pose, _half_axes(pose, _with_both_diameters(size)), np.zeros(2))


def strip_shadow(pose: Pose3D, xyz: ArrayLike, width: float) -> Polygon:
    """The floor under a line of some width through (n, 3) points, and all that the line encloses
    once its ends are joined."""
    points = pose.floor_points(xyz, "its points")
    if not abs(width) <= MAX_COORDINATE:
        raise InputError(f"its width is {width:g}")
    if not width or len(points) < 2:
        return Polygon(to_xy(points))
    # The outline goes round a rectangle about each segment, and then along the segment. It turns
    # the same way round the rectangles as round the whole, so that overlaps count as inside.
    starts, ends, around_first = points[:-1], points[1:], points - points[0]
    is_anticlockwise = np.sum(np.conj(around_first[:-1]) * around_first[1:]).imag >= 0
    along = abs(width) / 2 * np.exp(1j * np.angle(ends - starts))
    aside = along * (-1j if is_anticlockwise else 1j)
    behind, beyond = starts - along, ends + along
    rectangle = behind + aside, beyond + aside, beyond - aside, behind - aside, behind + aside
    outline = np.column_stack([starts, *rectangle, starts]).ravel()
    return Polygon(to_xy(np.append(outline, points[-1])))


def mask_shadow(frame: Pose3D, mask: Mask, height: float = 0.0) -> Mask:
    """A mask that lies at z = `height` in a frame that is level, or level and upside down.

    In a tilted frame its cells would not be square on the floor, so that is an InputError.
    """
    left, right, bottom, top = mask.extent
    corners = np.add.outer([left, right], [1j * bottom, 1j * top]).ravel()
    under = frame.floor_points([(*pair(corner), height) for corner in corners], "its corners")
    tilt = frame.tilt
    if tilt > math.pi / 2:  # Seen from above, it is mirrored.
        mask = Mask(mask.cells[::-1], mask.resolution, (left, -top))
        corners, tilt = np.conj(corners), math.pi - tilt
    turn = np.exp(1j * np.angle(np.vdot(corners - corners.mean(), under - under.mean())))
    motion = Rigid(turn, under.mean() - turn * corners.mean())
    if np.abs(motion.of_points(corners) - under).max() > NEGLIGIBLE:
        raise InputError(f"its frame is tilted by {tilt:.2f} rad, and a mask must lie level")
    return mask.moved(motion)


def _with_both_diameters(size: ArrayLike) -> np.ndarray:
    """A round solid that is given only one of its x and y sizes has that size both ways."""
    x, y, z = np.asarray(size, float)
    return np.array([x or y, y or x, z])


def _half_axes(pose: Pose3D, size: ArrayLike) -> np.ndarray:
    """(2, 3): each column is half of the solid's extent along one of its axes, seen from above."""
    extent = np.asarray(size, float)
    if not (np.abs(extent) <= MAX_COORDINATE).all():
        raise InputError(f"its scale is {extent.tolist()}")
    axes = pose.rotation.as_matrix()[:2] * extent / 2
    if np.allclose(axes, 0):
        raise InputError(f"it covers no floor: its scale is {extent.tolist()}")
    return axes


def _stretched_ellipse(pose: Pose3D, axes: np.ndarray, half_length: np.ndarray) -> Disc | Polygon:
    """All that an ellipse covers as its centre moves from -`half_length` to `half_length`.

    The ellipse is the image of the unit ball under the matrix `axes`, which has two rows.
    """
    directions, radii, _ = np.linalg.svd(axes)
    reach = float(radii[0] + np.hypot(*half_length))
    if reach - radii[1] <= NEGLIGIBLE:
        return Disc((float(pose.position[0]), float(pose.position[1])), reach)
    ellipse = (to_xy(ROUND_UNIT_CIRCLE) * radii) @ directions.T
    return _hull(pose, np.vstack([ellipse - half_length, ellipse + half_length]))


def _hull(pose: Pose3D, offsets: np.ndarray) -> Polygon:
    """The convex hull of (n, 2) offsets from the pose's place on the floor."""
    hull = ConvexHull(offsets, qhull_options="QJ")  # QJ accepts points that lie on one line.
    return Polygon(pose.position[:2] + offsets[hull.vertices])
