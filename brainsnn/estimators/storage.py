"""Open a model file of any released format."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ..state import UnknownPart, unpack
from . import archive, format1
from .base import NeuCube


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that ``save`` wrote. It continues exactly as the saved one would have.

    Returns
    -------
    NeuCubeClassifier, NeuCubeRegressor or NeuCubeTransformer
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            version, tree, arrays = archive.read(file, path)
            model = format1.convert(tree, arrays) if version == 1 else unpack(tree, arrays)
            if not (isinstance(model, NeuCube) and model.__sklearn_is_fitted__()):
                raise ValueError("it holds no fitted estimator")
        except archive.Refused:
            raise
        except UnknownPart as error:
            raise ValueError(
                f"{path} has a part with the tag {error.args[0]!r}, which is unknown here. If it "
                "is your own, import its class first."
            ) from None
        except Exception as error:  # damage can trip any step of ZIP, JSON, NumPy or a constructor
            raise ValueError(f"{path} is damaged or is no brainsnn model: {error}") from error
    return model
