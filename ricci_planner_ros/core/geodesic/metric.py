"""All that the flow needs to know of a space."""

from typing import Protocol

import numpy as np


class Metric(Protocol):
    def geodesic_curvature(
        self, points: np.ndarray, tangents: np.ndarray, level: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """How the geodesics through (n, d) points along (n, d) unit tangents bend.

        Returns their (n, d) curvature vectors, and the (n,) distances that the points may move
        sideways before those need asking for again. For a conformal metric λ, the curvature is the
        part of ∇log λ across the tangent. `level` is that of the flow's present `Stage`.
        """
