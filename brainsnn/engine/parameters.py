"""Check the values that differ between the trials of a sweep."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import brian2 as b2
import numpy as np
from brian2.core.variables import Subexpression
from brian2.synapses.synapses import SynapticPathway
from brian2.utils.stringtools import get_identifiers

from . import brian2_compat as compat
from .options import is_pair, own_variables
from .record import label
from .recorders import span
from .symbols import external_value, is_built_in, whole


@dataclass
class Parameter:
    """`values` has a number or a row for each trial, in SI units.

    They are for a `variable` of `group`, or else for the constant `name`, in `group` or everywhere.
    """

    label: str
    name: str
    group: Any
    variable: Any
    values: np.ndarray
    dimensions: Any

    @property
    def is_delay(self) -> bool:
        return self.variable is not None and self.name == "delay"

    def rows(self, trials: slice, present: np.ndarray) -> np.ndarray:
        """All of the variable in each of `trials`, given what it is otherwise."""
        values = self.values[trials]
        rows = np.empty((len(values), present.shape[-1]), present.dtype)
        part = slice(None)
        if isinstance(self.group, b2.Subgroup) and self.variable and not self.variable.scalar:
            rows[:], part = present, slice(*span(self.group))
        rows[:, part] = values.reshape(len(values), -1)
        return rows


def as_parameters(given: Any, objects: list[Any], namespace: Mapping[str, Any]) -> list[Parameter]:
    if not isinstance(given, Mapping):
        raise TypeError(f"parameters must be a dict, got {type(given).__name__}.")
    return [_as_parameter(key, values, objects, namespace) for key, values in given.items()]


def _as_parameter(key: Any, given: Any, objects: list[Any], namespace: Any) -> Parameter:
    if not (isinstance(key, str) or is_pair(key)):
        raise TypeError(
            f"A key of parameters must be a name, or a pair such as (neurons, 'v'), got {key!r}."
        )
    group, name = _own_pair(key, objects)
    variables = {} if group is None else _settable(group)
    variable, width = variables.get(name), None
    if group is not None and variable is not None:
        dimensions, kind = variable.dim, np.dtype(variable.dtype).kind
        width = None if variable.scalar else len(group)
    else:
        constants = _constants(objects if group is None else [group], namespace)
        if name not in constants:
            raise ValueError(_unknown(group, name, sorted({*constants, *variables}), objects))
        dimensions = b2.get_dimensions(constants[name])
        kind = "b" if isinstance(constants[name], bool | np.bool_) else "f"
    values = _as_values(label(key), given, dimensions, kind, width)
    return Parameter(label(key), name, group, variable, values, dimensions)


def _own_pair(key: Any, objects: list[Any]) -> tuple[Any, str]:
    """A key as (group, name). A pickled simulator has its own copy of the group."""
    if isinstance(key, str):
        owner, _, name = key.rpartition(".")
        groups = {obj.name: obj for obj in objects if isinstance(obj, b2.Group)}
        if owner and owner not in groups:
            raise ValueError(f"parameters names {owner!r}, which is not among {sorted(groups)}.")
        return groups.get(owner), name
    group, name = key
    own = next((obj for obj in objects if obj.id == whole(group).id), None)
    if own is None:
        raise ValueError(f"parameters names {group.name!r}, which is not in the network.")
    return own[group.start : group.stop] if isinstance(group, b2.Subgroup) else own, name


def _settable(group: Any) -> dict[str, Any]:
    """As in Brian2, the delay of synapses is that of their pathway "pre"."""
    pathway = vars(group).get("pre", group)
    delay = pathway.variables.get("delay") if isinstance(pathway, SynapticPathway) else None
    return own_variables(group) | ({"delay": delay} if delay is not None else {})


def _constants(objects: list[Any], namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers that the objects' equations and statements take from a namespace."""
    found = {}
    for obj in (part for each in objects for part in [each, *each.contained_objects]):
        group = vars(obj).get("group", obj)
        variables = getattr(group, "variables", {})
        for name in used_names([obj]):
            value = external_value(group, name, namespace)
            is_number = isinstance(value, np.ndarray | np.generic | int | float)
            if is_number and name not in variables and not is_built_in(name):
                found[name] = value
    return found


def used_names(objects: list[Any]) -> set[str]:
    return {name for obj in objects for name in get_identifiers("\n".join(_texts(obj)))}


def _texts(obj: Any) -> list[str]:
    state = vars(obj)
    texts = [state.get("code"), state.get("abstract_code"), compat.refractory(obj)]
    texts += [*state.get("events", {}).values(), *state.get("event_codes", {}).values()]
    texts += [x.expr for x in state.get("variables", {}).values() if isinstance(x, Subexpression)]
    for equations in (state.get("equations"), state.get("event_driven")):
        texts += equations.identifiers if equations else ()
    return [text for text in texts if isinstance(text, str)]


def _unknown(group: Any, name: str, choices: list[str], objects: list[Any]) -> str:
    if group is not None:
        return f"{group.name!r} has no variable or constant {name!r} to vary; it has {choices}."
    for obj in objects:
        if isinstance(obj, b2.Group) and name in _settable(obj):
            return f"{name!r} is a variable of {obj.name!r}: give the pair (group, {name!r})."
    return f"The network uses no constant {name!r}; it uses {choices}."


def _as_values(name: str, given: Any, dimensions: Any, kind: str, width: int | None) -> np.ndarray:
    try:
        quantity = b2.Quantity(given, dtype=float)
    except (TypeError, ValueError, b2.DimensionMismatchError) as error:
        raise ValueError(f"The values of {name!r} are not numbers of one unit: {error}") from None
    if b2.get_dimensions(quantity) != dimensions:
        message = f"The values of {name!r} do not have its unit"
        raise b2.DimensionMismatchError(message, b2.get_dimensions(quantity), dimensions)
    values = np.atleast_1d(np.asarray(quantity))
    if not len(values) or values.shape[1:] not in ((), (1,), (width,)):
        rows = "" if width is None else f" or (n_trials, {width})"
        raise ValueError(f"{name!r} must have shape (n_trials,){rows}, got {values.shape}.")
    if np.isnan(values).any():
        raise ValueError(f"The values of {name!r} have NaN.")
    exact = (
        values
        if kind == "f"
        else values.clip(-(2**31), 2**31).astype(bool if kind == "b" else np.int32)
    )
    if np.any(exact != values):
        raise ValueError(f"{name!r} must be {'true or false' if kind == 'b' else 'whole numbers'}.")
    return exact.ravel() if values.shape[1:] == (1,) else exact


def with_unit(values: np.ndarray, dimensions: Any) -> Any:
    return values if dimensions.is_dimensionless else b2.Quantity(values, dim=dimensions)


@contextmanager
def applied(
    parameters: list[Parameter], trial: int, objects: list[Any], namespace: Mapping[str, Any]
) -> Iterator[Mapping[str, Any]]:
    """Give the objects one trial's values for a while. Yields the namespace to run them in."""
    everywhere: dict[str, Any] = {}
    with ExitStack() as undo:
        for each in parameters:
            if each.variable is not None:
                present = each.variable.get_value().copy()
                undo.callback(each.variable.set_value, present)
                each.variable.set_value(each.rows(slice(trial, trial + 1), present)[0])
                continue
            value = with_unit(each.values[trial], each.dimensions)
            if each.group is None:
                everywhere[each.name] = value
            for obj in objects if each.group is None else [each.group]:
                if each.group is not None or each.name in (obj.namespace or ()):
                    undo.callback(vars(obj).update, namespace=obj.namespace)
                    vars(obj)["namespace"] = {**(obj.namespace or {}), each.name: value}
        yield ChainMap(everywhere, namespace)  # type: ignore[arg-type]
