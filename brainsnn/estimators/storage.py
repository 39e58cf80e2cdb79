"""The model file: a ZIP archive of one JSON document and plain arrays. Nothing in it is code."""

from __future__ import annotations

import dataclasses
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .. import __version__, cube, encoding, readout
from ..cube.brian import brian2
from ..files import atomic_write
from ..readout import evidence, memory, views
from ..space import Space
from . import NeuCube, NeuCubeClassifier, NeuCubeRegressor, NeuCubeTransformer
from .alignment import Alignment
from .people import People
from .seen import Seen
from .window import Window

FORMAT = "brainsnn model"
VERSION = 1
MAX_BYTES = 2**32
_MAX_JSON_BYTES = 2**25
_DOCUMENT = "model.json"

# The only types that a file can name. These names are part of the format.
_TYPES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(NeuCubeClassifier, NeuCubeRegressor, NeuCubeTransformer, People, Seen, Window, Space),
        Alignment,
        *(encoding.TBR, encoding.StepForward, encoding.MovingWindow, encoding.BSA),
        *(encoding.BandEncoder, encoding.FilterBank, encoding.Whitener),
        *(cube.Cube, cube.BandCube, cube.NoCube, cube.Blueprint, cube.Layout, cube.Projection),
        *(cube.Neuron, cube.Plasticity, readout.DeSNN, readout.DeSNNRegressor),
        *(readout.TimeResolvedDeSNN, readout.TimeResolvedRegressor, memory.Memory),
        *(views.View, views.Views, views.Noise, views.Metric, evidence.Evidence),
    )
}


def _is_fitted_name(name: str) -> bool:
    return name.isidentifier() and name.endswith("_") and not name.startswith("_")


def _pack(value: Any, arrays: list[np.ndarray]) -> Any:
    """A tree of JSON values. Arrays are appended to ``arrays`` and named by their number."""

    def each(items: Any) -> dict[str, Any]:
        return {name: _pack(item, arrays) for name, item in items}

    if isinstance(value, brian2.Quantity):
        return {"type": "quantity", "value": float(value), "powers": list(value.dim._dims)}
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
        return {"type": "random state", "state": _pack(value.get_state(), arrays)}
    if isinstance(value, dict):
        return {"type": "dict", "items": [_pack(list(item), arrays) for item in value.items()]}
    if isinstance(value, tuple):
        return {"type": "tuple", "items": _pack(list(value), arrays)}
    if isinstance(value, list) or hasattr(value, "tolist"):
        return [_pack(item, arrays) for item in value]
    if _TYPES.get(name := type(value).__name__) is not type(value):
        raise TypeError(
            f"A model file cannot hold a {name}, since opening it would have to run its code. Your "
            "own Neuron and Plasticity can be saved: they are equations."
        )
    if not isinstance(value, BaseEstimator):
        fields = dataclasses.fields(value)
        return {"type": name, "parameters": each((f.name, getattr(value, f.name)) for f in fields)}
    parameters = value.get_params(deep=False)
    if isinstance(value, NeuCube) and hasattr(value.positions, "get_positions"):
        parameters["positions"] = value.cube_.positions_  # where the MNE montage put the channels
    fitted = [item for item in vars(value).items() if _is_fitted_name(item[0])]
    return {"type": name, "parameters": each(parameters.items()), "fitted": each(fitted)}


def _unpack(node: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(node, list):
        return [_unpack(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "array":
            array = arrays[node["number"]]
            if (list(array.shape), array.dtype.str) != (node["shape"], node["dtype"]):
                raise ValueError(f"array {node['number']} is not of the stated shape and type")
            return array
        case "quantity":
            powers = [float(power) for power in node["powers"]]
            return brian2.Quantity(float(node["value"]), dim=brian2.get_or_create_dimension(powers))
        case "random state":
            generator = np.random.RandomState()
            generator.set_state(_unpack(node["state"], arrays))
            return generator
        case "dict":
            return dict(_unpack(node["items"], arrays))
        case "tuple":
            return tuple(_unpack(node["items"], arrays))
    if node["type"] not in _TYPES:
        raise ValueError(f"it names the unknown type {node['type']!r}")
    made = _TYPES[node["type"]](**{k: _unpack(v, arrays) for k, v in node["parameters"].items()})
    for name, item in node.get("fitted", {}).items():
        if not (_is_fitted_name(name) and isinstance(made, BaseEstimator)):
            raise ValueError(f"it sets the attribute {name!r}")
        setattr(made, name, _unpack(item, arrays))
    return made


def save(model: NeuCube, path: str | os.PathLike[str], overwrite: bool = True) -> None:
    """Write a fitted model. If that fails, an earlier file at ``path`` is as it was."""
    check_is_fitted(model)
    arrays: list[np.ndarray] = []
    tree = _pack(model, arrays)
    head = {"format": FORMAT, "version": VERSION, "written_by": f"brainsnn {__version__}"}
    document = json.dumps(head | {"n_arrays": len(arrays), "model": tree}).encode()
    with atomic_write(path, overwrite) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for number, array in enumerate(arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        _check_size(archive, path)


def _check_size(archive: zipfile.ZipFile, path: Any) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_BYTES or archive.getinfo(_DOCUMENT).file_size > _MAX_JSON_BYTES:
        raise _Refused(
            f"{path} is too large: it holds {size / 2**20:,.0f} MiB. A model file may hold "
            f"{MAX_BYTES // 2**20:,} MiB, of which {_MAX_JSON_BYTES // 2**20} MiB are JSON."
        )


class _Refused(ValueError):
    """A file that may be sound, but cannot be opened here."""


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save` wrote. It continues exactly as the saved one would have."""
    with Path(path).expanduser().open("rb") as file:
        try:
            return _read(zipfile.ZipFile(file), path)
        except _Refused:
            raise
        except Exception as error:  # damage can trip any step of ZIP, JSON, NumPy or a constructor
            raise ValueError(f"{path} is damaged or is no brainsnn model: {error}") from error


def _read(archive: zipfile.ZipFile, path: Any) -> NeuCube:
    _check_size(archive, path)
    document = json.loads(archive.read(_DOCUMENT))
    if document["format"] != FORMAT:
        raise ValueError(f"its format is {document['format']!r}")
    if document["version"] > VERSION:
        raise _Refused(
            f"{path} has format version {document['version']}, newer than the version {VERSION} "
            f"that brainsnn {__version__} reads. Upgrade brainsnn."
        )
    arrays = []
    for number in range(document["n_arrays"]):
        with archive.open(f"arrays/{number}.npy") as member:
            arrays.append(np.lib.format.read_array(member, allow_pickle=False))
            if member.read(1):  # reaching the end is what checks the CRC
                raise ValueError(f"array {number} is longer than it says")
    model = _unpack(document["model"], arrays)
    if not (isinstance(model, NeuCube) and {"window_", "people_", "cube_"} <= vars(model).keys()):
        raise ValueError("it holds no fitted estimator")
    return model
