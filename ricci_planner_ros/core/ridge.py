"""Find the middle of a passage that is narrower than a lattice can resolve."""

from collections.abc import Callable, Sequence

import numpy as np

from .geometry import as_complex, dot, to_xy, tree_of, unit

NEARLY = 0.95  # of a stride; a ridge further off than this is not worth another measurement

# Takes points to their clearances and the directions in which those grow; more may follow.
Measure = Callable[[np.ndarray], tuple[np.ndarray, ...]]


def clearance_from(
    outlines: Sequence[tuple[np.ndarray, float]], spacing: float, most: float
) -> Measure:
    """Clearance from outlines of points `spacing` apart, each less its own margin."""
    trees = [(tree_of(points), margin) for points, margin in outlines if len(points)]

    def measure(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clearance, nearest = np.full(len(points), most), points.copy()
        for tree, margin in trees:
            distance, which = tree.query(
                to_xy(points), distance_upper_bound=most + margin + spacing
            )
            distance = np.sqrt(np.maximum(distance**2 - spacing**2 / 4, 0)) - margin
            nearer = distance < clearance
            clearance[nearer], nearest[nearer] = (
                distance[nearer],
                as_complex(tree.data)[which[nearer]],
            )
        return clearance, unit(points - nearest)

    return measure


def climb_to_ridge(
    measure: Measure,
    points: np.ndarray,
    clearance: np.ndarray,
    uphill: np.ndarray,
    stride: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Move up to `stride` away from the nearest edge, stopping midway to the opposite one.

    A driven track or a tight door is narrower than a cell, so a plain lattice would miss it.
    """
    far, far_uphill, *_ = measure(points + stride * uphill)
    from_opposite = far * far_uphill - stride * uphill
    closing = np.maximum(2 * (clearance - dot(uphill, from_opposite)), 1e-12)
    ridge = ((np.abs(from_opposite) ** 2 - clearance**2) / closing).clip(0, stride)
    on_ridge = far.copy()
    short = ridge < NEARLY * stride
    on_ridge[short] = measure(points[short] + ridge[short] * uphill[short])[0]
    moved = np.where(on_ridge > far, ridge, stride)
    reached = np.maximum(on_ridge, far)
    return moved * uphill * (reached > clearance), np.maximum(reached, clearance)
