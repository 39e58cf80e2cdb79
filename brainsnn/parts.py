"""The base of all parts of a model: scikit-learn parameters, default parts, and saved state."""

from __future__ import annotations

import inspect
from typing import Any, ClassVar, Self, TypeVar

from sklearn.base import BaseEstimator

from .state import Saved, State, tagged


class Part(Saved, BaseEstimator):
    """An estimator whose own parts may be left at None, and still be reached as ``part__name``.

    Attributes
    ----------
    saved : dict
        For each key in a model file, the fitted attribute that it holds. By default, each
        attribute whose name ends in ``_`` is saved under that name.
    """

    saved: ClassVar[dict[str, str]] = {}

    def _default_parts(self) -> dict[str, Any]:
        return {}

    def part(self, name: str) -> Any:
        """The part that was given as this parameter, or else its default."""
        given = getattr(self, name)
        return self._default_parts().get(name) if given is None else given

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; with ``deep``, also those of the parts, given or default."""
        params = super().get_params(deep)
        for name, part in self._default_parts().items() if deep else ():
            if params.get(name, part) is None:
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, also nested ones of a part that was left at its default."""
        for name, part in self._default_parts().items():
            nested = any(key.startswith(f"{name}__") for key in params)
            if nested and params.get(name, getattr(self, name)) is None:
                params[name] = part
        return super().set_params(**params)

    def to_state(self) -> State:
        """The parameters, with each default part spelled out, and what was fitted."""
        state: State = {"parameters": {name: self.part(name) for name in self.get_params(False)}}
        if fitted := [name for name in vars(self) if is_fitted_name(name)]:
            keys = self.saved or dict(zip(fitted, fitted, strict=True))
            state["fitted"] = {key: getattr(self, name) for key, name in keys.items()}
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The inverse of `to_state`."""
        part, fitted = cls(**state["parameters"]), state.get("fitted", {})
        keys = {key: key for key in fitted if is_fitted_name(key)}
        keys = cls.saved if cls.saved and fitted else keys
        if differing := sorted(keys.keys() ^ fitted.keys()):
            raise ValueError(f"the state of {cls.tag!r} differs in {', '.join(differing)}")
        for key, name in keys.items():
            setattr(part, name, fitted[key])
        return part


def is_fitted_name(name: str) -> bool:
    """Whether an attribute is, by scikit-learn's convention, learned from data."""
    return name.isidentifier() and name.endswith("_") and not name.startswith("_")


def keys_of(*keys: str, **renamed: str) -> dict[str, str]:
    """A `Part.saved` in which each of ``keys`` holds the attribute of that name plus ``_``."""
    return {key: f"{key}_" for key in keys} | renamed


Kind = TypeVar("Kind")


def choices(kind: type[Kind]) -> dict[str, type[Kind]]:
    """The tagged classes that can fill a joint, such as `Encoder`, by class name."""
    return {
        part.__name__: part
        for part in tagged().values()
        if issubclass(part, kind) and not inspect.isabstract(part)
    }
