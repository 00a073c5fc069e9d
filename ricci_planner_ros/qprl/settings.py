"""How a policy is learned."""

from dataclasses import dataclass

from ..core.schema import setting
from ..learning.seeds import Seeded


@dataclass(frozen=True)
class PolicySettings(Seeded):
    steps: int = setting(6000, "Steps of gradient descent.", "", 100, 10_000_000)
    max_drop: float = setting(
        1.5,
        "The safety layer's ε: how far Φ may change in one step, in costs of a costly step. "
        "1000 turns the layer off.",
        "", 0.1, 1000.0,
    )  # fmt: skip
