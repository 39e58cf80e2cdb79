"""Pickle Brian2's objects, which keep their values in a device and refer to each other weakly."""

from __future__ import annotations

import io
import pickle
import weakref
from typing import Any

import brian2 as b2
import cloudpickle
from brian2.core.names import Nameable
from brian2.core.variables import ArrayVariable, Variables
from brian2.devices.device import Device, all_devices
from brian2.groups.group import Indexing

from . import brian2_compat as compat
from .functions import BUILT_IN

_NAMES = {function: name for name, function in BUILT_IN.items()}


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        kind = type(obj)
        if kind in weakref.ProxyTypes:
            return weakref.proxy, (obj.__repr__.__self__,)
        if issubclass(kind, Device):
            return _runtime_device, ()
        if issubclass(kind, b2.Function) and obj in _NAMES:
            return _built_in, (_NAMES[obj],)
        if kind is compat.DeferredQueue:
            return _same, (obj.settled(),)
        if kind.__name__ == "SpikeQueue":
            return compat.reduce_queue(obj)
        if kind is b2.Unit and float(obj) == 1:
            # It would come back as a plain quantity, which a function cannot have as its unit.
            return b2.get_unit, (obj.dim,)
        if kind.__name__ == "PyCapsule":
            return _same, (None,)
        if issubclass(kind, ArrayVariable):
            return _blank, (kind,), (vars(obj), obj.get_value()), None, None, _fill_variable
        if issubclass(kind, Nameable | Variables | Indexing):
            state = compat.without_code_objects(vars(obj))
            return _blank, (kind,), state, None, None, _fill
        return super().reducer_override(obj)


def _runtime_device() -> Any:
    return all_devices["runtime"]


def _built_in(name: str) -> Any:
    return BUILT_IN[name]


def _same(value: Any) -> Any:
    return value


def _blank(kind: Any) -> Any:
    return kind.__new__(kind)


def _fill(obj: Any, state: dict[str, Any]) -> None:
    vars(obj).update(state)


def _fill_variable(variable: Any, state: tuple[dict[str, Any], Any]) -> None:
    vars(variable).update(state[0])
    variable.device.add_array(variable)
    variable.set_value(state[1])


def dumps(value: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


def loads(data: bytes) -> Any:
    return pickle.loads(data)
