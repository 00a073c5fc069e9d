"""The body, and the distances that paths keep from the edge of known ground."""

from dataclasses import dataclass

PREFERRED_EXTRA = 0.15  # robot radii above min_clearance that a path keeps wherever it can
LOCATED_WITHIN = 0.09  # robot radii between a true obstacle and the points that stand for it


@dataclass(frozen=True)
class Margins:
    """All in metres."""

    body_radius: float
    required: float  # the least clearance that a certified path proves
    preferred: float  # kept wherever it can be
    horizon: float  # more clearance than this is not measured
    padding: float  # taken off the distance to an obstacle, so that the whole body clears it

    @classmethod
    def around(cls, body_radius: float, required: float) -> "Margins":
        preferred = required + PREFERRED_EXTRA * body_radius
        if required < body_radius:  # A single pass proves one radius, and must not count as tight.
            preferred = min(preferred, (required + body_radius) / 2)
        return cls(
            body_radius,
            required,
            preferred,
            horizon=required + body_radius,
            padding=max(body_radius - required, LOCATED_WITHIN * body_radius),
        )
