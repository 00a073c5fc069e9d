"""The one setting that all training has."""

from dataclasses import dataclass

from ..core.schema import Checked, setting


@dataclass(frozen=True)
class Seeded(Checked):
    seed: int = setting(0, "The same seed and data give the same result.", "", 0, 2**31 - 1)
