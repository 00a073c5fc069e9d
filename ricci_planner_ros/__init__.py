"""A global planner that needs no map: its paths are proved to stay on known ground."""

from .core.cost_grid import CostGrid
from .core.errors import InputError, MemoryFileError, MemoryFullWarning, PlanningError
from .core.plan import Plan
from .core.planner import Planner
from .core.recording.recorder import Recorder
from .core.scan import Scan
from .core.shapes import Disc, Mask, Polygon

__all__ = [
    "CostGrid",
    "Disc",
    "InputError",
    "Mask",
    "MemoryFileError",
    "MemoryFullWarning",
    "Plan",
    "Planner",
    "PlanningError",
    "Polygon",
    "Recorder",
    "Scan",
]
