"""What a part of a model saves, as a tree of JSON values and plain arrays. None of it is code."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

State = dict[str, Any]

_BY_TAG: dict[str, type[Saved]] = {}


class Saved:
    """Something that a model file can hold.

    A subclass names itself in the file by its own ``tag``, which stays when the class is renamed.
    A dataclass saves its fields; one that renames a field overrides `to_state` and `from_state`.
    """

    tag: ClassVar[str]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if tag := vars(cls).get("tag"):
            # A notebook cell that is run again defines the same class anew.
            if _BY_TAG.get(tag, cls).__qualname__ != cls.__qualname__:
                raise TypeError(f"The tag {tag!r} belongs to {_BY_TAG[tag].__name__} already.")
            _BY_TAG[tag] = cls

    def to_state(self) -> State:
        """Numbers, text, arrays, containers and other `Saved` things, by key."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The inverse of `to_state`."""
        return cls(**state)


def tagged() -> Mapping[str, type[Saved]]:
    """Every class that has been imported and can be saved, by tag."""
    return _BY_TAG


def pack(value: Any, arrays: list[np.ndarray]) -> Any:
    """A tree of JSON values. Arrays are appended to ``arrays`` and named by their number."""
    if isinstance(value, np.ndarray) and hasattr(value, "dim"):  # a Brian2 quantity
        powers = [value.dim.get_dimension(unit) for unit in ("m", "kg", "s", "A", "K", "mol", "cd")]
        return {"type": "quantity", "value": float(value), "powers": powers}
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        if (number := next((i for i, a in enumerate(arrays) if a is value), None)) is None:
            number = len(arrays)
            arrays.append(value)
        return {"type": "array", "number": number, "shape": value.shape, "dtype": value.dtype.str}
    if isinstance(value, np.random.RandomState):
        return {"type": "random state", "state": pack(value.get_state(), arrays)}
    if isinstance(value, dict):
        return {"type": "dict", "items": [pack(list(item), arrays) for item in value.items()]}
    if isinstance(value, tuple):
        return {"type": "tuple", "items": pack(list(value), arrays)}
    if isinstance(value, list) or hasattr(value, "tolist"):
        return [pack(item, arrays) for item in value]
    if not (isinstance(value, Saved) and "tag" in vars(type(value))):
        raise TypeError(
            f"A model file cannot hold a {type(value).__name__}, since opening it would have to "
            "run its code. Your own Neuron and Plasticity can be saved, and so can an Encoder, a "
            "Wiring or a Readout whose class has a tag."
        )
    state = {key: pack(item, arrays) for key, item in value.to_state().items()}
    return {"type": "part", "tag": value.tag, "state": state}


class UnknownPart(ValueError):
    """A file names a part whose class has not been imported."""


def unpack(node: Any, arrays: list[np.ndarray], make: Callable[[dict], Any] | None = None) -> Any:
    """The inverse of `pack`. It makes only classes that are imported already.

    ``make`` takes the nodes of any other type, as an earlier format has them.
    """
    if isinstance(node, list):
        return [unpack(item, arrays, make) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "array":
            array = arrays[node["number"]]
            if (list(array.shape), array.dtype.str) != (list(node["shape"]), node["dtype"]):
                raise ValueError(f"array {node['number']} is not of the stated shape and type")
            return array
        case "quantity":
            import brian2

            powers = [float(power) for power in node["powers"]]
            return brian2.Quantity(float(node["value"]), dim=brian2.get_or_create_dimension(powers))
        case "random state":
            generator = np.random.RandomState()
            generator.set_state(unpack(node["state"], arrays))
            return generator
        case "dict":
            return dict(unpack(node["items"], arrays, make))
        case "tuple":
            return tuple(unpack(node["items"], arrays, make))
        case _ if make:
            return make(node)
        case "part" if node["tag"] in _BY_TAG:
            state = {key: unpack(item, arrays) for key, item in node["state"].items()}
            return _BY_TAG[node["tag"]].from_state(state)
        case "part":
            raise UnknownPart(node["tag"])
    raise ValueError(f"it names the unknown type {node['type']!r}")
