"""The spaces, arrays, events and constants of one network, each made once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import brian2 as b2
import numpy as np
from brian2.core.functions import DEFAULT_CONSTANTS, DEFAULT_FUNCTIONS
from brian2.core.namespace import DEFAULT_UNITS
from brian2.core.variables import Constant

from . import brian2_compat as compat
from . import expr as ex
from .errors import Unsupported
from .expr import Node, node
from .functions import UserFunction
from .plan import Array, Event, Space

_GROUPS = (b2.NeuronGroup, b2.Synapses, b2.PoissonGroup, b2.SpikeGeneratorGroup, b2.Subgroup)


@dataclass(eq=False)
class _Table:
    """Stands in for the variable of an array that is not one of Brian2's."""

    get_value: Any
    name: str
    read_only = constant = True


class Symbols:
    """`clocks` has each clock's period in steps of `dt`. If Python runs between steps, it is
    `volatile`: any variable may change."""

    def __init__(self, clocks: list[tuple[Any, int]], dt: float, volatile: bool) -> None:
        self.dt, self.volatile = ex.fixed(dt), volatile
        self.arrays: dict[Any, Array] = {}
        self.events: dict[tuple, Event] = {}
        # The names that come from a namespace, with the group that uses each.
        self.externals: dict[tuple, tuple[Any, str]] = {}
        self.functions: dict[Any, UserFunction] = {}
        # The objects that have statements.
        self.runners: list[Any] = []
        self._spaces: dict[Any, Space] = {}
        self._scalars: dict[Any, Node] = {}
        self._draws = count()
        for clock, period in clocks:
            own_dt, step = self.dt, ex.STEP
            if period > 1:
                own_dt = ex.fixed(clock.dt_)
                step = node("ceil", node("/", ex.STEP, ex.fixed(period)))
            for name, value in (("dt", own_dt), ("timestep", step), ("t", node("*", step, own_dt))):
                self._scalars[clock.variables[name]] = value

    def space(self, group: Any) -> Space:
        if not isinstance(group, _GROUPS):
            raise Unsupported(
                f"it uses a variable of the {group.__class__.__name__} {group.name!r}"
            )
        if group.id not in self._spaces:
            space = Space(compat.weak(group))
            if isinstance(group, b2.Synapses):
                space.ends = (self.space(whole(group.source)), self.space(whole(group.target)))
                space.keeps_order = space.in_place = self.volatile
                for end in space.ends:
                    end.keeps_order = True
            self._spaces[group.id] = space
        return self._spaces[group.id]

    def event(self, group: Any, name: str = "spike") -> Event:
        space = self.space(whole(group))
        if (space, name) not in self.events:
            flags, variable = Array(space, boolean=True), compat.event_variable(space.group, name)
            self.events[space, name] = Event(space, flags, variable)
        return self.events[space, name]

    def array(self, variable: Any) -> Array:
        if variable not in self.arrays:
            space = None if variable.scalar else self.space(variable.owner)
            if space and space.ends and variable.name in ("N_outgoing", "N_incoming"):
                space = space.ends[0] if variable.name == "N_outgoing" else space.ends[1]
            self.arrays[variable] = Array(space, variable, variable.is_boolean)
        return self.arrays[variable]

    def table(self, timed: Any) -> Array:
        table = Array(None, _Table(timed.values.ravel, timed.name))
        return self.arrays.setdefault(timed.id, table)

    def element(self, space: Space) -> Node:
        """The number that Brian2 gives the present element, wherever that is stored."""
        if not space.ends:
            return ex.OWN
        numbers = Array(space, _Table(lambda: np.arange(len(space.group)), "number"))
        return ex.load(self.arrays.setdefault(space, numbers), ex.OWN)

    def draw(self, shared: bool, function: UserFunction | None = None) -> ex.Draw:
        return ex.Draw(next(self._draws), shared, function)

    def function(self, name: str, function: Any, owner: Any) -> UserFunction:
        if (function, owner.id) not in self.functions:
            self.functions[function, owner.id] = UserFunction(name, function, compat.weak(owner))
        return self.functions[function, owner.id]

    def scalar(self, variable: Any) -> Node | None:
        """A clock's variable, or a shared one that nothing can change during a run."""
        if variable not in self._scalars:
            if isinstance(variable.owner, b2.Clock):
                raise Unsupported("it reads a clock that is not in the network")
            if variable.scalar and variable.constant and (variable.read_only or not self.volatile):
                value = ex.constant(lambda namespace: variable.get_value().item(), variable)
                self._scalars[variable] = ex.as_boolean(value) if variable.is_boolean else value
        return self._scalars.get(variable)

    def constant(self, group: Any, name: str, resolved: Any) -> Node:
        key = (group.id, name)
        if key not in self._scalars:
            value = ex.fixed(float(resolved.value))
            if key in self.externals:
                source = self.externals[key]
                value = ex.constant(partial(external_value, *source), source)
            self._scalars[key] = ex.as_boolean(value) if resolved.is_boolean else value
        return self._scalars[key]

    def note_externals(self, runner: Any, names: Any) -> None:
        group = runner.group
        known = (group.variables, vars(runner).get("variables", ()))
        for name in names:
            if not (is_built_in(name) or any(name in each for each in known)):
                self.externals[group.id, name] = (group, name)

    def kinds(self, namespace: Mapping[str, Any]) -> list[Any]:
        """What the statements took for granted about each name from a namespace."""
        values = (external_value(*source, namespace) for source in self.externals.values())
        return [_kind(value) for value in values]


def is_built_in(name: str) -> bool:
    return name in DEFAULT_UNITS or name in DEFAULT_CONSTANTS or name in DEFAULT_FUNCTIONS


def _kind(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | int | float):
        return np.asarray(value).dtype.kind, getattr(value, "dim", None), np.shape(value)
    return value if callable(value) else id(value)


def external_value(group: Any, name: str, namespace: Mapping[str, Any]) -> Any:
    """What a name outside a group's equations stands for: its own namespace comes first."""
    own = group.namespace or {}
    value = own[name] if name in own else namespace.get(name)
    return value.value if isinstance(value, Constant) else value


def whole(group: Any) -> Any:
    return group.source if isinstance(group, b2.Subgroup) else group
