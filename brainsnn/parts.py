"""Estimators made of parts that have defaults."""

from __future__ import annotations

from typing import Any, Self

from sklearn.base import BaseEstimator


class Composite(BaseEstimator):
    """An estimator whose parts may be left at None, and still be reached as ``part__parameter``."""

    def _default_parts(self) -> dict[str, Any]:
        raise NotImplementedError

    def _part(self, name: str) -> Any:
        given = getattr(self, name)
        return self._default_parts()[name] if given is None else given

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; with ``deep``, also those of the parts, given or default."""
        params = super().get_params(deep)
        for name, part in self._default_parts().items() if deep else ():
            if params[name] is None:
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, also nested ones of a part that was left at its default."""
        for name, part in self._default_parts().items():
            nested = any(key.startswith(f"{name}__") for key in params)
            if nested and params.get(name, getattr(self, name)) is None:
                params[name] = part
        return super().set_params(**params)
