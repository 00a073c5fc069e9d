"""All that a planner has learned, as it is saved."""

from dataclasses import dataclass

from ..body_settings import BodySettings
from ..datum import Datum
from .memory import Memory
from .tables import Tables


@dataclass(frozen=True, eq=False)
class Snapshot:
    body: BodySettings
    frame: str
    site: str
    datum: Datum | None
    memory: Memory
    layers: Tables | None = None  # the fold of its recordings, which spares folding them again
