"""ROS parameters, declared from groups of settings and validated by them."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..core.errors import InputError, NoBody
from ..core.schema import Checked, Setting, describe

Group = TypeVar("Group", bound=Checked)


class Parameters:
    """Declares every setting of `groups` on a node. Groups may share a name, and so its value.

    After a live change has been validated, `on_change` gets each group that it alters. It may
    still veto the change by raising InputError. `defaults` take the place of the settings' own.
    """

    def __init__(
        self,
        node: Node,
        *groups: type[Checked],
        on_change: Callable[[Any], None] | None = None,
        defaults: dict[str, Any] | None = None,
    ) -> None:
        self._groups = {group: describe(group) for group in groups}
        self._settings = {s.name: s for settings in self._groups.values() for s in settings}
        for name, default in (defaults or {}).items():
            self._settings[name] = dataclasses.replace(self._settings[name], default=default)
        self._values = {name: _declare(node, s) for name, s in self._settings.items()}
        self._on_change = on_change
        self._fixed: dict[str, str] = {}
        node.add_on_set_parameters_callback(self._change)

    def get(self, group: type[Group]) -> Group:
        """The current values. Raises InputError if they conflict or a required one is missing."""
        return group(**{entry.name: self._values[entry.name] for entry in self._groups[group]})

    def fix(self, *fixed: str | type[Checked], until: str = "the node is cleaned up") -> None:
        """Refuse changes to these settings, or whole groups, until `release`."""
        for item in fixed:
            entries = [self._settings[item]] if isinstance(item, str) else self._groups[item]
            self._fixed.update({entry.name: until for entry in entries})

    def release(self) -> None:
        self._fixed.clear()

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._apply({p.name: p.value for p in parameters if p.name in self._settings})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, written: dict[str, Any]) -> None:
        values = self._values | {
            name: _read(self._settings[name], written[name]) for name in written
        }
        changed = {name for name in written if values[name] != self._values[name]}
        for name in changed & self._fixed.keys():
            raise InputError(f"{name} cannot change until {self._fixed[name]}")
        altered = []
        for group, entries in self._groups.items():
            own = {entry.name: values[entry.name] for entry in entries}
            with contextlib.suppress(NoBody):  # It may be given last.
                altered += [group(**own)] if changed & own.keys() else []
        if self._on_change:
            for settings in altered:
                self._on_change(settings)
        self._values = values


def written_default(entry: Setting) -> Any:
    """The default as a parameter file has it. ROS has no None, so that is -1 or ""."""
    if entry.default is None:
        return "" if entry.kind is str else entry.kind(-1)
    return entry.default


def _read(entry: Setting, value: Any) -> Any:
    if value is None:
        raise InputError(f"{entry.name} cannot be deleted")
    if entry.default is None and value == written_default(entry):
        return None
    if entry.kind is float and type(value) is int:
        value = float(value)
    entry.check(value)
    return value


def _declare(node: Node, entry: Setting) -> Any:
    try:
        value = node.declare_parameter(entry.name, written_default(entry), _descriptor(entry)).value
    except InvalidParameterValueException as error:
        raise InputError(f"{entry.name} must be from {entry.allowed}: {error}") from error
    return entry.default if value is None else _read(entry, value)


def _descriptor(entry: Setting) -> ParameterDescriptor:
    unset = f"; {written_default(entry)!r} for unset" if entry.default is None else ""
    descriptor = ParameterDescriptor(
        description=entry.help,
        additional_constraints=(entry.allowed + unset).lstrip("; "),
        dynamic_typing=True,  # Else rclpy refuses `1` for a float. `Setting.check` checks types.
    )
    if entry.low is not None:
        low = min(entry.low, -1) if entry.default is None else entry.low
        bounds = {"from_value": entry.kind(low), "to_value": entry.kind(entry.high)}
        if entry.kind is int:
            descriptor.integer_range = [IntegerRange(**bounds)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(**bounds)]
    return descriptor
