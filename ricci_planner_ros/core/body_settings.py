"""The robot's shape and steering, which the planner, the controller and the simulator share."""

from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from .errors import InputError, NoBody
from .footprint import Footprint
from .schema import Checked, setting

SMALLEST = 0.02  # m of radius
LARGEST = 5.0
LONGEST_BODY = 12  # robot radii from the origin to a corner
WIDEST_TURN = 40  # robot radii of turning radius

_parsed = lru_cache(Footprint.parse)


@dataclass(frozen=True)
class BodySettings(Checked):
    robot_radius: float = setting(
        None,
        "Radius of the true body, with no padding. Give this or footprint, whose inscribed circle "
        "it then is.",
        "m", SMALLEST, LARGEST,
    )  # fmt: skip
    footprint: str | None = setting(
        None,
        'The true body\'s corners about the middle of its axle, as in Nav2: "[[x, y], ...]".',
    )
    minimum_turning_radius: float = setting(
        0.0,
        "Of the middle of the fixed axle. 0 for a robot that turns on the spot.",
        "m",
        0.0,
        200.0,
    )

    def __post_init__(self) -> None:
        given = (
            None
            if isinstance(self.footprint, str) and self.footprint in ("", "[]")
            else self.footprint
        )
        shape = None if given is None else Footprint.parse(given)
        object.__setattr__(self, "footprint", shape and str(shape))
        if shape and not SMALLEST <= shape.inscribed <= LARGEST:
            raise InputError(
                f"the footprint's origin must lie {SMALLEST:g} to {LARGEST:g} m inside it, "
                f"not {shape.inscribed:g} m"
            )
        if shape and self.robot_radius not in (None, shape.inscribed):
            raise InputError("give either robot_radius or footprint, not both")
        if shape:
            object.__setattr__(self, "robot_radius", shape.inscribed)
        if self.robot_radius is None:
            raise NoBody("robot_radius must be set, or else footprint")
        super().__post_init__()
        for what, length, most in (
            ("the footprint's furthest corner", self.shape.circumscribed, LONGEST_BODY),
            ("minimum_turning_radius", self.minimum_turning_radius, WIDEST_TURN),
        ):
            if length > most * self.robot_radius:
                raise InputError(
                    f"{what} may be {most} times the radius of the circle that fits about the "
                    f"origin ({self.robot_radius:g} m), but is {length:g} m"
                )

    @property
    def shape(self) -> Footprint:
        return _parsed(self.footprint) if self.footprint else Footprint.round(self.robot_radius)

    @property
    def body(self) -> dict[str, Any]:
        """These settings alone, as keywords for another group of them."""
        return {field.name: getattr(self, field.name) for field in fields(BodySettings)}

    @property
    def heading_matters(self) -> bool:
        return bool(self.footprint or self.minimum_turning_radius)
