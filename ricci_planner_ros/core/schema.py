"""Define a setting once; its validation, ROS parameter, option and manual entry derive from it."""

import dataclasses
import math
import numbers
import typing
from typing import Any

from .errors import InputError


def setting(
    default: Any,
    help: str,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a dataclass field. A default of None means "derived or off", as `help` explains."""
    details = {"help": help, "unit": unit, "low": low, "high": high, "choices": choices}
    return dataclasses.field(default=default, metadata=details)


@dataclasses.dataclass(frozen=True)
class Setting:
    """All that is known about one setting. Every number has both a `low` and a `high`."""

    name: str
    kind: type
    default: Any
    help: str
    unit: str
    low: float | None
    high: float | None
    choices: tuple[str, ...]

    @property
    def allowed(self) -> str:
        """The permitted values in words, or "" if the type says it all."""
        if self.low is not None:
            return f"{self.low:.10g} to {self.high:.10g} {self.unit}".strip()
        return ", ".join(self.choices)

    def check(self, value: Any) -> None:
        if value is None and self.default is None:
            return
        accepted = {float: numbers.Real, int: numbers.Integral}.get(self.kind, self.kind)
        if not isinstance(value, accepted) or isinstance(value, bool) != (self.kind is bool):
            raise InputError(f"{self.name} must be of type {self.kind.__name__}, not {value!r}")
        self._check_range(value)

    def _check_range(self, value: Any) -> None:
        if self.low is not None and not self.low <= value <= (self.high or math.inf):
            raise InputError(f"{self.name} must be from {self.allowed}, not {value!r}")
        if self.choices and value not in self.choices:
            raise InputError(f"{self.name} must be one of {self.allowed}, not {value!r}")


def describe(group: type) -> list[Setting]:
    """List the settings of a dataclass whose fields were made by `setting`."""
    hints = typing.get_type_hints(group)
    return [
        Setting(
            f.name, (*typing.get_args(hints[f.name]), hints[f.name])[0], f.default, **f.metadata
        )
        for f in dataclasses.fields(group)
    ]


@dataclasses.dataclass(frozen=True)
class Checked:
    """Base for frozen groups of settings. `dataclasses.replace` validates a change."""

    def __post_init__(self) -> None:
        for entry in describe(type(self)):
            entry.check(getattr(self, entry.name))
