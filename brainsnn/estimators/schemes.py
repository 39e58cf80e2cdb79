"""The papers' seven transfer schemes, as settings of a classifier."""

from __future__ import annotations

from typing import Any

from sklearn.base import clone

from ..cube import BandCube, Cube, NoCube
from ..readout import DeSNN, TimeResolvedDeSNN
from .classifier import NeuCubeClassifier

SCHEMES = ("Baseline", "ImSNN", "TrSNN", "TrSNN-CP", "TrSNN-CP-NG", "TrSNN-OP", "TrSNN-OP-NG")
CUBE_PRUNING = {"task": 0.995, "person": 0.7}
SIMILARITY = {"task": 2.0, "person": 2.5}
OUTPUT_PRUNING = 0.533


def with_scheme(model: NeuCubeClassifier, scheme: str, across: str = "task") -> NeuCubeClassifier:
    """An unfitted copy of ``model``, classic or default, set up as one of `SCHEMES`.

    Give Baseline all data in one ``fit``, and the others one stage at a time in ``partial_fit``.
    TrSNN takes any of -CP, -OP and -NG, such as "TrSNN-CP-OP-NG". ``across``, "task" or "person",
    picks the papers' values for cube pruning and aggregation.
    """
    name, *steps = scheme.upper().split("-")
    if not (name == "TRSNN" and set(steps) <= {"CP", "OP", "NG"}) and (
        steps or name not in ("BASELINE", "IMSNN")
    ):
        raise ValueError(f"scheme must be one of {', '.join(SCHEMES)}, not {scheme!r}.")
    if across not in CUBE_PRUNING:
        raise ValueError(f"across must be 'task' or 'person', not {across!r}.")
    model = clone(model)
    cube, readout = model._part("cube"), model._part("readout")
    params: dict[str, Any] = {"readout__prune": OUTPUT_PRUNING * ("OP" in steps)}
    if isinstance(readout, DeSNN):
        params["readout__similarity"] = SIMILARITY[across] * ("NG" in steps)
    else:
        usual = readout.per_class or TimeResolvedDeSNN().per_class
        params["readout__per_class"] = usual if "NG" in steps else None
    if name == "IMSNN":
        return model.set_params(cube=NoCube(cube.space), **params)
    if not isinstance(cube, Cube | BandCube):
        raise ValueError(f"{scheme} needs a model with a cube.")
    # The default decoder always replays: its readout must see the thresholds that it will meet.
    params["cube__replay"] = name == "BASELINE" or isinstance(cube, BandCube)
    return model.set_params(cube__prune=CUBE_PRUNING[across] * ("CP" in steps), **params)
